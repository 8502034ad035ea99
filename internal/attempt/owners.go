package attempt

import (
	"bytes"
	"os"
	"path"
	"slices"
	"strings"

	"proofgate/internal/finding"
	"proofgate/internal/repro"
	"proofgate/internal/session"
	"proofgate/internal/witness"
	"proofgate/internal/workspace"
)

const (
	maxFrames = 64
	// maxTargetBytes of a target are searched for a function's name.
	maxTargetBytes = 4 << 20
)

// owned says whose each frame is, and makes the workspace's paths the repository's.
// A long stack loses its outer frames, but never its last frame of the repository's code.
func (s Scene) owned(raw []finding.Frame) []finding.Frame {
	var stack []finding.Frame
	placed, inRepository := map[string]finding.Frame{}, false
	for _, frame := range raw {
		key := frame.File
		if key == "" {
			key = "()" + frame.Function
		}
		where, known := placed[key]
		if !known {
			where = s.owner(frame)
			placed[key] = where
		}
		frame.File, frame.Owner = where.File, where.Owner
		if first := frame.Owner == finding.OwnerRepository && !inRepository; first || len(stack) < maxFrames {
			stack, inRepository = append(stack, frame), inRepository || first
		}
	}
	return stack
}

func (s Scene) owner(frame finding.Frame) finding.Frame {
	stage := s.Target.Stage
	if frame.File == "" {
		if file := targetDefining(stage, frame.Function); file != "" {
			return finding.Frame{File: file, Owner: finding.OwnerRepository}
		}
		return finding.Frame{Owner: finding.OwnerOther}
	}
	name, inside := s.workspacePath(frame.File)
	_, laid := stage.Files[name]
	_, pinned := stage.Pins[name]
	switch origin, isSource := stage.Sources[name]; {
	case isSource:
		return finding.Frame{File: origin, Owner: finding.OwnerRepository}
	case slices.Contains(stage.Targets, name) && !stage.Portable:
		return finding.Frame{File: name, Owner: finding.OwnerRepository}
	case laid || pinned || name == witness.InlineFile && runsInlineCode(s.reproducer):
		return finding.Frame{File: name, Owner: finding.OwnerReproducer}
	case !inside:
		return ownerBySuffix(frame.File, stage.Targets)
	}
	if target, found := stage.Revision.Locate(name); found && !stage.Portable {
		if target.Dependency {
			return finding.Frame{File: name, Owner: finding.OwnerDependency}
		}
		return finding.Frame{File: name, Owner: finding.OwnerRepository}
	}
	if madeByBuild(stage, name) {
		return finding.Frame{File: name, Owner: finding.OwnerRepository}
	}
	if state, err := s.Target.Inspect(name); err == nil && state.Exists {
		// The script wrote this file while it ran.
		return finding.Frame{File: name, Owner: finding.OwnerReproducer}
	}
	return ownerBySuffix(frame.File, stage.Targets)
}

// runsInlineCode reports whether the script is in an argv of the reproducer. A repository's own script may run inline code too.
func runsInlineCode(r *repro.Reproducer) bool {
	return slices.ContainsFunc(r.Commands(), func(argv []string) bool {
		return !isShell(argv[0]) && slices.ContainsFunc(argv, func(word string) bool {
			return slices.Contains([]string{"-c", "-e", "--eval", "-p", "--print"}, word)
		})
	})
}

// madeByBuild reports whether a build wrote the file from something other than the reproducer's own sources.
func madeByBuild(stage *session.Stage, name string) bool {
	for file := range stage.Files {
		if workspace.Stem(file) == workspace.Stem(name) {
			return false
		}
	}
	for _, layer := range stage.Tree.Layers {
		if layer.Dir != "" && layerHolds(layer.Dir, name) {
			return true
		}
	}
	return false
}

// ownerBySuffix places a path that a compiler shortened or prefixed: Java's by package, Go's under -trimpath,
// or one relative to the directory that a build ran in.
func ownerBySuffix(file string, targets []string) finding.Frame {
	if short := strings.TrimLeft(path.Clean(file), "./"); !path.IsAbs(file) {
		for _, target := range targets {
			if strings.HasSuffix("/"+target, "/"+short) || strings.Contains(target, "/") && strings.HasSuffix(short, "/"+target) {
				return finding.Frame{File: target, Owner: finding.OwnerRepository}
			}
		}
	}
	return finding.Frame{File: file, Owner: finding.OwnerOther}
}

func (s Scene) workspacePath(file string) (name string, inside bool) {
	if !path.IsAbs(file) {
		name = path.Clean(file)
		return name, !strings.HasPrefix(name, "../")
	}
	roots := append([]string{s.Target.Root(), s.client.Root(), s.Target.Stage.Tree.Path}, s.Target.Stage.Tree.Aliases...)
	if s.built.Layer != nil {
		roots = append(roots, s.built.Root)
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
func targetDefining(stage *session.Stage, function string) string {
	function, _, _ = strings.Cut(function, "(")
	if function == "" || function == "main" {
		return ""
	}
	for _, target := range stage.Targets {
		source, _ := stage.Revision.ReadFile(target, maxTargetBytes)
		for line := range bytes.Lines(source) {
			// A definition starts its line; a call is indented.
			if declaration, _, _ := bytes.Cut(line, []byte("(")); len(declaration) < len(line) && line[0] != ' ' && line[0] != '\t' &&
				slices.Contains(strings.FieldsFunc(string(declaration), func(r rune) bool { return strings.ContainsRune(" \t*&", r) }), function) {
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

// ownFrame finds the reproducer's innermost frame in a stack that holds none of the code under test.
// A library counts as that code only where the target is in one: a script can make its own effect through a library.
func ownFrame(stack []finding.Frame, targets []workspace.Target) (finding.Frame, bool) {
	own := slices.IndexFunc(stack, func(frame finding.Frame) bool { return frame.Owner == finding.OwnerReproducer })
	inLibrary := len(targets) == 0 || slices.ContainsFunc(targets, func(target workspace.Target) bool { return target.Dependency })
	if own < 0 || slices.ContainsFunc(stack, func(frame finding.Frame) bool {
		return frame.Owner == finding.OwnerRepository || frame.Owner == finding.OwnerDependency && inLibrary
	}) {
		return finding.Frame{}, false
	}
	return stack[own], true
}
