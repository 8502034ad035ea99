package link

import (
	"path"
	"slices"

	"proofgate/internal/finding"
)

func (in Input) markUntouched(items []*Item) {
	if in.Change == nil {
		return
	}
	changedNames := map[string]bool{}
	for _, name := range in.Change.Files() {
		changedNames[path.Base(name)] = true
	}
	for _, it := range items {
		switch {
		case it.placeless || it.Line <= 1 && in.Change.Changed(it.File) || in.Change.Near(it.File, it.Line, it.EndLine):
		case changedNames[path.Base(it.File)] && !in.Head.Tree.Has(it.File):
			// A scanner that ran in another directory spells paths otherwise.
		default:
			it.Untouched = !slices.ContainsFunc(it.Related, func(f finding.Frame) bool { return in.Change.Near(f.File, f.Line, 0) })
		}
	}
}
