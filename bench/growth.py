#!/usr/bin/env python3
"""Time the command on generated projects of two sizes, and fail if the larger costs too much more.

It also builds large images on many threads, and fails if that passes the build's bound on memory.
"""

import argparse
import os
import shutil
import statistics
import struct
import subprocess
import sys
import tempfile
import time
import zlib
from collections.abc import Callable
from pathlib import Path

MAX_GROWTH = 15
BUILD_MEMORY_MIB = 2048
ROUNDS = 3


def png(side: int, seed: int) -> bytes:
    def chunk(name: bytes, data: bytes) -> bytes:
        return struct.pack(">I", len(data)) + name + data + struct.pack(">I", zlib.crc32(name + data))

    row = b"\0" + b"".join(struct.pack("<I", seed + x * 0x010203)[:3] + b"\xff" for x in range(side))
    header = struct.pack(">IIBBBBB", side, side, 8, 6, 0, 0, 0)
    return b"\x89PNG\r\n\x1a\n" + chunk(b"IHDR", header) + chunk(b"IDAT", zlib.compress(row * side, 1)) + chunk(b"IEND", b"")


def with_rules(folder: Path, count: int, settings: str) -> None:
    """An image and a rule for each number. The rules' globs take turns at being of each shape."""
    rules = []
    for number in range(count):
        file = folder / f"set{number // 100}" / f"item{number}" / f"image{number}.png"
        file.parent.mkdir(parents=True)
        file.write_bytes(png(8, number))
        globs = [file.relative_to(folder).as_posix(), f"**/item{number}/**", file.name, f"image{number}.*"]
        rules.append(f"[[rule]]\nfiles = '{globs[number % 4]}'\n{settings.format(number)}\n")
    (folder / "sutler.toml").write_text("".join(rules))


def rules(folder: Path, count: int) -> None:
    with_rules(folder, count, "filter = 'pixel'\nmax_size = 64")


def budgets(folder: Path, count: int) -> None:
    with_rules(folder, count, "group = 'g{}'\nbudget = '1MiB'")


def chain(folder: Path, count: int) -> None:
    """Each model places the next, so that all but the last 256 are past the limit."""
    for number in range(count):
        inside = f'<node scene="m{number + 1}.model.xml"/>' if number + 1 < count else ""
        (folder / f"m{number}.model.xml").write_text(f"<model>{inside}</model>")


def run(sutler: str, arguments: list[str], work: Path, code: int) -> tuple[float, float]:
    """Its seconds and its peak memory in MiB, with no cache."""
    shutil.rmtree(work / "out", ignore_errors=True)
    started = time.perf_counter()
    child = subprocess.Popen([sutler, *arguments], cwd=work, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
    _, status, usage = os.wait4(child.pid, 0)
    child.returncode = os.waitstatus_to_exitcode(status)
    if child.returncode != code:
        sys.exit(f"sutler {' '.join(arguments)} ended with {child.returncode}")
    return time.perf_counter() - started, usage.ru_maxrss / 1024


BUILD = ["build", "assets", "-o", "out/game.pak", "--cache", "out/cache"]
CHECK = ["check", "assets"]
LOAD = ["load", "assets"]
Maker = Callable[[Path, int], None]
# Each project's name, maker, smaller size, exit code and commands.
PROJECTS: list[tuple[str, Maker, int, int, list[list[str]]]] = [
    ("Files and rules", rules, 1000, 0, [BUILD, CHECK, LOAD]),
    ("Groups with budgets", budgets, 1000, 0, [BUILD, CHECK]),
    ("A chain of models", chain, 25, 0, [BUILD, CHECK, LOAD]),
    ("A chain past the limit", chain, 1000, 1, [BUILD, CHECK, LOAD]),
]


def growth(sutler: str) -> bool:
    holds = True
    print("| Project | Command | Size | ms | ms at 10× | Growth |\n|---|---|---|---|---|---|")
    for name, make, size, code, commands in PROJECTS:
        times = []
        for count in (size, size * 10):
            with tempfile.TemporaryDirectory() as work:
                (Path(work) / "assets").mkdir()
                make(Path(work) / "assets", count)
                rounds = [[run(sutler, command, Path(work), code)[0] for _ in range(ROUNDS)] for command in commands]
                times.append([statistics.median(seconds) * 1000 for seconds in rounds])
        for command, small, large in zip(commands, *times):
            print(f"| {name} | `{command[0]}` | {size:,} | {small:,.0f} | {large:,.0f} | {large / small:.1f} |")
            holds &= large <= MAX_GROWTH * small
    return holds


def memory(sutler: str) -> bool:
    holds = True
    print("| Images | Threads | Peak MiB | Seconds |\n|---|---|---|---|")
    for count, side in [(48, 4096), (6, 8192)]:
        with tempfile.TemporaryDirectory() as work:
            (Path(work) / "assets").mkdir()
            for number in range(count):
                (Path(work) / "assets" / f"{number}.png").write_bytes(png(side, number))
            for threads in (2, 64):
                seconds, peak = run(sutler, [*BUILD, "--threads", str(threads)], Path(work), 0)
                print(f"| {count} of {side:,}² | {threads} | {peak:,.0f} | {seconds:.1f} |")
                holds &= peak <= BUILD_MEMORY_MIB
    return holds


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sutler", type=Path, help="the built command")
    built = str(parser.parse_args().sutler.resolve())
    sys.exit(0 if all([growth(built), memory(built)]) else 1)
