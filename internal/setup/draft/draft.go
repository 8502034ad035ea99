// Package draft writes a reproducer for `new`: what the search finds, or else a plain template.
//
// Whatever would be a guess is marked with repro.FillInMarker, which keeps the reproducer from running, since a script
// that never reaches the bug would refute it.
package draft

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path"
	"regexp"
	"slices"
	"strings"

	"proofgate/internal/finding"
	"proofgate/internal/payload"
	"proofgate/internal/place"
	"proofgate/internal/repro"
	"proofgate/internal/setup/dependency"
	"proofgate/internal/setup/project"
)

// Subject is the finding that a reproducer is about. Its severity is "" unless a person gave one.
type Subject struct {
	finding.Finding
	// Linked says that a findings file has it. Otherwise its id and title may be empty.
	Linked bool
	Given  Given
}

// Given is what the author knows and the source does not say. Any part may be empty.
type Given struct {
	// Attacks go before the class's own, and Benign replaces its benign input.
	Attacks []string
	Benign  string
	// Package is the dependency with the bug, and CallFile and CallLine the place in the function that reaches it.
	Package, CallFile string
	CallLine          int
	// Serve is the command that starts a server on Port, and Request is "METHOD TARGET BODY".
	Serve, Request string
	Port           int
}

// Draft is a reproducer. Its first comment says what it does.
type Draft struct {
	repro.Draft
	// Dependency is the package with the bug, or nil if that is in the repository's own code.
	Dependency *dependency.Package
}

// entry is the repository's code that takes the input. It has no file where a dependency's own server does.
type entry struct {
	*place.File
	line int
}

func (e entry) place() finding.Place { return e.At(e.line) }

// ForFinding drafts a reproducer that attacks a finding's line, the function that uses its package, or a server.
func ForFinding(ctx context.Context, repository *project.Project, s Subject) (d Draft, err error) {
	use, aim := dependency.Use{File: s.File, Line: s.Line}, dependencyAim{}
	switch {
	case s.File == "":
		return d, fmt.Errorf("the finding %s names no file\ngive its place instead, as FILE:LINE --class CWE-78 --id %[1]s", s.ID)
	case dependency.LanguageOf(s.File) != "":
		aim, err = aimAtDependency(repository, s)
		use, s.Given.Serve, d.Dependency = aim.use, aim.serve, aim.Package
	case s.Given.Package+s.Given.CallFile != "":
		err = fmt.Errorf("--package and --call are for a finding in a manifest or lockfile of npm, Go or Python, and %s is none\nleave them out", s.File)
	}
	if err == nil && s.Given.Serve == "" && (s.Given.Request != "" || s.Given.Port != 0) {
		err = errors.New("--request and --port are for a server\ngive the command that starts it with --serve")
	}
	text := ""
	if err == nil && use.File != "" {
		text, err = repository.Read(use.File)
	}
	if err != nil {
		return d, err
	}
	e, class := entry{place.Parse(use.File, []byte(text)), use.Line}, classOf(s)
	if err := checkAttacks(s.Given.Attacks, class, e); err != nil {
		return d, err
	}
	attacked := cmp.Or(e.place().Function, e.Path)
	if s.Given.Serve == "" {
		d.Draft, err = searched(ctx, repository, s, class, e)
	} else if d.Draft, err = forServer(repository, s, class, e); err == nil {
		attacked = fmt.Sprintf("the server on port %d", d.Service.Port)
	}
	if err != nil {
		return d, err
	}
	id, where, at := stem(s.File)+"-"+e.place().Function, cmp.Or(e.place().Function, s.File), e.place()
	if p := d.Dependency; p != nil {
		id, where, at, attacked = p.Name, p.Name, finding.Place{}, strings.TrimSpace(p.Name+" "+p.Version)+" through "+attacked
		d.Targets, d.Comments = aim.targets, append(aim.gaps, d.Comments...)
		if len(s.Given.Attacks) == 0 && !slices.ContainsFunc(d.Comments, isGap) {
			d.Comments = append(d.Comments, gap("only the advisory knows what input triggers its bug: add that under attacks, unless one of these is it"))
		}
	}
	s.ID, s.Title = cmp.Or(s.ID, Slug(id+"-"+class.Name)), cmp.Or(s.Title, class.Title+" in "+where)
	return d.about(s, at, fmt.Sprintf("%s: attacks %s, and is judged by %s.", class.Title, attacked, d.Oracle.Type))
}

// classOf has no attacks where none are known.
func classOf(s Subject) payload.Class {
	if dependency.LanguageOf(s.File) != "" && dependency.LanguageOf(s.File) != place.Python {
		// An advisory's CWE may be that of the input's format, where its title says that the code crashes on it.
		if byTitle := payload.For(finding.Finding{Title: s.Title}); len(byTitle) == 1 && byTitle[0].Name == payload.Crash {
			return byTitle[0]
		}
	}
	return append(payload.For(s.Finding), payload.Class{Name: "bug", Title: "Bug"})[0]
}

// about says which finding the draft is for, and checks that a finished one can be read.
func (d Draft) about(s Subject, at finding.Place, summary string) (Draft, error) {
	d.Finding, d.Comments = repro.DraftOf(s.Finding, at).Finding, append([]string{summary}, d.Comments...)
	if d.Finding.Severity = s.Severity; s.Linked {
		d.FindingID = s.ID
	}
	if text := d.YAML(); !strings.Contains(string(text), repro.FillInMarker) {
		return d, repro.Parse("the draft", text, nil).Err
	}
	return d, nil
}

func gap(format string, args ...any) string {
	return repro.FillInMarker + ": " + fmt.Sprintf(format, args...)
}

func isGap(comment string) bool { return strings.HasPrefix(comment, repro.FillInMarker) }

// Slug makes text fit for a file's name.
func Slug(text string) string {
	const longest = 100
	slug := strings.ReplaceAll(regexp.MustCompile(`[^A-Za-z0-9.]+`).ReplaceAllString(text, "-"), "..", "-")
	return strings.Trim(slug[:min(len(slug), longest)], "-.")
}

func stem(name string) string { return strings.TrimSuffix(path.Base(name), path.Ext(name)) }

// submatch is the first group of the first match, or "".
func submatch(expression, text string) string {
	if match := regexp.MustCompile(expression).FindStringSubmatch(text); match != nil {
		return match[1]
	}
	return ""
}
