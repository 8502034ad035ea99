package shell

import (
	"slices"
	"strings"
)

// search is what a find command looks for, and does with it.
type search struct {
	roots []Word
	// matches holds a glob for each root and name test.
	matches  []Word
	deletes  bool
	commands [][]Word
}

func parseFind(args []Word) search {
	var found search
	for len(args) > 0 && Among(args[0].Text, "-H -L -P") {
		args = args[1:]
	}
	for len(args) > 0 && strings.IndexAny(args[0].Text, "-(!") != 0 {
		found.roots, args = append(found.roots, args[0]), args[1:]
	}
	if len(found.roots) == 0 {
		found.roots = []Word{{Text: "."}}
	}
	var names []string
	narrowed, depth := false, "/**/"
	for i := 0; i < len(args); i++ {
		switch test := args[i].Text; {
		case test == "-delete":
			found.deletes = true
		case Among(test, "-exec -execdir -ok -okdir"):
			length := slices.IndexFunc(args[i+1:], func(arg Word) bool { return arg.Text == ";" || arg.Text == "+" })
			if length < 0 {
				length = len(args) - i - 1
			}
			found.commands = append(found.commands, args[i+1:i+1+length])
			i += length + 1
		case Among(test, "-name -iname") && i+1 < len(args):
			i++
			names = append(names, args[i].Text)
		case test == "-maxdepth" && i+1 < len(args) && args[i+1].Text == "1":
			depth = "/"
		case Among(test, "-type -mindepth -maxdepth"):
			i++
		case !Among(test, "-print -print0 -depth -xdev -mount -o -or -a -and ( )") && strings.IndexAny(test, "-!") == 0:
			narrowed = true
		}
	}
	if narrowed {
		names = []string{Unknown}
	} else if len(names) == 0 {
		names = []string{"*"}
	}
	for _, root := range found.roots[:min(len(found.roots), maxLoopItems)] {
		for _, name := range names[:min(len(names), maxLoopItems)] {
			found.matches = append(found.matches, Word{Text: root.Text + depth + name, Glob: true})
		}
	}
	return found
}

func (w *walker) runFind(c *Command, s *scope) Word {
	found := parseFind(c.Args)
	printed := join(found.matches, "\n")
	printed.From = []*Command{c}
	for _, argv := range found.commands {
		printed = printed.drawingOn(w.startWithEach(argv, "{}", found.matches, s))
	}
	return printed
}
