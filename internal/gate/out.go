package gate

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"proofgate/internal/finding"
	"proofgate/internal/report"
)

// Begin voids any earlier report, so that a run which is killed leaves no pass behind.
// It refuses to write over a findings file that has the name of a report.
func Begin(options Options) error {
	for _, name := range finding.ReportFiles() {
		path := filepath.Join(options.Out, name)
		if info, err := os.Stat(path); err != nil || report.IsOwn(path) || !options.readsFindingsFrom(info) {
			continue
		}
		report.RemoveOwn(options.Out)
		return fmt.Errorf("%s is a findings file, and the report would replace it\ngive --out another directory, or the file another name", path)
	}
	return report.Begin(options.Out)
}

func (o Options) readsFindingsFrom(file os.FileInfo) bool {
	return slices.ContainsFunc(o.Findings, func(pattern string) bool {
		paths, _ := o.expand(pattern) // Reading the findings reports a bad pattern.
		return slices.ContainsFunc(paths, func(path string) bool {
			info, _ := os.Stat(path) // Without it, the two are not the same.
			return os.SameFile(info, file)
		})
	})
}

func (o Options) isOwnReport(path string) bool {
	dir, _ := os.Stat(filepath.Dir(path)) // Without either, the two are not the same.
	out, _ := os.Stat(o.Out)
	return os.SameFile(dir, out) && slices.Contains(finding.ReportFiles(), filepath.Base(path)) && report.IsOwn(path)
}
