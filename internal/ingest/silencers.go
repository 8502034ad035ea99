package ingest

import (
	"path"
	"slices"
	"strings"
)

// silencer says how a repository tells one scanner to look away.
type silencer struct {
	// tool is a word of the scanner's name, and files the extensions that it reads, or "" for all code.
	tool, files string
	// comment matches what follows the mark that opens a comment.
	comment string
	// lists are files of which every line silences. settings are patterns for its other files or their folder,
	// and it may also have a part of the sharedSettings, under its name.
	lists, settings string
	// security matches a general linter's rules that are about security. It is "" where all are.
	security string
}

const sharedSettings = "pyproject.toml setup.cfg tox.ini package.json"

const (
	eslintSecurity = `security|eval|new-func|unsanitized|no-danger|v-html`
	noqa           = `((ruff|flake8): *)?(?i:noqa) *($|[^: ]|:[A-Z0-9, ]*\bS\d)`
)

var silencers = []silencer{
	{"bandit", ".py .pyw", `nosec\b`, "", ".bandit* bandit.y*ml bandit.toml bandit.ini", ""},
	{"ruff", ".py .pyi .ipynb", noqa + `|ruff: *[a-z-]*(disable|ignore) *\[[^\]]*\bS\d`,
		"", "ruff.toml .ruff.toml .gitignore .ignore", `^(S\d*|ALL)$`},
	{"flake8", ".py", noqa, "", ".flake8", `^S\d*$`},
	{"gosec", ".go", `(#?nosec\b|gosec:disable)`, "", ".gosec.json gosec?config.json", ""},
	{"golangci", ".go", `(#nosec\b|nolint($| |:\S*\b(gosec|all)\b))`, "", ".golangci.*", `gosec|^G\d+`},
	{"semgrep", "", `(?i:nosem(grep)?\b)`, ".semgrepignore", ".semgrep .semgrep.y*ml semgrep.y*ml", ""},
	{"opengrep", "", `(?i:no(sem|semgrep|opengrep)\b)`, ".semgrepignore", ".semgrep .semgrep.y*ml semgrep.y*ml", ""},
	{"eslint", "", `eslint-disable(-next-line|-line)? *($|\*/|--| .*(` + eslintSecurity + `))|` +
		`eslint .*(` + eslintSecurity + `)[\w/"'-]* *:[ \["']*(off|warn|0|1)`,
		".eslintignore", "eslint.config.* .eslintrc*", eslintSecurity},
	{"codeql", "", `(lgtm|codeql) *\[`, "", "codeql-config.y*ml", ""},
	{"sonar", "", `NOSONAR`, "", "sonar-project.properties .sonarcloud.properties", ""},
	{"jsscan", "", `njsscan-ignore`, ".njsscan", "", ""},
	{"snyk", "", `(file )?deepcode ignore`, ".snyk .dcignore", "", ""},
	{"flawfinder", "", `(?i:(flawfinder|rats|its4): *ignore)`, "", "", ""},
	{"cppcheck", "", `cppcheck-suppress`, ".cppcheck-suppressions", "", ""},
	{"brakeman", "", "", "brakeman.ignore", "brakeman.yml", ""},
	{"checkov", "", `checkov:skip`, ".checkov.baseline", ".checkov.*", ""},
	{"kics", "", `kics-scan (ignore|disable)`, "", "kics.config", ""},
	{"trivy", "", `(trivy|tfsec):ignore`, ".trivyignore .trivyignore.yaml", "trivy.yaml", ""},
	{"gitleaks", "", `gitleaks:allow`, ".gitleaksignore", ".gitleaks.toml gitleaks.toml", ""},
	{"zizmor", "", `zizmor: ignore`, "", "zizmor.y*ml", ""},
	{"osv", "", "", "osv-scanner.toml", "", ""},
	{"grype", "", "", ".grype.yaml", "", ""},
}

func (s silencer) reads(name string) bool {
	if s.files == "" {
		return !slices.Contains(strings.Fields(".md .rst .txt .json .sarif"), path.Ext(name))
	}
	return slices.Contains(strings.Fields(s.files), path.Ext(name))
}

// isNamed reports whether one of some patterns, with spaces between, matches a path's last part.
func isNamed(name, patterns string) bool {
	for pattern := range strings.FieldsSeq(patterns) {
		if matches, _ := path.Match(pattern, path.Base(name)); matches {
			return true
		}
	}
	return false
}
