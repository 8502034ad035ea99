package report

import (
	"bytes"
	"cmp"
	"compress/gzip"
	"fmt"
	"net/url"
	"slices"
	"strings"

	"proofgate/internal/evidence"
	"proofgate/internal/finding"
	"proofgate/internal/sarif"
)

const sarifToolName = "Proofgate"

const (
	// sarifMaxResults is what code scanning keeps. Left to choose, it goes by severity, and could drop a verified one.
	sarifMaxResults = 5000
	// sarifMaxGzipBytes is the largest upload that GitHub takes.
	sarifMaxGzipBytes = 10_000_000
)

// SARIF is the report for code scanning. Refuted findings and retired proofs are
// not results, which is what closes their alerts. Over GitHub's limits, the least
// urgent results are left out, and a notification says so.
func SARIF(r *evidence.Report) ([]byte, error) { return NamedSARIF(r, "") }

// NamedSARIF is SARIF for one of several gates on the same directory, which must not close each other's alerts.
// Each is a tool of its own, since GitHub expects on a pull request every category that a tool has on the base.
func NamedSARIF(r *evidence.Report, name string) ([]byte, error) {
	all := alertsOf(r)
	for count := min(len(all), sarifMaxResults); ; count /= 2 {
		run := sarif.NewRun(cmp.Or(name, sarifToolName), r.ToolVersion)
		run.AutomationDetails.ID = category(r, name)
		occurrences := map[string]int{}
		for _, build := range all[:count] {
			build().addTo(run, occurrences)
		}
		notify(run, r, len(all)-count)
		var out bytes.Buffer
		if err := run.Write(&out); err != nil || count == 0 || fitsUpload(out.Bytes()) {
			return out.Bytes(), err
		}
	}
}

// fitsUpload compresses at the fastest level: an uploader's result is no larger.
func fitsUpload(data []byte) bool {
	if len(data) < sarifMaxGzipBytes {
		return true
	}
	var packed bytes.Buffer
	w, _ := gzip.NewWriterLevel(&packed, gzip.BestSpeed) // The level is valid.
	_, err := w.Write(data)
	return cmp.Or(err, w.Close()) == nil && packed.Len() < sarifMaxGzipBytes
}

func notify(run *sarif.Run, r *evidence.Report, omitted int) {
	if r.Gate.Result == evidence.ResultError {
		run.Notify(sarif.Error, append([]string{Headline(r)}, strings.Split(r.Gate.Error, "\n")...)...)
	}
	for _, violation := range r.Gate.Violations {
		if violation.FindingID == "" {
			run.Notify(sarif.Warning, violation.Message)
		}
	}
	if omitted > 0 {
		left := counted(omitted, "less urgent result")
		run.Notify(sarif.Warning, fmt.Sprintf("GitHub's limits left no room for %s; %s has them.", left, finding.JSONFile))
	}
}

// category ends in a slash, since GitHub reads it up to the last one. An upload closes every alert
// of its category that it lacks, so a run that did not judge the whole commit has one of its own.
func category(r *evidence.Report, name string) string {
	parts := []string{"proofgate"}
	if inRepository(r.Inputs.PathPrefix) {
		parts = append(parts, fileURI(r, "."))
	}
	if name != "" {
		parts = append(parts, url.QueryEscape(name))
	}
	if len(r.Inputs.Only) > 0 {
		parts = append(parts, "only-"+sarif.Hash(strings.Join(slices.Sorted(slices.Values(r.Inputs.Only)), "\x00")))
	}
	if r.Shard != nil {
		parts = append(parts, fmt.Sprintf("shard-%d-of-%d", r.Shard.Index, r.Shard.Count))
	}
	if slices.Contains(r.Inputs.Command, "--patch") {
		parts = append(parts, "patched")
	}
	return strings.Join(parts, "/") + "/"
}
