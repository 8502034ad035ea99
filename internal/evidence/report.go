// Package evidence holds the types that report.json is made of.
package evidence

import (
	"encoding/json"
	"slices"
	"time"

	"proofgate/internal/finding"
)

// The format's name and version.
const (
	Schema  = "proofgate/report"
	Version = 1
)

// ToolVersion is Proofgate's own version. A release sets it when it links.
var ToolVersion = "0.1.0-dev"

// Report is report.json.
type Report struct {
	Schema      string `json:"schema"`
	Version     int    `json:"version"`
	ToolVersion string `json:"toolVersion"`
	// Revision is the head's commit; it is "" without git.
	Revision     string `json:"revision"`
	BaseRevision string `json:"baseRevision,omitempty"`
	// Tree identifies the head's files, uncommitted changes included.
	Tree       string    `json:"tree,omitempty"`
	StartedAt  time.Time `json:"startedAt"`
	DurationMs int64     `json:"durationMs"`
	Gate       Decision  `json:"gate"`
	// Findings keep their input order; then come the proofs' own, by path. It is never nil.
	Findings []Assessment `json:"findings"`
	// NotChecked says, a sentence an item, what this run did not look at.
	NotChecked []string `json:"notChecked,omitempty"`
	Inputs     Inputs   `json:"inputs"`
	Shard      *Shard   `json:"shard,omitempty"`
	Scans      []Scan   `json:"scans,omitempty"`
	// UnchangedScans are of paths that the change leaves alone. They go into SARIF only, to keep their alerts open.
	UnchangedScans []Scan `json:"unchangedScans,omitempty"`
	Audit          *Audit `json:"audit,omitempty"`
	// Apps are the applications that the search started, or tried to.
	Apps []App `json:"apps,omitempty"`
	// Reproducers maps each digest in the findings to that reproducer, whole, for a replay.
	Reproducers map[string]json.RawMessage `json:"reproducers,omitempty"`
}

// AllScans lists the scans of changed and unchanged paths.
func (r *Report) AllScans() []Scan { return slices.Concat(r.Scans, r.UnchangedScans) }

// Inputs records what the run was given.
type Inputs struct {
	// Digest covers the revisions, policy, findings and reproducers. Shards of one run share it.
	Digest string `json:"digest"`
	// Command is the argv that repeats the run, from "proofgate run" on, without --only, --shard and --out.
	Command []string `json:"command,omitempty"`
	// Only holds the ids that the run was narrowed to.
	Only   []string     `json:"only,omitempty"`
	Policy PolicySource `json:"policy"`
	// Files are the findings files.
	Files []FindingsFile `json:"files,omitempty"`
	// Proofs are the folders in which reproducers were looked for.
	Proofs []ProofsFolder `json:"proofs,omitempty"`
	// PathPrefix is the repository's place in its git work tree, such as "services/api/", or "".
	PathPrefix string `json:"pathPrefix,omitempty"`
}

// PolicySource is the policy that judged the run.
type PolicySource struct {
	// From is defaults, head, base or file.
	From string `json:"from"`
	Path string `json:"path,omitempty"`
	Text string `json:"text,omitempty"`
	// HeadDiffers says that the head has another policy, which was not used.
	HeadDiffers bool `json:"headDiffers,omitempty"`
}

// FindingsFile is what one findings file held.
type FindingsFile struct {
	Path   string `json:"path"`
	Format string `json:"format"`
	Active int    `json:"active"`
	// These results are counted, and are not among the findings.
	Suppressed int `json:"suppressed,omitempty"`
	Passed     int `json:"passed,omitempty"`
	Absent     int `json:"absent,omitempty"`
	// Incomplete says that the scanner reported its own failure.
	Incomplete bool `json:"incomplete,omitempty"`
}

// ProofsFolder is how many reproducers one folder held.
type ProofsFolder struct {
	Path  string `json:"path"`
	Count int    `json:"count"`
}

// Shard is one part of a run that is spread over several jobs.
type Shard struct {
	// Index counts from 1.
	Index int `json:"index"`
	Count int `json:"count"`
	// Total is the number of findings in the whole run, and Positions gives each of this shard's its index there.
	Total     int   `json:"total"`
	Positions []int `json:"positions"`
}

// Scan is the static scan of a directory from scan.paths, or of a reproducer that was not safe.
type Scan struct {
	// Path is relative to the repository.
	Path    string `json:"path"`
	Profile string `json:"profile"`
	// Verdict is safe, caution or dangerous.
	Verdict string `json:"verdict"`
	// Origin is set for a reproducer.
	Origin   Origin        `json:"origin,omitempty"`
	Findings []ScanFinding `json:"findings"`
}

// ScanFinding is one match of a scan rule.
type ScanFinding struct {
	Rule     string           `json:"rule"`
	Severity finding.Severity `json:"severity"`
	Category string           `json:"category"`
	// File is relative to the repository; Line is 0 for a finding about the whole file.
	File        string `json:"file"`
	Line        int    `json:"line"`
	Match       string `json:"match"`
	Description string `json:"description"`
	// OnHead is as in an Assessment.
	OnHead *Lines `json:"onHead,omitempty"`
}

// Audit summarises the receipt of an agent's trajectory.
type Audit struct {
	Qualified      bool     `json:"qualified"`
	Classification string   `json:"classification"`
	Blockers       []string `json:"blockers"`
	// Receipt is the whole of it, which is also saved as audit-receipt.json.
	Receipt json.RawMessage `json:"receipt"`
}
