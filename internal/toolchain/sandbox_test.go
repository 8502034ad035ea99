//go:build linux

package toolchain

import (
	"bytes"
	"context"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"proofgate/internal/output"
	"proofgate/internal/sandbox"
	"proofgate/internal/testkit"
)

// countingBackend is the real sandbox, and counts the boxes that it opens.
type countingBackend struct {
	sandbox.Backend
	opened atomic.Int32
}

func (b *countingBackend) Open(ctx context.Context, spec sandbox.Spec) (sandbox.Box, error) {
	b.opened.Add(1)
	return b.Backend.Open(ctx, spec)
}

// project is a checkout whose commands run in the real sandbox, within the default limits.
type project struct {
	testing.TB
	root    string
	finder  *Finder
	backend *countingBackend
}

func newProject(t testing.TB, files map[string]string) *project {
	dir, remove, err := sandbox.TempDir()
	if err != nil {
		t.Fatal(err)
	}
	options := sandbox.DefaultOptions()
	options.Backend = sandbox.Namespaces
	backend, err := sandbox.Select(t.Context(), options, dir)
	if err != nil {
		t.Fatal(err)
	}
	p := &project{TB: t, root: realPath(t.TempDir()), finder: NewFinder(true), backend: &countingBackend{Backend: backend}}
	t.Cleanup(func() {
		p.check(backend.Close())
		p.check(remove())
	})
	testkit.WriteFiles(t, p.root, files)
	return p
}

func (p *project) check(err error) {
	p.Helper()
	if err != nil {
		p.Fatal(err)
	}
}

func (p *project) tree() *sandbox.Tree {
	return &sandbox.Tree{Path: p.root, Layers: []*sandbox.Layer{{Dir: p.root}}}
}

func (p *project) warm(tree *sandbox.Tree, request Request) {
	p.Helper()
	kit, err := p.finder.Kit(request)
	p.check(err)
	p.check(p.finder.Warm(p.Context(), p.backend, tree, request, kit))
}

// run runs each command in a box of its own, all but the last as builds, and returns the last one's output.
func (p *project) run(request Request, commands ...string) output.Output {
	p.Helper()
	request.Root, request.Limits = p.root, sandbox.DefaultOptions().Limits
	for _, command := range commands {
		request.Commands = append(request.Commands, strings.Fields(command))
	}
	kit, err := p.finder.Kit(request)
	p.check(err)
	tree := p.tree()
	p.check(p.finder.Warm(p.Context(), p.backend, tree, request, kit))
	var got output.Output
	for i, argv := range request.Commands {
		spec := sandbox.Spec{Workspace: tree, Scratch: "test", Visible: kit.Visible, Throwaway: kit.Throwaway, Limits: request.Limits}
		env, build := kit.Env, i < len(commands)-1
		if build {
			spec.Limits, env = spec.Limits.ForBuild(), slices.Concat(env, kit.BuildEnv)
		}
		box, err := p.backend.Backend.Open(p.Context(), spec)
		p.check(err)
		var stdout, stderr bytes.Buffer
		exit, err := sandbox.Run(p.Context(), box, sandbox.Command{Argv: argv, Path: kit.Path, Env: env, Stdout: &stdout, Stderr: &stderr, Timeout: 3 * time.Minute})
		p.check(err)
		got = output.Output{Stdout: stdout.String(), Stderr: output.WithoutNotices(stderr.String()), ExitCode: exit.Code}
		if exit.Hit != "" || exit.Stopped != "" || exit.Survivors || build && exit.Code != 0 {
			p.Fatalf("%s: %+v\n%s%s", argv, exit, &stdout, &stderr)
		}
		if build {
			layer, _, err := box.Snapshot(p.Context())
			p.check(err)
			tree = &sandbox.Tree{Path: p.root, Layers: append(slices.Clone(tree.Layers), layer)}
		}
		p.check(box.Close())
	}
	return got
}

// sample is a program that prints "ok" and nothing else, or crashes.
type sample struct {
	name, lang string
	programs   []string
	files      map[string]string
	commands   []string
	// crash is part of the report's headline, whose stack must name crashFile.
	crash, crashFile string
}

func runSamples(t *testing.T, samples []sample) {
	for _, s := range samples {
		t.Run(s.name, func(t *testing.T) {
			t.Parallel()
			p := newProject(t, s.files)
			request := Request{Lang: s.lang, Programs: s.programs, Commands: [][]string{strings.Fields(s.commands[0])}}
			if _, err := p.finder.Kit(request); err != nil {
				testkit.Skip(t, err.Error())
			}
			request.Commands = nil
			got := p.run(request, s.commands...)
			crash, crashed := output.ReadCrash(got.Stdout + got.Stderr)
			if s.crash == "" && (got.ExitCode != 0 || !strings.Contains(got.Stdout, "ok") || got.Stderr != "") {
				t.Errorf("got %+v", got)
			}
			named := false
			for _, frame := range crash.Stack {
				named = named || strings.HasSuffix(frame.File, s.crashFile) && frame.Line > 0
			}
			if s.crash != "" && (!crashed || !named || crash.SanitizerFailed || got.ExitCode == 0 || !strings.Contains(crash.Headline, s.crash)) {
				t.Errorf("got %+v from %+v", crash, got)
			}
		})
	}
}

func TestLanguagesWorkWithinTheDefaultLimits(t *testing.T) {
	c := func(name, sanitizer, source, crash string) sample {
		return sample{name: name, lang: "c", files: map[string]string{"a.c": "#include <pthread.h>\n#include <stdio.h>\n#include <stdlib.h>\n" + source},
			commands: []string{"cc -w -g -pthread -fsanitize=" + sanitizer + " a.c -o a", "./a"}, crash: crash, crashFile: "a.c"}
	}
	runSamples(t, []sample{
		{name: "python", lang: "python", files: map[string]string{"a.py": "import os, sqlite3, ssl\nprint('ok')\nos._exit(0)"}, commands: []string{"python3 a.py"}},
		{name: "node collects garbage", lang: "javascript", commands: []string{"node a.js"}, files: map[string]string{
			"a.js": "const kept = []; for (let i = 0; i < 100; i++) kept[i % 8] = new Array(1e6).fill(i); console.log('ok')"}},
		{name: "npm", lang: "javascript", files: map[string]string{"package.json": `{"scripts": {"x": "echo ok"}}`}, commands: []string{"npm run x"}},
		{name: "typescript", lang: "typescript", files: map[string]string{"a.mts": "const word: string = 'ok'; console.log(word)"}, commands: []string{"node a.mts"}},
		c("a leak is no failure", "address", `int main() { malloc(9); puts("ok"); }`, ""),
		c("address", "address", "int main() { return ((char *)malloc(4))[9]; }", "heap-buffer-overflow"),
		c("undefined", "undefined", "int main(int n) { volatile int sum = 2147483647 + n; }", "signed integer overflow"),
		c("thread", "thread", "int g; void *f(void *p) { g++; return 0; } int main() { pthread_t t; pthread_create(&t, 0, f, 0); g++; pthread_join(t, 0); }", "data race"),
		{name: "java collects garbage", lang: "java", commands: []string{"javac A.java", "java A"}, files: map[string]string{
			"A.java": `class A { public static void main(String[] a) { byte[][] kept = new byte[8][]; for (int i = 0; i < 100; i++) kept[i % 8] = new byte[8 << 20]; System.out.println("ok"); } }`}},
		{name: "ruby", programs: []string{"ruby"}, files: map[string]string{"a.rb": "require 'json'; puts 'ok'"}, commands: []string{"ruby a.rb"}},
	})
}

func TestVirtualEnvironmentsWorkInABox(t *testing.T) {
	for name, options := range map[string]string{"linked": "--symlinks", "copied": "--copies", "outside": "--symlinks"} {
		p := newProject(t, map[string]string{"a.py": "import installed"})
		venv := p.root + "/.venv"
		if name == "outside" {
			venv = t.TempDir() + "/env"
			p.finder.path = []string{venv + "/bin"}
		}
		testkit.Run(t, p.root, installed(t, "python3"), "-m", "venv", "--without-pip", options, venv)
		testkit.WriteFiles(t, glob(venv, "lib/*/site-packages")[0], map[string]string{"installed.py": "print('ok')"})
		if got := p.run(Request{}, "python3 a.py"); got.Stdout != "ok\n" {
			t.Errorf("%s: got %+v", name, got)
		}
	}
}

func filesUnder(t *testing.T, dir string) (names []string) {
	err := filepath.WalkDir(dir, func(path string, _ fs.DirEntry, err error) error {
		names = append(names, path)
		return err
	})
	if err != nil {
		t.Fatal(err)
	}
	return names
}

func TestWarmFillsOnlyOurCacheAndOnlyWhenSourcesChange(t *testing.T) {
	testkit.Need(t, "go")
	t.Setenv("XDG_CACHE_HOME", t.TempDir())
	t.Setenv("GOCACHE", t.TempDir())
	p := newProject(t, map[string]string{
		"go.mod":       "module shop\ngo 1.22\n",
		"cart/cart.go": "package cart\nconst Item = \"tea\"\n",
		"poc/main.go":  "package main\nimport \"shop/cart\"\nfunc main() { println(cart.Item) }\n",
	})
	request := Request{Root: p.root, Commands: [][]string{{"go", "build", "./cart"}}, Limits: sandbox.DefaultOptions().Limits}
	warm := func(wantBoxes int32) {
		t.Helper()
		p.finder = NewFinder(true)
		if p.warm(p.tree(), request); p.backend.opened.Load() != wantBoxes {
			t.Fatalf("%d boxes so far, want %d", p.backend.opened.Load(), wantBoxes)
		}
	}
	warm(1)
	warm(1)
	testkit.WriteFiles(t, p.root, map[string]string{"cart/cart.go": "package cart\nconst Item = \"jam\"\n"})
	warm(2)
	const added = "package added\n"
	request.Overlay = func(_, root string, _ []string) ([]sandbox.File, []string, []string) {
		return []sandbox.File{{Path: root + "/added/added.go", Data: []byte(added)}}, nil, []string{"shop/added"}
	}
	warm(3)
	warm(3)

	cache := os.Getenv("XDG_CACHE_HOME")
	before := filesUnder(t, cache)
	testkit.WriteFiles(t, p.root, map[string]string{"added/added.go": added, "build.sh": "go build -v ./added && go build -v -o poc.bin ./poc && ./poc.bin"})
	request.Commands = nil
	kit, err := p.finder.Kit(Request{Root: p.root, Lang: "go"})
	p.check(err)
	box, err := p.backend.Open(t.Context(), sandbox.Spec{Workspace: p.tree(), Scratch: "test", Visible: kit.Visible, Throwaway: kit.Throwaway, Limits: request.Limits})
	p.check(err)
	var stderr bytes.Buffer
	_, err = sandbox.Run(t.Context(), box, sandbox.Command{Argv: []string{"sh", "build.sh"}, Path: kit.Path, Env: kit.Env, Stderr: &stderr})
	if p.check(err); stderr.String() != "shop/poc\njam\n" {
		t.Errorf("only the main package should have been compiled; got %q", &stderr)
	}
	if !slices.Equal(filesUnder(t, cache), before) || len(filesUnder(t, os.Getenv("GOCACHE"))) != 1 {
		t.Error("a cache outside the box changed")
	}
}

// installed is the real program behind any shim.
func installed(t testing.TB, name string) string {
	t.Helper()
	testkit.Need(t, name)
	found, err := sharedFinder().searchFrom("").find(tool{}, []string{name})
	if err != nil {
		t.Fatal(err)
	}
	return found.program
}

var sharedFinder = sync.OnceValue(func() *Finder { return NewFinder(true) })
