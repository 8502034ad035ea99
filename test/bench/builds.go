package main

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
)

func (b *bench) goProof() (work, baseline job) {
	library := map[string]string{"go.mod": "module shop\n\ngo 1.22\n", "cart/cart.go": goLibrary}
	bare := b.write(library, map[string]string{"poc/main.go": goScript})
	// The binary is removed first, as a build that links nothing is no build.
	return b.gate(b.commit(b.write(library, map[string]string{".proofgate/proofs/item.yml": fmt.Sprintf(goProof, goScript)})), 1),
		job{dir: bare, exitCode: 2, argv: []string{"sh", "-c", "rm -f poc.bin; go build -o poc.bin ./poc || exit; for i in 1 2 3 4 5; do ./poc.bin toolong; done"}}
}

// goModule has twenty functions with a proof each, and a program that calls them all. The proofs build that program,
// or with ownPrograms, each one that it brings.
func (b *bench) goModule(ownPrograms bool) (work, baseline job) {
	files, programs, commands := map[string]string{"go.mod": "module shop\n\ngo 1.22\n"}, map[string]string{}, ""
	for i := range 20 {
		name := fmt.Sprint("Item", i)
		commands += fmt.Sprintf("\t\t%q: cart.%[1]s,\n", name)
		files[fmt.Sprintf("cart/item%d.go", i)] = strings.Replace(goLibrary, "Item", name, 1)
		how := fmt.Sprintf(`build: ["{{GO}}", build, -o, shop.bin, .]`+"\n"+`run: [./shop.bin, "{{INPUT}}", %s]`, name)
		if script := strings.Replace(goScript, "Item", name, 1); ownPrograms {
			programs[fmt.Sprintf("poc%d/main.go", i+1)] = script
			how = fmt.Sprintf("files: {poc/main.go: %q}\n", script) + strings.Replace(how, ", .]", ", ./poc]", 1)
		}
		files[fmt.Sprintf(".proofgate/proofs/f%d.yml", i)] = fmt.Sprintf(`finding: {id: f%d, severity: high, file: cart/item%[1]d.go, line: 3}
lang: go
%s
attacks: [toolong]
oracle: {type: crash_sanitizer}
`, i, how)
	}
	files["main.go"] = strings.Replace(goScript, "cart.Item", "map[string]func(string) string{\n"+commands+"\t}[os.Args[2]]", 1)
	work = b.gate(b.commit(b.write(files)), 1)
	work.says = "20 verified"
	xargs, build := fmt.Sprintf("xargs -P %d -I N", runtime.NumCPU()), "go build -o 1.bin ."
	if ownPrograms {
		build = "seq 20 | " + xargs + " go build -o N.bin ./pocN"
	}
	line := "rm -f *.bin; " + build + " || exit 1; seq 100 | " + xargs + " ./1.bin toolong Item1"
	return work, job{dir: b.write(files, programs), argv: []string{"sh", "-c", line}, exitCode: 123}
}

// preparedProject has a build that reads every source, and then works for 4 s of processor time.
func (b *bench) preparedProject() (work, baseline job) {
	files := map[string]string{
		".gitignore":            "dist/\n",
		".proofgate/policy.yml": `workspace: {prepare: ["{{PYTHON}}", build.py]}`,
		"build.py": "import glob, os, time\nsources = [open(name).read() for name in glob.glob('app*.py')]\n" +
			"while time.process_time() < 4: pass\nos.makedirs('dist', exist_ok=True)\nopen('dist/bundle', 'w').writelines(sources)\n",
	}
	for i := range 10 {
		module := fmt.Sprint("app", i)
		proof := fmt.Sprintf(pythonProof, i, strings.Replace(pythonScript, "app", module, 1)) + "benign: {input: localhost, stdoutIncludes: localhost}\n"
		files[module+".py"], files[fmt.Sprintf(".proofgate/proofs/f%d.yml", i)] = sound, strings.Replace(proof, "app.py", module+".py", 1)
	}
	oneCore := []string{"taskset", "-c", "0"}
	work = b.gate(b.commit(b.write(files)), 0, "--base", "HEAD~1")
	work.argv, work.says = slices.Concat(oneCore, work.argv), "10 refuted"
	return work, job{dir: b.write(files), argv: append(oneCore, pythonWith("os"), "build.py")}
}

// pythonWith is the first interpreter on PATH that has the module, past any version manager's shim.
func pythonWith(module string) string {
	for _, dir := range filepath.SplitList(os.Getenv("PATH")) {
		if found, err := exec.Command(filepath.Join(dir, "python3"), "-c", "import sys, "+module+"; print(sys.executable)").Output(); err == nil {
			return strings.TrimSpace(string(found))
		}
	}
	panic("no python3 on PATH has " + module)
}
