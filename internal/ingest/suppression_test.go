package ingest

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"

	"proofgate/internal/finding"
)

func TestAChangeCannotSilenceItsScanner(t *testing.T) {
	type tree = map[string]string
	const call, hushed = "run(x)", "run(x)  # nosec"
	onLine := func(line int) []finding.Finding { return []finding.Finding{{Rule: "B602", File: "a.py", Line: line}} }
	for name, c := range map[string]struct {
		tool             string
		before, after    tree
		live, suppressed []finding.Finding
		want             string
	}{
		"a comment":              {"Bandit", tree{"a.py": call}, tree{"a.py": hushed}, nil, nil, "suppression-added:1"},
		"new code under one":     {"Bandit", tree{"a.py": "run(1)  # nosec"}, tree{"a.py": hushed}, nil, nil, "suppression-added:1"},
		"one that moves":         {"Bandit", tree{"b.py": hushed}, tree{"a.py": "\n  run( x ) # nosec"}, nil, nil, ""},
		"another scanner's":      {"Semgrep OSS", nil, tree{"a.py": hushed}, nil, nil, ""},
		"one in the docs":        {"Bandit", nil, tree{"a.md": hushed}, nil, nil, ""},
		"one about style":        {"ruff", nil, tree{"a.py": "run(x)  # noqa: E501"}, nil, nil, ""},
		"one about security":     {"ruff", nil, tree{"a.py": "run(x)  # noqa: E501, S602"}, nil, nil, "suppression-added:1"},
		"one for the whole file": {"ESLint", nil, tree{"a.js": "/* eslint-disable */\nrun(x)"}, nil, nil, "suppression-added:1"},
		"one with a reason":      {"ruff", nil, tree{"a.py": "run(x)  # NOQA - trusted"}, nil, nil, "suppression-added:1"},
		"one for a range":        {"ruff", nil, tree{"a.py": "# ruff: disable[E1, S602]"}, nil, nil, "suppression-added:1"},
		"a rule set in place":    {"ESLint", nil, tree{"a.js": "/* eslint no-eval: [1] */"}, nil, nil, "suppression-added:1"},
		"one that is ignored":    {"Bandit", nil, tree{"a.py": hushed}, onLine(1), nil, "B602:1"},
		"one for another rule":   {"Bandit", nil, tree{"a.py": hushed + " B607"}, onLine(1), nil, "B602:1 suppression-added:1"},
		"an ignore file":         {"Semgrep", tree{".semgrepignore": "a/"}, tree{".semgrepignore": "a/\n# Why\nsrc/"}, nil, nil, "suppression-added:3"},
		"a result that is kept":  {"Semgrep", tree{"a.py": call}, tree{"a.py": "# nosemgrep\n" + call}, nil, onLine(2), "B602:2"},
		"a baseline, new code":   {"Other", nil, tree{"a.py": call}, nil, onLine(1), "B602:1"},
		"a baseline, old code":   {"Other", tree{"a.py": call}, tree{"a.py": "new\n" + call}, nil, onLine(2), ""},
	} {
		all := tree{}
		maps.Copy(all, c.before)
		maps.Copy(all, c.after)
		file := Unsuppress(File{Tools: []string{c.tool}, Findings: c.live, Suppressed: c.suppressed}, Change{
			Files:  slices.Sorted(maps.Keys(all)),
			Before: func(name string) string { return c.before[name] }, After: func(name string) string { return c.after[name] },
		})
		var got []string
		for _, f := range file.Findings {
			got = append(got, fmt.Sprint(f.Rule, ":", f.Line))
		}
		if strings.Join(got, " ") != c.want {
			t.Errorf("%s: got %q, want %q", name, got, c.want)
		}
	}
}

func TestAChangeCannotLoosenItsScannersSettings(t *testing.T) {
	const project, ruff = "[project]\ndependencies = ['bandit']\n", "[tool.ruff.lint]\nselect = ['E', 'S']\n"
	const eslint = "export default [\n  security.configs.recommended,\n  {\n    rules: {'no-eval': 'error'},\n  },\n]"
	for _, c := range []struct{ tool, file, before, after, want string }{
		{"Bandit", "pyproject.toml", project, project + "[tool.bandit]\nskips = [\n'B602', # why\n]\n[tool.x]\nskip = 1", "B602:5"},
		{"Bandit", "pyproject.toml", "[tool.bandit]\nskips = ['B1', 'B2']", "[tool]\nbandit.skips = [\n  \"B2\",\n  \"B1\"]", ""},
		{"Bandit", "pyproject.toml", "[tool.bandit]\nskips = ['B1', 'B2']", "[tool.bandit]\nskips = ['B1']", ""},
		{"Bandit", "pyproject.toml", project, project + "[tool.black]\nexclude = 'src'\n" + ruff + "ignore = ['S602']", ""},
		{"Bandit", "setup.cfg", "[bandit]\nexclude = tests", "[bandit]\r\nexclude = tests,\r\n  src\r\n", "src:3"},
		{"Bandit", "bandit.yaml", "", "tests:\n- B101", "tests:2"},
		{"Bandit", "bandit.yaml", "tests: [B101, B602]", "tests: [B101, B103]", "B602:0"},
		{"ruff", "pyproject.toml", ruff, ruff + "ignore = ['E501', 'SIM1']\nexclude = ['build']", ""},
		{"ruff", "pyproject.toml", ruff, ruff + "[tool.ruff.lint.per-file-ignores]\n'src/*' = ['E1', 'S602']", "src/*: S602:4"},
		{"ruff", "pyproject.toml", ruff, ruff + "[tool.ruff]\nextend-exclude = ['./src']", "./src:4"},
		{"ruff", "pyproject.toml", ruff, "[tool.ruff.lint]\nselect = ['E']", "S:0"},
		{"ruff", ".gitignore", "dist", "dist\n*.log\nsrc/a.py", "src/a.py:3"},
		{"Bandit", "tox.ini", "", "[testenv:bandit]\nskip_install = true", ""},
		{"ESLint", "package.json", `{"eslintConfig": {}}`, `{"eslintConfig": {"rules": {"no-eval": 0, "semi": 0}}}`, "no-eval:1"},
		{"ESLint", "package.json", `{}`, `{"eslintIgnore": ["src/"], "files": ["src"]}`, "src/:1"},
		{"ESLint", "package.json", `{"devDependencies": {"eslint-plugin-security": "1"}}`, `{"jest": {"ignore": "src"}}`, ""},
		{"ESLint", "eslint.config.js", eslint, strings.Replace(eslint, "error", "warn", 1), "no-eval:0"},
		{"ESLint", "eslint.config.js", eslint, strings.Replace(eslint, "security.configs.recommended", "", 1), "security.configs.recommended:0"},
		{"ESLint", "eslint.config.js", eslint, strings.Replace(eslint, "[", "[globalIgnores(['dist', '**/*.js']),", 1), "**/*.js:1"},
		{"golangci-lint", ".golangci.yml", "linters:\n  enable:\n  - gosec\n  - lll", "linters:\n  disable:\n  - lll\n  enable: [gosec]", ""},
		{"golangci-lint", ".golangci.yml", "", "linters:\n  settings:\n    gosec:\n      excludes:\n        - G204", "G204:5"},
		{"Semgrep", ".semgrep/a.yml", "rules:\n- id: a\n- id: b", "rules:\n- id: b\n  paths: {exclude: [src]}\n- id: c", "a:0 src:3"},
		{"CodeQL", ".github/codeql/codeql-config.yml", "name: a", "name: b\npaths-ignore:\n  - src", "src:3"},
	} {
		only := func(text string) func(string) string {
			return func(name string) string { return map[string]string{c.file: text}[name] }
		}
		change := Change{Files: []string{c.file, "src/a.py", "src/a.js"}, Before: only(c.before), After: only(c.after)}
		var got []string
		for _, f := range Unsuppress(File{Tools: []string{c.tool}}, change).Findings {
			_, what, _ := strings.Cut(f.Title, ": ")
			got = append(got, fmt.Sprint(what, ":", f.Line))
		}
		if strings.Join(got, " ") != c.want {
			t.Errorf("%s, from %q to %q: got %q, want %q", c.file, c.before, c.after, got, c.want)
		}
	}
}

func TestAChangeCannotSoftenACommittedFinding(t *testing.T) {
	base := []File{mustRead(t, "findings: [{id: a, title: T, severity: high, classes: 362, file: a.py, line: 3}]", "")}
	for text, want := range map[string]string{
		"{id: a, severity: low}":                         "high [CWE-362] [a] 0",
		"{id: b, severity: low, file: a.py, line: 3}":    "high [CWE-362] [b] 0",
		"{id: b, title: T, severity: high, file: a.py}":  "high [CWE-362] [b] 0",
		"{id: a, severity: critical, classes: [362, 1]}": "critical [CWE-362 CWE-1] [] 0",
		"{id: b, severity: low, file: b.py}":             "low [] [] 1",
	} {
		files, weakened, dropped := Restore([]File{mustRead(t, "findings: ["+text+"]", "")}, base)
		if f := files[0].Findings[0]; fmt.Sprint(f.Severity, " ", f.Classes, weakened, len(dropped)) != want {
			t.Errorf("%s: got %s %s %s %d, want %s", text, f.Severity, f.Classes, weakened, len(dropped), want)
		}
	}
	if files, _, _ := Restore([]File{{Suppressed: base[0].Findings}}, base); len(files[0].Findings) != 1 || len(files[0].Suppressed) != 0 {
		t.Errorf("a suppression in the file gave %+v", files)
	}
}
