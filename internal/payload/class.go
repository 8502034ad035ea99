// Package payload holds the attacks of each class of bug, one file a class. It is pure.
//
// An attack is harmless: it creates the canary, reads the planted secret, calls the sandbox's own listener,
// computes a fresh expression or takes time. None names a package or fits only one.
package payload

import (
	"slices"
	"strings"

	"proofgate/internal/finding"
)

// Class is a family of bugs that share their attacks.
type Class struct {
	// Name is for ids and file names, and Title for people.
	Name, Title string
	// cwes starts with the usual one.
	cwes string
	// rules are those whose scanner files them under another CWE, or none.
	rules string
	// words are found in an advisory's title.
	words []string
	// sinks are the witness's kinds of call that have such bugs.
	sinks   []string
	attacks func(Context) []Attack
}

// The names of the classes.
const (
	Command         = "command-injection"
	Code            = "code-injection"
	SQL             = "sql-injection"
	Traversal       = "path-traversal"
	SSRF            = "ssrf"
	Deserialisation = "deserialisation"
	Slow            = "redos"
	Template        = "template-injection"
	XXE             = "xxe"
	XSS             = "xss"
	Redirect        = "open-redirect"
	Prototype       = "prototype-pollution"
	Crash           = "crash"
)

// Classes lists them all.
func Classes() []Class {
	return []Class{
		commandClass(), codeClass(), sqlClass(), traversalClass(), ssrfClass(), deserialisationClass(), slowClass(),
		templateClass(), xxeClass(), xssClass(), redirectClass(), prototypeClass(), crashClass(),
	}
}

// CWE is the class's usual one, such as CWE-78.
func (c Class) CWE() string { return "CWE-" + strings.Fields(c.cwes)[0] }

// HasAttacks is false for a class that is none of Classes.
func (c Class) HasAttacks() bool { return c.attacks != nil }

// HasSink reports whether a kind of call that the witness logs has this class's bugs.
func (c Class) HasSink(kind string) bool { return slices.Contains(c.sinks, kind) }

// For lists the classes that a finding may be in, the likeliest first. It is empty where running can show nothing,
// as for a weak hash. Scanners mislabel, so a caller that has seen the sink tries ForSink too.
func For(f finding.Finding) (classes []Class) {
	add := func(fits func(Class) bool) {
		for _, c := range Classes() {
			if fits(c) && !slices.ContainsFunc(classes, func(known Class) bool { return known.Name == c.Name }) {
				classes = append(classes, c)
			}
		}
	}
	rule := f.Rule[strings.LastIndex(f.Rule, "/")+1:]
	// These rules are about a missing time limit, which no input shows, and share their CWE with slow inputs.
	if slices.Contains([]string{"B113", "S113", "G112", "G114"}, rule) {
		return nil
	}
	add(func(c Class) bool { return slices.Contains(strings.Fields(c.rules), rule) })
	for _, name := range f.Classes {
		number, isCWE := strings.CutPrefix(name, "CWE-")
		add(func(c Class) bool { return isCWE && slices.Contains(strings.Fields(c.cwes), number) })
	}
	if classes == nil && !slices.ContainsFunc(f.Classes, isSpecific) {
		add(func(c Class) bool { return mentions(f.Title, c.words...) })
	}
	return classes
}

// isSpecific is false for the classes that say no more than "bad input" or "an old dependency".
func isSpecific(class string) bool {
	return strings.HasPrefix(class, "CWE-") && !slices.Contains([]string{"CWE-20", "CWE-74", "CWE-1035", "CWE-1395", "CWE-937"}, class)
}

// ForSink is the class of a kind of call that the witness logs.
func ForSink(kind string) (Class, bool) {
	for _, c := range Classes() {
		if c.HasSink(kind) {
			return c, true
		}
	}
	return Class{}, false
}

// Pick chooses among a finding's classes by the kinds of call that its line was seen to make. It corrects a scanner that
// names one interpreter for another, as in a command for eval. Where no call tells, every interpreter that is named stays.
func Pick(classes []Class, sinks ...string) []Class {
	for _, sink := range sinks {
		if i := slices.IndexFunc(classes, func(c Class) bool { return c.HasSink(sink) }); i >= 0 {
			return classes[i : i+1]
		}
	}
	interprets := func(c Class) bool { return slices.Contains([]string{Command, Code, Deserialisation, Template}, c.Name) }
	if !interprets(classes[0]) {
		return classes[:1]
	}
	for _, sink := range sinks {
		if seen, known := ForSink(sink); known && interprets(seen) {
			return []Class{seen}
		}
	}
	return slices.DeleteFunc(slices.Clone(classes), func(c Class) bool { return !interprets(c) })
}

// Attacks lists the class's attacks, those that fit the context best first.
func (c Class) Attacks(context Context) []Attack { return distinct(c.attacks(context)) }

func mentions(text string, words ...string) bool {
	text = strings.ToLower(text)
	return slices.ContainsFunc(words, func(word string) bool { return strings.Contains(text, word) })
}
