package sandbox

import (
	"cmp"
	"context"
	"fmt"
	"path"
	"slices"
	"sync"

	"proofgate/internal/sandbox/filetree"
	"proofgate/internal/sandbox/wire"
)

func (b *box) Snapshot(ctx context.Context) (*Layer, func(), error) {
	entries := func(visit func(*wire.Entry) error) error {
		_, err := b.call(ctx, request{kind: wire.KindSnapshot, visit: visit})
		return err
	}
	var layer *Layer
	var err error
	if b.overlaid {
		layer, err = b.layers.save(entries)
	} else {
		layer, err = b.layers.saveChanges(b.layers.flatten(b.original), entries, b.fixed)
	}
	if err != nil {
		return nil, nil, fmt.Errorf("saving the workspace: %w", err)
	}
	return layer, sync.OnceFunc(func() { b.layers.release(layer) }), nil
}

// outsideDirs are where programs keep state beside the workspace.
func (b *box) outsideDirs() []string {
	if b.temp != "/tmp" {
		return []string{b.home, b.temp}
	}
	return []string{b.home, b.temp, "/var/tmp"}
}

func (b *box) SnapshotAll(ctx context.Context) (*Layer, func(), error) {
	layer, releaseWorkspace, err := b.Snapshot(ctx)
	if err != nil {
		return nil, nil, err
	}
	release := sync.OnceFunc(func() {
		releaseWorkspace()
		for _, saved := range layer.outside {
			b.layers.release(saved)
		}
	})
	var bytes int64
	for _, dir := range b.outsideDirs() {
		saved, err := b.layers.save(func(put func(*wire.Entry) error) error {
			read := &wire.Read{Path: dir, Own: true}
			_, err := b.call(ctx, request{kind: wire.KindRead, message: read, visit: func(entry *wire.Entry) error {
				// The next box has links of its own to its mirrored directories.
				if filetree.Contains(b.layers.dir, entry.Link) {
					return nil
				}
				bytes += entryBytes(entry)
				return put(entry)
			}})
			return err
		})
		if err != nil {
			release()
			return nil, nil, fmt.Errorf("saving %s: %w", dir, err)
		}
		layer.outside = append(layer.outside, saved)
	}
	layer.outsideMB = int(bytes >> 20)
	return layer, release, nil
}

// lastSaved is the topmost layer that SnapshotAll made, or an empty one.
func (s Spec) lastSaved() *Layer {
	for _, layer := range slices.Backward(cmp.Or(s.Workspace, &Tree{}).Layers) {
		if layer.outside != nil {
			return layer
		}
	}
	return &Layer{}
}

// limitsOr fills in the caps that the spec leaves out, and makes room for what the box starts with.
func (s Spec) limitsOr(defaults Limits) Limits {
	limits, saved := s.Limits.or(defaults), s.lastSaved().outsideMB
	limits.DiskMB += saved
	limits.MemoryMB += saved
	return limits
}

// copyToScratch stands in for mounts there.
func (b *box) copyToScratch(ctx context.Context, scratch string, dirs map[string]string) error {
	for name, dir := range dirs {
		entries := b.layers.flatten([]*Layer{{Dir: dir}}).beneath(path.Join(scratch, name))
		if _, err := b.call(ctx, request{kind: wire.KindFlush, entries: entries}); err != nil {
			return err
		}
	}
	return nil
}

// restore gives a confined box what SnapshotAll saved beside the workspace.
func (b *box) restore(ctx context.Context, spec Spec) error {
	for i, saved := range spec.lastSaved().outside {
		dir := b.outsideDirs()[i]
		entries := func(put func(*wire.Entry) error) error {
			return b.layers.flatten([]*Layer{saved}).beneath(dir)(func(entry *wire.Entry) error {
				if entry.Path == dir {
					return nil // The box has it, and may not own it.
				}
				return put(entry)
			})
		}
		if _, err := b.call(ctx, request{kind: wire.KindFlush, entries: entries}); err != nil {
			return err
		}
	}
	return nil
}
