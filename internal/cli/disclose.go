package cli

import (
	"fmt"
	"io"

	"github.com/spf13/pflag"

	"proofgate/internal/evidence"
	"proofgate/internal/github"
)

// disclosure keeps working exploits out of a public job's log, as the Action does.
type disclosure struct{ disclose bool }

func (d *disclosure) addFlag(flags *pflag.FlagSet) {
	flags.BoolVar(&d.disclose, "disclose", false, "print working exploits even in the GitHub Actions log of a public repository")
}

func (d *disclosure) withholds() bool { return !d.disclose && github.LogIsPublic() }

// printable is as much of a report as may be printed. It says so if that is not all.
func (d *disclosure) printable(w io.Writer, r *evidence.Report) *evidence.Report {
	if !d.withholds() {
		return r
	}
	public, note := github.ForLog(r)
	if note != "" {
		fmt.Fprintln(w, note, "--disclose prints them.")
	}
	return public
}
