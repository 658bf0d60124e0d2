# shellcheck shell=bash
# Loads through a real headless Bevy app, and compares the pixels.
cd engines
cargo fmt --check -p sutler-bevy
cargo test --locked -p sutler-bevy
cargo clippy --locked -p sutler-bevy --all-targets -- -D warnings
RUSTDOCFLAGS='-D warnings' cargo doc --locked -p sutler-bevy --no-deps
