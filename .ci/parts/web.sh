# shellcheck shell=bash
# Builds the runtime for the web, and runs engines/web in Chromium.
command -v chromium >/dev/null || .ci/need chromium
command -v npm >/dev/null || .ci/need npm
target=wasm32-unknown-unknown

# Every feature but those that compile C.
features=$(.ci/features-without-c)
.ci/cross $target clippy --locked --config 'profile.dev.package."*".opt-level=0' \
  -p sutler --no-default-features --features "$features" -- -D warnings

example=(--manifest-path engines/Cargo.toml -p sutler-web-example)
.ci/cross $target clippy "${example[@]}" -- -D warnings
.ci/cross $target build "${example[@]}"
GALLERY_WASM=$(realpath "${CARGO_TARGET_DIR:-engines/target}/$target/debug/gallery.wasm") \
  cargo test "${example[@]}" --test chromium

# Last, as the types of the module come from the test.
cd engines/web || exit
npm ci --no-audit --no-fund --loglevel error
npm run --silent lint
