#!/usr/bin/env python3
"""Check that cut and scrambled copies of every file in a folder end in a value or an error.

Each load is a process of its own, with 20 seconds and 4 GiB of address space. The copies depend
only on the files and the seed, and the folder itself is not changed.
"""

import argparse
import itertools
import json
import random
import re
import resource
import shutil
import subprocess
import sys
import tempfile
import time
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

SECONDS = 20
ADDRESS_SPACE = 4 << 30
REPEATED = 2 << 20
# These are read only through a file that names them.
PARTS = {".bin", ".ldtkl", ".mtl"}
OWNERS = {".gltf", ".ldtk", ".obj"}
STREAMED = {".flac", ".mp3", ".ogg", ".wav"}


def damaged(whole: bytes, count: int, chance: random.Random) -> Iterator[bytes]:
    for number in range(count):
        copy = bytearray(whole)
        # Sizes and counts are mostly near the start.
        reach = min(len(copy), chance.choice([64, 1024, len(copy), len(copy)]))
        at = chance.randrange(reach)
        match number % 6:
            case 0:
                del copy[at:]
            case 1:
                copy[at] ^= 1 << chance.randrange(8)
            case 2:
                for _ in range(chance.choice([2, 8, 64])):
                    copy[chance.randrange(reach)] = chance.choice(whole)
            case 3:
                copy[at : at + 4] = chance.choice([b"\0\0\0\0", b"\xff\xff\xff\xff", b"\x7f\xff\xff\x7f", b"9999"])
            case 4:
                start = chance.randrange(len(whole))
                copy[at : at + chance.randrange(64)] = whole[start : start + chance.randrange(256)]
            case 5:
                # Deep nesting and long lists, which a fuzzer's short inputs cannot have.
                lines = whole.splitlines(keepends=True)
                line = chance.randrange(len(lines))
                run = b"".join(lines[line : line + chance.choice([1, 1, 2, 3, 8])])
                copy[:] = b"".join([*lines[:line], run * (REPEATED // len(run)), *lines[line:]])
        yield bytes(copy)


def streams(whole: bytes, owner: bytes) -> list[range]:
    """Where a file has the arrays of a binary FBX, or the Draco or meshopt data of the glTF file `owner`."""
    if whole.startswith(b"Kaydara FBX Binary"):
        arrays = re.finditer(rb"[bdfil]...\0[\0\1]\0\0\0(...\0)", whole, re.DOTALL)
        found = [range(array.start(), array.end() + int.from_bytes(array[1], "little")) for array in arrays]
        return [stream for stream in found if stream.stop <= len(whole)]
    text, start = owner, 0
    if owner.startswith(b"glTF"):
        end = 20 + int.from_bytes(owner[12:16], "little")
        text, start = owner[20:end], end + 8
    elif owner == whole:
        return []
    try:
        root = json.loads(text)
        views = root["bufferViews"]
        primitives = [primitive for mesh in root.get("meshes", []) for primitive in mesh["primitives"]]
        uses = [(name, own) for item in views + primitives for name, own in item.get("extensions", {}).items()]
        places = [own for name, own in uses if name.endswith("_meshopt_compression")]
        places += [views[own["bufferView"]] for name, own in uses if name == "KHR_draco_mesh_compression"]
        offsets = [(start + place.get("byteOffset", 0), place["byteLength"]) for place in places]
    except (ValueError, LookupError, TypeError, AttributeError):
        return []
    return [range(at, at + length) for at, length in offsets if length and at + length <= len(whole)]


def damaged_inside(whole: bytes, places: list[range], count: int, chance: random.Random) -> Iterator[bytes]:
    """Copies with one of the places damaged and the rest whole, so that the damage gets to its decoder."""
    for number in range(count if places else 0):
        copy, place = bytearray(whole), chance.choice(places)
        at = chance.choice(chance.choice([place[:32], place[:32], place[-32:], place]))
        match number % 4:
            case 0:
                copy[at] ^= 1 << chance.randrange(8)
            case 1:
                end = min(at + 4, place.stop)
                copy[at:end] = chance.choice([b"\xff\xff\xff\x7f", b"\xff\xff\xff\x0f", b"\0\0\0\0"])[: end - at]
            case 2:
                for _ in range(chance.choice([2, 8, 64])):
                    copy[chance.choice(place)] = chance.randrange(256)
            case 3:
                copy[at : place.stop] = bytes(place.stop - at)
        yield bytes(copy)


def miscounted(whole: bytes, count: int, chance: random.Random) -> Iterator[bytes]:
    """Copies of a compressed glTF file with another length or count, as if its data had been cut."""
    is_compressed = b"_meshopt_compression" in whole or b"KHR_draco_mesh_compression" in whole
    numbers = list(re.finditer(rb'"(?:byteLength|byteStride|count)"\s*:\s*(\d+)', whole)) if is_compressed else []
    for _ in range(count if numbers else 0):
        start, end = chance.choice(numbers).span(1)
        # It takes the same room, which a GLB's header states.
        other = str(chance.randrange(10 ** (end - start))).rjust(end - start)
        yield whole[:start] + other.encode() + whole[end:]


def loads(file: Path, root: Path) -> list[list[str]]:
    """The arguments of each `sutler inspect` that reads a file."""
    readers = [file]
    if file.suffix.lower() in PARTS:
        owners = (other for other in sorted(root.rglob("*")) if other.suffix.lower() in OWNERS)
        near = (other for other in owners if other.parent in file.parents)
        readers = [other for other in near if file.name.encode() in other.read_bytes()][:1] or readers
    kinds = [["--as", "sound"], ["--as", "music"]] if file.suffix.lower() in STREAMED else [[]]
    return [[reader.relative_to(root).as_posix(), *kind] for reader in readers for kind in kinds]


def outcome(sutler: Path, root: Path, arguments: list[str]) -> str:
    def limit() -> None:
        resource.setrlimit(resource.RLIMIT_AS, (ADDRESS_SPACE, ADDRESS_SPACE))

    command = [str(sutler), "inspect", "--from", str(root), *arguments]
    try:
        run = subprocess.run(command, capture_output=True, timeout=SECONDS, preexec_fn=limit)
    except subprocess.TimeoutExpired:
        return f"no answer in {SECONDS} s"
    # The runtime makes an error of a loader's panic, but a game built to abort would not survive it.
    if run.returncode in (0, 1) and b"panicked" not in run.stderr:
        return ["value", "error"][run.returncode]
    return f"exit {run.returncode}: {' '.join(run.stderr.decode(errors='replace').split())[:300]}"


def main(sutler: Path, folder: Path, copies: int, seed: int, only: str, keep: Path | None) -> int:
    counts: Counter[str] = Counter()
    slowest = (0.0, "")
    with tempfile.TemporaryDirectory() as temporary:
        root = Path(shutil.copytree(folder, Path(temporary) / "files", copy_function=shutil.copyfile))
        files = [file for file in sorted(root.rglob(only)) if file.is_file() and file.stat().st_size]
        for file in files:
            name, whole, readers = file.relative_to(root).as_posix(), file.read_bytes(), loads(file, root)
            chance, places = random.Random(f"{seed} {name}"), streams(whole, (root / readers[0][0]).read_bytes())
            all_copies = itertools.chain(
                damaged(whole, copies, chance),
                damaged_inside(whole, places, copies, chance),
                miscounted(whole, copies, chance),
            )
            for number, copy in enumerate(all_copies):
                file.write_bytes(copy)
                for arguments in readers:
                    started = time.monotonic()
                    result = outcome(sutler.resolve(), root, arguments)
                    slowest = max(slowest, (time.monotonic() - started, name))
                    if result not in ("value", "error"):
                        print(f"{name}, copy {number}: {result}", flush=True)
                        result = "fault"
                        if keep:
                            (keep / f"{seed}-{number}-{file.name}").write_bytes(copy)
                    counts[result] += 1
            file.write_bytes(whole)
    print(f"{len(files)} files: {counts['value']} values, {counts['error']} errors, {counts['fault']} faults")
    print(f"the slowest load took {slowest[0]:.1f} s: {slowest[1]}")
    # With no value at all, the command cannot have reached the files.
    return 1 if counts["fault"] or not counts["value"] else 0


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sutler", metavar="SUTLER", type=Path, help="the built command")
    parser.add_argument("folder", metavar="FOLDER", type=Path, help="the files to damage")
    parser.add_argument("--copies", type=int, default=12, help="of each file, for each sort of damage (default: 12)")
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--only", metavar="GLOB", default="*", help="such as '*.jpg'")
    parser.add_argument("--keep", metavar="FOLDER", type=Path, help="where to keep the copies that fail")
    sys.exit(main(**vars(parser.parse_args())))
