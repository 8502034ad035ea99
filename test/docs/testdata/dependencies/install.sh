# shellcheck shell=bash
# Makes one project out of both examples, on their vulnerable versions.
export npm_config_audit=false npm_config_fund=false npm_config_prefer_offline=true
examples=$PROJECT/examples

cp "$examples/go-yaml/config.go.txt" config.go
go mod init config.example
go get gopkg.in/yaml.v3@v3.0.0-20210107192922-496545a6307b
printf '0: [:!00 \357' >crash.yaml

mkdir public
echo Welcome >public/index.html
echo node_modules/ >.gitignore
echo '{"private": true, "scripts": {"start": "node-srv --root public --port 8000"}}' >package.json
npm install --ignore-scripts --save-exact node-srv@2.0.0

node -p 'JSON.stringify({version: "2.1.0", runs: process.argv.slice(1).flatMap(name => JSON.parse(fs.readFileSync(name)).runs)})' \
  "$examples/go-yaml/scan.sarif" "$examples/node-srv/scan.sarif" >scan.sarif

git init -q
git add .
git commit -qm "Install the vulnerable versions"
