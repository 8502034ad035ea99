package shell

import "path"

// Kind is what a command does to a file.
type Kind int

// The kinds of access.
const (
	// Name leaves the content alone, as ls does.
	Name Kind = iota
	// Pass hands the file to a program that this package does not know.
	Pass
	Read
	// Patch reads a diff, and writes the files that it names.
	Patch
	Write
	// Move takes the file from its place, though its content survives.
	Move
	Remove
)

// Access is one path that a command would touch.
type Access struct {
	Kind Kind
	// Path is in slash form. It is absolute unless it starts with Unknown.
	Path string
	Glob bool
	// Tree says that everything below Path is touched as well.
	Tree bool
	// Added holds the lines that a patch would add.
	Added []string
}

type accessList struct {
	dir      string
	accesses []Access
}

func (l *accessList) add(kind Kind, names ...Word)      { l.addAll(kind, false, names) }
func (l *accessList) addTrees(kind Kind, names ...Word) { l.addAll(kind, true, names) }

func (l *accessList) addAll(kind Kind, tree bool, names []Word) {
	for _, name := range names {
		if name.Text != "" && name.Text != "-" {
			l.accesses = append(l.accesses, Access{Kind: kind, Path: Resolve(l.dir, name.Text), Glob: name.Glob, Tree: tree})
		}
	}
}

// copy handles cp and its kin. The last operand may be a directory or not, so both readings are listed.
func (l *accessList) copy(kind Kind, options Options, tree bool) {
	sources, targets := options.Operands, options.Values("-t --target-directory")
	if last := len(sources) - 1; len(targets) == 0 && last > 0 {
		sources, targets = sources[:last], sources[last:]
		l.addAll(Write, options.Has("-T --no-target-directory --delete"), targets)
	}
	l.addAll(kind, tree, sources)
	for _, target := range targets[:min(len(targets), 1)] {
		for _, source := range sources {
			l.addAll(Write, tree, []Word{{Text: target.Text + "/" + path.Base(source.Text), Glob: source.Glob || target.Glob}})
		}
	}
}
