#!/usr/bin/env bash
# Builds an archive of the program for each platform, the packages for npm and for Python, and their checksums.
#
#   VERSION    what the archives and `taograph version` say; by default, what git describes
#   PLATFORMS  OS/ARCH pairs, parted by spaces
#   DIST       the folder to write to; dist/ in the checkout by default
set -euo pipefail
root=$(cd "$(dirname "$0")/.." && pwd)

fail() {
	echo "dist: $*" >&2
	exit 1
}

platforms=${PLATFORMS:-linux/amd64 linux/arm64 darwin/amd64 darwin/arm64}
version=${VERSION:-$(git -C "$root" describe --tags --match 'v[0-9]*' --always --dirty 2>/dev/null)} ||
	fail "git cannot describe this folder: set VERSION"
[[ $version =~ ^[A-Za-z0-9][A-Za-z0-9.+-]*$ ]] || fail "VERSION is \"$version\": use letters, digits, dots, + and -, as in v1.2.0"
for platform in $platforms; do
	[[ $platform =~ ^(linux|darwin)/[a-z0-9]+$ ]] || fail "PLATFORMS has \"$platform\": write linux/ARCH or darwin/ARCH"
done

mkdir -p "${DIST:=$root/dist}"
dist=$(cd "$DIST" && pwd)
stage=$(mktemp -d)
trap 'rm -rf "$stage"' EXIT

for platform in $platforms; do
	name=taograph_${version}_${platform/\//_}
	mkdir "$stage/$name"
	# Without cgo the program needs no C library, and any machine can build for any other.
	CGO_ENABLED=0 GOOS=${platform%/*} GOARCH=${platform#*/} \
		go -C "$root" build -trimpath -ldflags "-s -w -X main.release=$version" -o "$stage/$name/taograph" ./cmd/taograph
	cp -R "$root/LICENSE" "$root/README.md" "$root/docs" "$stage/$name"
	tar -C "$stage" -czf "$stage/$name.tar.gz" "$name"
done

# npm and Python each have rules for a version. What git describes between tags, or without one, fits neither as it is.
if [[ $version =~ ^v?([0-9]+\.[0-9]+\.[0-9]+(-(alpha|beta|rc)\.?[0-9]+)?)([-+.](.+))?$ ]]; then
	release=${BASH_REMATCH[1]} rest=${BASH_REMATCH[5]}
else
	release=0.0.0 rest=$version
fi
rest=$(tr -cs 'A-Za-z0-9\n' . <<<"$rest")
rest=${rest%.}
"$root/scripts/install-tools.sh" typescript python

mkdir "$stage/npm" "$stage/python"
cp -R "$root/LICENSE" "$root"/sdk/typescript/{README.md,package.json,dist} "$stage/npm"
(
	cd "$stage/npm"
	"$root/.tools/bin/with-node" npm pkg set "version=$release${rest:+-dev-${rest//./-}}"
	"$root/.tools/bin/with-node" npm pkg delete scripts devDependencies
	"$root/.tools/bin/with-node" npm pack --silent --pack-destination "$stage" >/dev/null
)

cp -R "$root/LICENSE" "$root"/sdk/python/{README.md,src} "$stage/python"
sed -e "s/^version = .*/version = \"$release${rest:++$rest}\"/" -e '/^license = /a\
license-files = ["LICENSE"]' "$root/sdk/python/pyproject.toml" >"$stage/python/pyproject.toml"
log=$("$root/.tools/python/bin/python" -m build --no-isolation --wheel --outdir "$stage" "$stage/python" 2>&1) || fail "$log"

cd "$stage"
files=(*.tar.gz *.tgz *.whl)
sums=taograph_${version}_checksums.txt
if command -v sha256sum >/dev/null; then
	sha256sum -- "${files[@]}" >"$sums"
else
	shasum -a 256 -- "${files[@]}" >"$sums"
fi
for file in "${files[@]}" "$sums"; do
	mv "$file" "$dist"
	echo "$dist/$file"
done
