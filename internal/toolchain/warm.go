package toolchain

import (
	"bytes"
	"context"
	"crypto/rand"
	"encoding/json"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"time"

	"proofgate/internal/sandbox"
)

// warmTimeout allows for compiling a large module's dependencies from nothing.
const warmTimeout = 10 * time.Minute

// Compiles reports whether warming for the kit may keep a core busy for long.
func (k Kit) Compiles() bool { return k.Tools["GO"] != "" }

// Overlay gives the files, in dir, and the variables with which builds will replace some of the sources at root,
// and the packages that this adds. It must hold no code of a reproducer either.
type Overlay func(dir, root string, env []string) (files []sandbox.File, addEnv, packages []string)

// Warm compiles the packages that a reproducer needs into Proofgate's build cache, which its boxes see through
// a throw-away layer. Code that does not compile is no error here: the reproducer's own build reports it.
// The tree must hold no file of a reproducer.
func (f *Finder) Warm(ctx context.Context, backend sandbox.Backend, tree *sandbox.Tree, request Request, kit Kit) error {
	cache := &f.goCache
	if !kit.Compiles() || !slices.Contains(kit.Env, "GOCACHE="+cache.builds()) {
		return nil
	}
	w := warming{kit: kit, use: readGoUse(request), request: request, tree: tree, cache: cache}
	if w.isStamped() {
		return nil
	}
	cache.filling.Lock()
	defer cache.filling.Unlock()
	if w.isStamped() {
		return nil
	}
	scratch := "warm" + rand.Text()
	box, err := backend.Open(ctx, sandbox.Spec{
		Workspace: tree, Scratch: scratch, Lang: "go", Limits: request.Limits.ForBuild(),
		Visible: kit.Visible, Writable: []string{cache.builds()},
	})
	if err == nil {
		defer box.Close()
		err = w.fill(ctx, box, backend.ScratchDir(scratch))
	}
	if err != nil {
		return fmt.Errorf("filling the Go build cache: %w", err)
	}
	return nil
}

type warming struct {
	kit     Kit
	use     goUse
	request Request
	tree    *sandbox.Tree
	cache   *goCache
}

// goPackage is the part of `go list -json` that is asked for.
type goPackage struct {
	ImportPath, Dir, ForTest       string
	Incomplete                     bool
	CgoFiles, SFiles, HFiles, Deps []string
}

// mayReadElsewhere reports whether compiling the package may read a header outside its directory.
func (p goPackage) mayReadElsewhere(read func(path string, limit int) ([]byte, error)) bool {
	const limit = 4 << 20
	return len(p.CgoFiles) > 0 || slices.ContainsFunc(slices.Concat(p.SFiles, p.HFiles), func(name string) bool {
		source, err := read(p.Dir+"/"+name, limit)
		return err != nil || len(source) == limit || regexp.MustCompile(`include\s*"[^"]*/`).Match(source)
	})
}

func (w warming) fill(ctx context.Context, box sandbox.Box, scratch string) error {
	list := []string{"list", "-e", "-deps", "-json=ImportPath,Dir,ForTest,Incomplete,CgoFiles,SFiles,HFiles,Deps", fmt.Sprint("-test=", w.use.tests)}
	listing, listed, err := w.runGo(ctx, box, list, w.use.packages)
	if err != nil {
		return err
	}
	packages, dirs := shareable(listing, box.Root(), box.ReadFile)
	if !listed {
		// The module is broken, at least without the reproducer's files. The standard library still helps.
		packages = slices.DeleteFunc(slices.Clone(w.use.packages), func(name string) bool { return strings.Contains(name, ".") })
	}
	// The witness that is added to a build imports these.
	packages = append(packages, "os", "reflect", "runtime/debug", "strings")
	if _, _, err := w.runGo(ctx, box, []string{"build"}, packages); err != nil {
		return err
	}
	if err := w.fillOverlaid(ctx, box, scratch, packages); err != nil {
		return err
	}
	if err := w.cache.settle(); err != nil || !listed {
		return err
	}
	dirs = unique(append(dirs, w.knownDirs()...))
	slices.Sort(dirs)
	if err := replaceFile(w.stamp(), strings.Join(dirs, "\n")); err != nil {
		return err
	}
	return replaceFile(w.stamp()+"-"+w.fingerprint(dirs), "")
}

func (w warming) fillOverlaid(ctx context.Context, box sandbox.Box, scratch string, packages []string) error {
	if w.request.Overlay == nil {
		return nil
	}
	files, env, added := w.request.Overlay(scratch, box.Root(), w.kit.Env)
	if err := box.WriteFiles(files); err != nil || len(files) == 0 {
		return err
	}
	w.kit.Env = slices.Concat(w.kit.Env, env)
	// A module's path is the repository's word.
	added = slices.DeleteFunc(added, func(name string) bool { return !isPlain(name, "./_-~+") })
	_, _, err := w.runGo(ctx, box, []string{"build"}, slices.Concat(packages, added))
	return err
}

func (w warming) runGo(ctx context.Context, box sandbox.Box, verb, packages []string) (stdout []byte, succeeded bool, err error) {
	var output bytes.Buffer
	exit, err := sandbox.Run(ctx, box, sandbox.Command{
		Argv: slices.Concat([]string{w.kit.Tools["GO"]}, verb, w.use.flags, packages),
		// The checkout's directories stay off PATH, where they could supply the C compiler.
		Path: slices.DeleteFunc(slices.Clone(w.kit.Path), func(dir string) bool { return within(dir, box.Root()) || within(dir, w.request.Root) }),
		Env:  slices.Concat(w.kit.Env, w.kit.BuildEnv), Stdout: &output, Timeout: warmTimeout,
	})
	switch {
	case err != nil:
		return nil, false, err
	case ctx.Err() != nil:
		return nil, false, ctx.Err()
	case exit.Stopped != "" || exit.Hit != "":
		return nil, false, fmt.Errorf("go %s was stopped (%s)", verb[0], strings.TrimSpace(string(exit.Stopped)+" "+string(exit.Hit)))
	}
	return output.Bytes(), exit.Code == 0, nil
}

// shareable picks the packages that are safe to cache, and lists the workspace's directories among
// all. The cache's keys leave out headers in other directories, so a package of the repository that reads
// one, and what imports it, could carry one revision's code into another.
func shareable(listing []byte, root string, read func(path string, limit int) ([]byte, error)) (packages, dirs []string) {
	var unkeyed []string
	for decoder := json.NewDecoder(bytes.NewReader(listing)); ; {
		var p goPackage
		if decoder.Decode(&p) != nil {
			return packages, dirs
		}
		name, _, _ := strings.Cut(p.ImportPath, " ")
		if within(p.Dir, root) {
			dirs = append(dirs, "."+strings.TrimPrefix(p.Dir, root))
			if p.mayReadElsewhere(read) {
				unkeyed = append(unkeyed, name)
			}
		}
		// Dependencies are listed before what imports them.
		tainted := slices.ContainsFunc(unkeyed, func(other string) bool { return other == name || slices.Contains(p.Deps, other) })
		if !tainted && !p.Incomplete && p.ForTest == "" && !strings.HasSuffix(name, ".test") && isPlain(name, "./_-~+") {
			packages = append(packages, name)
		}
	}
}
