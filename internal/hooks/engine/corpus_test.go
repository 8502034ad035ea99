//go:build slow && unix

package engine

import (
	"io/fs"
	"maps"
	"os"
	"path"
	"regexp"
	"slices"
	"strings"
	"testing"

	"gopkg.in/yaml.v3"
	"mvdan.cc/sh/v3/syntax"

	"proofgate/internal/testkit"
)

// applications have more of a build than the libraries do.
var applications = []string{
	"github.com/caddyserver/caddy/v2@v2.11.9", "github.com/cli/cli/v2@v2.65.0",
	"github.com/go-task/task/v3@v3.55.0", "github.com/gohugoio/hugo@v0.140.0",
	"github.com/golang-migrate/migrate/v4@v4.20.1", "github.com/golangci/golangci-lint@v1.63.4",
	"github.com/goreleaser/goreleaser/v2@v2.5.0", "github.com/jackc/pgx/v5@v5.7.2",
	"github.com/junegunn/fzf@v0.65.2", "github.com/pressly/goose/v3@v3.30.2",
	"github.com/prometheus/node_exporter@v1.8.2", "github.com/redis/go-redis/v9@v9.24.1",
	"go.etcd.io/bbolt@v1.5.1", "go.opentelemetry.io/otel@v1.33.0", "helm.sh/helm/v3@v3.16.4",
	"github.com/air-verse/air@v1.67.4", "github.com/coredns/coredns@v1.15.0", "github.com/go-delve/delve@v1.28.0",
	"github.com/mikefarah/yq/v4@v4.55.1", "github.com/restic/restic@v0.10.0",
	"github.com/securego/gosec/v2@v2.30.0",
	"github.com/zricethezav/gitleaks/v8@v8.30.1", "sigs.k8s.io/kind@v0.33.0",
}

// TestOrdinaryWork judges every distinct command in real projects' READMEs, Makefiles and workflows. None of them runs.
func TestOrdinaryWork(t *testing.T) {
	commands := map[string]string{}
	projects := map[string]bool{}
	for _, name := range append(testkit.WidelyUsedPackages(), applications...) {
		for _, script := range scriptsOf(t, os.DirFS(testkit.Package(t, name))) {
			for _, command := range statementsOf(script) {
				commands[command], projects[name] = name, true
			}
		}
	}
	f := newFixture(t, "")
	f.saveReport(passing)
	// Workflows use root and installers freely, on a runner that is thrown away. On a user's machine they stay denied.
	lenient := newFixture(t, "hooks: {disable: [block-sudo, block-download-pipe]}")
	denied, others, asked := map[string]int{}, 0, 0
	for _, command := range slices.Sorted(maps.Keys(commands)) {
		verdict := f.bash(command)
		switch {
		case verdict.Decision == Deny:
			if denied[verdict.Policies[0]]++; lenient.bash(command).Decision == Deny {
				others++
			}
		case verdict.Urgent:
			asked++
		default:
			continue
		}
		t.Logf("%s %s: %.200q (%s)", verdict.Decision, verdict.Policies, command, commands[command])
	}
	t.Logf("%d commands of %d projects: denied %v; %d put to the user", len(commands), len(projects), denied, asked)
	t.Logf("%d denied with block-sudo and block-download-pipe off", others)
	if len(commands) < 1000 || others*200 >= len(commands) {
		t.Error("want under 0.5% of at least 1,000 denied, sudo and piped downloads aside")
	}
}

func scriptsOf(t *testing.T, project fs.FS) (scripts []string) {
	err := fs.WalkDir(project, ".", func(name string, entry fs.DirEntry, err error) error {
		var extract func(string) []string
		switch base := strings.ToLower(path.Base(name)); {
		case err != nil || entry.IsDir() || strings.Contains(name, "testdata/"):
			return err
		case base == "readme.md":
			extract = shellBlocks
		case strings.HasPrefix(base, "makefile"):
			extract = recipes
		case path.Dir(name) == ".github/workflows" && path.Ext(name) != ".md":
			extract = runSteps
		default:
			return nil
		}
		text, err := fs.ReadFile(project, name)
		scripts = append(scripts, extract(strings.ReplaceAll(string(text), "\r", ""))...)
		return err
	})
	if err != nil {
		t.Fatal(err)
	}
	return scripts
}

// shellBlocks leaves out the output, in a block that shows prompts.
func shellBlocks(markdown string) (scripts []string) {
	prompted := regexp.MustCompile(`(?m)^\s*\$ ((?:.*\\\n)*.*)`)
	for _, block := range regexp.MustCompile("(?s)```(\\w*)[^\n]*\n(.*?)```").FindAllStringSubmatch(markdown, -1) {
		lines := prompted.FindAllStringSubmatch(block[2], -1)
		for _, line := range lines {
			scripts = append(scripts, line[1])
		}
		if lines == nil && slices.Contains([]string{"sh", "bash", "shell"}, block[1]) {
			scripts = append(scripts, block[2])
		}
	}
	return scripts
}

// recipes fills in the variables that the Makefile sets to a plain word, as make does, and leaves the others to the shell.
func recipes(makefile string) (scripts []string) {
	variable := regexp.MustCompile(`\$\$|\$\((\w+)\)|\$[@<^*]`)
	for _, set := range regexp.MustCompile(`(?m)^(\w+) *[:?]?= *([\w./:-]+) *$`).FindAllStringSubmatch(makefile, -1) {
		makefile = strings.ReplaceAll(makefile, "$("+set[1]+")", set[2])
	}
	for _, recipe := range regexp.MustCompile(`(?m)^\t[@+-]*((?:.*\\\n)*.*)`).FindAllStringSubmatch(makefile, -1) {
		scripts = append(scripts, variable.ReplaceAllStringFunc(recipe[1], func(use string) string {
			if use == "$$" {
				return "$"
			}
			return variable.ReplaceAllString(use, "$${${1}_value}")
		}))
	}
	return scripts
}

func runSteps(workflow string) (scripts []string) {
	var parsed struct {
		Jobs map[string]struct{ Steps []struct{ Run, Shell string } }
	}
	_ = yaml.Unmarshal([]byte(workflow), &parsed) // what does not fit has no steps
	for _, job := range parsed.Jobs {
		for _, step := range job.Steps {
			if step.Shell == "" || strings.Contains(step.Shell, "bash") {
				scripts = append(scripts, regexp.MustCompile(`\$\{\{.*?\}\}`).ReplaceAllLiteralString(step.Run, "${expression}"))
			}
		}
	}
	return scripts
}

// statementsOf gives nothing for text that is no shell, such as a synopsis with <placeholders>.
func statementsOf(script string) (commands []string) {
	file, err := syntax.NewParser().Parse(strings.NewReader(script), "")
	if err != nil {
		return nil
	}
	for _, statement := range file.Stmts {
		var text strings.Builder
		if syntax.NewPrinter().Print(&text, statement) == nil {
			commands = append(commands, text.String())
		}
	}
	return commands
}
