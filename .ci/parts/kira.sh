# shellcheck shell=bash
# Plays through a real kira mixer, and compares the samples.
need libasound2-dev pkg-config
cd engines
cargo fmt --check -p sutler-kira
cargo test --locked -p sutler-kira
cargo clippy --locked -p sutler-kira --all-targets -- -D warnings
RUSTDOCFLAGS='-D warnings' cargo doc --locked -p sutler-kira --no-deps
