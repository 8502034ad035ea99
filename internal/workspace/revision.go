package workspace

import (
	"context"
	"errors"
	"io/fs"
	"path"
	"slices"
	"strings"
	"sync"
	"sync/atomic"

	"proofgate/internal/concurrent"
	"proofgate/internal/sandbox"
)

// Revision is one version of the files: a checkout, which is never copied, under small layers.
// Configure must come before every method but FS. It is safe for concurrent use.
type Revision struct {
	// ID is the commit, or "". The working tree has that of HEAD, whatever is uncommitted.
	ID string

	repo     *Repo
	checkout *checkout
	// ignored holds the checkout's outermost ignored paths, and whether each is a directory.
	ignored     pathSet
	ignoredDirs pathSet
	// edit is nil if the revision is the checkout as it stands.
	edit *edit
	// own has the revision's own files, and unfiltered also those that are ignored.
	own, unfiltered view

	// siblings is nil unless it is a base, and the change reaches beyond the root.
	siblings *siblings

	listed   concurrent.Memo[string, listing]
	settings atomic.Pointer[settings]
}

// edit is how a revision differs from its checkout.
type edit struct {
	// files are all of the revision's own, and dir has those that the checkout lacks.
	files listing
	dir   string
	// written are the paths in dir, and removed those of the checkout that must go.
	written pathSet
	removed []string
	// withheld are a commit's files that are named like credentials.
	withheld listing
	// submodules are those at another commit, whose files could not be had.
	submodules []string
	// outside are the changed tracked files beyond the root, as "../name".
	outside []string
}

// settings are what follows from the policy.
type settings struct {
	prepares bool
	keep     keepPatterns
	mounts   []string
	// kept are the installed dependencies.
	kept []string
	// views are keyed by the ignored directories that they have for the sake of targets.
	views     concurrent.Memo[string, workspaceView]
	secrets   concurrent.Memo[string, []string]
	knockouts concurrent.Memo[string, *sandbox.Layer]
	origins   concurrent.Memo[string, bool]
	// ownPackages names the npm packages that the repository itself defines.
	ownPackages func() pathSet
}

type workspaceView struct {
	view
	hidden []string
}

func newRevision(repo *Repo, id string, scanned *checkout, change *edit) *Revision {
	v := &Revision{ID: id, repo: repo, checkout: scanned, edit: change, ignored: pathSet{}, ignoredDirs: pathSet{}}
	for _, ignored := range scanned.ignored {
		v.ignored[ignored.path], v.ignoredDirs[ignored.path] = true, ignored.isDir
	}
	ignored := pathsOf(scanned.ignored)
	v.own = v.stack(slices.Concat(scanned.withheld, ignored), nil)
	v.unfiltered = v.stack(scanned.withheld, ignored)
	return v
}

// stack is the checkout less hidden, under the edit. A directory that the edit empties
// goes as well, unless one of the kept paths is in it.
func (v *Revision) stack(hidden, kept []string) view {
	stacked := view{
		roots:  slices.Compact([]string{v.checkout.root, v.repo.root}),
		layers: []layer{newLayer(v.checkout.root)},
	}
	if len(hidden) > 0 {
		stacked.layers = append(stacked.layers, newLayer("", hidden))
	}
	if v.edit == nil || len(v.edit.written)+len(v.edit.removed) == 0 {
		return stacked
	}
	occupied := ancestorsOf(kept)
	removed := slices.Clone(v.edit.removed)
	for i, name := range removed {
		for dir := range lineage(path.Dir(name)) {
			if occupied[dir] || len(v.edit.files.beneath(dir)) > 0 || v.ignored.covers(dir) {
				break
			}
			removed[i] = dir
		}
	}
	stacked.layers = append(stacked.layers, newLayer(v.edit.dir, removed))
	return stacked
}

func (v *Revision) files(ctx context.Context) (listing, error) {
	if v.edit != nil {
		return v.edit.files, nil
	}
	return v.listed.Get("", func() (listing, error) { return v.checkout.list(ctx) })
}

// FS has the revision's own files, tracked or not ignored. It follows no link out of them.
func (v *Revision) FS() fs.FS { return viewFS{v.own} }

// WorkspaceFS has what an attempt on these targets sees, installed dependencies too.
func (v *Revision) WorkspaceFS(targets []string) fs.FS {
	seen, _ := v.workspace(v.resolveAll(targets)...)
	return viewFS{seen.view}
}

// DependencyDir is the host directory whose installed dependencies the revision uses: Root, or the base's own directory.
func (v *Revision) DependencyDir() string { return v.checkout.root }

// SharesDependencies reports whether those were installed for another revision, as for a commit or a patch.
func (v *Revision) SharesDependencies() bool { return v.edit != nil }

// Configure says which ignored paths are installed dependencies.
func (v *Revision) Configure(o Options) error {
	keep, err := parseKeep(o.Keep)
	if err != nil {
		return err
	}
	configured := v.newSettings(keep, len(o.Prepare) > 0)
	configured.mounts = o.Mounts
	v.settings.Store(configured)
	return nil
}

func (v *Revision) newSettings(keep keepPatterns, prepares bool) *settings {
	return &settings{
		prepares:    prepares,
		keep:        keep,
		kept:        v.checkout.dependencies(keep),
		ownPackages: sync.OnceValue(v.checkout.packageNames),
	}
}

var errNotConfigured = errors.New("workspace: the revision is not configured")

// workspace is the view that an attempt on these located targets gets.
func (v *Revision) workspace(targets ...string) (workspaceView, error) {
	s := v.settings.Load()
	if s == nil {
		return workspaceView{}, errNotConfigured
	}
	var forTargets []string
	for _, target := range targets {
		if dir, ok := v.ignoredDirs.covering(target); ok && !s.prepares && !slices.ContainsFunc(s.kept, func(kept string) bool {
			return target == kept || beneath(target, kept)
		}) {
			forTargets = append(forTargets, dir)
		}
	}
	forTargets = sortedSet(forTargets)
	return s.views.Get(strings.Join(forTargets, "\x00"), func() (workspaceView, error) {
		kept := setOf(s.kept, forTargets).outermost()
		hidden := v.checkout.ignoredExcept(kept)
		removed := slices.Concat(v.checkout.withheld, hidden)
		for _, name := range kept {
			secrets, _ := s.secrets.Get(name, func() ([]string, error) { return v.checkout.secretsIn(name), nil })
			removed = append(removed, secrets...)
		}
		return workspaceView{v.stack(removed, kept), hidden}, nil
	})
}

// Tree is the workspace for an attempt on these targets. Equal needs get the same layers, by address.
func (v *Revision) Tree(targets []string) (*sandbox.Tree, error) {
	seen, err := v.workspace(v.resolveAll(targets)...)
	if err != nil {
		return nil, err
	}
	tree := &sandbox.Tree{Path: v.repo.root}
	if v.checkout.root != v.repo.root {
		tree.Aliases = []string{v.checkout.root}
	}
	for _, l := range seen.layers {
		tree.Layers = append(tree.Layers, l.Layer)
	}
	tree.Mounted, err = v.siblings.mounted(v.mounts())
	return tree, err
}

// Hidden lists, sorted, the ignored paths that the workspace leaves out.
func (v *Revision) Hidden() []string {
	seen, _ := v.workspace()
	return slices.DeleteFunc(slices.Clone(seen.hidden), func(name string) bool {
		return v.edit != nil && v.edit.files.holds(name)
	})
}
