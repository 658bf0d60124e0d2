# shellcheck shell=bash
# With its default features off, sutler pulls few crates and needs no C compiler.
most=20

for target in x86_64-unknown-linux-gnu x86_64-pc-windows-msvc aarch64-apple-darwin; do
  tree=$(cargo tree --locked -p sutler --no-default-features --target "$target" --edges normal,build --prefix none)
  crates=$(cut -d ' ' -f 1,2 <<<"$tree" | sort -u)
  count=$(wc -l <<<"$crates")
  echo "$target: $count crates, with sutler itself"
  if [ "$count" -gt "$most" ]; then
    printf 'That is more than %d:\n%s\n' "$most" "$crates" >&2
    exit 1
  fi
done

# A build script that cannot do without C fails. That of packs can, except on ARM.
for features in "" pack; do
  CC=no-such-compiler CXX=no-such-compiler cargo check --locked -p sutler --no-default-features --features "$features" \
    --config 'profile.dev.package."*".opt-level=0'
done
