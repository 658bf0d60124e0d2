#!/usr/bin/env bash
# Installs the C API, and tests that copy from C, C++ and SDL. Run it with `.ci/engines c`.
set -euo pipefail
.ci/need cmake cppcheck g++ libsdl2-dev make pkg-config

CARGO_TARGET_DIR=$(realpath -m "${CARGO_TARGET_DIR:-engines/target}")
export CARGO_TARGET_DIR
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
cd engines/c
here=$PWD
step() { printf -- '-- %s (at %d s)\n' "$1" "$SECONDS"; }

step "Install"
cmake -S . -B "$work/build" -DCMAKE_BUILD_TYPE=Debug -DCMAKE_INSTALL_LIBDIR=lib >/dev/null
cmake --build "$work/build"
cmake --install "$work/build" --prefix "$work/installed" >/dev/null
mv "$work/installed" "$work/moved"
prefix=$work/moved

step "The header"
warnings=(-Wall -Wextra -Wpedantic -Wshadow -Wconversion -Werror)
cc -std=c99 "${warnings[@]}" -fsyntax-only -xc include/sutler.h
c++ -std=c++11 "${warnings[@]}" -fsyntax-only -xc++ include/sutler.h
diff <(cc -E -P include/sutler.h | grep -o 'sutler_[a-z0-9_]*(' | tr -d '(' | sort) \
  <(nm -D --defined-only --format=just-symbols "$prefix/lib/libsutler.so" | sort)
cargo test --quiet --lib

step "C and SDL, with CMake and sanitizers"
cmake -S tests -B "$work/tests" -DCMAKE_PREFIX_PATH="$prefix" >/dev/null
cmake --build "$work/tests" --parallel "$(nproc)" >/dev/null
ctest --test-dir "$work/tests" --output-on-failure

step "Generated constants, with pkg-config"
cargo run --quiet --example project -- "$work"
(
  cd "$work"
  export PKG_CONFIG_PATH=$prefix/lib/pkgconfig
  read -ra cflags < <(pkg-config --cflags sutler)
  read -ra shared < <(pkg-config --libs sutler)
  read -ra static < <(pkg-config --static --libs sutler)
  game=("${warnings[@]}" "${cflags[@]}" -I. "$here/tests/project/game.c")
  cc -std=c99 "${game[@]}" "${static[@]/#-lsutler/-l:libsutler.a}" -o static-c
  ./static-c
  c++ -std=c++11 -xc++ "${game[@]}" "${shared[@]}" -o shared-c++
  LD_LIBRARY_PATH=$prefix/lib ./shared-c++
  for language in c c++; do
    if cc -x"$language" -DSHIP_KIND=text -fsyntax-only "${game[@]}" -w 2>refusal; then
      echo "a constant of the wrong kind compiled as $language" >&2
      exit 1
    fi
    grep -q sutler_texture_key refusal
  done

  # SDL turns the signal into a request to quit. The sound is missing, which is logged.
  SDL_VIDEODRIVER=dummy SDL_AUDIODRIVER=dummy tests/sdl/sutler-sdl assets ship.tga gone.wav été.txt 2>log &
  for _ in {1..200}; do grep -qs gone.wav log || sleep 0.1; done
  kill -TERM $!
  wait $!
  grep -q 'cannot load "gone.wav"' log
)

step "The manual's code"
# shellcheck disable=SC2016
{
  printf '#include <stdlib.h>\nstruct map { int side; } *parse_map(const void *, size_t);\n'
  sed -n '/^```c$/,/^```$/{/^```/!p}' ../../docs/c.md
} | cc -std=c99 "${warnings[@]}" -Wno-unused -fsyntax-only -Iinclude -xc -

step "Linters"
cc -std=c99 "${warnings[@]}" -fsyntax-only -Iinclude ../../bench/c/calls.c
cppcheck --quiet --error-exitcode=1 --enable=warning,performance,portability --std=c99 \
  --library=posix --library=sdl -Iinclude examples tests ../../bench/c
step "Done"
