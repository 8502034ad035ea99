package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"

	"github.com/spf13/cobra"

	"proofgate/internal/finding"
	"proofgate/internal/hooks/claude"
	"proofgate/internal/hooks/engine"
	"proofgate/internal/hooks/install"
	"proofgate/internal/hooks/places"
	"proofgate/internal/hooks/project"
)

func hookCommands() []*cobra.Command {
	return []*cobra.Command{daemonCommand(), hookCommand(), hooksCommand()}
}

type hookInstaller interface {
	Install(context.Context) ([]install.Result, error)
	Status() ([]install.Result, error)
	Uninstall() ([]install.Result, error)
}

// hookTarget is the --agent and --scope of the hooks commands.
type hookTarget struct{ agent, scope string }

func hooksCommand() *cobra.Command {
	var target hookTarget
	command := &cobra.Command{
		Use:   "hooks",
		Short: "Install, check or remove the hooks of a coding agent",
		Args:  cobra.NoArgs,
		RunE: func(*cobra.Command, []string) error {
			return errors.New("say what to do: install, status or uninstall\nsee: proofgate hooks --help")
		},
	}
	command.PersistentFlags().StringVar(&target.agent, "agent", "", "claude-code or hermes")
	command.PersistentFlags().StringVar(&target.scope, "scope", "user", "whose settings: user, or for Claude Code also project or local")
	add := func(use, short string, run func(*cobra.Command, hookInstaller) error) {
		command.AddCommand(&cobra.Command{Use: use, Short: short, Args: cobra.NoArgs, RunE: func(command *cobra.Command, _ []string) error {
			installer, err := target.installer()
			if err != nil {
				return err
			}
			return run(command, installer)
		}})
	}
	add("install", "Add the hooks to the agent's settings, keeping all else", func(command *cobra.Command, installer hookInstaller) error {
		results, err := installer.Install(command.Context())
		return printHookResults(command.OutOrStdout(), results, err)
	})
	add("status", "Say whether the hooks will run; exit 1 if not", target.status)
	add("uninstall", "Remove the hooks from the agent's settings, keeping all else", func(command *cobra.Command, installer hookInstaller) error {
		results, err := installer.Uninstall()
		return printHookResults(command.OutOrStdout(), results, err)
	})
	return command
}

func (t *hookTarget) installer() (hookInstaller, error) {
	where := places.Find()
	switch {
	case t.agent != claude.Agent && t.agent != engine.Hermes:
		return nil, fmt.Errorf("--agent must be %s or %s, not %q", claude.Agent, engine.Hermes, t.agent)
	case !slices.Contains([]string{"user", "project", "local"}, t.scope):
		return nil, fmt.Errorf("--scope must be user, project or local, not %q", t.scope)
	case t.agent == engine.Hermes && t.scope != "user":
		return nil, errors.New("the Hermes plugin has user scope only\nleave --scope out: each repository's own policy still applies")
	case t.agent == engine.Hermes:
		return install.Hermes{Places: where}, nil
	case t.scope == "user" && where.Claude == "":
		return nil, errors.New("cannot tell where Claude Code keeps its settings\nset HOME or CLAUDE_CONFIG_DIR")
	}
	dir, err := os.Getwd()
	if top := project.WorkTree(dir); top != "" {
		dir = top
	}
	file := filepath.Join(dir, ".claude", "settings.json")
	switch t.scope {
	case "user":
		file, err = filepath.Join(where.Claude, "settings.json"), nil
	case "local":
		file = filepath.Join(dir, ".claude", "settings.local.json")
	}
	return install.Claude{Places: where, File: file, Project: dir}, err
}

func printHookResults(w io.Writer, results []install.Result, err error) error {
	for _, result := range results {
		line := result.Place + ": " + string(result.State)
		if result.Detail != "" {
			line += " (" + result.Detail + ")"
		}
		fmt.Fprintln(w, finding.Printable(line))
	}
	return err
}

func (t *hookTarget) status(command *cobra.Command, installer hookInstaller) error {
	out := command.OutOrStdout()
	results, err := installer.Status()
	if err := printHookResults(out, results, err); err != nil {
		return err
	}
	installed := !slices.ContainsFunc(results, func(result install.Result) bool { return result.State != install.Healthy })
	if !installed && !results[0].ByHand {
		fmt.Fprintf(out, "  next: proofgate hooks install --agent %s --scope %s\n", t.agent, t.scope)
	}
	served := t.printDaemon(command.Context(), out)
	if usable := printCommittedPolicy(command.Context(), out); !installed || !served || !usable {
		return exitWith(1)
	}
	return nil
}

// printDaemon reports whether the agent's calls can be served.
func (t *hookTarget) printDaemon(ctx context.Context, w io.Writer) bool {
	socket := places.Find().Socket
	err := install.ProbeDaemon(ctx, socket)
	state := "reachable"
	switch {
	case err != nil && t.agent == claude.Agent:
		state, err = "not running (Claude Code's hook needs none)", nil
	case install.NotRunning(err):
		state, err = "not running (the plugin starts it when needed)", nil
	case err != nil:
		state = "not answering (" + err.Error() + "); stop it, and the plugin starts another"
	}
	fmt.Fprintln(w, finding.Printable("daemon at "+socket+": "+state))
	return err == nil
}

// printCommittedPolicy reports whether the current directory's policy can be used.
func printCommittedPolicy(ctx context.Context, w io.Writer) bool {
	dir, err := os.Getwd()
	if err != nil {
		return true
	}
	found := new(project.Cache).Find(ctx, dir)
	state := "none committed, so no built-in policy is turned off"
	switch {
	case found.Broken != nil:
		state = "cannot be used, so agents may do nothing but mend it: " + found.Broken.Error()
	case found.HasPolicy:
		state = fmt.Sprintf("as committed (rules: %d, built-in policies turned off: %d)", len(found.Hooks.Rules), len(found.Hooks.Disable))
	}
	fmt.Fprintln(w, finding.Printable("policy of "+found.Root+": "+state))
	return found.Broken == nil
}
