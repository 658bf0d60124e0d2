# shellcheck shell=bash
# Tests the Rust adapters and the examples on Mesa's software Vulkan and OpenGL and on ALSA's null
# device. They are built together, so that Sutler and what they share are compiled once.
.ci/need libasound2-dev pkg-config xvfb xauth x11-apps mesa-vulkan-drivers libvulkan1 libgl1 \
  libegl1 libegl-mesa0 libgl1-mesa-dri libglx-mesa0 libx11-xcb1 libxcursor1 libxi6 \
  libxkbcommon0 libxkbcommon-x11-0
cd engines || exit
XDG_RUNTIME_DIR=$(mktemp -d)
export XDG_RUNTIME_DIR ALSA_CONFIG_PATH=$XDG_RUNTIME_DIR/alsa.conf
trap 'rm -r "$XDG_RUNTIME_DIR"' EXIT
echo 'pcm.!default { type null }' >"$ALSA_CONFIG_PATH"
on_a_screen() { xvfb-run -a -s '-screen 0 1024x768x24 -nolisten tcp' "$@"; }
on_a_screen cargo test --locked --workspace --all-features --no-fail-fast
on_a_screen ../.ci/browser-tests game
