// Package toolchain finds interpreters and compilers, and prepares what they need inside a sandbox.
//
// Tools are found by reading files. Nothing that a repository chose is ever run to find one.
package toolchain

import (
	"cmp"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"proofgate/internal/concurrent"
	"proofgate/internal/sandbox"
)

// Request says what a reproducer will run.
type Request struct {
	// Root is the host directory whose .venv or venv and version files count; "" for none.
	Root string
	// Absent is a checkout that the box does not hold, so that its programs are passed over.
	Absent string
	Lang   string
	// Placeholders are the names in use. Those that name no tool are ignored.
	Placeholders []string
	// Programs must exist. Offered are added if they do.
	Programs, Offered []string
	// Commands holds every argv that will run, with its placeholders unfilled, and Texts what else they are given.
	Commands [][]string
	Texts    []string
	// Files are the reproducer's.
	Files  map[string][]byte
	Limits sandbox.Limits
	// Overlay is for Warm, and may be nil. OverlayKey sums up what it depends on beside the sources.
	Overlay    Overlay
	OverlayKey string
}

// Kit is what a box needs for a request's tools to work.
type Kit struct {
	// Tools maps a placeholder to its program.
	Tools                         map[string]string
	Visible, Throwaway, Path, Env []string
	// BuildEnv and BuildThrowaway are added for builds.
	BuildEnv, BuildThrowaway []string
	// ReadOnly paths are relative to the workspace, and may not exist.
	ReadOnly []string

	// HostPython is the interpreter behind PYTHON, unless the repository or an image supplies it.
	HostPython string
}

// Finder finds tools and remembers them. It is safe for concurrent use.
type Finder struct {
	hostTools bool
	home      string
	path      []string

	found   concurrent.Memo[lookup, installation]
	nodes   concurrent.Memo[string, version]
	goCache goCache
}

// NewFinder looks for tools on this host or, without hostTools, expects an image to have them.
func NewFinder(hostTools bool) *Finder {
	home, _ := os.UserHomeDir()
	finder := &Finder{hostTools: hostTools, home: home}
	for _, dir := range filepath.SplitList(os.Getenv("PATH")) {
		// A relative entry means the working directory, which is the repository's.
		if filepath.IsAbs(dir) {
			finder.path = append(finder.path, filepath.Clean(dir))
		}
	}
	return finder
}

// Kit finds a request's tools. The error says what is missing or too old, and what to install.
func (f *Finder) Kit(request Request) (Kit, error) {
	a := &assembly{Kit: Kit{Tools: map[string]string{}}, finder: f, request: request}
	if a.request.Limits == (sandbox.Limits{}) {
		a.request.Limits = sandbox.DefaultOptions().Limits
	}
	if err := a.assemble(); err != nil {
		return Kit{}, err
	}
	slices.SortStableFunc(a.installed, func(x, y installation) int { return x.rank - y.rank })
	var dirs []string
	for _, found := range a.installed {
		a.Visible = append(a.Visible, found.visible...)
		a.Env = append(a.Env, found.env...)
		if dir := filepath.Dir(found.program); filepath.IsAbs(dir) && !isSystemBin(dir) {
			dirs = append(dirs, dir)
		}
	}
	a.Path = unique(append(dirs, a.Path...))
	a.Visible = outermost(a.Visible)
	a.Env = unique(a.Env)
	return a.Kit, nil
}

// assembly is a Kit being put together.
type assembly struct {
	Kit
	finder     *Finder
	request    Request
	installed  []installation
	configured []string
}

func (a *assembly) assemble() error {
	for _, t := range tools() {
		if t.placeholder != "" && slices.Contains(a.request.Placeholders, t.placeholder) {
			if err := a.useTool(t); err != nil {
				return err
			}
		}
	}
	for _, program := range a.request.Programs {
		if err := a.useProgram(program); err != nil {
			return fmt.Errorf("workspace.tools: %w", err)
		}
	}
	for _, argv := range a.request.Commands {
		for i, word := range words(argv) {
			// A later word may be only an argument that looks like a program.
			if _, known := toolOf(word); known {
				if err := a.useProgram(word); err != nil && i == 0 {
					return err
				}
			}
		}
	}
	for _, name := range slices.Concat(a.request.Offered, languageNamed(a.request.Lang).programs) {
		a.offer(name)
	}
	if languageNamed(a.request.Lang).native {
		a.setenv(sanitizerEnv(0)...)
	}
	return nil
}

// offer adds a program that scripts may call, if the host has it.
func (a *assembly) offer(name string) {
	_ = a.useProgram(name)
}

func (a *assembly) useTool(t tool) error {
	if slices.Contains(a.configured, t.names[0]) {
		return nil
	}
	found, err := a.locate(t, t.names...)
	if err == nil && t.configure != nil {
		err = t.configure(a, &found)
	}
	if err != nil {
		return err
	}
	a.configured = append(a.configured, t.names[0])
	a.installed = append(a.installed, found)
	if t.placeholder != "" {
		a.Tools[t.placeholder] = found.program
	}
	return nil
}

// useProgram adds a program, with the tool that it belongs to.
func (a *assembly) useProgram(name string) error {
	t, known := toolOf(name)
	if known {
		if err := a.useTool(t); err != nil {
			return err
		}
	}
	if a.provides(name) {
		return nil
	}
	found, err := a.locate(t, name)
	if err == nil {
		a.installed = append(a.installed, found)
	}
	return err
}

// provides reports whether a directory that is already on the box's PATH holds the program.
func (a *assembly) provides(name string) bool {
	holds := func(dir string) bool { return filepath.IsAbs(dir) && isExecutable(filepath.Join(dir, name)) }
	return slices.ContainsFunc(a.Path, holds) || slices.ContainsFunc(a.installed, func(found installation) bool {
		return filepath.Base(found.program) == name || found.whole && holds(filepath.Dir(found.program))
	})
}

func (a *assembly) locate(t tool, names ...string) (installation, error) {
	if !a.finder.hostTools {
		return installation{program: names[0]}, nil
	}
	return a.finder.found.Get(lookup{a.request.Root, a.request.Absent, strings.Join(names, " ")}, func() (installation, error) {
		return a.finder.searchFrom(a.request.Root).without(a.request.Absent).find(t, names)
	})
}

func (a *assembly) setenv(entries ...string) { a.Env = append(a.Env, entries...) }

// sizeEnv sets variables that follow the limits, which differ between a run and a build.
func (a *assembly) sizeEnv(entries func(cpus, memoryMB int) []string) {
	sized := func(limits sandbox.Limits) []string {
		return entries(max(1, int(math.Ceil(limits.CPUs))), limits.MemoryMB)
	}
	a.setenv(sized(a.request.Limits)...)
	a.BuildEnv = append(a.BuildEnv, sized(a.request.Limits.ForBuild())...)
}

// userDir is the existing directory that a variable names or else that lies under the home directory, or "".
func (a *assembly) userDir(variable, underHome string) string {
	return a.hostDir(cmp.Or(os.Getenv(variable), filepath.Join(a.finder.home, underHome)))
}

// hostDir is "" unless the directory exists, and is not the repository's to fill.
func (a *assembly) hostDir(dir string) string {
	if !a.finder.hostTools || !filepath.IsAbs(dir) || !isDir(dir) || a.finder.searchFrom(a.request.Root).inCheckout(dir) {
		return ""
	}
	return filepath.Clean(dir)
}

// words splits an argv, and any shell script in it, into what may be programs and their arguments.
func words(argv []string) []string {
	var all []string
	for i, item := range argv {
		if i > 0 && strings.HasPrefix(argv[i-1], "-") && strings.HasSuffix(argv[i-1], "c") {
			all = append(all, strings.FieldsFunc(item, func(r rune) bool { return strings.ContainsRune(" \t\n;&|()'\"", r) })...)
		} else {
			all = append(all, item)
		}
	}
	return all
}
