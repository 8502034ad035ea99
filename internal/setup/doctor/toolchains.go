package doctor

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
	"time"

	"proofgate/internal/finding"
	"proofgate/internal/output"
	"proofgate/internal/sandbox"
	"proofgate/internal/toolchain"
)

// Toolchain is one language's, or one of workspace.tools, as a box has it.
type Toolchain struct {
	Name    string `json:"name"`
	Status  Status `json:"status"`
	Program string `json:"program,omitempty"`
	// Version is the first line that the program printed of itself.
	Version string `json:"version,omitempty"`
	// Problem says what is wrong, and what to do.
	Problem string `json:"problem,omitempty"`
}

// Status says how a toolchain fared.
type Status string

// The statuses.
const (
	Works   Status = "works"
	Missing Status = "missing"
	Broken  Status = "broken"
)

// trial is commands that must all succeed. The first prints a version, and {{TOOL}} is the placeholder's program.
type trial struct {
	name, lang, placeholder string
	files                   map[string]string
	commands                [][]string
	// needs completes "check that ...", for a failure after the first command.
	needs string
}

const (
	tool         = "{{TOOL}}"
	trialTimeout = 2 * time.Minute
)

func trials() []trial {
	sanitized := func(lang, placeholder, file string) trial {
		return trial{
			name: lang, lang: lang, placeholder: placeholder, files: map[string]string{file: "int main(void) { return 0; }\n"},
			commands: [][]string{{tool, "--version"}, {tool, "-fsanitize=address", file, "-o", "trial"}, {"./trial"}},
			needs:    "the C library's headers and AddressSanitizer's runtime are installed",
		}
	}
	return []trial{
		{
			name: "python", lang: "python", placeholder: "PYTHON", needs: "its standard library is whole",
			commands: [][]string{{tool, "--version"}, {tool, "-c", "import subprocess, tempfile; tempfile.TemporaryFile()"}},
		},
		{name: "javascript", lang: "javascript", placeholder: "NODE", commands: [][]string{{tool, "-p", "'Node.js ' + process.versions.node"}}},
		{
			name: "typescript", lang: "typescript", placeholder: "NODE", needs: "Node.js is 22.6 or later",
			files:    map[string]string{"trial.ts": "const typed: number = 1;\n"},
			commands: [][]string{{tool, "-p", "'Node.js ' + process.versions.node"}, {tool, "trial.ts"}},
		},
		{name: "go", lang: "go", placeholder: "GO", commands: [][]string{{tool, "version"}, {tool, "tool", "compile", "-V"}}, needs: "its GOROOT is whole"},
		sanitized("c", "CC", "trial.c"),
		sanitized("cpp", "CXX", "trial.cc"),
		{name: "java", lang: "java", placeholder: "JAVAC", commands: [][]string{{tool, "-version"}}},
		{name: "csharp", lang: "csharp", placeholder: "DOTNET", commands: [][]string{{tool, "--list-sdks"}, {tool, "--version"}}, needs: "an SDK is installed, and not only a runtime"},
		{name: "shell", lang: "shell", commands: [][]string{{"sh", "-c", "command -v sh"}}},
	}
}

// bench is where trials run.
type bench struct {
	backend sandbox.Backend
	finder  *toolchain.Finder
	root    string
	limits  sandbox.Limits
}

func tryToolchains(ctx context.Context, backend sandbox.Backend, root string, limits sandbox.Limits, programs []string) (found []Toolchain) {
	b := bench{backend: backend, finder: toolchain.NewFinder(backend.Info().HostTools), root: root, limits: limits}
	for _, t := range trials() {
		found = append(found, b.try(ctx, t, nil))
	}
	for _, program := range programs {
		lookUp := []string{"sh", "-c", `command -v "$0" || { echo "$0 is not on the sandbox's PATH" >&2; exit 1; }`, program}
		found = append(found, b.try(ctx, trial{name: program, commands: [][]string{lookUp}}, []string{program}))
	}
	return found
}

func (b bench) try(ctx context.Context, t trial, programs []string) Toolchain {
	request := toolchain.Request{Root: b.root, Lang: t.lang, Placeholders: []string{t.placeholder}, Programs: programs, Limits: b.limits}
	for _, argv := range t.commands {
		request.Commands = append(request.Commands, withProgram(argv, "{{"+t.placeholder+"}}"))
	}
	kit, err := b.finder.Kit(request)
	if err != nil {
		return Toolchain{Name: t.name, Status: Missing, Problem: err.Error()}
	}
	result := Toolchain{Name: t.name, Status: Works, Program: kit.Tools[t.placeholder]}
	box, err := b.open(ctx, t, kit)
	if err == nil {
		defer box.Close()
		for _, result.Program = range append([]string{result.Program}, b.otherNames(result.Program)...) {
			if result.Version, err = t.run(ctx, box, kit, result.Program); !errors.Is(err, sandbox.ErrNoProgram) {
				break
			}
		}
	}
	switch {
	case errors.Is(err, sandbox.ErrNoProgram) && !b.backend.Info().HostTools:
		return Toolchain{Name: t.name, Status: Missing, Problem: fmt.Sprintf("the image has no %s: name one that has it as sandbox.images.%s",
			cmp.Or(kit.Tools[t.placeholder], "sh"), cmp.Or(t.lang, "default"))}
	case err != nil:
		result.Status, result.Problem = Broken, err.Error()
	}
	return result
}

func (b bench) otherNames(program string) []string {
	if b.backend.Info().HostTools {
		return nil
	}
	return toolchain.OtherNames(program)
}

func withProgram(argv []string, program string) []string {
	if argv[0] != tool {
		return argv
	}
	return append([]string{program}, argv[1:]...)
}

func (b bench) open(ctx context.Context, t trial, kit toolchain.Kit) (sandbox.Box, error) {
	spec := sandbox.Spec{Lang: t.lang, Visible: kit.Visible, Throwaway: kit.Throwaway, Limits: b.limits.ForBuild()}
	if b.root != "" {
		spec.Hidden = []string{b.root}
	}
	// Of the repository, a trial needs at most the virtual environment that holds its program.
	if rest, inside := strings.CutPrefix(kit.Tools[t.placeholder], b.root+"/"); inside && b.root != "" {
		needed, _, _ := strings.Cut(rest, "/")
		entries, err := os.ReadDir(b.root)
		if err != nil {
			return nil, err
		}
		others := &sandbox.Layer{}
		for _, entry := range entries {
			if entry.Name() != needed {
				others.Removed = append(others.Removed, entry.Name())
			}
		}
		spec.Workspace = &sandbox.Tree{Path: b.root, Layers: []*sandbox.Layer{{Dir: b.root}, others}}
	}
	return b.backend.Open(ctx, spec)
}

func (t trial) run(ctx context.Context, box sandbox.Box, kit toolchain.Kit, program string) (version string, err error) {
	for name, text := range t.files {
		if err := box.WriteFiles([]sandbox.File{{Path: name, Data: []byte(text)}}); err != nil {
			return "", err
		}
	}
	env := slices.Clone(kit.Env)
	for i, variable := range env {
		env[i] = box.Relocate(variable)
	}
	for i, argv := range t.commands {
		output := &head{}
		argv = withProgram(argv, box.Relocate(program))
		exit, err := sandbox.Run(ctx, box, sandbox.Command{Argv: argv, Path: kit.Path, Env: env, Stdout: output, Stderr: output, Timeout: trialTimeout})
		if err != nil {
			return version, err
		}
		if exit.Code != 0 {
			needs := "it runs outside the sandbox, and needs no network"
			if i > 0 {
				needs = t.needs
			}
			return version, fmt.Errorf("%s failed in the sandbox (%s): check that %s", strings.Join(withProgram(t.commands[i], program), " "),
				cmp.Or(output.firstLine(), string(exit.Stopped), fmt.Sprint("exit ", exit.Code)), needs)
		}
		if i == 0 {
			version = output.firstLine()
		}
	}
	return version, nil
}

// head keeps the start of an output.
type head struct{ kept []byte }

func (h *head) Write(data []byte) (int, error) {
	const size = 4 << 10
	h.kept = append(h.kept, data[:min(len(data), size-len(h.kept))]...)
	return len(data), nil
}

func (h *head) firstLine() string {
	const limit = 200
	line, _, _ := strings.Cut(strings.TrimSpace(output.WithoutNotices(string(h.kept))), "\n")
	return finding.Clip(line, limit)
}
