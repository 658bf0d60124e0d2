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


def cells(manual: str, first: str) -> list[str]:
    """The rest of the one table row that starts so."""
    rows = [[cell.strip() for cell in line.split("|")[1:-1]] for line in manual.splitlines() if line.startswith("|")]
    (row,) = (row for row in rows if row[0].startswith(first))
    return row[1:]


def panels(manual: str) -> dict[str, Bars]:
    loose = cells(manual, "SuperTux's 2,760 images as RGBA8")
    small = cells(manual, "100,000 small files")
    return {
        "SuperTux's 2,760 images: Sutler from a cooked pack, the peers from source files": [
            ("Sutler", cells(manual, "Sutler (`sutler load`")[0]),
            ("Sutler, no huge pages", cells(manual, "Sutler without huge pages")[0]),
            ("assets_manager", cells(manual, "assets_manager")[0]),
            ("bevy_asset", cells(manual, "bevy_asset")[0]),
        ],
        "The same images, all from source files": [
            ("Sutler", loose[0]),
            ("assets_manager", loose[2]),
            ("bevy_asset", loose[4]),
        ],
        "100,000 small loose files": [("Sutler", small[0]), ("assets_manager", small[2])],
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
