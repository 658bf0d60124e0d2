#!/usr/bin/env python3
"""Draw docs/speed.svg from the tables of docs/benchmarks.md. With --check, fail if it is out of date."""

import sys
from html import escape
from pathlib import Path

DOCS = Path(__file__).resolve().parent.parent / "docs"
WIDTH, LABELS, LONGEST_BAR, ROW = 720, 190, 440, 24
# It has its own ground, so that it reads alike on a light page and a dark one.
STYLE = "text{font:14px sans-serif;fill:#1f2328}.title{font-weight:bold}.ours{fill:#0b6bcb}.peer{fill:#9aa4af}"

Bars = list[tuple[str, str]]


def cells(manual: str, table: str, row: str) -> dict[str, str]:
    """One row by its columns' names. The first cells of the table's head and of the row start so."""
    tables = [
        [[cell.strip() for cell in line.split("|")[1:-1]] for line in block.splitlines()]
        for block in manual.split("\n\n")
        if block.startswith(f"| {table}")
    ]
    (found,) = (dict(zip(rows[0], own, strict=True)) for rows in tables for own in rows if own[0].startswith(row))
    return found


def panels(manual: str) -> dict[str, Bars]:
    def mean(row: str, table: str = "Huge pages, warm") -> str:
        return cells(manual, table, row)["Geometric mean"]

    def png_files(table: str) -> Bars:
        return [
            ("Sutler, its pack", mean("PNG files: Sutler from its pack", table)),
            ("assets_manager, LZ4", mean("PNG files: assets_manager from LZ4", table)),
            ("assets_manager, PNG", mean("PNG files: assets_manager from sources", table)),
            ("Bevy, PNG", mean("PNG files: Bevy from sources", table)),
        ]

    return {
        "A game's PNG files, as the geometric mean of five games": png_files("Huge pages, warm"),
        "The same with no huge pages": png_files("No huge pages, warm"),
        "Its PNG and JPEG files, all loose": [
            ("Sutler", mean("All images: Sutler from sources")),
            ("assets_manager", mean("All images: assets_manager from sources")),
            ("Bevy", mean("All images: Bevy from sources")),
        ],
    }


def drawing(manual: str) -> str:
    shapes, y = [], 4
    for title, bars in panels(manual).items():
        y += ROW
        shapes.append(f'<text class="title" x="12" y="{y}">{escape(title)}</text>')
        lengths = [float(figure.replace(",", "")) for _, figure in bars]
        for (name, figure), length in zip(bars, lengths, strict=True):
            y += ROW
            width, side = round(LONGEST_BAR * length / max(lengths)), "ours" if "Sutler" in name else "peer"
            shapes += [
                f'<text x="{LABELS - 8}" y="{y}" text-anchor="end">{escape(name)}</text>',
                f'<rect class="{side}" x="{LABELS}" y="{y - 14}" width="{width}" height="18"/>',
                f'<text x="{LABELS + width + 6}" y="{y}">{escape(figure)} ms</text>',
            ]
        y += ROW // 2
    start = f'<svg xmlns="http://www.w3.org/2000/svg" width="{WIDTH}" height="{y + 4}" role="img">'
    ground = '<rect width="100%" height="100%" rx="6" fill="#fff"/>'
    title = "<title>Load times beside the peers; shorter is faster</title>"
    return "\n".join([start, title, f"<style>{STYLE}</style>", ground, *shapes, "</svg>\n"])


if __name__ == "__main__":
    chart, now = DOCS / "speed.svg", drawing((DOCS / "benchmarks.md").read_text(encoding="utf-8"))
    if "--check" not in sys.argv:
        chart.write_text(now, encoding="utf-8")
    elif chart.read_text(encoding="utf-8") != now:
        sys.exit("docs/speed.svg is out of date; run bench/chart.py")
