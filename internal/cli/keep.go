package cli

import (
	"fmt"

	"github.com/spf13/cobra"

	"proofgate/internal/finding"
	"proofgate/internal/gate"
)

func keepCommand() *cobra.Command {
	var repo, out string
	command := &cobra.Command{
		Use:   "keep [ID...]",
		Short: "Add a search's hits to the repository's proofs",
		Long: `Add the reproducers that a search found to .proofgate/proofs, where every later run proves them.
Without an ID, add every hit of the saved report.`,
		Example: "  proofgate run --search --findings bandit.sarif\n  proofgate keep",
		ValidArgsFunction: func(*cobra.Command, []string, string) ([]string, cobra.ShellCompDirective) {
			return savedFindingIDs(out), cobra.ShellCompDirectiveNoFileComp
		},
		RunE: func(_ *cobra.Command, ids []string) error {
			written, err := gate.Keep(repo, out, ids)
			for _, name := range written {
				fmt.Println("wrote", name)
			}
			if err == nil {
				fmt.Println("Commit the proofs with their fixes: until then, each is a working exploit.")
			}
			return err
		},
	}
	command.Flags().StringVar(&repo, "repo", ".", "the repository in `DIR`")
	command.Flags().StringVar(&out, "out", finding.DefaultOut, "the `DIR` that holds report.json, or the file itself")
	return command
}
