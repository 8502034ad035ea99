package cli

import (
	"errors"
	"os"

	"github.com/spf13/cobra"

	"proofgate/internal/finding"
	"proofgate/internal/report"
)

func mergeCommand() *cobra.Command {
	var out string
	var reportOnly bool
	var log disclosure
	command := &cobra.Command{
		Use:   "merge PATH...",
		Short: "Join the reports of a run's shards, and gate on the whole",
		Long: `Join the reports of a run's shards, and gate on the whole.

Each PATH is a report file, or a directory that is searched for report.json.
The exit code is the whole run's. It is 2 if a shard is missing, repeated,
unfinished or from other inputs. A report is written in every case.`,
		Example: "  proofgate merge shards --out proofgate-out",
		RunE: func(_ *cobra.Command, paths []string) error {
			// The shards are read before anything is written, since --out may hold one.
			merged, err := report.MergePaths(paths, out)
			if err != nil {
				return errors.Join(err, report.Write(out, report.Failed(err)))
			}
			merged.Gate.ReportOnly = merged.Gate.ReportOnly || reportOnly
			if err := report.Write(out, merged); err != nil {
				return err
			}
			report.Terminal(os.Stdout, log.printable(os.Stdout, merged), report.UseColor(os.Stdout))
			return exitWith(merged.Gate.ExitCode())
		},
	}
	command.Flags().StringVar(&out, "out", finding.DefaultOut, "the `DIR` for the merged reports")
	command.Flags().BoolVar(&reportOnly, "report-only", false, "write the same report, but exit 0 in place of 1 or 3")
	log.addFlag(command.Flags())
	return command
}
