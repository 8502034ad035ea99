package cli

import (
	"os"

	"github.com/spf13/cobra"

	"proofgate/internal/finding"
	"proofgate/internal/report"
)

func showCommands() []*cobra.Command {
	return []*cobra.Command{showCommand(), keepCommand(), mergeCommand()}
}

func showCommand() *cobra.Command {
	var out string
	var log disclosure
	command := &cobra.Command{
		Use:   "show [ID]",
		Short: "Explain the evidence in a saved report",
		Long: `Explain the evidence in a saved report. Nothing is run.

With an ID, or the start of one, show that finding's attacks, effects, controls,
stack and output, and its base beside its head. Without, show the whole run in brief.`,
		Example: "  proofgate show\n  proofgate show ping-injection --out proofgate-out",
		Args:    cobra.MaximumNArgs(1),
		ValidArgsFunction: func(_ *cobra.Command, args []string, _ string) ([]string, cobra.ShellCompDirective) {
			if len(args) > 0 {
				return nil, cobra.ShellCompDirectiveNoFileComp
			}
			return savedFindingIDs(out), cobra.ShellCompDirectiveNoFileComp
		},
		RunE: func(_ *cobra.Command, args []string) error {
			saved, err := report.Read(out)
			if err != nil {
				return err
			}
			id := ""
			if len(args) > 0 {
				id = args[0]
			}
			return report.Explain(os.Stdout, log.printable(os.Stdout, saved), id, report.UseColor(os.Stdout))
		},
	}
	command.Flags().StringVar(&out, "out", finding.DefaultOut, "the `DIR` that holds report.json, or the file itself")
	log.addFlag(command.Flags())
	return command
}

// savedFindingIDs feeds shell completion, which has no way to show an error.
func savedFindingIDs(out string) []string {
	saved, err := report.Read(out)
	if err != nil {
		return nil
	}
	ids := make([]string, len(saved.Findings))
	for i, a := range saved.Findings {
		ids[i] = cobra.CompletionWithDesc(finding.Printable(a.ID), finding.Printable(a.Title))
	}
	return ids
}
