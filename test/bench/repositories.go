package main

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
)

const (
	vulnerable   = "import subprocess\ndef ping(host):\n    return subprocess.run('echo ' + host, shell=True, capture_output=True, text=True).stdout\n"
	sound        = "import subprocess\ndef ping(host):\n    return subprocess.run(['echo', host], capture_output=True, text=True).stdout\n"
	pythonScript = "import sys\nfrom app import ping\nprint(ping(sys.argv[1]))\n"
	pythonProof  = `finding: {id: f%d, title: Shell injection, severity: high, file: app.py, line: 3}
lang: python
files: {poc.py: %q}
run: ["{{PYTHON}}", poc.py, "{{INPUT}}"]
attacks: ["x; touch {{CANARY}}"]
oracle: {type: command_execution}
`
	goLibrary = "package cart\n\nfunc Item(s string) string { return []string{\"tea\", \"jam\"}[len(s)] }\n"
	goScript  = "package main\n\nimport (\n\t\"fmt\"\n\t\"os\"\n\n\t\"shop/cart\"\n)\n\nfunc main() { fmt.Println(cart.Item(os.Args[1])) }\n"
	goProof   = `finding: {id: item, title: Index out of range, severity: high, file: cart/cart.go, line: 3}
lang: go
files: {poc/main.go: %q}
build: ["{{GO}}", build, -o, poc.bin, ./poc]
run: [./poc.bin, "{{INPUT}}"]
attacks: [toolong]
oracle: {type: crash_sanitizer}
`
	sarifResult = `{"ruleId": "R%d", "level": "warning", "message": {"text": "Possible injection through a string that is built from input %d."},
"locations": [{"physicalLocation": {"artifactLocation": {"uri": "src/f%d.py"}, "region": {"startLine": %d, "snippet": {"text": "run(query)"}}}}]}`
)

func (b *bench) write(sets ...map[string]string) string {
	dir := must(os.MkdirTemp(b.dir, "repo"))
	for _, files := range sets {
		for name, text := range files {
			check(os.MkdirAll(filepath.Dir(filepath.Join(dir, name)), 0o755))
			check(os.WriteFile(filepath.Join(dir, name), []byte(text), 0o644))
		}
	}
	return dir
}

// commit makes two commits, of which the second edits the README.
func (b *bench) commit(dir string) string {
	job{dir: dir, argv: []string{"sh", "-ec", `commit() { git add -A; git -c user.name=bench -c user.email=bench@example.invalid -c gc.auto=0 commit -qm change; }
		git init -q; echo hi >README; commit; echo hello >README; commit; sleep 1; git status --short; sync`}}.run("")
	return dir
}

func (b *bench) pythonRepo(proofs int, code string, otherFiles int) string {
	files := map[string]string{"app.py": code, ".gitignore": "__pycache__/\n*.log\n"}
	proof := pythonProof
	if code == sound {
		proof += "benign: {input: localhost, stdoutIncludes: localhost}\n"
	}
	// Without a base they would run for every proof, and with one for none.
	files[".proofgate/policy.yml"] = "proof: {variants: false}\n"
	for i := range proofs {
		files[fmt.Sprintf(".proofgate/proofs/f%d.yml", i)] = fmt.Sprintf(proof, i, pythonScript)
	}
	for i := range otherFiles {
		files[fmt.Sprintf("src/d%d/f%d.txt", i/100, i)] = "filler\n"
	}
	return b.commit(b.write(files))
}

func (b *bench) sarifRepo(results int) string {
	const perFile = 50
	files, items := map[string]string{}, make([]string, results)
	for i := range items {
		items[i] = fmt.Sprintf(sarifResult, i%40, i, i/perFile, i%perFile+1)
		files[fmt.Sprintf("src/f%d.py", i/perFile)] += fmt.Sprintf("run(query%d)\n", i)
	}
	files["in.sarif"] = `{"version": "2.1.0", "runs": [{"tool": {"driver": {"name": "scanner"}}, "results": [` + strings.Join(items, ",\n") + `]}]}`
	return b.commit(b.write(files))
}
