package attempt

import (
	"bytes"
	"os"
	"path"
	"slices"
	"strings"

	"proofgate/internal/finding"
	"proofgate/internal/oracle"
	"proofgate/internal/output"
	"proofgate/internal/witness"
)

const (
	maxFrames = 64
	// maxTargetBytes of a target are searched for a function's name.
	maxTargetBytes = 4 << 20
)

func (e *execution) readCrash(printed string) (crash *oracle.Crash, headline string, stack []finding.Frame) {
	report, found := output.ReadCrash(printed)
	if !found {
		return nil, "", nil
	}
	stack = e.place(report.Stack)
	return &oracle.Crash{
		Headline: report.Headline, HasStack: len(stack) > 0, ToolFailed: report.SanitizerFailed || report.OutOfMemory,
		NamesRepository: slices.ContainsFunc(stack, func(frame finding.Frame) bool {
			return frame.Owner == finding.OwnerRepository || frame.Owner == finding.OwnerDependency
		}),
	}, report.Headline, stack
}

// place says whose each frame is, and makes the workspace's paths the repository's.
// A long stack loses its outer frames, but never its last frame of the repository's code.
func (e *execution) place(raw []finding.Frame) []finding.Frame {
	var stack []finding.Frame
	placed, inRepository := map[string]finding.Frame{}, false
	for _, frame := range raw {
		key := frame.File
		if key == "" {
			key = "()" + frame.Function
		}
		where, known := placed[key]
		if !known {
			where = e.owner(frame)
			placed[key] = where
		}
		frame.File, frame.Owner = where.File, where.Owner
		if first := frame.Owner == finding.OwnerRepository && !inRepository; first || len(stack) < maxFrames {
			stack, inRepository = append(stack, frame), inRepository || first
		}
	}
	return stack
}

func (e *execution) owner(frame finding.Frame) finding.Frame {
	if frame.File == "" {
		if file := e.targetDefining(frame.Function); file != "" {
			return finding.Frame{File: file, Owner: finding.OwnerRepository}
		}
		return finding.Frame{Owner: finding.OwnerOther}
	}
	name, inside := e.workspacePath(frame.File)
	_, laid := e.reproducer.Files[name]
	_, pinned := e.subject.Pins[name]
	switch origin, isSource := e.reproducer.Sources[name]; {
	case isSource:
		return finding.Frame{File: origin, Owner: finding.OwnerRepository}
	case slices.Contains(e.targetPaths(), name) && !e.reproducer.Portable:
		return finding.Frame{File: name, Owner: finding.OwnerRepository}
	case laid || pinned || name == witness.InlineFile && e.runsInlineCode():
		return finding.Frame{File: name, Owner: finding.OwnerReproducer}
	case !inside:
		return e.ownerBySuffix(frame.File)
	}
	if target, found := e.revision.Locate(name); found && !e.reproducer.Portable {
		if target.Dependency {
			return finding.Frame{File: name, Owner: finding.OwnerDependency}
		}
		return finding.Frame{File: name, Owner: finding.OwnerRepository}
	}
	if e.madeByBuild(name) {
		return finding.Frame{File: name, Owner: finding.OwnerRepository}
	}
	if state, err := e.target.Inspect(name); err == nil && state.Exists {
		// The script wrote this file while it ran.
		return finding.Frame{File: name, Owner: finding.OwnerReproducer}
	}
	return e.ownerBySuffix(frame.File)
}

// runsInlineCode reports whether the script is in an argv of the reproducer. A repository's own script may run inline code too.
func (e *execution) runsInlineCode() bool {
	return slices.ContainsFunc(commands(e.reproducer), func(argv []string) bool {
		return !isShell(argv[0]) && slices.ContainsFunc(argv, func(word string) bool {
			return slices.Contains([]string{"-c", "-e", "--eval", "-p", "--print"}, word)
		})
	})
}

// madeByBuild reports whether a build wrote the file from something other than the reproducer's own sources.
func (e *execution) madeByBuild(name string) bool {
	for file := range e.reproducer.Files {
		if stem(file) == stem(name) {
			return false
		}
	}
	for _, layer := range e.built.over(e.tree).Layers {
		if layer.Dir != "" && layerHolds(layer.Dir, name) {
			return true
		}
	}
	return false
}

func stem(name string) string {
	base, _, _ := strings.Cut(path.Base(name), ".")
	return base
}

// ownerBySuffix places a path that a compiler shortened or prefixed: Java's by package, Go's under -trimpath,
// or one relative to the directory that a build ran in.
func (e *execution) ownerBySuffix(file string) finding.Frame {
	if short := strings.TrimLeft(path.Clean(file), "./"); !path.IsAbs(file) {
		for _, target := range e.targetPaths() {
			if strings.HasSuffix("/"+target, "/"+short) || strings.Contains(target, "/") && strings.HasSuffix(short, "/"+target) {
				return finding.Frame{File: target, Owner: finding.OwnerRepository}
			}
		}
	}
	return finding.Frame{File: file, Owner: finding.OwnerOther}
}

func (e *execution) workspacePath(file string) (name string, inside bool) {
	if !path.IsAbs(file) {
		name = path.Clean(file)
		return name, !strings.HasPrefix(name, "../")
	}
	roots := append([]string{e.target.Root(), e.client.Root(), e.tree.Path}, e.tree.Aliases...)
	if e.built != nil {
		roots = append(roots, e.built.root)
	}
	// A base directory may lie inside the checkout, so the longest root goes first.
	slices.SortFunc(roots, func(a, b string) int { return len(b) - len(a) })
	for _, root := range roots {
		if name, inside = strings.CutPrefix(path.Clean(file), root+"/"); inside {
			return name, true
		}
	}
	return file, false
}

// targetDefining places a frame of a binary without debug information by its function's name.
func (e *execution) targetDefining(function string) string {
	function, _, _ = strings.Cut(function, "(")
	if function == "" || function == "main" {
		return ""
	}
	for _, target := range e.targetPaths() {
		source, _ := e.revision.ReadFile(target, maxTargetBytes)
		for line := range bytes.Lines(source) {
			// A definition starts its line; a call is indented.
			if declaration, _, _ := bytes.Cut(line, []byte("(")); len(declaration) < len(line) && line[0] != ' ' && line[0] != '\t' &&
				holdsWord("'"+string(bytes.ReplaceAll(declaration, []byte(" "), []byte("'")))+"'", function) {
				return target
			}
		}
	}
	return ""
}

func layerHolds(dir, name string) bool {
	root, err := os.OpenRoot(dir)
	if err != nil {
		return false
	}
	defer root.Close()
	_, err = root.Lstat(name)
	return err == nil
}
