# shellcheck shell=bash
# Lints the inspector's page, and tests it in Chromium against `sutler serve`. The adapters' part
# tests it against the example game, which that has built.
command -v promtool >/dev/null || .ci/need promtool || .ci/need prometheus
.ci/browser-tests folder
npm run --silent --prefix crates/sutler-inspector lint
