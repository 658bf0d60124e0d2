#!/usr/bin/env bash
# `make-install.sh FOLDER` stores an install of two releases of a texture with parts, and its host, with
# the `sutler` on the PATH. Run it once for a new version of an install, in a new folder; never again.
set -euo pipefail
keys=$(cd "$(dirname "$0")/version-1" && pwd)
mkdir "$1"
cd "$1"
work=$(mktemp -d)
trap 'rm -r "$work"' EXIT

mkdir "$work/files"
for edition in 1 2; do
  # A DDS file of 64×64 pixels. Each byte of a level is its number, but those of the last are the edition.
  python3 - $edition >"$work/files/levels.dds" <<'END'
import struct, sys
header = [124, 0x2100F, 64, 64, 256, 0, 7, *[0] * 11, 32, 0x41, 0, 32, 0xFF, 0xFF << 8, 0xFF << 16, 0xFF << 24, 0x401008, 0, 0, 0, 0]
levels = [bytes([level]) * 4 * (64 >> level) ** 2 for level in range(6)] + [bytes([int(sys.argv[1])]) * 4]
sys.stdout.buffer.write(b"DDS " + struct.pack("<31I", *header) + b"".join(levels))
END
  sutler pack "$work/files" -o "$work/game.pak"
  sutler publish "$work/game.pak" --to host --sign "$keys/test.key" --game stored
  sutler update install --from host --trust "$keys/test.pub"
done
