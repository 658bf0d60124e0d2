# shellcheck shell=bash
# Runs the tests that reach each `unsafe` block of the crates under AddressSanitizer and
# ThreadSanitizer. The C API's are in the part `c`.
target=x86_64-unknown-linux-gnu
tests=(
  --locked --no-default-features --features "sutler/png,sutler-vfs/default" -p sutler -p sutler-vfs
  --config profile.dev.debug=false --config 'profile.dev.package."*".opt-level=0'
  --no-fail-fast --lib --test pool --test runtime --test storage
  # These are slow, and reach no block that the rest do not.
  -- --skip damage:: --skip zips::
)
export RUSTC_BOOTSTRAP=1 CARGO_INCREMENTAL=0
# A test asks for more memory than there is, and expects an error.
export ASAN_OPTIONS=allocator_may_return_null=1 TSAN_OPTIONS=allocator_may_return_null=1
RUSTFLAGS=-Zsanitizer=address cargo test --target $target --target-dir target/address "${tests[@]}"
# It must see the standard library's locks, so that is built again.
BUILD_STD=1 RUSTFLAGS=-Zsanitizer=thread .ci/cross $target test --target-dir target/thread "${tests[@]}"
