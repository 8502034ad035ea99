package link

import (
	"maps"
	"slices"
	"strings"
)

// pairUp matches the two revisions' proofs by path, and then those that were renamed. Either side of a pair may be nil.
func pairUp(heads, bases []*Version, change Change) (pairs []Case) {
	unmatched := map[string]*Version{}
	for _, base := range bases {
		unmatched[base.Path] = base
	}
	for _, head := range heads {
		pairs = append(pairs, Case{Head: head, Base: unmatched[head.Path]})
		delete(unmatched, head.Path)
	}
	for _, isRenamed := range []func(head, base *Version) bool{
		sameReproducer,
		func(head, base *Version) bool { return head.claim.ID == base.claim.ID },
		func(head, base *Version) bool { to, _ := change.RenamedTo(base.Path); return to == head.Path },
	} {
		for _, path := range slices.Sorted(maps.Keys(unmatched)) {
			base := unmatched[path]
			if i := slices.IndexFunc(pairs, func(p Case) bool {
				return p.Base == nil && change.Changed(p.Head.Path) && isRenamed(p.Head, base)
			}); i >= 0 {
				pairs[i].Base = base
				delete(unmatched, path)
			}
		}
	}
	for _, base := range unmatched {
		pairs = append(pairs, Case{Base: base})
	}
	slices.SortFunc(pairs, func(a, b Case) int { return strings.Compare(a.Versions()[0].Path, b.Versions()[0].Path) })
	return pairs
}
