# shellcheck shell=bash
# Checks that the runtime compiles for macOS. Nothing is linked or run, and without Apple's SDK no C
# can be compiled, which on ARM includes BLAKE3's unless it is `pure`.
features=$(.ci/features-without-c)
check() {
  .ci/cross aarch64-apple-darwin clippy --locked --config 'profile.dev.package."*".opt-level=0' \
    --no-default-features "$@" -- -D warnings
}
check -p sutler -p sutler-vfs --features "$features,blake3/pure"
check -p sutler-build
