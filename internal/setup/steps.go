package setup

import (
	"context"
	"path"
	"regexp"
	"strings"

	"proofgate/internal/git"
)

// A workflow's steps run unconfined, so they install with every script off: a pull request chooses the packages.

const stepIndent = "\n        "

func (l *layout) install(dir string, commands ...string) {
	step := "run: " + commands[0]
	if len(commands) > 1 {
		step = "run: |" + stepIndent + "  " + strings.Join(commands, stepIndent+"  ")
	}
	if dir != "." {
		step += stepIndent + "working-directory: ./" + dir
	}
	l.Steps = append(l.Steps, step)
}

// installByScript is for a tool that cannot fetch dependencies without running the project's build files.
func (l *layout) installByScript(dir, command string) {
	l.install(dir, command+" # This runs the build files unconfined: give them code owners.")
}

// setUp adds an action that installs the version which a file pins, unless one is there.
func (l *layout) setUp(action, input, file string) {
	if file != "" && !strings.Contains(strings.Join(l.Steps, "\n"), action) {
		l.Steps = append(l.Steps, "uses: "+action+stepIndent+"with:"+stepIndent+"  "+input+": "+file)
	}
}

// pin is a file that gives a language's version, if its text matches.
type pin struct{ file, pattern string }

// pinned gives the first such file of a directory, or else of the root, or "".
func (l *layout) pinned(dir string, pins ...pin) string {
	for _, dir := range []string{dir, "."} {
		for _, p := range pins {
			if name := path.Join(dir, p.file); regexp.MustCompile(p.pattern).MatchString(l.project.Text(name)) {
				return name
			}
		}
	}
	return ""
}

func (l *layout) installPython() {
	// A lower bound alone pins nothing: it would choose the newest Python, for which wheels come late.
	l.setUp("actions/setup-python@v6", "python-version-file", l.pinned(".",
		pin{".python-version", `\S`}, pin{".tool-versions", `(?m)^python\s`},
		pin{"pyproject.toml", `(?m)^(requires-)?python\s*=\s*["'][^"'\n]*(<|==|~)`},
		pin{"Pipfile", `(?m)^python_(full_)?version\s*=`}))
	// Without -I, a venv.py in the checkout would run. A package that has no wheel would run its setup.py.
	const create, pip = "python3 -I -m venv --clear .venv", ".venv/bin/pip install --only-binary=:all: "
	const declared = `<(/usr/bin/python3 -I -c 'import tomllib; ` +
		`print(*tomllib.load(open("pyproject.toml", "rb"))["project"].get("dependencies", []), sep="\n")')`
	switch manifest := l.project.Text("pyproject.toml"); {
	case l.project.Has("requirements.txt"):
		l.install(".", create, pip+"-r requirements.txt")
	case l.project.Has("poetry.lock") || strings.Contains(manifest, "[tool.poetry]"):
		l.install(".", create, "POETRY_VIRTUALENVS_IN_PROJECT=true POETRY_INSTALLER_ONLY_BINARY=:all: "+
			"pipx run poetry install --no-root --compile")
	case l.project.Has("uv.lock"):
		l.install(".", create, "pipx run uv sync --frozen --no-build --no-install-workspace --compile-bytecode")
	case strings.Contains(manifest, "[project]"):
		l.install(".", create, pip+"-r "+declared)
	case l.project.Has("setup.py"):
		l.installByScript(".", create+" && .venv/bin/pip install -e .")
	}
}

func (l *layout) installNode(dir string) {
	l.setUp("actions/setup-node@v6", "node-version-file", l.pinned(dir,
		pin{".nvmrc", `\S`}, pin{".node-version", `\S`}, pin{".tool-versions", `(?m)^node(js)?\s`},
		pin{"package.json", `"(volta|engines)"\s*:\s*\{[^}]*"node"\s*:`}))
	switch has := func(name string) bool { return l.project.Has(path.Join(dir, name)) }; {
	case has("pnpm-lock.yaml"):
		l.install(dir, "corepack enable && pnpm install --frozen-lockfile --ignore-scripts --ignore-pnpmfile")
	case has("yarn.lock") && strings.Contains(l.project.Text(path.Join(dir, "yarn.lock")), "\n__metadata:"):
		l.install(dir, "corepack enable && yarn install --immutable --mode=skip-build")
	case has("yarn.lock"):
		l.install(dir, "corepack enable && yarn install --frozen-lockfile --ignore-scripts")
	case has("package-lock.json"):
		l.install(dir, "npm ci --ignore-scripts")
	default:
		l.install(dir, "npm install --ignore-scripts")
	}
}

// Branch is the default branch, as far as the clone knows it.
func (l *layout) Branch() string {
	at, _ := git.Discover(l.project.Dir)
	runner, err := at.Open()
	if err != nil {
		return "main"
	}
	ctx := context.Background()
	if ref, err := runner.Run(ctx, "symbolic-ref", "--short", "refs/remotes/origin/HEAD"); err == nil {
		return strings.TrimPrefix(strings.TrimSpace(ref), "origin/")
	}
	if names, _ := runner.Run(ctx, "branch", "--list", "--format=%(refname:short)", "main", "master"); names == "master\n" {
		return "master"
	}
	return "main"
}
