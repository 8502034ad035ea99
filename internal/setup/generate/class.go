package generate

import (
	"slices"
	"strings"

	"proofgate/internal/oracle"
	"proofgate/internal/repro"
	"proofgate/internal/setup/source"
)

// kind names a family of bugs that share their attacks.
type kind string

const (
	commandInjection kind = "command-injection"
	codeInjection    kind = "code-injection"
	sqlInjection     kind = "sql-injection"
	pathTraversal    kind = "path-traversal"
	requestForgery   kind = "ssrf"
	deserialisation  kind = "deserialisation"
	slowPattern      kind = "redos"
	memoryError      kind = "memory-error"
	crash            kind = "crash"
	otherBug         kind = "bug"
)

const (
	memoryCWEs = "787 119 120 121 122 124 125 126 127 129 131 134 170 190 193 242 415 416 476 676 680 786 788 805"
	crashCWEs  = "248 369 617 674 754 755"
)

type class struct {
	kind  kind
	title string
	// cwes starts with the usual one.
	cwes string
	// rules are those whose scanner files them under another CWE.
	rules string
	// words match an advisory's title, for the scanners that give no CWE.
	words string
	// languages is nil for all.
	languages []source.Language
	plan      func(*plan)
}

func classes() []class {
	interpreted := []source.Language{source.Python, source.JavaScript}
	return []class{
		{commandInjection, "Command injection", "78 77 88", "", "(command|shell) (injection|execution)", nil, (*plan).planCommand},
		{codeInjection, "Code injection", "94 95 96 913 1336", "B102 B307 S102 S307 no-eval no-new-func", "(code|template) (injection|execution)", interpreted, (*plan).planCode},
		{sqlInjection, "SQL injection", "89 564", "S608", "SQL injection", nil, (*plan).planSQL},
		{pathTraversal, "Path traversal", "22 23 24 35 36 73", "", "(path|directory) traversal", nil, (*plan).planPath},
		{requestForgery, "Server-side request forgery", "918", "B310 S310 G107", "SSRF|server.side request", nil, (*plan).planRequest},
		{deserialisation, "Unsafe deserialisation", "502", "B506 S506 S301", "deseriali[sz]ation", interpreted, (*plan).planDeserialisation},
		{slowPattern, "Slow regular expression", "1333 400 730 407 185", "", "ReDoS|regular expression", interpreted, (*plan).planPattern},
		{memoryError, "Memory error", memoryCWEs + " " + crashCWEs, "", "buffer overflow", []source.Language{source.C}, (*plan).planMemory},
		{crash, "Crash", crashCWEs + " " + memoryCWEs, "", "panic|crash|(uncaught|unhandled) exception|stack (overflow|exhaustion)", []source.Language{source.Go}, (*plan).planMemory},
	}
}

// Class is a class of bug for which attacks are known.
type Class struct{ CWE, Title string }

// Classes lists them, each under its usual CWE.
func Classes() (known []Class) {
	for _, c := range classes() {
		known = append(known, Class{"CWE-" + strings.Fields(c.cwes)[0], c.title})
	}
	return known
}

// Knows reports whether there are attacks for a finding's class and language.
func Knows(s Subject) bool {
	return s.language() != "" && classOf(s).kind != otherBug
}

func classOf(s Subject) class {
	all := slices.DeleteFunc(classes(), func(c class) bool {
		// Any server can crash, while a function that throws has only refused its input.
		return c.languages != nil && !slices.Contains(c.languages, s.language()) && (c.kind != crash || s.Given.Serve == "")
	})
	for _, c := range all {
		if slices.Contains(strings.Fields(c.rules), s.Rule) {
			return c
		}
	}
	for _, name := range s.Classes {
		for _, c := range all {
			if slices.Contains(strings.Fields(c.cwes), strings.TrimPrefix(name, "CWE-")) {
				return c
			}
		}
	}
	for _, c := range all {
		if s.isDependency() && pattern("(?i)"+c.words).MatchString(s.Title) {
			return c
		}
	}
	return class{kind: otherBug, title: "Bug", plan: (*plan).planOther}
}

// classify corrects the scanners that call eval command injection.
func (p *plan) classify() class {
	c := classOf(p.Subject)
	evaluates := p.fn.Mentions("eval") || p.source.Language == source.Python && p.fn.Mentions("exec")
	if c.kind == commandInjection && evaluates && !p.fn.Mentions("subprocess", "system", "popen", "execSync", "spawn") {
		asCode := p.Subject
		asCode.Classes = []string{"CWE-94"}
		if other := classOf(asCode); other.kind == codeInjection {
			return other
		}
	}
	return c
}

func (p *plan) hasClass(cwes string) bool {
	return slices.ContainsFunc(p.Classes, func(name string) bool { return among(strings.TrimPrefix(name, "CWE-"), cwes) })
}

func (p *plan) planOther() {
	p.gap("no attacks are known for this class in this language: draft again with --class, or write them, an ordinary input, and the oracle that sees their effect")
	p.Oracle, p.Assert = oracle.ArbitraryAssertion, "{stdoutIncludes: "+repro.FillInMarker+"}"
	p.Attacks, p.Benign = []string{repro.FillInMarker}, ordinary
	if p.source.Language == "" && p.hasClass(memoryCWEs+" "+crashCWEs) {
		p.Oracle, p.Assert = oracle.CrashSanitizer, ""
	}
}
