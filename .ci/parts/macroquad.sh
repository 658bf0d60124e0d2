#!/usr/bin/env bash
# macroquad and the example game, on Mesa's software OpenGL and ALSA's null device.
need xvfb xauth libgl1 libgl1-mesa-dri libglx-mesa0 libxi6 libxkbcommon0 libasound2-dev pkg-config
cd engines || exit
ALSA_CONFIG_PATH=$(mktemp)
export ALSA_CONFIG_PATH
trap 'rm "$ALSA_CONFIG_PATH"' EXIT
echo 'pcm.!default { type null }' >"$ALSA_CONFIG_PATH"
xvfb-run -a -s '-screen 0 1024x768x24 -nolisten tcp' cargo test --locked -p sutler-macroquad -p lantern-road
