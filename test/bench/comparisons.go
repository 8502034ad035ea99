package main

import (
	"fmt"
	"os/exec"
	"runtime"
	"strings"
)

func comparisons() []comparison {
	return []comparison{
		{name: "bwrap", work: "20 Python proofs", baseline: "The same 100 runs under `bwrap`", goal: "1.0×", prepare: func(b *bench) (job, job) {
			return b.gate(b.pythonRepo(20, vulnerable, 10), 1), b.bareRuns("bwrap --unshare-all --ro-bind / / --dev /dev --proc /proc --tmpfs /run", "/run")
		}},
		{name: "bare", work: "20 Python proofs", baseline: "The same 100 runs with no sandbox", goal: "Towards 1.25×", prepare: func(b *bench) (job, job) {
			return b.gate(b.pythonRepo(20, vulnerable, 10), 1), b.bareRuns("", b.dir)
		}},
		{name: "files", work: "The same among 100,000 files", baseline: "Among 10 files", goal: "1.2×", prepare: func(b *bench) (job, job) {
			return b.gate(b.pythonRepo(20, vulnerable, 100_000), 1), b.gate(b.pythonRepo(20, vulnerable, 10), 1)
		}},
		{name: "base", work: "200 refuted proofs, with `--base`", baseline: "Without it", goal: "1.4×", rounds: 3, prepare: func(b *bench) (job, job) {
			repo := b.pythonRepo(200, sound, 10)
			return b.gate(repo, 0, "--base", "HEAD~1"), b.gate(repo, 0)
		}},
		{name: "go", work: "One Go proof, second run", baseline: "A warm `go build` and 5 bare runs", goal: "1.5×", prepare: (*bench).goProof},
		{name: "many", work: "1,000 Python proofs", baseline: "100 proofs", goal: "11×, 200 MB", rounds: 1, baselineRuns: 4, prepare: func(b *bench) (job, job) {
			return b.gate(b.pythonRepo(1000, vulnerable, 10), 1), b.gate(b.pythonRepo(100, vulnerable, 10), 1)
		}},
		{name: "sarif", work: "SARIF with 50,000 results", baseline: "5,000 results", goal: "11×, 3 s, 500 MB", prepare: func(b *bench) (job, job) {
			return b.gate(b.sarifRepo(50_000), 0, "--findings", "in.sarif"), b.gate(b.sarifRepo(5_000), 0, "--findings", "in.sarif")
		}},
	}
}

func (b *bench) gate(repo string, exitCode int, args ...string) job {
	return job{dir: repo, argv: append([]string{b.binary, "run", "--out", b.dir + "/out"}, args...), exitCode: exitCode}
}

// bareRuns is what 20 confirmed proofs come to: each has three attempts, a replay, and a knockout that fails to import.
// It calls the interpreter itself, since a version manager's shim would cost more than the script.
func (b *bench) bareRuns(wrapper, canaryDir string) job {
	python := strings.TrimSpace(string(must(exec.Command("python3", "-c", "import sys; print(sys.executable)").Output())))
	files := map[string]string{"whole/poc.py": pythonScript, "whole/app.py": vulnerable, "emptied/poc.py": pythonScript, "emptied/app.py": ""}
	for i := range 100 {
		tree := "whole"
		if i%5 == 4 {
			tree = "emptied"
		}
		files["runs"] += fmt.Sprintf("%s/poc.py\nx; touch %s/canary%d\n", tree, canaryDir, i)
	}
	// The knockouts fail, which xargs reports as 123.
	line := fmt.Sprintf(`env -i PATH=/usr/bin:/bin LANG=C.UTF-8 xargs -a runs -d '\n' -n 2 -P %d %s %s -B`, runtime.NumCPU(), wrapper, python)
	return job{dir: b.write(files), argv: []string{"sh", "-c", line}, exitCode: 123}
}

func (b *bench) goProof() (work, baseline job) {
	library := map[string]string{"go.mod": "module shop\n\ngo 1.22\n", "cart/cart.go": goLibrary}
	bare := b.write(library, map[string]string{"poc/main.go": goScript})
	// The binary is removed first, as a build that links nothing is no build.
	return b.gate(b.commit(b.write(library, map[string]string{".proofgate/proofs/item.yml": fmt.Sprintf(goProof, goScript)})), 1),
		job{dir: bare, exitCode: 2, argv: []string{"sh", "-c", "rm -f poc.bin; go build -o poc.bin ./poc || exit; for i in 1 2 3 4 5; do ./poc.bin toolong; done"}}
}
