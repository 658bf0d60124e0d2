#!/usr/bin/env bash
# wgpu and the model viewer, on Mesa's software Vulkan.
need mesa-vulkan-drivers libvulkan1 xvfb xauth x11-apps libxcursor1 libxi6 libxkbcommon-x11-0 libx11-xcb1
cd engines || exit
packages=(--locked --all-features -p sutler-wgpu -p model-viewer)
xvfb-run -a -s '-screen 0 1024x768x24 -nolisten tcp' cargo test "${packages[@]}"
