package setup

import (
	"encoding/json"
	"io/fs"
	"path"
	"slices"
	"strings"

	"proofgate/internal/setup/project"
	"proofgate/internal/workspace"
)

// layout is what a repository's files say about building and testing it.
type layout struct {
	project *project.Project
	// Kinds name the ecosystems that were recognised.
	Kinds               []string
	Keep, Tools, Mounts []string
	Env                 map[string]string
	builds              [][]string
	Tests               []string
	// Steps install the dependencies in a workflow, as YAML list items.
	Steps []string
	// Compiles says that a build may outlast the default timeout.
	Compiles bool
}

func readLayout(repository *project.Project) *layout {
	l := &layout{project: repository, Env: map[string]string{}}
	for _, read := range []func(){l.python, l.node, l.golang, l.jvm, l.rust, l.ruby, l.php, l.dotnet} {
		read()
	}
	if l.Keep != nil {
		l.Keep = append(workspace.DefaultOptions().Keep, l.Keep...)
	}
	return l
}

// dirsOf lists the directories that hold one of these manifests, leaving out those that lie in another.
func (l *layout) dirsOf(manifests ...string) (dirs []string) {
	const deepest = 2
	var all []string
	for _, name := range l.project.Files(manifests...) {
		if dir := path.Dir(name); strings.Count(name, "/") <= deepest && !strings.ContainsFunc(dir, isUnusual) &&
			!slices.Contains([]string{"docs", "examples", "test", "tests"}, strings.Split(dir, "/")[0]) {
			all = append(all, dir)
		}
	}
	slices.Sort(all)
	for _, dir := range slices.Compact(all) {
		if !slices.ContainsFunc(dirs, func(outer string) bool { return outer == "." || strings.HasPrefix(dir, outer+"/") }) {
			dirs = append(dirs, dir)
		}
	}
	return dirs
}

// isUnusual finds what a name could not hold and still go into a command unquoted.
func isUnusual(r rune) bool {
	return !strings.ContainsRune("abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_./-", r)
}

func (l *layout) found(kind string, tools ...string) {
	for list, items := range map[*[]string][]string{&l.Kinds: {kind}, &l.Tools: tools} {
		for _, item := range items {
			if !slices.Contains(*list, item) {
				*list = append(*list, item)
			}
		}
	}
}

func (l *layout) build(dir string, argv ...string) {
	if dir != "." {
		argv = []string{"(cd ./" + dir + " && " + strings.Join(argv, " ") + ")"}
	}
	l.builds, l.Compiles = append(l.builds, argv), true
}

func (l *layout) test(dir string, argv ...string) {
	if dir == "." && l.Tests == nil {
		l.Tests = argv
	}
}

// Prepare is the one command that makes every build.
func (l *layout) Prepare() []string {
	var commands []string
	for _, argv := range l.builds {
		if len(l.builds) == 1 && len(argv) > 1 {
			return argv
		}
		commands = append(commands, strings.Join(argv, " "))
	}
	if commands == nil {
		return nil
	}
	return []string{"sh", "-c", strings.Join(commands, " && ")}
}

func (l *layout) python() {
	if len(l.project.Files(".py")) == 0 {
		return
	}
	l.found("Python")
	configs, _ := fs.Glob(l.project.FS(), "*/pyvenv.cfg")
	for _, config := range configs {
		if name := path.Dir(config); name != ".venv" && name != "venv" && !strings.ContainsFunc(name, isUnusual) {
			l.Keep = append(l.Keep, "./"+name)
			if !l.project.Has(".venv", "venv") {
				// PYTHON stays the host's interpreter, so it is shown the environment's packages.
				packages, _ := fs.Glob(l.project.FS(), name+"/lib/python*/site-packages")
				l.addPythonPath(packages...)
			}
		}
	}
	if slices.ContainsFunc(l.project.Files(".py"), func(name string) bool { return strings.HasPrefix(name, "src/") }) {
		l.addPythonPath("src")
	}
	l.installPython()
	if l.project.Has("tests", "pytest.ini", "conftest.py") {
		l.test(".", "{{PYTHON}}", "-m", "pytest", "-q")
	}
}

func (l *layout) addPythonPath(dirs ...string) {
	for _, dir := range dirs {
		l.Env["PYTHONPATH"] = strings.TrimSuffix("{{ROOT}}/"+dir+":"+l.Env["PYTHONPATH"], ":")
	}
}

func (l *layout) node() {
	for _, dir := range l.dirsOf("package.json") {
		has := func(name string) bool { return l.project.Has(path.Join(dir, name)) }
		var manifest struct{ Scripts map[string]any }
		// A manifest that does not parse has no scripts to offer.
		_ = json.Unmarshal([]byte(l.project.Text(path.Join(dir, "package.json"))), &manifest)
		l.found("Node.js")
		l.installNode(dir)
		if has("tsconfig.json") {
			l.found("TypeScript")
		}
		// npm runs the scripts whichever manager installed the packages, and comes with Node.
		switch {
		case manifest.Scripts["build"] != nil:
			l.build(dir, "npm", "run", "build")
		case manifest.Scripts["compile"] != nil:
			l.build(dir, "npm", "run", "compile")
		case has("tsconfig.json") && !strings.Contains(strings.Join(strings.Fields(l.project.Text(path.Join(dir, "tsconfig.json"))), ""), `"noEmit":true`):
			l.build(dir, "npx", "--no-install", "tsc")
		}
		if script, _ := manifest.Scripts["test"].(string); script != "" && !strings.Contains(script, "no test specified") {
			l.test(dir, "npm", "test")
		}
	}
}

func (l *layout) golang() {
	for _, dir := range l.dirsOf("go.mod") {
		l.setUp("actions/setup-go@v6", "go-version-file", path.Join(dir, "go.mod"))
		l.found("Go")
		l.install(dir, "go mod download")
		l.test(dir, "{{GO}}", "test", "./...")
	}
}

func (l *layout) jvm() {
	for _, dir := range l.dirsOf("pom.xml") {
		l.found("Maven", "mvn")
		l.Mounts = []string{"~/.m2/repository"}
		l.installByScript(dir, "mvn --batch-mode test-compile")
		l.build(dir, "mvn", "--offline", "--quiet", "compile")
		l.test(dir, "mvn", "--offline", "--quiet", "test")
	}
	for _, dir := range l.dirsOf("build.gradle", "build.gradle.kts", "settings.gradle", "settings.gradle.kts") {
		// The user's own Gradle home holds credentials, so the downloads go into one that the checkout ignores.
		gradle, tool := "gradle", "gradle"
		if l.project.Has(path.Join(dir, "gradlew")) {
			gradle, tool = "./gradlew", "java"
		}
		l.found("Gradle", tool)
		l.Keep = append(l.Keep, "./"+path.Join(dir, ".gradle/home"))
		l.installByScript(dir, gradle+" --no-daemon -g .gradle/home testClasses")
		l.build(dir, gradle, "--offline", "--no-daemon", "-g", ".gradle/home", "classes")
		l.test(dir, gradle, "--offline", "--no-daemon", "-g", ".gradle/home", "test")
	}
}

func (l *layout) rust() {
	for _, dir := range l.dirsOf("Cargo.toml") {
		l.found("Cargo", "cargo")
		l.install(dir, "cargo fetch")
		l.build(dir, "cargo", "build", "--offline")
		l.test(dir, "cargo", "test", "--offline")
	}
}

func (l *layout) ruby() {
	if len(l.project.Files(".rb", ".gemspec", "Gemfile")) > 0 {
		l.found("Ruby", "ruby")
	}
	for _, dir := range l.dirsOf("Gemfile") {
		l.found("Ruby", "bundle")
		l.Keep = append(l.Keep, "./"+path.Join(dir, ".bundle"))
		// The action reads either file from the root alone.
		l.setUp("ruby/setup-ruby@v1", "ruby-version", l.pinned(".", pin{".ruby-version", `\S`}, pin{".tool-versions", `(?m)^ruby\s`}))
		l.installByScript(dir, "bundle config set --local path vendor/bundle && bundle install")
		if l.project.Has("spec") {
			l.test(dir, "bundle", "exec", "rspec")
		}
	}
}

func (l *layout) php() {
	for _, dir := range l.dirsOf("composer.json") {
		l.found("PHP", "php")
		l.install(dir, "composer install --no-interaction --no-scripts --no-plugins")
	}
}

func (l *layout) dotnet() {
	for _, dir := range l.dirsOf(".sln", ".csproj") {
		l.found(".NET")
		l.installByScript(dir, "dotnet restore")
		l.Compiles = true
	}
}
