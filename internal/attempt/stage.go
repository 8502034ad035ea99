package attempt

import (
	"bytes"
	"context"
	"crypto/sha256"
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"

	"proofgate/internal/finding"
	"proofgate/internal/repro"
	"proofgate/internal/sandbox"
	"proofgate/internal/toolchain"
	"proofgate/internal/workspace"
)

const (
	maxSourceBytes = 256 << 10
	// MaxPinBytes bounds a pinned file.
	MaxPinBytes = 8 << 20
)

type stageKey struct {
	revision *workspace.Revision
	knockout bool
}

// stage is what a subject's attempts on one revision start from, with or without its target.
type stage struct {
	*Runner
	stageKey
	subject    *Subject
	reproducer *repro.Reproducer
	targets    []workspace.Target
	// tree is the revision, knocked out and prepared, before the reproducer's files.
	tree    *sandbox.Tree
	request toolchain.Request
	kit     toolchain.Kit
	// built holds the reproducer's files and its build's output, where attempts can share those.
	built   *build
	release func()
}

func (r *Runner) stage(ctx context.Context, revision *workspace.Revision, subject *Subject, knockout bool) (*stage, error) {
	key := stageKey{revision, knockout}
	return subject.stages.Get(key, func() (*stage, error) {
		s := &stage{Runner: r, stageKey: key, subject: subject, reproducer: subject.Reproducer}
		for _, step := range []func(context.Context) error{s.checkBackend, s.locateTargets, s.checkWatch, s.checkShadows, s.findTools, s.assemble, s.buildShared} {
			if err := step(ctx); err != nil {
				return nil, err
			}
		}
		return s, nil
	})
}

func (s *stage) checkBackend(context.Context) error {
	if info := s.Backend.Info(); !info.Loopback && (s.reproducer.Callback || len(s.reproducer.Services) > 0) {
		return fail(Unsupported, finding.CodeUnsupported,
			"the %s backend has no private loopback, which callbacks and services need: use the namespaces or container backend", info.Name)
	}
	return nil
}

func (s *stage) locateTargets(context.Context) error {
	for _, name := range s.subject.Targets {
		target, found := s.revision.Locate(name)
		if !found {
			if hidden := s.revision.HiddenAround(name); hidden != "" {
				return fail(Invalid, finding.CodeTargetMissing,
					"the target %s does not exist in the workspace, since git ignores %s: make the source that it is built from the target", name, hidden)
			}
			return fail(Invalid, finding.CodeTargetMissing, "the target %s does not exist in the workspace", name)
		}
		s.targets = append(s.targets, target)
	}
	return nil
}

// checkWatch refuses a watched file that no attack could change.
func (s *stage) checkWatch(context.Context) error {
	r := s.reproducer
	name := r.Watch[r.Oracle.Canary()]
	readOnly := s.targetPaths()
	if r.Portable {
		readOnly = slices.Collect(maps.Keys(r.Sources))
	}
	for _, target := range readOnly {
		if strings.HasPrefix(strings.TrimPrefix(name, "{{ROOT}}/")+"/", target+"/") {
			return fail(Invalid, finding.CodeInvalid, "watch names %s, which is read-only since %s is a target: aim the attack at another file, or at {{CANARY}}", name, target)
		}
	}
	return nil
}

func (s *stage) findTools(context.Context) (err error) {
	used := usedBy(s.reproducer, repro.Input{})
	for _, attack := range s.reproducer.Attacks {
		maps.Copy(used, usedIn(s.reproducer, inputText(attack)))
	}
	if benign := s.reproducer.Benign; benign != nil {
		maps.Copy(used, usedIn(s.reproducer, inputText(benign.Input)))
	}
	s.request = s.toolRequest(s.revision, used, commands(s.reproducer)...)
	s.request.Lang, s.request.Files = s.reproducer.Lang, s.reproducer.Files
	if s.reproducer.Portable {
		s.request.Root, s.request.Absent = "", s.request.Root
	}
	s.kit, err = s.findKit(s.request)
	return err
}

func (s *stage) assemble(ctx context.Context) (err error) {
	if s.reproducer.Portable {
		s.tree, err = s.portableTree()
		return err
	}
	for name := range s.reproducer.Files {
		if _, pinned := s.subject.Pins[name]; pinned || s.revision.Has(name) {
			return replacesFile(name)
		}
	}
	paths := s.targetPaths()
	if s.tree, err = s.revision.Tree(paths); err != nil {
		return err
	}
	repositoryRemoved := s.knockout && len(paths) == 0
	if repositoryRemoved {
		s.tree.Layers = nil
	}
	pins := s.pinsToLay(repositoryRemoved)
	if err := s.addLayer(pins); err != nil || repositoryRemoved {
		return err
	}
	key := prepareKey{revision: s.revision, pins: digestOf(pins)}
	if s.knockout {
		emptied, err := s.revision.Emptied(paths)
		if err != nil {
			return err
		}
		s.tree.Layers, key.emptied = append(slices.Clip(s.tree.Layers), emptied), emptied
	}
	if err := s.prepare(ctx, key, s.tree); err != nil {
		return err
	}
	s.tree.ReadOnly = slices.Concat(s.readOnlyAround(paths), slices.DeleteFunc(slices.Clone(s.kit.ReadOnly), func(name string) bool { return !s.revision.Has(name) }))
	return nil
}

// readOnlyAround protects a directory entry by entry where the reproducer lays a file in it, such as a package's test.
func (s *stage) readOnlyAround(paths []string) (readOnly []string) {
	files := slices.Collect(maps.Keys(s.reproducer.Files))
	for _, name := range paths {
		if slices.ContainsFunc(files, func(file string) bool { return strings.HasPrefix(file, name+"/") }) {
			readOnly = append(readOnly, s.readOnlyAround(s.revision.Entries(name))...)
		} else {
			readOnly = append(readOnly, name)
		}
	}
	return readOnly
}

func replacesFile(name string) error {
	return fail(Invalid, finding.CodeInvalid, "files has %s, which the workspace already holds: a reproducer never replaces the code under test, so give it another name", name)
}

func (s *stage) targetPaths() []string {
	var paths []string
	for _, target := range s.targets {
		paths = append(paths, target.Path)
	}
	return paths
}

// pinsToLay picks the pinned files that this revision lacks or has otherwise.
// They go under workspace.prepare, which may be what compiles them.
func (s *stage) pinsToLay(all bool) map[string][]byte {
	pins := map[string][]byte{}
	for name, pinned := range s.subject.Pins {
		if own, err := s.revision.ReadFile(name, MaxPinBytes); all || err != nil || !bytes.Equal(own, pinned) {
			pins[name] = pinned
		}
	}
	return pins
}

func (s *stage) addLayer(files map[string][]byte) error {
	if len(files) == 0 {
		return nil
	}
	layer, err := s.Repo.NewLayer(files, nil)
	s.tree.Layers = append(slices.Clip(s.tree.Layers), layer)
	return err
}

func (s *stage) portableTree() (*sandbox.Tree, error) {
	s.tree = &sandbox.Tree{Path: s.Repo.Root()}
	sources := map[string][]byte{}
	for name, origin := range s.reproducer.Sources {
		data, err := s.revision.ReadFile(path.Clean(origin), maxSourceBytes)
		if err != nil {
			return nil, fail(Invalid, finding.CodeInvalid, "the source %s must be a regular file of the repository, of at most 256 KiB", origin)
		}
		if s.knockout {
			data = nil
		}
		sources[name] = data
		s.tree.ReadOnly = append(s.tree.ReadOnly, name)
	}
	return s.tree, s.addLayer(sources)
}

func digestOf(files map[string][]byte) [sha256.Size]byte {
	hash := sha256.New()
	for _, name := range slices.Sorted(maps.Keys(files)) {
		fmt.Fprintf(hash, "%q %d %s", name, len(files[name]), files[name])
	}
	return [sha256.Size]byte(hash.Sum(nil))
}
