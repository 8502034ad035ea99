// Package oracle turns what the runner observed into a judgement. It is pure.
package oracle

import (
	"cmp"
	"slices"

	"proofgate/internal/finding"
)

// Type names an oracle.
type Type string

// The oracles.
const (
	CommandExecution       Type = "command_execution"
	FilesystemMutation     Type = "filesystem_mutation"
	DatabaseMutation       Type = "database_mutation"
	UnauthorizedDBRead     Type = "unauthorized_db_read"
	UnauthorizedHTTPAccess Type = "unauthorized_http_access"
	AuthenticationBypass   Type = "authentication_bypass"
	FileDisclosure         Type = "file_disclosure"
	OutboundCallback       Type = "outbound_callback"
	CrashSanitizer         Type = "crash_sanitizer"
	ResourceExhaustion     Type = "resource_exhaustion"
	ArbitraryAssertion     Type = "arbitrary_assertion"
	ExpressionEvaluation   Type = "expression_evaluation"
	ScriptExecution        Type = "script_execution"
	OpenRedirect           Type = "open_redirect"
	PrototypePollution     Type = "prototype_pollution"
)

// Mechanism is how the runner sees an effect. Each has one observer.
type Mechanism string

// The mechanisms.
const (
	ByFile       Mechanism = "file"
	BySecret     Mechanism = "secret"
	ByCallback   Mechanism = "callback"
	ByCrash      Mechanism = "crash"
	ByCPU        Mechanism = "cpu"
	ByAssertion  Mechanism = "assertion"
	ByExpression Mechanism = "expression"
	ByBrowser    Mechanism = "browser"
	ByRedirect   Mechanism = "redirect"
	ByPrototype  Mechanism = "prototype"
)

// Row is all that is particular to one oracle.
type Row struct {
	Type      Type
	Mechanism Mechanism
	// Params are the keys under params that it reads.
	Params []string
	// Severity is the least that a confirmed effect counts as, or "" where the effect says nothing of that.
	Severity finding.Severity
	// Creates says that the watched file must not exist before the attack, and Database that it is a database.
	Creates, Database bool
	// Requests says that it needs the replies to requests, which a script keeps to itself.
	Requests bool

	// name is that of the canary or the secret, unless params gives another.
	name  string
	judge func(Spec, Observation) Judgement
}

func table() []Row {
	canary, secret, high := []string{"canary"}, []string{"secret"}, finding.High
	return []Row{
		{Type: CommandExecution, Mechanism: ByFile, Params: canary, Severity: finding.Critical, Creates: true, name: "command", judge: creation},
		{Type: FilesystemMutation, Mechanism: ByFile, Params: canary, Severity: high, name: "fs", judge: mutation},
		{Type: DatabaseMutation, Mechanism: ByFile, Params: []string{"canary", "probe"}, Severity: high, Database: true, name: "db", judge: databaseMutation},
		{Type: UnauthorizedDBRead, Mechanism: BySecret, Params: secret, Severity: high, name: "db", judge: disclosure},
		{Type: UnauthorizedHTTPAccess, Mechanism: BySecret, Params: secret, Severity: high, name: "http", judge: disclosure},
		{Type: AuthenticationBypass, Mechanism: BySecret, Params: secret, Severity: high, name: "auth", judge: disclosure},
		{Type: FileDisclosure, Mechanism: BySecret, Params: []string{"secret", "suffix"}, Severity: high, name: "file", judge: disclosure},
		{Type: OutboundCallback, Mechanism: ByCallback, Severity: high, judge: callback},
		{Type: CrashSanitizer, Mechanism: ByCrash, Severity: high, judge: crash},
		{Type: ResourceExhaustion, Mechanism: ByCPU, Params: []string{"minCpuMs"}, judge: exhaustion},
		{Type: ArbitraryAssertion, Mechanism: ByAssertion, Params: []string{"assert", "miss"}, judge: assertion},
		{Type: ExpressionEvaluation, Mechanism: ByExpression, Severity: high, judge: evaluation},
		{Type: PrototypePollution, Mechanism: ByPrototype, Severity: high, judge: pollution},
		{Type: ScriptExecution, Mechanism: ByBrowser, Severity: high, Requests: true, judge: script},
		{Type: OpenRedirect, Mechanism: ByRedirect, Severity: high, Requests: true, judge: redirect},
	}
}

// Types lists the oracles.
func Types() (types []Type) {
	for _, row := range table() {
		types = append(types, row.Type)
	}
	return types
}

// Row is zero for a name that is no oracle's.
func (t Type) Row() Row {
	for _, row := range table() {
		if row.Type == t {
			return row
		}
	}
	return Row{}
}

// Severity is the least that a confirmed proof of a finding in these classes counts as, or "".
func (t Type) Severity(classes []string) finding.Severity {
	isCode := func(class string) bool { return class == "CWE-94" || class == "CWE-95" }
	if t == ExpressionEvaluation && slices.ContainsFunc(classes, isCode) {
		return finding.Critical
	}
	return t.Row().Severity
}

// Mechanism says how the oracle's effect is seen.
func (s Spec) Mechanism() Mechanism { return s.Type.Row().Mechanism }

// Canary is the name of the canary or watched file that the oracle looks at, or "".
func (s Spec) Canary() string { return s.nameFor(ByFile, s.Params.Canary) }

// Secret is the name of the secret that the oracle looks for, or "".
func (s Spec) Secret() string { return s.nameFor(BySecret, s.Params.Secret) }

func (s Spec) nameFor(mechanism Mechanism, given string) string {
	if row := s.Type.Row(); row.Mechanism == mechanism {
		return cmp.Or(given, row.name)
	}
	return ""
}
