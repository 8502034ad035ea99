package cli

import (
	"io"

	"github.com/spf13/cobra"

	"proofgate/internal/hermaguard"
)

func hermaguardCommands() []*cobra.Command {
	return []*cobra.Command{verifyCommand(), {
		Use:   "check-report FILE",
		Short: "List a hermaguard report's findings in a forced class that are not labelled VERIFIED",
		Long: `List a hermaguard report's findings in a forced class that are not labelled VERIFIED.
It reads labels only; "proofgate run" earns them.

Exit codes: 0 there is none, 1 there is one, 2 the file cannot be read.`,
		Args: cobra.ExactArgs(1),
		RunE: func(command *cobra.Command, args []string) error { return checkReport(command.OutOrStdout(), args[0]) },
	}}
}

func checkReport(w io.Writer, path string) error {
	violations, err := hermaguard.CheckReport(w, path)
	if err != nil {
		return err
	}
	return exitWith(min(1, violations))
}

func verifyCommand() *cobra.Command {
	var f hermaguard.Request
	var labels string
	command := &cobra.Command{
		Use:   "verify --poc FILE",
		Short: "Prove one Python script against one file, with hermaguard's command line",
		Long: `Stage a Python script beside its target, which it imports by base name, and prove it as any other reproducer.

Exit codes: 0 with any verdict, 2 if nothing could run.`,
		Args: cobra.NoArgs,
		RunE: func(command *cobra.Command, _ []string) error {
			if labels != "" {
				return checkReport(command.OutOrStdout(), labels)
			}
			return hermaguard.Verify(command.Context(), command.OutOrStdout(), f)
		},
	}
	flags := command.Flags()
	flags.SortFlags = false
	flags.StringVar(&f.Script, "poc", "", "the script in `FILE`")
	flags.StringVar(&f.Target, "target", "", "the `FILE` with the bug")
	flags.StringVar(&f.Finding, "finding", "{}", "`JSON` to copy into the evidence")
	flags.BoolVar(&f.ExpectFail, "expect-fail", false, "the bug makes the script exit non-zero")
	flags.StringVar(&f.ExpectOutput, "expect-output", "", "the bug makes the output match `REGEX` (RE2)")
	flags.Float64Var(&f.Seconds, "timeout", 30, "stop each run after `SECONDS`")
	flags.StringVar(&f.JSONFile, "json", "", "write the evidence to `FILE`")
	flags.StringVar(&labels, "check-report", "", "do what check-report does with `FILE`")
	flags.StringVar(&f.Backend, "backend", "", "confine with `NAME`: auto, namespaces, container or landlock")
	return command
}
