package output

import (
	"path"
	"slices"
	"strings"
	"unicode"
)

// ReadChildCrash finds the line in which a shell, make or a runtime says that a program it started died of a crash's signal.
// Text that the input holds may only be its echo.
func ReadChildCrash(stderr, input string) (line string, found bool) {
	const (
		names   = `Segmentation fault|Bus error|Illegal instruction|Floating point exception|Aborted`
		signals = `SIG(?:SEGV|ABRT|BUS|ILL|FPE)`
		byShell = `^(?:\S+: line \d+: +\d+ |\s+\d+ |g?make\S*: \*\*\* \[.*\] )?(` + names + `)(?: +\(core dumped\)|  |$)`
	)
	signs := []sign{
		{"SIG", `(?:died with <Signals\.|^\s+signal: '|\(signal: \d+, )(` + signals + `)`},
		{"signal: ", `^signal: (segmentation fault|bus error|illegal instruction|floating point exception|aborted)`},
	}
	for name := range strings.SplitSeq(names, "|") {
		signs = append(signs, sign{name, byShell})
	}
	if !slices.ContainsFunc(signs, func(s sign) bool { return strings.Contains(stderr, s.hint) }) {
		return "", false
	}
	said, found := firstSign(splitLines(stderr), signs)
	return quoted(said.Line), found && !strings.Contains(input, said.Missing)
}

// ReadMissingModules lists the modules, classes and names that some output says could not be found, whether or not that ended the run.
// It leaves out those whose names come from the attack: code that looks for them has run.
func ReadMissingModules(output, attack string) []string {
	const most = 16
	var missing []string
	for _, complaint := range []struct{ before, after string }{
		{"No module named '", ""}, {"cannot import name '", ""}, {"name '", " is not defined"},
		{"Cannot find module '", ""}, {"Cannot find package '", ""},
		{"NoClassDefFoundError: ", ""}, {"ClassNotFoundException: ", ""}, {"cannot load such file -- ", ""},
	} {
		_, rest, found := strings.Cut(output, complaint.before)
		for seen := 0; found && seen < most; seen++ {
			line, _, _ := strings.Cut(rest, "\n")
			name, after, _ := strings.Cut(line, "'")
			name = quoted(strings.TrimSuffix(name, `\`))
			if name != "" && strings.HasPrefix(after, complaint.after) && !slices.Contains(missing, name) && !sharesWord(attack, path.Base(name)) {
				missing = append(missing, name)
			}
			_, rest, found = strings.Cut(rest, complaint.before)
		}
	}
	return missing
}

// sharesWord allows for code that cleans an attack up before it makes a name of it.
func sharesWord(attack, name string) bool {
	const shortest = 4
	words := strings.FieldsFunc(attack, func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) })
	stem, _, _ := strings.Cut(name, ".")
	return hasWord(attack, name) || slices.ContainsFunc(words, func(word string) bool {
		return word == stem || len(word) >= shortest && strings.Contains(name, word)
	})
}
