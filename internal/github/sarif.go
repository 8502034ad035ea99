package github

import (
	"bytes"
	"cmp"
	"compress/gzip"
	"context"
	"encoding/base64"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"time"

	"proofgate/internal/evidence"
	"proofgate/internal/finding"
	"proofgate/internal/report"
)

const sarifPolls = 4

// whyNoUpload says why a report would close alerts that are still true, or is "".
func whyNoUpload(r *evidence.Report, isDefaultBranch bool) string {
	switch {
	case r.Gate.Result == evidence.ResultError:
		return "the gate could not run"
	case slices.ContainsFunc(r.Gate.Violations, func(v evidence.Violation) bool { return v.Rule == evidence.RuleInconclusive && v.FindingID == "" }),
		slices.ContainsFunc(r.Inputs.Files, func(file evidence.FindingsFile) bool { return file.Incomplete }):
		return "some findings could not be read"
	case isDefaultBranch && report.CountWithheld(r) > 0:
		return "the saved report lacks its withheld findings"
	}
	return ""
}

// uploadSARIF sends the whole report for the default branch, whose alerts only maintainers see.
// Other refs get the public one, since a pull request shows its alerts to everyone.
func (j *job) uploadSARIF(ctx context.Context, full, public *evidence.Report) error {
	r := public
	if j.to.defaultBranch == report.TheHead {
		r = full
	}
	if why := whyNoUpload(r, j.to.defaultBranch == report.TheHead); why != "" {
		j.console.say("No SARIF was uploaded, so that no alert closes: " + why + ".")
		return nil
	}
	encoded, err := j.encodeSARIF(r)
	if err != nil {
		return err
	}
	var receipt struct {
		ID string `json:"id"`
	}
	upload := map[string]string{"commit_sha": j.to.analysed, "ref": j.to.ref, "sarif": encoded}
	if err := j.api.call(ctx, http.MethodPost, "code-scanning/sarifs", upload, &receipt); err != nil || receipt.ID == "" {
		return err
	}
	return j.awaitProcessing(ctx, receipt.ID, r == public)
}

func (j *job) encodeSARIF(r *evidence.Report) (string, error) {
	name := j.in.checkName
	if name == defaultCheckName {
		name = ""
	}
	data, err := report.NamedSARIF(r, name)
	if err != nil {
		return "", err
	}
	var packed bytes.Buffer
	w := gzip.NewWriter(&packed)
	_, err = io.WriteString(w, j.token.redact(string(data)))
	err = cmp.Or(err, w.Close())
	return base64.StdEncoding.EncodeToString(packed.Bytes()), err
}

// awaitProcessing repeats GitHub's reasons only if mayQuote, since they may quote the file.
func (j *job) awaitProcessing(ctx context.Context, id string, mayQuote bool) error {
	for poll := range sarifPolls {
		if poll > 0 {
			_ = j.api.sleep(ctx, time.Second<<(poll-1)) // If the job is cancelled, the request says so.
		}
		var upload struct {
			Status string   `json:"processing_status"`
			Errors []string `json:"errors"`
		}
		switch err := j.api.call(ctx, http.MethodGet, "code-scanning/sarifs/"+url.PathEscape(id), nil, &upload); {
		case err != nil:
			j.console.say("The SARIF file was uploaded, and its status cannot be read: " + explain(err, "security-events: read"))
			return nil
		case upload.Status == "failed" && mayQuote:
			return fmt.Errorf("GitHub failed to process it: %s", finding.Clip(strings.Join(upload.Errors, "; "), maxLineBytes))
		case upload.Status == "failed":
			return errors.New("GitHub failed to process it: see the tool's status under code scanning")
		case upload.Status != "pending":
			return nil
		}
	}
	j.console.say("The SARIF file was uploaded, and GitHub is still processing it.")
	return nil
}
