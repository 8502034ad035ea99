package generate

import (
	"cmp"
	"fmt"
	"path"
	"regexp"
	"slices"
	"strings"

	"proofgate/internal/decode"
	"proofgate/internal/oracle"
	"proofgate/internal/repro"
	"proofgate/internal/setup/project"
	"proofgate/internal/setup/source"
)

// Tests lists the names of a file's pytest, Jest or Go tests.
func Tests(f *source.File) (names []string) {
	for _, match := range pattern(`\b(?:it|test)(?:\.only|\.concurrent)?\(\s*(?:"((?:\\.|[^"\\])*)"|'((?:\\.|[^'\\])*)'|`+"`([^`$]*)`)").FindAllStringSubmatch(f.Text, -1) {
		if f.Language == source.JavaScript {
			names = append(names, pattern(`\\(.)`).ReplaceAllString(strings.Join(match[1:], ""), "$1"))
		}
	}
	for _, fn := range f.Functions {
		if f.Language == source.Python && strings.HasPrefix(fn.Name, "test") || f.Language == source.Go && strings.HasPrefix(fn.Name, "Test") && fn.Name != "TestMain" {
			names = append(names, strings.TrimPrefix(strings.ReplaceAll(fn.Owner, ".", "::")+"::"+fn.Name, "::"))
		}
	}
	return names
}

// findTest gives a test's full name. A case of it, as in test_a[1] or TestA/case, is kept.
func findTest(f *source.File, name string) (full, plain string, err error) {
	known := Tests(f)
	for _, test := range known {
		short := test[strings.LastIndex(test, ":")+1:]
		if f.Language == source.JavaScript {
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

// ForTest drafts a reproducer from a test that fails while the bug is there.
func ForTest(repository *project.Project, subject Subject, testFile, name string) (Draft, error) {
	text, err := repository.Read(testFile)
	if err != nil {
		return Draft{}, err
	}
	p := &plan{Subject: subject, project: repository, source: source.Parse(testFile, text), Oracle: oracle.ArbitraryAssertion, Env: map[string]string{}}
	name, plain, err := findTest(p.source, name)
	if err != nil {
		return Draft{}, err
	}
	p.Lang, p.Pin = string(p.source.Language), []string{testFile}
	if p.File == "" {
		if p.Targets = p.testedFiles(plain); len(p.Targets) == 1 {
			p.File, p.Targets = p.Targets[0], nil
		} else if len(p.Targets) == 0 {
			p.gap("the code under test could not be worked out: name its files under targets")
		}
	}
	var failed, passed string
	switch p.source.Language {
	case source.Python:
		failed, passed = p.runPytest(testFile + "::" + name)
	case source.Go:
		failed, passed = p.runGoTest(name)
	default:
		failed, passed = p.runJest(name)
	}
	p.Assert = "{exitCode: 1, stdoutIncludes: " + scalar(repro.Escape(failed)) + "}"
	p.Miss = "{exitCode: 0, stdoutIncludes: " + scalar(repro.Escape(passed)) + "}"
	p.ID, p.Title = cmp.Or(p.ID, Slug(name), "test"), cmp.Or(p.Title, name+" fails")
	p.Summary = fmt.Sprintf("The bug is there while %s fails, and gone once it passes.", name)
	return p.draft()
}

// testedFiles are those that the test file names, and that define something which the test uses.
func (p *plan) testedFiles(test string) (tested []string) {
	code := p.source.Text
	if at := slices.IndexFunc(p.source.Functions, func(fn *source.Function) bool { return fn.Name == test }); at >= 0 {
		code = ""
		for _, fn := range p.source.Reach(p.source.Functions[at]) {
			code += p.source.Code(fn)
		}
	}
	var imported []string
	for _, name := range p.project.Files("") {
		if source.LanguageOf(name) != p.source.Language || name == p.source.Path || source.IsTest(name) {
			continue
		}
		word := stem(name)
		if among(word, "index __init__") {
			word = path.Base(path.Dir(name))
		}
		named := pattern(`(?m)(import\s*\([^)]*|(import|from|require)\b.*)\b` + regexp.QuoteMeta(word) + `\b`).MatchString(p.source.Text)
		if p.source.Language == source.Go {
			named = path.Dir(name) == path.Dir(p.source.Path)
		}
		if !named {
			continue
		}
		imported = append(imported, name)
		if slices.ContainsFunc(source.Parse(name, p.project.Text(name)).Functions, func(fn *source.Function) bool {
			return pattern(`\b` + regexp.QuoteMeta(fn.Name) + `\b`).MatchString(code)
		}) {
			tested = append(tested, name)
		}
	}
	if tested == nil {
		return imported
	}
	return tested
}

func (p *plan) runPytest(id string) (failed, passed string) {
	if root, _ := p.pythonModule(cmp.Or(append([]string{p.File}, p.Targets...)...)); root != "." {
		p.Env["PYTHONPATH"] = "{{ROOT}}/" + repro.Escape(root)
	}
	p.Run = []string{"{{PYTHON}}", "-m", "pytest", "-q", "-rfp", "--color=no", "-p", "no:cacheprovider", repro.Escape(id)}
	return "FAILED " + id, "PASSED " + id
}

func (p *plan) runGoTest(name string) (failed, passed string) {
	dir := path.Dir(p.source.Path)
	moduleDir, _ := p.goModule(p.source.Path)
	name = strings.ReplaceAll(name, " ", "_")
	p.Build = goCommand("test", moduleDir, "-c", "-o", "{{ROOT}}/"+program, "./"+repro.Escape(within(moduleDir, dir)))
	// A panic ends a test with another code than a failure does.
	p.Run = []string{"sh", "-c", `cd "$1" && "$2" -test.v -test.run "$3" || exit 1`, "sh", repro.Escape(dir), "{{ROOT}}/" + program,
		"^" + strings.ReplaceAll(regexp.QuoteMeta(name), "/", "$/^") + "$"}
	return "--- FAIL: " + name + " ", "--- PASS: " + name + " "
}

func (p *plan) runJest(name string) (failed, passed string) {
	const reporter, jest = "proofgate_reporter.cjs", "node_modules/jest/bin/jest.js"
	if strings.Contains(p.source.Text, "vitest") || strings.Contains(p.source.Text, "node:test") {
		p.gap("this does not seem to be a Jest test: change run and the oracle to fit its runner")
	}
	installed, _ := p.project.Nearest(path.Dir(p.source.Path), jest)
	root, _ := p.project.Nearest(path.Dir(p.source.Path), "package.json")
	p.addScript(reporter, "reporter.cjs.tmpl")
	p.Run = []string{"{{NODE}}"}
	if pattern(`"type"\s*:\s*"module"`).MatchString(p.project.Text(path.Join(root, "package.json"))) {
		p.Run = append(p.Run, "--experimental-vm-modules")
	}
	p.Run = append(p.Run, repro.Escape(path.Join(installed, jest)))
	if root != "." {
		p.Run = append(p.Run, "--projects="+repro.Escape(root))
	}
	p.Run = append(p.Run, "--runInBand", "--coverage=false", "--reporters={{ROOT}}/"+reporter,
		"--testNamePattern=(^| )"+repro.Escape(regexp.QuoteMeta(name))+"$", "--runTestsByPath", repro.Escape(p.source.Path))
	return "proofgate: failed", "proofgate: passed"
}
