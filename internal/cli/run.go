package cli

import (
	"fmt"
	"os"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"proofgate/internal/finding"
	"proofgate/internal/gate"
	"proofgate/internal/report"
)

func runCommands() []*cobra.Command { return []*cobra.Command{runCommand(), replayCommand()} }

func runCommand() *cobra.Command {
	var options gate.Options
	var log disclosure
	command := &cobra.Command{
		Use:   "run",
		Short: "Prove findings in a sandbox, and gate on the evidence",
		Long: `Run every reproducer in .proofgate/proofs in a sandbox, judge what happened, and apply the policy.

Exit codes: 0 pass, 1 policy violated, 2 could not run, 3 undecided.`,
		Example: `  proofgate run --findings bandit.sarif
  proofgate run --base origin/main`,
		Args: func(_ *cobra.Command, args []string) error {
			if len(args) == 0 {
				return nil
			}
			return fmt.Errorf("run takes no argument, and was given %q\ngive each file its own --findings, or put the pattern in quotes: --findings 'results/*.sarif'", args[0])
		},
		RunE: func(command *cobra.Command, _ []string) error {
			options.Progress = report.NewProgress(os.Stderr)
			options.Progress.Discreet = log.withholds()
			result := gate.Run(command.Context(), options)
			report.Terminal(os.Stdout, log.printable(os.Stdout, result), report.UseColor(os.Stdout))
			return exitWith(result.Gate.ExitCode())
		},
	}
	flags := command.Flags()
	flags.SortFlags = false
	flags.StringArrayVar(&options.Findings, "findings", nil, "findings files that match `GLOB`: SARIF, Proofgate's own, hermaguard or agentic-security (repeatable)")
	flags.StringArrayVar(&options.Proofs, "proofs", nil, "also run the reproducers in `DIR` (repeatable)")
	flags.BoolVar(&options.Search, "search", false, "look for a proof of each finding, and for bugs that no scanner flagged")
	flags.BoolVar(&options.ReportOnly, "report-only", false, "write the same report, but exit 0 in place of 1 or 3")
	flags.StringVar(&options.Patch, "patch", "", "compare the working tree, as the base, with a copy that has `FILE` applied")
	flags.StringArrayVar(&options.Only, "only", nil, "check only the finding or proof `ID` (repeatable)")
	flags.StringVar(&options.Shard, "shard", "", "run part `I/N` of the findings; merge joins the parts")
	flags.StringVar(&options.Trajectory, "trajectory", "", "audit the agent's ATIF trajectory in `FILE`")
	flags.StringVar(&options.Attestation, "attestation", "", "the `FILE` in which whatever ran the agent attests its isolation")
	flags.StringVar(&options.Out, "out", finding.DefaultOut, "write the reports to `DIR`")
	addProvingFlags(flags, &options)
	log.addFlag(flags)
	return command
}

// addProvingFlags adds the flags that say where and how reproducers run.
func addProvingFlags(flags *pflag.FlagSet, options *gate.Options) {
	flags.StringVar(&options.Repo, "repo", ".", "the repository in `DIR`")
	flags.StringVar(&options.Policy, "policy", "", "the policy in `FILE` (default .proofgate/policy.yml)")
	flags.StringVar(&options.Base, "base", "", "compare the working tree with the commit `REF`")
	flags.StringVar(&options.BaseDir, "base-dir", "", "compare with the checkout in `DIR`, which has its own installed dependencies")
	flags.IntVar(&options.Jobs, "jobs", 0, "run `N` sandboxes at once (default: the usable cores)")
	flags.StringVar(&options.Backend, "backend", "", "confine with `NAME`: auto, namespaces, container or landlock")
}
