#!/usr/bin/env bash
# `bench/pixels/run.sh GAME...` builds the decoders for each processor, and compares them on those folders.
set -euo pipefail
games=$(realpath --no-symlinks "$@")
cd "$(dirname "$0")/.."

out=${CARGO_TARGET_DIR:-target}
mkdir -p "$out/pixels"
for feature in -simd128 +simd128; do
  RUSTFLAGS=-Ctarget-feature=$feature ../.ci/cross wasm32-unknown-unknown build --release -p pixels-guest --lib
  cp "$out/wasm32-unknown-unknown/release/pixels_guest.wasm" "$out/pixels/guest$feature.wasm"
done
CARGO_TARGET_AARCH64_UNKNOWN_LINUX_GNU_LINKER=aarch64-linux-gnu-gcc \
  ../.ci/cross aarch64-unknown-linux-gnu build --release -p pixels-guest --bin decode
cp "$out/aarch64-unknown-linux-gnu/release/decode" "$out/pixels/aarch64"
cc -O2 -shared -fPIC pixels/count.c -o "$out/pixels/count.so"
mapfile -t games <<<"$games"
cargo run --release -p pixels-bench "$out/pixels" "${games[@]}"
