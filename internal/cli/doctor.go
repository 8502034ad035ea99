package cli

import (
	"encoding/json"
	"io"

	"github.com/spf13/cobra"

	"proofgate/internal/setup/doctor"
)

func doctorCommands() []*cobra.Command {
	var options doctor.Options
	var asJSON bool
	command := &cobra.Command{
		Use:   "doctor",
		Short: "Show which sandbox backends and toolchains work on this host",
		Long: `Open a whole sandbox on each backend, and try each toolchain in the one that a run would use.
Start the repository's web application, and log in to it.
Print what works, what is enforced, and the remedy for the rest.

Exit codes: 0 if proofs can run (with --backend, if that backend works), 2 if not,
or if the policy's application does not start.
A missing toolchain does not change it.`,
		Example: "  proofgate doctor\n  proofgate doctor --backend container --json",
		Args:    cobra.NoArgs,
		RunE: func(command *cobra.Command, _ []string) error {
			found, err := doctor.Examine(command.Context(), options)
			if err != nil {
				return err
			}
			if asJSON {
				encoder := json.NewEncoder(command.OutOrStdout())
				encoder.SetIndent("", "  ")
				err = encoder.Encode(found)
			} else {
				_, err = io.WriteString(command.OutOrStdout(), found.Text())
			}
			if err == nil && !found.OK {
				return exitWith(exitCouldNotRun)
			}
			return err
		},
	}
	flags := command.Flags()
	flags.StringVar(&options.Backend, "backend", "", "probe only `NAME`: namespaces, container or landlock")
	flags.BoolVar(&asJSON, "json", false, "print JSON")
	flags.StringVar(&options.Repo, "repo", ".", "the repository in `DIR`, for its policy and its virtual environment")
	flags.StringVar(&options.Policy, "policy", "", "the policy in `FILE` (default .proofgate/policy.yml)")
	return []*cobra.Command{command}
}
