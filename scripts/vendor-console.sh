#!/usr/bin/env bash
# Copies the console's libraries and font from npm into server/internal/console/static/lib, unchanged and
# with their licences. To upgrade one, change its version here, run this and commit the result.
# Only this script needs npm.
set -euo pipefail

# Not "vendor": Go leaves folders of that name out of a module.
lib=$(cd "$(dirname "$0")/.." && pwd)/server/internal/console/static/lib
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
mkdir "$work/lib"

# take NAME PACKAGE@VERSION FILE
take() {
	mkdir "$work/$1"
	tar -xzf "$work/$(cd "$work" && npm pack --silent "$2")" -C "$work/$1" --strip-components 1
	cp "$work/$1/$3" "$work/lib/$1.${3##*.}"
	{ printf '%s, %s\n\n' "$2" "$3" && cat "$work/$1/LICENSE"; } >"$work/lib/$1.LICENSE.txt"
}

take d3 d3@7.9.2 dist/d3.min.js
take dagre @dagrejs/dagre@3.1.5 dist/dagre.esm.js
take inter @fontsource-variable/inter@5.3.2 files/inter-latin-wght-normal.woff2

rm -rf "$lib"
mv "$work/lib" "$lib"
