# shellcheck shell=bash
# Tests the inspector's page in Chromium, against `sutler serve` and the example game.
command -v chromium >/dev/null || .ci/need chromium
command -v npm >/dev/null || .ci/need npm
command -v promtool >/dev/null || .ci/need promtool || .ci/need prometheus
.ci/need libasound2-dev pkg-config xvfb xauth libgl1 libgl1-mesa-dri libglx-mesa0 libxi6 \
  libxkbcommon0

# With the features of the tests, so that what those compiled is used again.
cargo test --locked --workspace --all-features --test commands --no-run
(cd engines && cargo build --locked -p lantern-road --features inspector)

cd crates/sutler-inspector || exit
npm ci --no-audit --no-fund --loglevel error
npm run --silent lint
xvfb-run -a -s '-screen 0 1024x768x24 -nolisten tcp' npm test --silent
