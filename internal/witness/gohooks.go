package witness

import (
	"crypto/sha256"
	"encoding/binary"
	"fmt"
	"go/ast"
	"go/parser"
	"go/token"
	"slices"

	"proofgate/internal/finding"
)

// Hooks are what a Go program is compiled to report on: places, and the calls of functions by their names.
// Each sleeps unless the watch of a run names it, so the proofs of a module can share what is compiled.
type Hooks struct {
	Places []finding.Place
	Calls  []string
}

// Merged holds each hook of several once, in an order that does not depend on theirs.
func Merged(several ...Hooks) (all Hooks) {
	for _, hooks := range several {
		all.Places, all.Calls = append(all.Places, hooks.Places...), append(all.Calls, hooks.Calls...)
	}
	all.Places = slices.DeleteFunc(all.Places, func(p finding.Place) bool { return languageOf(p.File) != "go" })
	slices.SortFunc(all.Places, func(a, b finding.Place) int { return slices.Compare(spell(a), spell(b)) })
	slices.Sort(all.Calls)
	return Hooks{slices.Compact(all.Places), slices.Compact(all.Calls)}
}

func spell(p finding.Place) []byte {
	return fmt.Appendln(nil, p.File, p.Function, p.Lines.First, p.Lines.Last, p.Statement.First, p.Statement.Last)
}

// GoCalls gives the names that a reproducer's Go file uses and does not declare. It can call no other function.
func GoCalls(source string) (names []string) {
	file, _ := parser.ParseFile(token.NewFileSet(), "", source, 0) // The build reports what is wrong with it.
	for node := range ast.Preorder(file) {
		if name, ok := node.(*ast.Ident); ok && name.Obj == nil && !slices.Contains(names, name.Name) {
			names = append(names, name.Name)
		}
	}
	return names
}

// placeKeys are the numbers by which a program knows places. One that is listed twice has two.
func placeKeys(places []finding.Place) (keys []uint64) {
	for _, place := range places {
		sum := sha256.Sum256(spell(place))
		key := binary.BigEndian.Uint64(sum[:])
		for slices.Contains(keys, key) {
			key++
		}
		keys = append(keys, key)
	}
	return keys
}

// compiledIn gives the watch's own hooks with its dormant ones, and the places by their keys.
func (w Watch) compiledIn() (places map[uint64]finding.Place, calls []string) {
	places = map[uint64]finding.Place{}
	for _, list := range [][]finding.Place{w.Places, w.Dormant.Places} {
		for i, key := range placeKeys(list) {
			places[key] = list[i]
		}
	}
	return places, Merged(Hooks{Calls: w.Calls}, w.Dormant).Calls
}
