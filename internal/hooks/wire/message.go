package wire

import (
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"unicode/utf8"
)

const Version = 1

const (
	Ping             = "ping"
	Hook             = "hook"
	PolicyEvaluation = "policyEvaluation"
	ClearSession     = "clearSession"
)

type Header struct {
	Type            string `json:"type"`
	ProtocolVersion int    `json:"protocolVersion"`
}

func NewHeader(messageType string) Header { return Header{messageType, Version} }

type Request struct {
	Header
	Cwd string `json:"cwd,omitempty"`

	HookEvent string `json:"hookEvent,omitempty"`
	CLI       string `json:"cli,omitempty"`
	Stdin     string `json:"stdin,omitempty"`

	Integration string         `json:"integration,omitempty"`
	Event       string         `json:"event,omitempty"`
	Payload     map[string]any `json:"payload,omitempty"`

	// Ledger asks for an instruct to go through the ledger, or names the session to clear.
	Ledger *LedgerRequest `json:"instructionLedger,omitempty"`
}

type LedgerRequest struct {
	Profile      string `json:"profile"`
	SessionID    string `json:"sessionId"`
	TaskID       string `json:"taskId"`
	TurnID       string `json:"turnId"`
	APIRequestID string `json:"apiRequestId"`
	TTLSeconds   int    `json:"ttlSeconds"`
	MaxRounds    int    `json:"maxRounds"`
}

type HookResult struct {
	Header
	ExitCode int    `json:"exitCode"`
	Stdout   string `json:"stdout"`
	Stderr   string `json:"stderr"`
}

type PolicyResult struct {
	Header
	Decision        string        `json:"decision"`
	PolicyNames     []string      `json:"policyNames"`
	Reason          *string       `json:"reason"`
	MatchedPolicies []string      `json:"matchedPolicies"`
	DurationMs      int64         `json:"durationMs"`
	ToolName        *string       `json:"toolName"`
	Ledger          *LedgerResult `json:"instructionLedger,omitempty"`
	// NextCwd is our addition: where a command would leave its shell, if in another directory.
	NextCwd string `json:"nextCwd,omitempty"`
}

type LedgerResult struct {
	Block  bool   `json:"block"`
	Status string `json:"status"`
}

type Error struct {
	Header
	Message string `json:"message"`
}

func NewError(cause error) Error { return Error{NewHeader("error"), cause.Error()} }

type VersionError struct{ Version float64 }

func (e VersionError) Error() string {
	return fmt.Sprintf("protocol version mismatch: the client speaks version %.0f, and this daemon version %d", e.Version, Version)
}

func ParseRequest(body []byte) (Request, error) {
	if !utf8.Valid(body) {
		return Request{}, errors.New("the body is not UTF-8")
	}
	var m members
	if err := json.Unmarshal(body, &m.values); err != nil {
		return Request{}, err
	}
	request := Request{Header: NewHeader(required[string](&m, "type"))}
	version := required[float64](&m, "protocolVersion")
	switch {
	case m.err != nil:
		return Request{}, m.err
	case version != math.Trunc(version):
		return Request{}, errors.New("protocolVersion is not an integer")
	case version != Version:
		return Request{}, VersionError{version}
	}
	switch request.Type {
	case Ping:
	case Hook:
		request.HookEvent, request.CLI, request.Stdin = required[string](&m, "hookEvent"), required[string](&m, "cli"), required[string](&m, "stdin")
		request.Cwd = optional(&m, "cwd", "")
	case PolicyEvaluation:
		request.Integration, request.Event = required[string](&m, "integration"), required[string](&m, "event")
		request.Payload, request.Cwd = required[map[string]any](&m, "payload"), optional(&m, "cwd", "")
		if m.values["instructionLedger"] != nil {
			request.Ledger = parseLedger(&m)
		}
	case ClearSession:
		request.Ledger = parseLedger(&m)
	default:
		return Request{}, errors.New("unknown type of request")
	}
	return request, m.err
}

func parseLedger(outer *members) *LedgerRequest {
	m := &members{values: required[map[string]any](outer, "instructionLedger")}
	ledger := &LedgerRequest{
		Profile: optional(m, "profile", "default"), SessionID: optional(m, "sessionId", ""), TaskID: optional(m, "taskId", ""),
		TurnID: optional(m, "turnId", ""), APIRequestID: optional(m, "apiRequestId", ""),
		TTLSeconds: int(min(max(optional(m, "ttlSeconds", 3600.0), 60), 86_400)),
		MaxRounds:  int(min(max(optional(m, "maxRounds", 2.0), 0), 10)),
	}
	outer.err = errors.Join(outer.err, m.err)
	return ledger
}

type members struct {
	values map[string]any
	err    error
}

func required[T any](m *members, key string) T {
	value, fits := m.values[key].(T)
	if !fits {
		m.err = errors.Join(m.err, fmt.Errorf("%s is missing, or of the wrong type", key))
	}
	return value
}

func optional[T any](m *members, key string, absent T) T {
	if m.values[key] == nil {
		return absent
	}
	return required[T](m, key)
}
