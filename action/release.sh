#!/usr/bin/env bash
# Usage: action/release.sh VERSION DIR ADDRESS
# Writes the static Linux archives to DIR, with SHA256SUMS, and prints the lines that pin them
# in action/release.sha256 once they are served under ADDRESS.
set -euo pipefail

if [[ $# != 3 || ! $1 =~ ^v[0-9]+\.[0-9]+\.[0-9]+(-[0-9A-Za-z.]+)?$ ]]; then
  echo "usage: action/release.sh vMAJOR.MINOR.PATCH DIR ADDRESS" >&2
  exit 2
fi
version=${1#v} address=${3%/}
mkdir -p "$2"
dist=$(cd "$2" && pwd)
root=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)
work=$(mktemp -d)
# shellcheck source=action/common.sh
. "$root/action/common.sh"
# shellcheck source=action/go.sh
. "$root/action/go.sh"
trap 'remove "$work"' EXIT
choose_go
stage=$work/stage
mkdir "$stage"

shopt -s nullglob
for file in "$root"/{README,LICENSE,NOTICE}*; do
  cp "$file" "$stage"
done

: >"$dist/SHA256SUMS"
for arch in amd64 arm64; do
  archive=proofgate_${version}_linux_$arch.tar.gz
  build "$arch" "$stage/proofgate" -ldflags "-s -w -X proofgate/internal/evidence.ToolVersion=$version"
  # With no time or owner in it, the same source and Go give the same archive.
  (cd "$stage" && tar --create --mtime=@0 --owner=0 --group=0 --numeric-owner --mode=u=rwX,go=rX -- *) | gzip --no-name >"$dist/$archive"
  (cd "$dist" && sha256sum "$archive") >>"$dist/SHA256SUMS"
done

while read -r sum archive; do
  echo "$sum  $address/$archive"
done <"$dist/SHA256SUMS"
