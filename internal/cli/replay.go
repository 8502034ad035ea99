package cli

import (
	"fmt"
	"io"
	"os"

	"github.com/spf13/cobra"

	"proofgate/internal/evidence"
	"proofgate/internal/finding"
	"proofgate/internal/gate"
	"proofgate/internal/report"
)

func replayCommand() *cobra.Command {
	var options gate.Options
	var from string
	var log disclosure
	command := &cobra.Command{
		Use:   "replay [REPORT] [ID...]",
		Short: "Earn a saved report's verdicts again",
		Long: `Run the reproducers that a report recorded against this checkout, and say where the revision or a result differs.
REPORT is a report.json or its directory; the default is the one in --out.

Exit codes: 0 every result is the same, 1 one differs, 2 could not run.`,
		RunE: func(command *cobra.Command, args []string) error {
			if len(args) > 0 && isReport(args[0]) {
				from, args = args[0], args[1:]
			}
			saved, err := report.Read(from)
			if err != nil {
				return err
			}
			options.Only = append(options.Only, args...)
			replayed, err := gate.Replay(command.Context(), options, saved)
			if err != nil {
				return err
			}
			return exitWith(min(1, printReplay(os.Stdout, replayed, log.printable(os.Stdout, saved))))
		},
	}
	command.Flags().StringVar(&from, "out", finding.DefaultOut, "read the report from `DIR`")
	command.Flags().StringArrayVar(&options.Only, "only", nil, "replay only the finding `ID` (repeatable)")
	addProvingFlags(command.Flags(), &options)
	log.addFlag(command.Flags())
	return command
}

func isReport(path string) bool {
	_, err := os.Stat(report.Locate(path))
	return err == nil
}

func printReplay(w io.Writer, replayed gate.Replayed, printable *evidence.Report) (differing int) {
	for _, note := range replayed.Notes {
		fmt.Fprintln(w, "note:", finding.LogLine(note))
	}
	for _, p := range replayed.Proofs {
		name, why := finding.LogLine(p.Name), finding.LogLine(p.Now.Reasons[0])
		if shown := printable.Findings[p.Position]; shown.Withheld {
			name, why = finding.LogLine(shown.ID), "the details are withheld"
		}
		if p.OnBase {
			name += " (on the base)"
		}
		if p.Now.Outcome == p.Saved {
			fmt.Fprintf(w, "same     %s: %s\n", name, p.Saved)
			continue
		}
		differing++
		fmt.Fprintf(w, "differs  %s: was %s, is now %s\n         %s\n", name, p.Saved, p.Now.Outcome, why)
	}
	fmt.Fprintf(w, "%d of %d results were earned again\n", len(replayed.Proofs)-differing, len(replayed.Proofs))
	return differing
}
