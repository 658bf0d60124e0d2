# shellcheck shell=bash
# Runs the tests of the file system, the runtime and all vector code as 64-bit ARM programs, under
# QEMU. That checks NEON and ARM's arithmetic, but not its weaker order of memory.
.ci/need g++-aarch64-linux-gnu qemu-user

export CARGO_TARGET_AARCH64_UNKNOWN_LINUX_GNU_LINKER=aarch64-linux-gnu-gcc
export CARGO_TARGET_AARCH64_UNKNOWN_LINUX_GNU_RUNNER='timeout 3600 qemu-aarch64 -cpu cortex-a76 -L /usr/aarch64-linux-gnu'
emulated() {
  .ci/cross aarch64-unknown-linux-gnu test --locked --no-fail-fast \
    --config profile.dev.debug=false --config 'profile.dev.package."*".opt-level=0' "$@"
}

emulated -p sutler-blocks -p sutler-meshes -p sutler-pixels --all-features --tests
# QEMU ignores the advice to prefault.
emulated -p sutler -p sutler-audio -p sutler-core -p sutler-image -p sutler-vfs --features sutler/full \
  --lib --test pool --test storage --test runtime --test bitmap --test texture --test sound --test music \
  -- --skip only_the_start_of_a_huge_block_is_prefaulted
