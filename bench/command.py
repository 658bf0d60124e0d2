#!/usr/bin/env python3
"""Time each of the command's jobs beside its floor, and a rebuild beside a build with no change.

It fails if a rebuild after one edit misses its target. Every figure is a median, with warm caches.
"""

import argparse
import itertools
import json
import random
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

from growth import png

MAX_REBUILD = 1.5
FILES_PER_FOLDER = 100
# A build reads a file again until it is this old, as a save could still leave the same stamp.
SETTLING_SECONDS = 2.1
RULES = """\
[[rule]]
files = 'ui/**'
filter = 'pixel'

[[rule]]
files = 'world/**/*.png'
max_size = 1024

[[rule]]
files = 'world/area1/**'
group = 'first'

[[rule]]
files = ['*.tmp', 'notes/**']
ship = false
"""
BUILD = "build assets -o game.pak --cache cache"
STAT = "find assets -type f -printf '%s %T@\\n'"


def generate(assets: Path, count: int) -> None:
    """Of every ten files, five are images, three are data, and two are a model and its material."""
    numbers = random.Random(1)
    for number in range(0, count, 10):
        index = number // FILES_PER_FOLDER
        folder = assets / ("ui", "world", "world", "items")[index % 4] / f"area{index // 40}" / f"set{index}"
        folder.mkdir(parents=True, exist_ok=True)
        for image in range(number, number + 5):
            (folder / f"image{image}.png").write_bytes(png(numbers.choice([8, 16, 32]), image))
        stats = {f"stat{stat}": numbers.randrange(1000) for stat in range(numbers.randrange(4, 40))}
        (folder / f"item{number}.json").write_text(json.dumps(stats))
        (folder / f"spawn{number}.xml").write_text(f'<spawn id="{number}"><at x="1" y="2"/></spawn>')
        (folder / f"line{number}.txt").write_text(f"Line {number} of the dialogue.\n" * 8)
        (folder / f"prop{number}.mtl").write_text(f"newmtl skin\nmap_Kd image{number}.png\n")
        corners = f"v 0 0 0\nv {number + 1} 0 0\nv 0 1 0\nvt 0 0\nf 1/1 2/1 3/1\n"
        (folder / f"prop{number}.obj").write_text(f"mtllib prop{number}.mtl\nusemtl skin\n{corners}")
    (assets / "notes").mkdir()
    (assets / "notes" / "plan.txt").write_text("It does not ship.")
    (assets / "sutler.toml").write_text(RULES)


class Bench:
    """Runs commands in a folder that has a project in `assets`."""

    def __init__(self, sutler: Path, work: Path, rounds: int):
        self.sutler, self.work, self.rounds = sutler, work, rounds
        self.assets = work / "assets"

    def once(self, command: str) -> float:
        """Its milliseconds. It may find fault with a real game's files."""
        started = time.perf_counter()
        done = subprocess.run(command, shell=True, cwd=self.work, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE)
        if done.returncode > (0 if BUILD in command else 1):
            sys.exit(f"{command} ended with {done.returncode}: {done.stderr[-2000:].decode()}")
        return (time.perf_counter() - started) * 1000

    def median(self, command: str, prepare: Callable[[], object] = lambda: None) -> float:
        def run() -> float:
            prepare()
            return self.once(command)

        return statistics.median(run() for _ in range(self.rounds))

    def rebuilds(self) -> bool:
        """Whether one edit meets the target."""
        build = f"{self.sutler} {BUILD}"
        if not (self.work / "game.pak").exists():
            time.sleep(SETTLING_SECONDS)
            print(f"The first build takes {self.once(build):,.0f} ms.")
        self.once(build)
        images = sorted(self.assets.rglob("*.png"))
        image, seeds = images[len(images) // 2], itertools.count(random.randrange(1 << 20))
        added = []

        def add() -> None:
            added.append(image.with_name(f"added{next(seeds)}.png"))
            added[-1].write_bytes(png(24, next(seeds)))

        def rename() -> None:
            added.append(added.pop().rename(image.with_name(f"renamed{next(seeds)}.png")))

        def edit() -> None:
            seed = next(seeds)
            image.write_bytes(png(16 + seed % 16, seed))

        unchanged = self.median(build)
        copy = self.median("dd if=game.pak of=copy.pak bs=1M conv=fsync", lambda: self.remove("copy.pak"))
        size = (self.work / "game.pak").stat().st_size
        print(f"A walk with `find` takes {self.median(STAT):,.0f} ms, and a synced copy of the {size / 1e6:,.0f} MB pack {copy:,.0f}.")
        print(f"| Change | ms | ÷ no change |\n|---|---|---|\n| None | {unchanged:,.0f} | |")
        changes = {"Edit": edit, "Add": add, "Rename": rename, "Delete": lambda: added.pop().unlink()}
        ratios = {}
        for name, change in changes.items():
            taken = self.median(build, change)
            ratios[name] = taken / unchanged
            print(f"| {name} one image | {taken:,.0f} | {ratios[name]:.2f} |")
        print(f"The target for an edit among 100,000 files is under {MAX_REBUILD}.")
        return ratios["Edit"] < MAX_REBUILD

    def others(self) -> None:
        self.once(f"{self.sutler} pack assets -o plain.pak")
        self.once("tar -chf plain.tar assets")
        image = next(self.assets.rglob("*.png")).relative_to(self.assets)
        read = "find assets -type f -exec cat {} +"
        jobs = [
            ("--version", "/bin/true"),
            (f"cat '{image}' --from plain.pak", f"cat 'assets/{image}'"),
            (f"inspect '{image}' --from game.pak", f"cat 'assets/{image}'"),
            ("ls assets", STAT),
            ("ls game.pak", "tar -tvf plain.tar"),
            ("ls game.pak --json", "tar -tvf plain.tar"),
            ("constants assets --lang rust", STAT),
            ("verify game.pak", "b2sum game.pak"),
            ("pack assets -o out", "tar -chf out assets && sync out"),
            ("extract plain.pak -o out", "mkdir out && tar -xf plain.tar -C out"),
            ("load game.pak --budget 1GiB", read),
            ("load assets --budget 1GiB", read),
            ("check assets --cache cache", read),
        ]
        print("| Command | ms | Floor | ms | Distance |\n|---|---|---|---|---|")
        for job, floor in jobs:
            ours, theirs = (self.median(it, lambda: self.remove("out")) for it in (f"{self.sutler} {job}", floor))
            print(f"| `{job}` | {ours:,.1f} | `{floor}` | {theirs:,.1f} | {ours / theirs:.1f} |", flush=True)

    def remove(self, name: str) -> None:
        shutil.rmtree(self.work / name, ignore_errors=True)
        (self.work / name).unlink(missing_ok=True)


def main() -> bool:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sutler", type=Path, help="the built command")
    parser.add_argument("--files", type=int, default=100_000, help="the size of the generated project")
    parser.add_argument("--game", type=Path, help="a game's folder, to copy in place of that")
    parser.add_argument("--work", type=Path, help="a folder in which the project is kept for another run")
    parser.add_argument("--rounds", type=int, default=5)
    parser.add_argument("--only", choices=["rebuilds", "others"])
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as temporary:
        bench = Bench(options.sutler.resolve(), options.work or Path(temporary), options.rounds)
        if not bench.assets.exists() and options.game:
            shutil.copytree(options.game, bench.assets, ignore_dangling_symlinks=True)
        elif not bench.assets.exists():
            generate(bench.assets, options.files)
        if options.only == "others":
            bench.once(f"{bench.sutler} {BUILD}")
        holds = options.only == "others" or bench.rebuilds() or options.game is not None
        if options.only != "rebuilds":
            bench.others()
    return holds


if __name__ == "__main__":
    sys.exit(0 if main() else 1)
