#!/bin/sh
# Makes a site on a vulnerable node-srv, proves the traversal, and verifies the upgrade.
set -eu
here=$(cd "$(dirname "$0")" && pwd)
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
mkdir -p "$work/site/public"
cd "$work/site"

install_version() {
	npm install --ignore-scripts --no-audit --no-fund --save-exact "node-srv@$1"
}

echo Welcome >public/index.html
echo node_modules/ >.gitignore
echo '{"private": true, "scripts": {"start": "node-srv --root public --port 8000"}}' >package.json
install_version 2.0.0

proofgate new --findings "$here/scan.sarif" CVE-2018-3714 --attack '/../../../../../../../..{{SECRET_FILE}}'

# The base keeps its own node_modules.
cp -RP . ../base
install_version 2.2.2
proofgate run --base-dir ../base
grep -o -m 1 FIX_VERIFIED proofgate-out/report.json
