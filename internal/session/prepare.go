package session

import (
	"context"
	"crypto/sha256"
	"fmt"
	"maps"
	"slices"

	"proofgate/internal/finding"
	"proofgate/internal/sandbox"
	"proofgate/internal/workspace"
)

// prepareKey tells apart the trees that the project's own build runs on.
type prepareKey struct {
	revision *workspace.Revision
	emptied  *sandbox.Layer
	pins     [sha256.Size]byte
}

// prepare adds the output of workspace.prepare to the tree. All proofs share it.
func (h *Host) prepare(ctx context.Context, key prepareKey, tree *sandbox.Tree) error {
	argv := h.Workspace.Prepare
	if len(argv) == 0 {
		return nil
	}
	plain := func(revision *workspace.Revision) bool {
		return key == prepareKey{revision: revision, pins: digestOf(nil)}
	}
	layer, err := h.prepared.Get(key, func() (*sandbox.Layer, error) {
		if shared := h.servesBase.Load(); shared != nil && plain(h.Change.Base) {
			return shared, nil
		}
		stage, err := h.withTools(Plan{Revision: key.revision, Commands: [][]string{argv}})
		if err != nil {
			return nil, err
		}
		stage.Tree = tree
		stage.warm(ctx)
		var unread bool
		built, err := stage.Build(ctx, nil, func(box *Box) error {
			touched := func() bool { return true }
			if plain(h.Change.Head) && h.Change.onlyEdits() {
				touched = box.Watch(h.Change.Files)
			}
			defer func() { unread = !touched() }()
			return box.Run(ctx, Step{"workspace.prepare", finding.CodePrepareFailed, box.Command(argv), h.BuildDeadline()})
		})
		if unread && err == nil {
			h.servesBase.Store(built.Layer)
		}
		return built.Layer, err
	})
	tree.Layers = append(slices.Clip(tree.Layers), layer)
	return err
}

// Change is how the head differs from the base.
type Change struct {
	Head, Base *workspace.Revision
	// Files are all that differ, those beyond the root too.
	Files []string
}

// onlyEdits reports whether a build must open a file to tell the revisions apart. It could list one that was added.
func (c Change) onlyEdits() bool {
	isFile := func(revision *workspace.Revision, name string) bool {
		file, found := revision.Locate(name)
		return found && !file.Dir && file.Path == name
	}
	return c.Head.DependencyDir() == c.Base.DependencyDir() &&
		!slices.ContainsFunc(c.Files, func(name string) bool { return !isFile(c.Head, name) || !isFile(c.Base, name) })
}

// Built is what a build added to its workspace.
type Built struct {
	Layer *sandbox.Layer
	// Root is where it was built, which debug information remembers.
	Root string
	// Release frees the layer before the backend closes.
	Release func()
}

// Build does some work in a box with a build's room, and keeps what that changed. Fresh may be nil.
func (s *Stage) Build(ctx context.Context, fresh *Fresh, work func(*Box) error) (built Built, err error) {
	turn := s.Host.NewTurn()
	defer turn.End()
	box, err := s.Open(ctx, Opening{Fresh: fresh, Turn: turn, ForBuild: true})
	if err != nil {
		return built, err
	}
	defer box.Close()
	if err := work(box); err != nil {
		return built, err
	}
	built.Root = box.Root()
	built.Layer, built.Release, err = box.Snapshot(ctx)
	return built, err
}

func digestOf(files map[string][]byte) [sha256.Size]byte {
	hash := sha256.New()
	for _, name := range slices.Sorted(maps.Keys(files)) {
		fmt.Fprintf(hash, "%q %d %s", name, len(files[name]), files[name])
	}
	return [sha256.Size]byte(hash.Sum(nil))
}
