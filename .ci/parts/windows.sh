# shellcheck shell=bash
# Runs the file system's and the runtime's tests as Windows programs, under Wine.
.ci/need wine wine64 gcc-mingw-w64-x86-64-win32

WINEPREFIX=$(realpath -m "${CARGO_TARGET_DIR:-target}/wine")
export WINEPREFIX WINEDEBUG=-all WINEDLLOVERRIDES='mscoree,mshtml,winemenubuilder.exe='
mkdir -p "$WINEPREFIX"
trap 'wineserver --kill || true' EXIT
wineserver --persistent
timeout 120 wine wineboot --init
x86_64-w64-mingw32-gcc -shared -Wall -Wextra -Werror .ci/wine/bcryptprimitives.c \
  -o "$WINEPREFIX/drive_c/windows/system32/bcryptprimitives.dll"

export CARGO_TARGET_X86_64_PC_WINDOWS_GNU_RUNNER='timeout 600 wine'
.ci/cross x86_64-pc-windows-gnu test --locked --no-fail-fast \
  --config profile.dev.debug=false --config 'profile.dev.package."*".opt-level=0' \
  --config profile.dev.package.curve25519-dalek.opt-level=1 \
  -p sutler-vfs -p sutler --no-default-features \
  --features sutler-vfs/default,sutler/pack,sutler/serde,sutler/watch,sutler/xml \
  --lib --test folder --test pool --test storage --test watch --test runtime \
  -- --skip a_git_checkout_is_reported_whole # It runs git, and there is no git.exe here.
