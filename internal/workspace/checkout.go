package workspace

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"path"
	"slices"
	"strings"

	"proofgate/internal/finding"
	"proofgate/internal/git"
)

// checkout is a directory on the host, sorted in one walk into what is its own, ignored or withheld.
type checkout struct {
	root string
	// parts are the root's own repository and then the nested ones.
	parts   []*part
	ignored []ignoredPath
	// withheld paths are in no workspace, whatever the policy keeps.
	withheld []string
	// unreadable are the directories that could not be listed.
	unreadable []string
	// hide are the host paths that the walk left out.
	hide []string
}

// part is the files that one repository answers for.
type part struct {
	// at is where it lies in the checkout: "lib/sub/" or "".
	at string
	// repo is nil without git.
	repo  *repository
	files []string
}

// ignoredPath is a file or directory with nothing of the revision's own in it.
type ignoredPath struct {
	path  string
	isDir bool
	// inner is set for a directory that no rule names, but all of whose contents are ignored.
	inner []ignoredPath
	// installed marks a package manager's directory that is untracked, though no rule ignores it.
	installed bool
}

func pathsOf(ignored []ignoredPath) []string {
	names := make([]string, len(ignored))
	for i := range ignored {
		names[i] = ignored[i].path
	}
	return names
}

func (p *part) index() (listing, error) {
	if p.repo == nil {
		return nil, nil
	}
	return p.repo.index()
}

// tracks reports whether the index has a path of the checkout, or anything beneath it.
func (p *part) tracks(name string) (bool, error) {
	index, err := p.index()
	return index.holds(name[len(p.at):]), err
}

// fromTop turns a path of the checkout into the form that ignore rules match.
func (p *part) fromTop(name string) string {
	if p.repo == nil {
		return name
	}
	return p.repo.prefix + name[len(p.at):]
}

func (p *part) outerRules() (*ignoreRules, bool) {
	if p.repo == nil {
		return nil, false
	}
	return p.repo.outerRules()
}

// rulesBase is the base of the ignore file in a directory of the checkout.
func (p *part) rulesBase(dir string) string {
	return p.fromTop(child(dir, ""))
}

func (c *checkout) partOf(name string) *part {
	for _, p := range slices.Backward(c.parts) {
		if strings.HasPrefix(name, p.at) {
			return p
		}
	}
	return c.parts[0]
}

func scanCheckout(ctx context.Context, root string, repo *repository, hide []string) (*checkout, error) {
	top := &part{repo: repo}
	s := scanner{checkout: &checkout{root: root, parts: []*part{top}, hide: hide}, hide: pathSet{}}
	for _, host := range hide {
		if err := s.addHidden(top, host); err != nil {
			return nil, err
		}
	}
	rules, allIgnored := top.outerRules()
	found, err := s.walk(ctx, ".", scope{top, rules, allIgnored})
	if err != nil {
		return nil, fmt.Errorf("listing the files in %q: %w", root, err)
	}
	s.ignored = found.ignored
	return s.checkout, nil
}

type scanner struct {
	*checkout
	hide pathSet
}

// addHidden hides an output directory. Of one that is also the project's, it hides only the reports.
func (s *scanner) addHidden(top *part, host string) error {
	name, inside := relativeTo(s.root, host)
	if !inside {
		return nil
	}
	shared := name == "." || name == finding.ProjectDir || name == finding.ProofsDir
	if !shared && exists(host) {
		index, err := top.index()
		if err != nil {
			return err
		}
		shared = index.holds(name)
	}
	names := []string{name}
	if shared {
		names = nil
		for _, file := range finding.ReportFiles() {
			names = append(names, child(name, file))
		}
	}
	for _, name := range names {
		if exists(hostPath(s.root, name)) {
			if tracked, err := top.tracks(name); err != nil {
				return err
			} else if tracked {
				continue
			}
		}
		s.hide[name] = true
		s.withheld = append(s.withheld, name)
	}
	return nil
}

// scope is what a directory inherits from those above it.
type scope struct {
	part  *part
	rules *ignoreRules
	// allIgnored is set beneath an ignored directory, which is entered only for its tracked files.
	allIgnored bool
}

type contents struct {
	ignored []ignoredPath
	hasOwn  bool
}

func (s *scanner) walk(ctx context.Context, dir string, in scope) (found contents, err error) {
	if err := ctx.Err(); err != nil {
		return found, err
	}
	entries, err := readDir(hostPath(s.root, dir))
	if dir != "." && (errors.Is(err, fs.ErrPermission) || errors.Is(err, fs.ErrNotExist)) {
		if errors.Is(err, fs.ErrPermission) {
			s.unreadable = append(s.unreadable, dir)
		}
		// It stays in view, so that whoever needs it gets the error.
		return contents{hasOwn: true}, nil
	} else if err != nil {
		return found, err
	}
	if in, err = s.enter(ctx, dir, entries, in); err != nil {
		return found, err
	}
	for _, item := range entries {
		name := child(dir, item.Name())
		switch {
		case s.hide[name]:
		case secretName(item.Name()), item.Type()&^(fs.ModeDir|fs.ModeSymlink) != 0:
			s.withheld = append(s.withheld, name)
		default:
			if err := s.visit(ctx, name, item.IsDir(), in, &found); err != nil {
				return found, err
			}
		}
	}
	return found, nil
}

// enter takes up a directory's repository and ignore file.
func (s *scanner) enter(ctx context.Context, dir string, entries []fs.DirEntry, in scope) (scope, error) {
	has := func(name string) bool {
		return slices.ContainsFunc(entries, func(item fs.DirEntry) bool { return item.Name() == name })
	}
	if dir != "." && has(".git") {
		nested, err := s.nestedPart(ctx, dir, in.part)
		if err != nil {
			return in, err
		}
		if nested != nil {
			s.parts = append(s.parts, nested)
			rules, _ := nested.outerRules()
			in = scope{part: nested, rules: rules}
		}
	}
	if has(ignoreFile) {
		in.rules = in.rules.with(in.part.rulesBase(dir), readIgnoreFile(hostPath(s.root, dir)))
	}
	return in, nil
}

// nestedPart is nil if the outer repository tracks the directory's files itself, or the inner one is unusable.
func (s *scanner) nestedPart(ctx context.Context, dir string, outer *part) (*part, error) {
	index, err := outer.index()
	if err != nil || len(index.beneath(dir[len(outer.at):])) > 0 {
		return nil, err
	}
	at, ok := git.At(hostPath(s.root, dir))
	if !ok {
		return nil, nil
	}
	repo, err := openRepository(ctx, at, at.Top)
	if errors.Is(err, git.ErrMissing) || errors.Is(err, git.ErrNoRepository) {
		return nil, nil
	}
	return &part{at: dir + "/", repo: repo}, err
}

func (s *scanner) visit(ctx context.Context, name string, isDir bool, in scope, found *contents) error {
	if in.ignores(name, isDir) {
		tracked, err := in.part.tracks(name)
		if err != nil || !tracked {
			found.ignored = append(found.ignored, ignoredPath{path: name, isDir: isDir})
			return err
		}
		in.allIgnored = true
	} else if isDir && in.part.repo != nil && s.isInstallation(name) {
		// As the head's own files, these would be taken from the base, which could then run nothing.
		tracked, err := in.part.tracks(name)
		if err != nil || !tracked {
			found.ignored = append(found.ignored, ignoredPath{path: name, isDir: true, installed: true})
			return err
		}
	}
	if !isDir {
		in.part.files = append(in.part.files, name)
		found.hasOwn = true
		return nil
	}
	inner, err := s.walk(ctx, name, in)
	if !inner.hasOwn && len(inner.ignored) > 0 {
		inner.ignored = []ignoredPath{{path: name, isDir: true, inner: inner.ignored}}
	}
	found.hasOwn = found.hasOwn || inner.hasOwn
	found.ignored = append(found.ignored, inner.ignored...)
	return err
}

func (in scope) ignores(name string, isDir bool) bool {
	// To lose sight of the policy and the proofs would pass a run that checked nothing.
	if in.part.repo == nil && (name == finding.ProjectDir || strings.HasPrefix(name, finding.ProjectDir+"/")) {
		// With no index to say that they were added despite a rule, the proofs count as tracked.
		return false
	}
	return in.allIgnored || in.rules.ignores(in.part.fromTop(name), isDir)
}

// named lists the checkout's own files whose base name passes a test.
func (c *checkout) named(test func(base string) bool) []string {
	var names []string
	for _, p := range c.parts {
		for _, name := range p.files {
			if test(path.Base(name)) {
				names = append(names, name)
			}
		}
	}
	return names
}
