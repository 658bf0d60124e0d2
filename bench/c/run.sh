#!/usr/bin/env bash
# Builds both sides of `bench/run c`, and compares them.
set -euo pipefail
target=$(realpath -m "${CARGO_TARGET_DIR:-$(dirname "$0")/../../engines/target}")
cd "$(dirname "$0")"

cargo build --release --target-dir "$target" -p sutler-c -p c-bench
built=$target/release
# The shared library, whose calls cost the more, under the name that a program looks for.
ln -sf libsutler.so "$built/libsutler.so.0"
cc -O2 -I../../engines/c/include calls.c -L"$built" -Wl,-rpath,"$built" -lsutler -o "$built/c-calls"
exec "$built/c-bench" compare "$built/c-calls"
