// Package repro reads, checks and records reproducers, and fills their placeholders.
package repro

import (
	"proofgate/internal/finding"
	"proofgate/internal/oracle"
	"proofgate/internal/request"
)

// Reproducer is a checked, self-contained proof: files beside it are already read in.
// Its texts still hold their placeholders.
type Reproducer struct {
	Link
	Targets []string
	Lang    string
	Files   map[string][]byte
	Pin     []string
	Build   []string
	Setup   []string
	Run     []string
	// Requests stand in place of Run. They go to the last of Services, or else to the policy's application.
	Requests []request.Request
	// Login says to log in first: by OwnLogin or, if that is nil, by the policy's app.login.
	Login    bool
	OwnLogin *request.Login
	Attacks  []Input
	Benign   *Benign
	// Services start in this order.
	Services []Service
	// SinkInReproducer says that the script itself causes the effect, with a value that the code returned.
	SinkInReproducer bool
	Oracle           oracle.Spec
	Watch            map[string]string
	Env              map[string]string
	// Callback is network: callback.
	Callback bool
	// Portable marks agentic-security's form, whose workspace holds only Sources and Files.
	Portable bool
	// Sources maps workspace paths to repository paths.
	Sources map[string]string
	// Digest is the SHA-256, in hex, of the reproducer as compact JSON with sorted keys.
	Digest string
	// document is what Parse read, as JSON values, with the files beside it inlined.
	document map[string]any
}

// Way is all that can bear on how an input comes to the code: everything but the claim, the inputs and the oracle.
func (r *Reproducer) Way() Reproducer {
	way := *r
	way.Link, way.Targets, way.Attacks, way.Benign, way.Oracle = Link{}, nil, nil, nil, oracle.Spec{}
	way.Digest, way.document = "", nil
	return way
}

// Link says which finding a reproducer is about. Any part may be missing.
type Link struct {
	// Finding is the reproducer's own; fields that it leaves out are zero.
	Finding *finding.Finding
	// Function is finding.function. It gives the place where the line cannot, for want of history.
	Function  string
	FindingID string
	Match     *Match
}

// Match picks a finding from a findings file by its place.
type Match struct {
	Rule string `json:"rule,omitempty"`
	File string `json:"file,omitempty"`
	Line int    `json:"line,omitempty"`
}

// Input is an attack or the benign input.
type Input struct {
	Data []byte
	// Label is how reports show it: the text itself, "file NAME" or "N bytes".
	Label string
	// Raw marks bytes in which no placeholder is filled.
	Raw bool
}

// Benign is a benign input, and the text that shows it was served.
type Benign struct {
	Input          Input
	StdoutIncludes string
	StderrIncludes string
}

// Service is a server that the attack is aimed at, or one that it needs.
type Service struct {
	Run  []string          `json:"run"`
	Env  map[string]string `json:"env,omitempty"`
	Port int               `json:"port"`
}

// Entry is a reproducer's file, read or not.
type Entry struct {
	// Path tells proofs apart. It has forward slashes.
	Path string
	// Reproducer is nil if Err is set. Link then holds what could still be read.
	Reproducer *Reproducer
	Link       Link
	Err        error
	// Checksum changes whenever the file, or one beside it that belongs to it, does.
	Checksum string
}

// Placeholder is one use of {{NAME}} or {{NAME:arg}}.
type Placeholder struct {
	Name string
	Arg  string
	// Base64 marks {{INPUT|base64}}.
	Base64 bool
}
