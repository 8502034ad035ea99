package gate

import (
	"os"
	"path/filepath"
	"slices"

	"proofgate/internal/finding"
	"proofgate/internal/report"
)

// Begin voids any earlier report, so that a run which is killed leaves no pass behind.
func Begin(options Options) error {
	clearFound(options.Out)
	return report.Begin(options.Out)
}

func (o Options) isOwnReport(path string) bool {
	dir, _ := os.Stat(filepath.Dir(path)) // Without either, the two are not the same.
	out, _ := os.Stat(o.Out)
	return os.SameFile(dir, out) && slices.Contains(finding.ReportFiles(), filepath.Base(path)) && report.IsOwn(path)
}
