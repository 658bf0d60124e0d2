#!/usr/bin/env bash
# `make.sh FOLDER` stores FOLDER/project in every form that a studio or a player keeps, with the
# `sutler` on the PATH. Run it once for a new version of a format, in a new folder; never again.
set -euo pipefail
cd "$1"
work=$(mktemp -d)
trap 'rm -r "$work"' EXIT

# These keys guard nothing but the files beside them.
sutler keygen test
sutler keygen test --encryption
sutler build project -o cooked.pak --cache "$work/cache" --sign test.key

cp -r project "$work/earlier"
echo first >"$work/earlier/note.txt"
cp project/ui/a.png "$work/earlier/smooth.png"
sutler build "$work/earlier" -o "$work/earlier.pak"
sutler publish "$work/earlier.pak" --to host --sign test.key --game stored --label first
sutler update install --from host --trust test.pub
sutler publish cooked.pak --to host --sign test.key --label second --requires cooked-1
sutler update install --from host --trust test.pub --supports cooked-1

sutler pack project/parts -o "$work/sealed.pak" --encrypt test.secret
sutler publish "$work/sealed.pak" --to host --channel sealed --sign test.key --decrypt test.secret
