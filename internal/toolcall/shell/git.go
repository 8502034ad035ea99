package shell

import (
	"slices"
	"strings"
)

// Git is a git command past its global options.
type Git struct {
	Verb string
	Args []Word
	// Dir is where it runs, after any -C.
	Dir string
}

// Git reads the command as git's.
func (c *Command) Git() (Git, bool) {
	if c.Name != "git" {
		return Git{}, false
	}
	options := LeadingOptions(c.Args, "-C -c --git-dir --work-tree --namespace --config-env")
	git := Git{Verb: options.Operand(0), Args: options.After(1), Dir: c.Dir}
	for _, dir := range options.Values("-C --work-tree") {
		git.Dir = Resolve(git.Dir, dir.Text)
	}
	for _, setting := range options.Values("-c") {
		expansion, found := strings.CutPrefix(setting.Text, "alias."+git.Verb+"=")
		if words := strings.Fields(expansion); found && len(words) > 0 {
			git.Verb = words[0]
			for _, word := range slices.Backward(words[1:]) {
				git.Args = append([]Word{{Text: word}}, git.Args...)
			}
		}
	}
	return git, true
}

// gitProse lists the options of git and gh whose values are messages or search terms.
const gitProse = "-m --message --grep --author -S -G --title --body --notes --search --format --pretty"

func (g Git) files(stdin Word) []Access {
	list := accessList{dir: g.Dir}
	options := ParseOptions(g.Args, gitProse+" -s --source -b -B -F -e --output")
	options.Operands = slices.Clone(options.Operands)
	for i := range options.Operands { // git matches quoted patterns itself
		options.Operands[i].Glob = hasGlob(options.Operands[i].Text)
	}
	list.add(Write, options.Values("--output")...)
	switch g.Verb {
	case "rm":
		switch {
		case options.Has("-n --dry-run"):
		case options.Has("--cached"):
			list.addTrees(Move, options.Operands...)
		default:
			list.addTrees(Remove, options.Operands...)
		}
	case "mv":
		list.copy(Move, options, true)
	case "checkout":
		// Only another revision's version is a change: HEAD's and the index's undo one.
		if revision := options.Operand(0); revision != "HEAD" && len(g.Args) > 0 && !afterDashes(g.Args, revision) {
			list.addTrees(Write, options.After(1)...)
		}
	case "restore":
		if sources := options.Values("-s --source"); len(sources) > 0 && sources[0].Text != "HEAD" {
			list.addTrees(Write, options.Operands...)
		}
	case "apply", "am":
		if !options.Has("--check --stat --numstat") {
			list.add(Patch, options.Operands...)
			list.accesses = append(list.accesses, PatchedFiles(g.Dir, stdin.Text)...)
		}
	case "show", "diff", "blame", "cat-file":
		kind := Read
		if options.Has("--stat --name-only --name-status --quiet") {
			kind = Name
		}
		for _, operand := range options.Operands {
			if name := operand.Text[strings.LastIndex(operand.Text, ":")+1:]; strings.IndexAny(name, "!^(") != 0 { // not left out
				list.add(kind, operand.withText(name))
			}
		}
	case "grep":
		list.add(Read, options.After(1)...)
	default:
		list.add(Name, options.Operands...)
	}
	return list.accesses
}

func afterDashes(args []Word, operand string) bool {
	texts := Texts(args)
	dashes := slices.Index(texts, "--")
	return dashes >= 0 && slices.Index(texts, operand) > dashes
}

// PatchedFiles lists the files that a unified diff, or a patch in agents' "*** Update File:" form, changes.
func PatchedFiles(dir, patch string) []Access {
	list := accessList{dir: dir}
	for line := range strings.Lines(patch) {
		names := patchedNames(line)
		if last := len(list.accesses) - 1; names == nil && last >= 0 && line[0] == '+' {
			list.accesses[last].Added = append(list.accesses[last].Added, line[1:])
		}
		for _, name := range names {
			list.add(Write, Word{Text: strings.TrimSpace(name)})
		}
	}
	return list.accesses
}

func patchedNames(line string) []string {
	// Agents' parsers take any spacing in a marker.
	if marked, found := strings.CutPrefix(strings.TrimLeft(line, " \t"), "***"); found {
		marker, names, _ := strings.Cut(marked, ":")
		if Among(strings.ToLower(strings.Join(strings.Fields(marker), "")), "updatefile addfile deletefile movefile moveto") {
			return strings.Split(names, "->")
		}
	}
	for _, prefix := range [...]string{"--- a/", "+++ b/", "--- ", "+++ ", "rename from ", "rename to "} {
		if rest, found := strings.CutPrefix(line, prefix); found {
			name, _, _ := strings.Cut(rest, "\t")
			return []string{name}
		}
	}
	return nil
}
