package draft

import (
	"cmp"
	"fmt"
	"path"
	"regexp"
	"slices"
	"strings"

	"proofgate/internal/decode"
	"proofgate/internal/oracle"
	"proofgate/internal/place"
	"proofgate/internal/repro"
	"proofgate/internal/setup/project"
)

// Tests lists the names of a file's pytest, Jest or Go tests.
func Tests(f *place.File) (names []string) {
	for _, call := range f.Calls() {
		isTest := !call.Member && (call.Name == "it" || call.Name == "test") || call.Name == "only" || call.Name == "concurrent"
		if f.Language == place.JavaScript && isTest && len(call.Args) > 1 && call.Args[0].Kind == place.TextLiteral {
			names = append(names, call.Args[0].Text)
		}
	}
	for _, fn := range f.Functions() {
		own := fn.Function[strings.LastIndex(fn.Function, ".")+1:]
		if f.Language == place.Python && strings.HasPrefix(own, "test") || f.Language == place.Go && strings.HasPrefix(own, "Test") && own != "TestMain" {
			names = append(names, strings.ReplaceAll(fn.Function, ".", "::"))
		}
	}
	return names
}

// findTest gives a test's full name. A case of it, as in test_a[1] or TestA/case, is kept.
func findTest(f *place.File, name string) (full, plain string, err error) {
	known := Tests(f)
	for _, test := range known {
		short := test[strings.LastIndex(test, ":")+1:]
		if f.Language == place.JavaScript {
			if name == test || strings.HasSuffix(name, " "+test) || strings.HasSuffix(name, "::"+test) {
				return strings.NewReplacer("::", " ", " > ", " ", " › ", " ").Replace(strings.TrimSuffix(name, test)) + test, test, nil
			}
		} else if base := submatch(`^([^[/]*)`, name); base == test || base == short && !slices.Contains(known, base) {
			return test + name[len(base):], short, nil
		}
	}
	if len(known) == 0 {
		return "", "", fmt.Errorf("%s has no pytest, Jest or Go test\nname a test as FILE::NAME", f.Path)
	}
	return "", "", fmt.Errorf("%s has no test %s\n%s", f.Path, decode.Quote(name), decode.Suggest(name, known))
}

// ForTest drafts a reproducer from a test that fails while the bug is there. It runs nothing.
func ForTest(repository *project.Project, s Subject, testFile, name string) (d Draft, err error) {
	text, err := repository.Read(testFile)
	if err != nil {
		return d, err
	}
	file := place.Parse(testFile, []byte(text))
	name, plain, err := findTest(file, name)
	if err != nil {
		return d, err
	}
	tested := []string{s.File}
	if s.File == "" {
		tested = testedFiles(repository, file, plain)
	}
	var failed, passed string
	switch file.Language {
	case place.Python:
		d.Draft, failed, passed = runPytest(repository, testFile+"::"+name, cmp.Or(tested...))
	case place.Go:
		d.Draft, failed, passed = runGoTest(repository, testFile, name)
	default:
		d.Draft, failed, passed = runJest(repository, file, name)
	}
	if len(tested) == 1 {
		s.File = tested[0]
	} else if d.Targets = tested; tested == nil {
		d.Comments = append(d.Comments, gap("the code under test could not be worked out: name its files under targets"))
	}
	d.Lang, d.Pin = string(file.Language), []string{testFile}
	d.Oracle = oracle.Spec{Type: oracle.ArbitraryAssertion, Params: oracle.Params{
		Assert: &oracle.Assertion{ExitCode: new(1), StdoutIncludes: repro.Escape(failed)},
		Miss:   &oracle.Assertion{ExitCode: new(0), StdoutIncludes: repro.Escape(passed)},
	}}
	s.ID, s.Title = cmp.Or(s.ID, Slug(name), "test"), cmp.Or(s.Title, name+" fails")
	at := place.Parse(s.File, []byte(repository.Text(s.File))).At(s.Line)
	return d.about(s, at, fmt.Sprintf("The bug is there while %s fails, and gone once it passes.", name))
}

// testedFiles are those that the test's file names, and that define something which the test uses.
func testedFiles(repository *project.Project, file *place.File, test string) (tested []string) {
	text, used := file.Text(file.Whole()), file.Words(file.Whole())
	if fn, found := file.Named(test, 1); found {
		used = file.Words(fn.Lines)
		for _, helper := range file.Functions() {
			if slices.Contains(used, helper.Function) {
				used = append(used, file.Words(helper.Lines)...)
			}
		}
	}
	var imported []string
	for _, name := range repository.Files("") {
		if place.LanguageOf(name) != file.Language || name == file.Path || place.IsTest(name) {
			continue
		}
		word := stem(name)
		if word == "index" || word == "__init__" {
			word = path.Base(path.Dir(name))
		}
		named := path.Dir(name) == path.Dir(file.Path)
		if file.Language != place.Go {
			named = regexp.MustCompile(`(?m)(import\s*\([^)]*|(import|from|require)\b.*)\b` + regexp.QuoteMeta(word) + `\b`).MatchString(text)
		}
		if !named {
			continue
		}
		imported = append(imported, name)
		for _, fn := range place.Parse(name, []byte(repository.Text(name))).Functions() {
			if slices.Contains(used, fn.Function[strings.LastIndex(fn.Function, ".")+1:]) && !slices.Contains(tested, name) {
				tested = append(tested, name)
			}
		}
	}
	if tested == nil {
		return imported
	}
	return tested
}
