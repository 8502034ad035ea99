#!/bin/sh
# Makes a module on a vulnerable yaml.v3, proves the panic, and verifies the upgrade.
set -eu
here=$(cd "$(dirname "$0")" && pwd)
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
mkdir "$work/config"
cd "$work/config"

cp "$here/config.go.txt" config.go
go mod init config.example
go get gopkg.in/yaml.v3@v3.0.0-20210107192922-496545a6307b
git init -q
git add .
git -c user.name=Example -c user.email=example@example.com -c commit.gpgSign=false commit -qm "Read settings"

# The document ends in the middle of a UTF-8 character, so it goes in a file.
printf '0: [:!00 \357' >"$work/crash.yaml"
proofgate new --findings "$here/scan.sarif" CVE-2022-28948 --attack-file "$work/crash.yaml"

go get gopkg.in/yaml.v3@v3.0.1
proofgate run --base HEAD
grep -o -m 1 FIX_VERIFIED proofgate-out/report.json
