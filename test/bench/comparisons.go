package main

import (
	"fmt"
	"os"
	"runtime"
)

func comparisons() []comparison {
	return []comparison{
		{name: "bwrap", work: "20 Python proofs", baseline: "The same 100 runs under `bwrap`", goal: "1.0×", prepare: func(b *bench) (job, job) {
			return b.gate(b.pythonRepo(20, vulnerable, 10), 1), b.bareRuns("bwrap --unshare-all --ro-bind / / --dev /dev --proc /proc --tmpfs /run", "/run")
		}},
		{name: "bare", work: "20 Python proofs", baseline: "The same 100 runs with no sandbox", goal: "Towards 1.25×", prepare: func(b *bench) (job, job) {
			return b.gate(b.pythonRepo(20, vulnerable, 10), 1), b.bareRuns("", b.dir)
		}},
		{name: "witness", work: "20 Python proofs", baseline: "The same under `python -E`, which keeps the witness out", goal: "1.1×", prepare: func(b *bench) (job, job) {
			unwatched := b.pythonRepo(20, vulnerable, 10)
			job{dir: unwatched, argv: []string{"sh", "-c", "sed -i 's/, poc.py,/, -E, poc.py,/' .proofgate/proofs/*"}}.run("")
			return b.gate(b.pythonRepo(20, vulnerable, 10), 1), b.gate(b.commit(unwatched), 1)
		}},
		{name: "files", work: "The same among 100,000 files", baseline: "Among 10 files", goal: "1.2×", prepare: func(b *bench) (job, job) {
			return b.gate(b.pythonRepo(20, vulnerable, 100_000), 1), b.gate(b.pythonRepo(20, vulnerable, 10), 1)
		}},
		{name: "base", work: "200 refuted proofs, with `--base`", baseline: "Without it", goal: "1.4×", rounds: 3, prepare: func(b *bench) (job, job) {
			repo := b.pythonRepo(200, sound, 10)
			return b.gate(repo, 0, "--base", "HEAD~1"), b.gate(repo, 0)
		}},
		{name: "variants", work: "One refuted Python proof with its variants", baseline: "Without them", goal: "3 s", prepare: func(b *bench) (job, job) {
			plain, varied := b.pythonRepo(1, sound, 10), b.pythonRepo(1, sound, 10)
			check(os.Remove(varied + "/.proofgate/policy.yml"))
			return b.gate(varied, 0), b.gate(plain, 0)
		}},
		{name: "go", work: "One Go proof, second run", baseline: "A warm `go build` and 5 bare runs", goal: "1.5×", prepare: (*bench).goProof},
		{name: "module", work: "20 Go proofs in one module, warm", baseline: "One warm `go build` and 100 bare runs", goal: "1.5×", prepare: func(b *bench) (job, job) {
			return b.goModule(false)
		}},
		{name: "programs", work: "The same, each with a program of its own", baseline: "20 warm builds and 100 bare runs", goal: "1.5×", prepare: func(b *bench) (job, job) {
			return b.goModule(true)
		}},
		{name: "prepare", work: "10 refuted proofs with `--base` and a 4 s build, on one core", baseline: "That build", goal: "1.5×", rounds: 3, prepare: (*bench).preparedProject},
		{name: "requests", work: "20 `requests` proofs of a Django application", baseline: "100 starts with no sandbox", goal: "1.0×", rounds: 3, prepare: (*bench).requestProofs},
		{name: "search", work: "A search of 50 routes and 30 findings", baseline: "One start and as many requests", goal: "3×", rounds: 3, prepare: func(b *bench) (job, job) {
			search := b.search(50)
			search.until = "Running 5 proofs"
			return search, b.asManyRequests(search)
		}},
		{name: "proved", work: "The same, and the proofs of its 5 hits", baseline: "The same", goal: "60 s, 200 MB", rounds: 3, prepare: func(b *bench) (job, job) {
			search := b.search(50)
			return search, b.asManyRequests(search)
		}},
		{name: "routes", work: "A search of 500 routes", baseline: "50 routes", goal: "11×", rounds: 1, prepare: func(b *bench) (job, job) {
			return b.search(500), b.search(50)
		}},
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
	python := pythonWith("os")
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
