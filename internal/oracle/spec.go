// Package oracle turns what the runner observed into a judgement. It is pure.
package oracle

import "cmp"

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
)

// Types lists the oracles.
func Types() []Type {
	return []Type{
		CommandExecution, FilesystemMutation, DatabaseMutation, UnauthorizedDBRead, UnauthorizedHTTPAccess,
		AuthenticationBypass, FileDisclosure, OutboundCallback, CrashSanitizer, ResourceExhaustion, ArbitraryAssertion,
	}
}

// Spec is a reproducer's choice of oracle.
type Spec struct {
	Type   Type   `json:"type"`
	Params Params `json:"params,omitzero"`
}

// Params tune an oracle.
type Params struct {
	Canary   string     `json:"canary,omitempty"`
	Secret   string     `json:"secret,omitempty"`
	Probe    []string   `json:"probe,omitempty"`
	MinCPUMs int        `json:"minCpuMs,omitempty"`
	Assert   *Assertion `json:"assert,omitempty"`
	Miss     *Assertion `json:"miss,omitempty"`
	// Expect takes Assert's place for the verify command. No reproducer can set it.
	Expect *Expectation `json:"-"`
}

// Assertion holds when every part that is given holds.
type Assertion struct {
	ExitCode       *int   `json:"exitCode,omitempty"`
	StdoutIncludes string `json:"stdoutIncludes,omitempty"`
	StderrIncludes string `json:"stderrIncludes,omitempty"`
}

// Canary is the name of the canary or watched file that the oracle looks at, or "".
func (s Spec) Canary() string {
	switch s.Type {
	case CommandExecution:
		return cmp.Or(s.Params.Canary, "command")
	case FilesystemMutation:
		return cmp.Or(s.Params.Canary, "fs")
	case DatabaseMutation:
		return cmp.Or(s.Params.Canary, "db")
	}
	return ""
}

// Secret is the name of the secret that the oracle looks for, or "".
func (s Spec) Secret() string {
	switch s.Type {
	case UnauthorizedDBRead:
		return cmp.Or(s.Params.Secret, "db")
	case UnauthorizedHTTPAccess:
		return cmp.Or(s.Params.Secret, "http")
	case AuthenticationBypass:
		return cmp.Or(s.Params.Secret, "auth")
	case FileDisclosure:
		return cmp.Or(s.Params.Secret, "file")
	}
	return ""
}
