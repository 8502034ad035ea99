// Package policy holds the policy file, and the pure decision from findings and proofs to a result.
package policy

import (
	"proofgate/internal/app"
	"proofgate/internal/evidence"
	"proofgate/internal/finding"
	"proofgate/internal/proof"
	"proofgate/internal/sandbox"
	"proofgate/internal/search"
	"proofgate/internal/workspace"
)

// DefaultPath is where a repository keeps its policy.
const DefaultPath = finding.PolicyFile

// Policy is a checked policy file, with the defaults filled in.
type Policy struct {
	FailOn           finding.Severity  `json:"failOn"`
	OnPreexisting    Action            `json:"onPreexisting"`
	OnUnproven       Action            `json:"onUnproven"`
	OnInconclusive   Action            `json:"onInconclusive"`
	ForcedClasses    []string          `json:"forcedClasses"`
	CriticalRequires []finding.State   `json:"criticalRequires"`
	Proof            proof.Options     `json:"proof"`
	Sandbox          sandbox.Options   `json:"sandbox"`
	Workspace        workspace.Options `json:"workspace"`
	Apps             []app.Options     `json:"app"`
	Search           search.Options    `json:"search"`
	Fix              Fix               `json:"fix"`
	Waivers          []evidence.Waiver `json:"waivers"`
	Scan             Scan              `json:"scan"`
	Audit            Audit             `json:"audit"`
	Comments         Comments          `json:"comments"`
	Hooks            Hooks             `json:"hooks"`
}

// Action is what a condition does to the gate.
type Action string

// The actions.
const (
	Warn Action = "warn"
	Fail Action = "fail"
)

// Fix says what a fix must pass beside its proof.
type Fix struct {
	Tests []string `json:"tests"`
}

// Scan names the plugin and skill directories to scan.
type Scan struct {
	Paths []string `json:"paths"`
}

// Audit says whether a run must come with an agent's trajectory.
type Audit struct {
	Required bool `json:"required"`
}

// Comments names the logins whose pull-request comments may carry reproducers.
type Comments struct {
	Authors []string `json:"authors"`
}

// Default is what an empty policy file means.
func Default() Policy {
	return Policy{
		FailOn:         finding.High,
		OnPreexisting:  Warn,
		OnUnproven:     Warn,
		OnInconclusive: Fail,
		ForcedClasses:  []string{"CWE-362", "CWE-416", "HG-ASYNC", "HG-PARTIAL-WRITE"},
		Proof:          proof.DefaultOptions(),
		Sandbox:        sandbox.DefaultOptions(),
		Workspace:      workspace.DefaultOptions(),
		Search:         search.DefaultOptions(),
	}
}
