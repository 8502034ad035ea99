// Package generate drafts a reproducer from a finding and the source around it. It runs nothing.
//
// A class of bug chooses the oracle, the inputs and what is planted; a language supplies the script
// that calls the function. Whatever would be a guess is marked with repro.FillInMarker, since a
// script that never reaches the bug would refute it.
package generate

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"proofgate/internal/finding"
	"proofgate/internal/oracle"
	"proofgate/internal/repro"
	"proofgate/internal/setup/dependency"
	"proofgate/internal/setup/project"
	"proofgate/internal/setup/source"
)

// served is what a script prints once the function has returned without an error.
const served = "proofgate: served"

// Subject is the finding that a reproducer is about.
type Subject struct {
	finding.Finding
	// Linked says that a findings file has it. Otherwise its id and title may be empty.
	Linked bool
	Given  Given
}

func (s Subject) isDependency() bool { return dependency.LanguageOf(s.File) != "" }

func (s Subject) language() source.Language {
	return cmp.Or(source.LanguageOf(s.File), dependency.LanguageOf(s.File))
}

// Draft is a reproducer, as YAML.
type Draft struct {
	ID, Text string
	// Summary says what it does, in a sentence.
	Summary string
	// Dependency is the package with the bug, or nil if that is in the repository's own code.
	Dependency *dependency.Package
}

// plan is a reproducer in the making. Templates read its exported fields.
type plan struct {
	Subject
	project *project.Project
	// dependency is nil unless the finding is in a manifest or lockfile.
	dependency *dependency.Package
	source     *source.File
	// fn is a function with no name if the finding is in none.
	fn    *source.Function
	trace *source.Trace
	roles []role

	Kind    kind
	Script  script
	Service *service
	// Gaps are what the author has to supply, apart from the call.
	Gaps []string

	Summary, Lang  string
	Files          []file
	Targets, Pin   []string
	Build, Run     []string
	Setup          []string
	Env            map[string]string
	Watch          string
	Attacks        []string
	Benign, Served string
	Oracle         oracle.Type
	Assert, Miss   string
}

type file struct{ Name, Text string }

// ForFinding drafts a reproducer that attacks the function around a finding, the one that uses its package, or a server.
func ForFinding(repository *project.Project, subject Subject) (Draft, error) {
	if subject.File == "" {
		return Draft{}, fmt.Errorf("the finding %s names no file\ngive its place instead, as FILE:LINE --class CWE-78 --id %[1]s", subject.ID)
	}
	p := &plan{Subject: subject, project: repository, Served: served, Env: map[string]string{}}
	line, err := p.findEntry()
	if err != nil {
		return Draft{}, err
	}
	class := p.classify()
	p.Kind = class.kind
	// JavaScript's functions may be known only by what they are assigned to.
	name := pattern(`^(export default|module\.exports\.?)`).ReplaceAllString(p.fn.Name, "")
	id, place := stem(p.File)+"-"+name, cmp.Or(name, p.File)
	attacked := place
	if p.Given.Serve == "" {
		p.planCall(class, line)
	} else if err := p.planService(); err != nil {
		return Draft{}, err
	} else {
		attacked = fmt.Sprintf("the server on port %d", p.Service.Port)
	}
	if err := p.checkGivenAttacks(); err != nil {
		return Draft{}, err
	}
	if d := p.dependency; d != nil {
		id, place, attacked = d.Name, d.Name, strings.TrimSpace(d.Name+" "+d.Version)+" through "+attacked
	}
	p.ID, p.Title = cmp.Or(p.ID, Slug(id+"-"+string(p.Kind))), cmp.Or(p.Title, class.title+" in "+place)
	p.Summary = fmt.Sprintf("%s: attacks %s, and is judged by %s.", class.title, attacked, p.Oracle)
	return p.draft()
}

// findEntry reads the code that takes the input, and gives the line that the input has to reach.
func (p *plan) findEntry() (line int, err error) {
	entry, text := dependency.Use{File: p.File, Line: p.Line}, ""
	if p.isDependency() {
		entry, err = p.aimAtDependency()
	} else if p.Given.Package+p.Given.CallFile != "" {
		err = fmt.Errorf("--package and --call are for a finding in a manifest or lockfile of npm, Go or Python, and %s is none\nleave them out", p.File)
	}
	if err == nil && p.Given.Serve == "" && (p.Given.Request != "" || p.Given.Port != 0) {
		err = errors.New("--request and --port are for a server\ngive the command that starts it with --serve")
	}
	if err == nil && entry.File != "" {
		text, err = p.project.Read(entry.File)
	}
	p.source = source.Parse(entry.File, text)
	p.fn = cmp.Or(p.source.FunctionAt(entry.Line), &source.Function{Line: 1})
	return entry.Line, err
}

func (p *plan) planCall(class class, line int) {
	p.assignRoles(line)
	class.plan(p)
	if p.Is(slowPattern) {
		p.takeGivenInputs(unrepeated)
	} else {
		p.takeGivenInputs(verbatim)
	}
	if p.attacked().Name != "" && p.onlyBuildsText() && !p.Is(memoryError) && !p.Is(crash) && !p.Is(slowPattern) {
		p.Script.gap("%s only builds a text: call the code that uses it, or use it here and add sink: reproducer", p.fn.Name)
	}
	p.writeScript()
	if p.attacked().Name != "" {
		p.checkBranches(line)
	}
}

func (p *plan) gap(format string, args ...any) {
	p.Gaps = append(p.Gaps, fmt.Sprintf(format, args...))
}

// plant has a shell script run before each attempt.
func (p *plan) plant(script string, args ...string) {
	const name = "proofgate_setup.sh"
	p.Files = append(p.Files, file{name, "set -e\n" + repro.Escape(script)})
	p.Setup = slices.Concat([]string{"sh", name}, args)
}
