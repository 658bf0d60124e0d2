# shellcheck shell=bash
# What a game compiles: few outside crates, and no C where it asks for none.
outside_crates() {
  cargo tree --locked --no-default-features --edges normal,build --prefix none "$@" |
    cut -d ' ' -f 1,2 | grep -v '^sutler' | sort -u
}
at_most() {
  crates=$(outside_crates "${@:2}")
  count=$(wc -l <<<"$crates")
  echo "${*:2}: $count outside crates"
  if [ "$count" -gt "$1" ]; then
    printf 'That is more than %d:\n%s\n' "$1" "$crates" >&2
    exit 1
  fi
}
for target in x86_64-unknown-linux-gnu x86_64-pc-windows-msvc aarch64-apple-darwin; do
  bindings=0
  [[ $target != *windows* ]] || bindings=3
  at_most $((12 + bindings)) -p sutler --target "$target"
  at_most $((40 + bindings)) -p sutler --target "$target" --features shipping
  at_most 80 -p sutler --target "$target" --features default
done

# A build script that only wants constants compiles no decoder.
kinds=$(cargo tree --locked -p sutler-build --edges normal,build --prefix none --format '{p} [{f}]' | grep '/kinds/')
if grep -v '\[\]' <<<"$kinds"; then
  echo "sutler-build turns those on without its cook feature" >&2
  exit 1
fi

unoptimised=(--config 'profile.dev.package."*".opt-level=0')
# A build script that cannot do without C fails. That of packs can, except on ARM.
for features in "" pack; do
  CC=no-such-compiler CXX=no-such-compiler cargo check --locked -p sutler --no-default-features --features "$features" \
    "${unoptimised[@]}"
done

cargo test --locked -p sutler --no-default-features --features shipping --test presets "${unoptimised[@]}"
cargo run --locked -p sutler --example load "${unoptimised[@]}"
