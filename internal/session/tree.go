package session

import (
	"bytes"
	"context"
	"maps"
	"path"
	"slices"
	"strings"

	"proofgate/internal/finding"
	"proofgate/internal/sandbox"
	"proofgate/internal/toolchain"
	"proofgate/internal/workspace"
)

// tree is the revision with its pinned files, knocked out and prepared, before the reproducer's files.
func (h *Host) tree(ctx context.Context, plan Plan, kit toolchain.Kit) (*sandbox.Tree, error) {
	revision := plan.Revision
	for name := range plan.Files {
		if _, pinned := plan.Pins[name]; pinned || revision.Has(name) {
			return nil, replacesFile(name)
		}
	}
	tree, err := revision.Tree(plan.Targets)
	if err != nil {
		return nil, err
	}
	if plan.Knockout && len(plan.Targets) == 0 {
		tree.Layers = nil
		return tree, h.addLayer(tree, plan.Pins)
	}
	// Pinned files go under workspace.prepare, which may be what compiles them.
	pins := differing(revision, plan.Pins)
	if err := h.addLayer(tree, pins); err != nil {
		return nil, err
	}
	key := prepareKey{revision: revision, pins: digestOf(pins)}
	if plan.Knockout {
		if key.emptied, err = revision.Emptied(plan.Targets); err != nil {
			return nil, err
		}
		tree.Layers = append(slices.Clip(tree.Layers), key.emptied)
	}
	if err := h.prepare(ctx, key, tree); err != nil {
		return nil, err
	}
	absent := func(name string) bool { return !revision.Has(name) }
	tree.ReadOnly = slices.Concat(readOnlyAround(plan, plan.Targets), slices.DeleteFunc(slices.Clone(kit.ReadOnly), absent))
	return tree, nil
}

func (h *Host) portableTree(plan Plan) (*sandbox.Tree, error) {
	tree, sources := &sandbox.Tree{Path: h.Repo.Root()}, map[string][]byte{}
	for name, origin := range plan.Sources {
		data, err := plan.Revision.ReadFile(path.Clean(origin), maxSourceBytes)
		if err != nil {
			return nil, Fail(finding.CodeInvalid, "the source %s must be a regular file of the repository, of at most 256 KiB", origin)
		}
		if plan.Knockout {
			data = nil
		}
		sources[name], tree.ReadOnly = data, append(tree.ReadOnly, name)
	}
	return tree, h.addLayer(tree, sources)
}

func (h *Host) addLayer(tree *sandbox.Tree, files map[string][]byte) error {
	if len(files) == 0 {
		return nil
	}
	layer, err := h.Repo.NewLayer(files, nil)
	tree.Layers = append(slices.Clip(tree.Layers), layer)
	return err
}

// differing picks the files that the revision lacks or has otherwise.
func differing(revision *workspace.Revision, files map[string][]byte) map[string][]byte {
	picked := maps.Clone(files)
	maps.DeleteFunc(picked, func(name string, data []byte) bool {
		own, err := revision.ReadFile(name, MaxPinBytes)
		return err == nil && bytes.Equal(own, data)
	})
	return picked
}

// readOnlyAround protects a directory entry by entry where the reproducer lays a file in it, such as a package's test.
func readOnlyAround(plan Plan, paths []string) (readOnly []string) {
	files := slices.Collect(maps.Keys(plan.Files))
	for _, name := range paths {
		if slices.ContainsFunc(files, func(file string) bool { return strings.HasPrefix(file, name+"/") }) {
			readOnly = append(readOnly, readOnlyAround(plan, plan.Revision.Entries(name))...)
		} else {
			readOnly = append(readOnly, name)
		}
	}
	return readOnly
}

func replacesFile(name string) error {
	return Fail(finding.CodeInvalid,
		"files has %s, which the workspace already holds: a reproducer never replaces the code under test, so give it another name", name)
}
