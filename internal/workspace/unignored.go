package workspace

import (
	"path"
	"path/filepath"
	"slices"
)

// noLongerIgnored lists the checkout's ignored paths that the revision's own rules would not ignore.
// They may be the head's code, which a change to the rules must not pass off as a shared dependency.
func (v *Revision) noLongerIgnored() []string {
	isRules := func(name string) bool { return path.Base(name) == ignoreFile }
	if !slices.ContainsFunc(slices.Concat(v.edit.removed, v.edit.written.outermost()), isRules) {
		return nil
	}
	scopes := map[string]scope{}
	var unshared []string
	for pending := slices.Clone(v.checkout.ignored); len(pending) > 0; pending = pending[1:] {
		if next := pending[0]; next.inner != nil {
			pending = append(pending, next.inner...)
		} else if !next.installed && !v.scopeIn(path.Dir(next.path), scopes).ignores(next.path, next.isDir) {
			unshared = append(unshared, next.path)
		}
	}
	return unshared
}

// scopeIn gives the revision's ignore rules for the contents of a directory.
func (v *Revision) scopeIn(dir string, known map[string]scope) scope {
	in, ok := known[dir]
	if ok {
		return in
	}
	if in.part = v.checkout.partOf(child(dir, "")); in.part.at == child(dir, "") {
		in.rules, in.allIgnored = in.part.outerRules()
	} else {
		in = v.scopeIn(path.Dir(dir), known)
		in.allIgnored = in.ignores(dir, true)
	}
	if rules, err := v.unfiltered.resolve(child(dir, ignoreFile), false); err == nil {
		in.rules = in.rules.with(in.part.rulesBase(dir), readIgnoreFile(filepath.Dir(rules.host)))
	}
	known[dir] = in
	return in
}
