package cli

import (
	"fmt"
	"io"
	"strings"

	"github.com/spf13/cobra"

	"proofgate/internal/finding"
	"proofgate/internal/place"
	"proofgate/internal/setup"
	"proofgate/internal/setup/dependency"
	"proofgate/internal/setup/project"
)

func setupCommands() []*cobra.Command { return []*cobra.Command{initCommand(), newCommand()} }

// inProject gives a command the --repo flag, and runs it with that repository open.
func inProject(command *cobra.Command, run func(*cobra.Command, *project.Project, []string) error) *cobra.Command {
	dir := command.Flags().String("repo", ".", "the repository in `DIR`")
	command.RunE = func(command *cobra.Command, args []string) error {
		repository, err := project.Open(*dir)
		if err != nil {
			return err
		}
		defer repository.Close()
		return run(command, repository, args)
	}
	return command
}

func initCommand() *cobra.Command {
	return inProject(&cobra.Command{
		Use:   "init",
		Short: "Write a policy and a workflow for this repository",
		Long: `Write .proofgate/policy.yml, with the workspace settings that the repository's layout needs,
and a GitHub workflow that only reports. A file that exists is left as it is.`,
		Args: cobra.NoArgs,
	}, func(command *cobra.Command, repository *project.Project, _ []string) error {
		out := command.OutOrStdout()
		result, err := setup.Init(repository)
		if len(result.Kinds) > 0 {
			fmt.Fprintln(out, "found", strings.Join(result.Kinds, ", "))
		}
		for _, name := range result.Wrote {
			fmt.Fprintln(out, "wrote", name)
		}
		for _, name := range result.Kept {
			fmt.Fprintln(out, "kept ", name, "(it exists)")
		}
		if err == nil && len(result.Wrote) > 0 {
			fmt.Fprint(out, `
Next:
  1. Land the policy first, on its own: a pull request is judged by its base's policy.
  2. In the workflow, replace OWNER and add your scanner. It starts in report-only.
  3. See that your application starts: proofgate doctor
  4. Try the gate here: proofgate run --findings FILE
`)
		}
		return err
	})
}

func newCommand() *cobra.Command {
	var options setup.NewOptions
	command := &cobra.Command{
		Use:   "new [ID | FILE:LINE]",
		Short: "Write a reproducer for a finding, a place or a test",
		Long: `Write a reproducer to .proofgate/proofs. No model is involved, and nothing is overwritten.

It searches for an attack that works, in the sandbox: through the application, or else by calling the code.
Where it finds no way in, the lines to fill in are marked, and the reproducer is invalid until they are.
For a finding in a lockfile, the installed package is the target, and the function that uses it is called.
With --findings and no ID, the findings are listed.`,
		Example: `  proofgate new --findings bandit.sarif B602-net.py
  proofgate new app/net.py:5 --class CWE-78
  proofgate new --findings trivy.sarif CVE-2022-28948 --attack-file crash.yaml
  proofgate new app.js:12 --class CWE-22 --serve 'node app.js' --request 'GET /files?name={{INPUT}}' --benign a.txt
  proofgate new --test tests/test_shop.py::test_negative_total`,
		Args: cobra.MaximumNArgs(1),
	}
	flags := command.Flags()
	flags.SortFlags = false
	flags.StringArrayVar(&options.Findings, "findings", nil, "take the finding ID from the files that match `GLOB` (repeatable)")
	flags.StringVar(&options.Class, "class", "", "the kind of bug, as a `CWE`")
	flags.StringVar(&options.Test, "test", "", "use the pytest, Jest or Go test `FILE::NAME`, which fails while the bug is there")
	flags.StringVar(&options.Severity, "severity", "", "the finding's `SEVERITY` (default: the scanner's, or that of the effect)")
	flags.StringVar(&options.ID, "id", "", "the `ID` of a finding that is in no findings file")
	flags.StringArrayVar(&options.Given.Attacks, "attack", nil, "also try the input `TEXT`, which may hold placeholders (repeatable)")
	flags.StringArrayVar(&options.AttackFiles, "attack-file", nil, "also try the bytes of `FILE` (repeatable)")
	flags.StringVar(&options.Given.Benign, "benign", "", "the benign input, as `TEXT`")
	flags.StringVar(&options.Given.Package, "package", "", "the `NAME` of the dependency with the bug (default: the finding's)")
	flags.StringVar(&options.Call, "call", "", "reach the dependency through the function at `FILE:LINE` (default: the one that uses it)")
	flags.StringVar(&options.Given.Serve, "serve", "", "attack the HTTP server that `COMMAND` starts")
	flags.IntVar(&options.Given.Port, "port", 0, "the server's `PORT` (default: the one in its command or code)")
	flags.StringVar(&options.Given.Request, "request", "", "where the server takes {{INPUT}}, as `'METHOD TARGET [BODY]'`")
	return inProject(command, func(command *cobra.Command, repository *project.Project, args []string) error {
		options.Subject = strings.Join(args, "")
		written, err := setup.New(command.Context(), repository, options)
		if err == nil {
			printWritten(command.OutOrStdout(), written, options.Findings)
		}
		return err
	})
}

func printWritten(out io.Writer, written setup.Written, findings []string) {
	fmt.Fprintf(out, "wrote %s\n  %s\n\n", written.Path, finding.LogLine(written.Summary))
	if len(written.Gaps) > 0 {
		fmt.Fprintln(out, "It is invalid until you fill in these lines and remove their marks:")
		for _, gap := range written.Gaps {
			fmt.Fprintf(out, "  %s:%d: %s\n", written.Path, gap.Line, finding.LogLine(gap.Text))
		}
		fmt.Fprintln(out)
	}
	run := "proofgate run"
	for _, pattern := range findings {
		run += " --findings " + finding.ShellWord(pattern)
	}
	fmt.Fprintf(out, "Run it before you fix the bug, to see it work:\n  %s\n\n", finding.LogLine(run+" --only "+finding.ShellWord(written.ID)))
	if written.Dependency != nil {
		printUpgrade(out, written.Dependency)
	}
	fmt.Fprintln(out, "warning: a proof is a working exploit. In a public repository, commit it together with its fix.")
}

func printUpgrade(out io.Writer, vulnerable *dependency.Package) {
	fmt.Fprintf(out, "Then upgrade %s, and judge that against the last commit", vulnerable.Name)
	if vulnerable.Language == place.Go {
		// Go's module cache holds both versions.
		fmt.Fprint(out, ":\n  proofgate run --base HEAD\n\n")
		return
	}
	fmt.Fprint(out, `, which needs its own packages:
  git worktree add --detach ../base HEAD
  (install the dependencies in ../base)
  proofgate run --base-dir ../base

`)
}
