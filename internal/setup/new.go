// Package setup gets a repository started: Init writes its policy and workflow, and New a reproducer.
// Neither changes a file that exists.
package setup

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"math"
	"path"
	"reflect"
	"slices"
	"strconv"
	"strings"

	"proofgate/internal/decode"
	"proofgate/internal/finding"
	"proofgate/internal/payload"
	"proofgate/internal/repro"
	"proofgate/internal/setup/dependency"
	"proofgate/internal/setup/draft"
	"proofgate/internal/setup/project"
)

const (
	maxAttackBytes = 1 << 20
)

// NewOptions say which reproducer to write.
type NewOptions struct {
	// Findings are files or globs. With them, Subject is a finding's id; without, it is FILE:LINE.
	Findings []string
	Subject  string
	// Test is FILE::NAME.
	Test string
	// These add to the finding, or override it.
	Class, Severity, ID string
	// Given is what the author knows of the bug. Call, as FILE:LINE, and the contents of AttackFiles are added to it.
	Given       draft.Given
	Call        string
	AttackFiles []string
}

// Written is a new reproducer.
type Written struct {
	Path, ID, Summary string
	// Gaps are the lines to fill in.
	Gaps []Gap
	// Dependency is the package with the bug, or nil.
	Dependency *dependency.Package
}

// Gap is a marked line, and what it asks for.
type Gap struct {
	Line int
	Text string
}

// New writes a reproducer into the repository's proofs.
func New(ctx context.Context, repository *project.Project, o NewOptions) (Written, error) {
	subject, err := o.subject(repository)
	if err != nil {
		return Written{}, err
	}
	var made draft.Draft
	if o.Test == "" {
		made, err = draft.ForFinding(ctx, repository, subject)
	} else {
		file, name, _ := strings.Cut(o.Test, "::")
		made, err = draft.ForTest(repository, subject, repository.Relative(file), name)
	}
	if err != nil {
		return Written{}, err
	}
	name := path.Join(finding.ProofsDir, cmp.Or(draft.Slug(made.Finding.ID), "finding"))
	text := string(made.YAML())
	written := Written{Path: name + ".yml", ID: made.Finding.ID, Summary: made.Comments[0], Gaps: gapsIn(text), Dependency: made.Dependency}
	if repository.Has(name, name+".yaml", name+".json") {
		err = fs.ErrExist
	} else {
		err = repository.Create(written.Path, text)
	}
	if errors.Is(err, fs.ErrExist) {
		err = fmt.Errorf("%s already has a reproducer named %s, which is left as it is\nedit that one, or remove it to draft it again", finding.ProofsDir, path.Base(name))
	}
	return written, err
}

func gapsIn(text string) (gaps []Gap) {
	for i, line := range strings.Split(text, "\n") {
		if _, rest, marked := strings.Cut(line, repro.FillInMarker); marked {
			what, explained := strings.CutPrefix(strings.TrimSuffix(rest, " */"), ": ")
			if !explained {
				what = strings.TrimSpace(line)
			}
			gaps = append(gaps, Gap{i + 1, what})
		}
	}
	return gaps
}

func (o NewOptions) subject(repository *project.Project) (s draft.Subject, err error) {
	switch {
	case len(o.Findings) > 0 && o.ID != "":
		err = errors.New("a finding from --findings keeps its own id\nleave --id out")
	case len(o.Findings) > 0:
		s.Linked = true
		s.Finding, err = pickFinding(repository, o.Findings, o.Subject)
	case o.Subject != "" || o.Test == "":
		s.Finding, err = o.place(repository)
	}
	if err == nil {
		s.Given, err = o.given(repository)
	}
	if err != nil {
		return s, err
	}
	if o.Class != "" {
		class := o.Class
		if _, err := strconv.Atoi(class); err == nil {
			class = "CWE-" + class
		}
		// The user's word goes before what the scanner's rule implies.
		s.Classes, s.Rule = finding.MergeClasses([]string{class}, s.Classes), ""
	}
	s.ID = cmp.Or(s.ID, o.ID)
	// Only a person's severity is written down. Without one it follows the effect.
	s.Severity = finding.Severity(strings.ToLower(o.Severity))
	if names := Severities(); o.Severity != "" && !slices.Contains(names, string(s.Severity)) {
		err = fmt.Errorf("unknown severity %s\n%s", decode.Quote(o.Severity), decode.Suggest(o.Severity, names))
	}
	return s, err
}

// Severities lists the values of --severity.
func Severities() (names []string) {
	for _, severity := range finding.Severities() {
		names = append(names, string(severity))
	}
	return names
}

func (o NewOptions) given(repository *project.Project) (draft.Given, error) {
	given := o.Given
	given.Serve = strings.TrimSpace(given.Serve)
	for _, name := range o.AttackFiles {
		data, err := decode.ReadFile(name, maxAttackBytes)
		if err != nil {
			return given, err
		}
		given.Attacks = append(given.Attacks, string(data))
	}
	given.CallFile, given.CallLine = splitPlace(repository, o.Call)
	switch {
	case o.Test != "" && !reflect.ValueOf(given).IsZero():
		return given, errors.New("a test brings its own inputs, and its own way to the code\nleave out --test, or the flags that say how to attack")
	case o.Call != "" && given.CallLine == 0:
		return given, fmt.Errorf("--call %s has no line\ngive FILE:LINE, with a line of the function", decode.Quote(o.Call))
	case o.Call != "" && given.Serve != "":
		return given, errors.New("--call and --serve are two ways to the bug\nleave one out")
	case given.Port < 0 || given.Port > math.MaxUint16:
		return given, fmt.Errorf("--port %d is no port\ngive the one that the server listens on", given.Port)
	}
	return given, nil
}

// splitPlace reads FILE:LINE, and gives line 0 for a file alone.
func splitPlace(repository *project.Project, place string) (file string, line int) {
	colon := strings.LastIndex(place, ":")
	if line, err := strconv.Atoi(place[colon+1:]); colon > 0 && err == nil && line > 0 {
		return repository.Relative(place[:colon]), line
	}
	if place == "" {
		return "", 0
	}
	return repository.Relative(place), 0
}

func (o NewOptions) place(repository *project.Project) (f finding.Finding, err error) {
	f.File, f.Line = splitPlace(repository, o.Subject)
	if f.File == "" || f.Line == 0 && o.Test+o.Given.Package+o.Given.Serve == "" {
		return f, errors.New("say what to prove, in one of these ways:\nproofgate new --findings FILE ID\nproofgate new FILE:LINE --class CWE-78\nproofgate new LOCKFILE --package NAME --class CWE-78\nproofgate new --test FILE::NAME")
	}
	text, err := repository.Read(f.File)
	if err != nil {
		return f, err
	}
	if lines := strings.Count(strings.TrimSuffix(text, "\n"), "\n") + 1; f.Line > lines {
		return f, fmt.Errorf("%s has no line %d, only %d\ngive a line of the function with the bug", f.File, f.Line, lines)
	}
	if o.Class == "" && o.Test == "" {
		known := ""
		for _, class := range payload.Classes() {
			known += fmt.Sprintf("\n%-9s %s", class.CWE(), class.Title)
		}
		return f, errors.New("give the kind of bug with --class. Attacks are known for these:" + known)
	}
	return f, nil
}
