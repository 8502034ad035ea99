// Package ledger remembers which instructions an agent has been given, so that each interrupts once and then yields.
package ledger

import (
	"cmp"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"time"

	"go.etcd.io/bbolt"
)

// Status says which rule decided an instruction's fate.
type Status string

// The statuses.
const (
	MissingCorrelationID Status = "missing-correlation-id"
	SameAPIRequest       Status = "same-api-request"
	Acknowledged         Status = "acknowledged"
	TurnCap              Status = "turn-cap"
	Issued               Status = "issued"
	// Failed is for a caller to report when Consult returns an error. Like any failure here, it allows the call.
	Failed Status = "failed"
)

// Blocks reports whether the tool call is interrupted.
func (s Status) Blocks() bool { return s == Issued || s == SameAPIRequest }

// Instruction is one instruct verdict, and the place in a conversation where it was reached.
type Instruction struct {
	Profile, Session, Task, Turn string
	// Request is the model's API request that made the call.
	Request  string
	Policies []string
	Reason   string
	Tool     string
	TTL      time.Duration
	// MaxRounds is how many instructions may interrupt one turn.
	MaxRounds int
}

type record struct {
	Profile string `json:"profile"`
	Session string `json:"session"`
	Task    string `json:"task"`
	Turn    string `json:"turn"`
	State   Status `json:"state"`
	// IssuedTo and AcknowledgedBy are API request ids.
	IssuedTo       string    `json:"issuedTo"`
	AcknowledgedBy string    `json:"acknowledgedBy,omitempty"`
	Expires        time.Time `json:"expires"`
}

func blank(id string) bool { return strings.TrimSpace(id) == "" }

// Consult decides whether an instruction interrupts. What it returns is on disk by then.
func (l *Ledger) Consult(instruction Instruction, now time.Time) (Status, error) {
	if blank(instruction.Session) || blank(instruction.Turn) || blank(instruction.Request) {
		return MissingCorrelationID, nil
	}
	if blank(instruction.Task) {
		instruction.Task = "root"
	}
	var status Status
	err := l.update(func(records *bbolt.Bucket) (err error) {
		status, err = instruction.consult(records, now)
		return err
	})
	if err != nil {
		return Failed, err
	}
	return status, nil
}

func (i Instruction) consult(records *bbolt.Bucket, now time.Time) (Status, error) {
	live, err := purge(records, func(r record) bool { return !r.Expires.After(now) })
	if err != nil {
		return Failed, err
	}
	key := i.key()
	known, found := live[key]
	switch {
	case found && known.State == Issued && known.IssuedTo == i.Request:
		return SameAPIRequest, nil
	case found && known.State == Issued:
		known.State, known.AcknowledgedBy = Acknowledged, i.Request
		return Acknowledged, put(records, key, known)
	case found:
		return Acknowledged, nil
	}
	rounds := 0
	for _, r := range live {
		if r.Profile == i.Profile && r.Session == i.Session && r.Task == i.Task && r.Turn == i.Turn {
			rounds++
		}
	}
	if rounds >= i.MaxRounds {
		return TurnCap, nil
	}
	return Issued, put(records, key, record{
		Profile: i.Profile, Session: i.Session, Task: i.Task, Turn: i.Turn, State: Issued, IssuedTo: i.Request, Expires: now.Add(i.TTL),
	})
}

// Clear forgets a session's instructions.
func (l *Ledger) Clear(profile, session string) error {
	if blank(session) || !l.exists() {
		return nil
	}
	return l.update(func(records *bbolt.Bucket) error {
		_, err := purge(records, func(r record) bool { return r.Profile == profile && r.Session == session })
		return err
	})
}

// purge deletes the records that match, and returns the others.
func purge(records *bbolt.Bucket, matches func(record) bool) (map[string]record, error) {
	kept := map[string]record{}
	var doomed []string
	cursor := records.Cursor()
	for key, value := cursor.First(); key != nil; key, value = cursor.Next() {
		var r record
		if json.Unmarshal(value, &r) != nil || matches(r) {
			doomed = append(doomed, string(key))
		} else {
			kept[string(key)] = r
		}
	}
	for _, key := range doomed {
		if err := records.Delete([]byte(key)); err != nil {
			return nil, err
		}
	}
	return kept, nil
}

func put(records *bbolt.Bucket, key string, r record) error {
	value, err := json.Marshal(r)
	if err != nil {
		return err
	}
	return records.Put([]byte(key), value)
}

// key leaves the tool's arguments out, so that a corrected call counts as the same one.
func (i Instruction) key() string {
	fingerprint := digest(append(slices.Sorted(slices.Values(i.Policies)), i.Reason)...)
	return digest(i.Profile, i.Session, i.Task, i.Turn, fingerprint, cmp.Or(i.Tool, "unknown-tool"))
}

// digest hashes a compact JSON array, with U+2028 and U+2029 as they are.
func digest(parts ...string) string {
	var text strings.Builder
	encoder := json.NewEncoder(&text)
	encoder.SetEscapeHTML(false)
	_ = encoder.Encode(parts) // strings always encode
	plain := strings.NewReplacer(`\\`, `\\`, `\u2028`, "\u2028", `\u2029`, "\u2029", "\n", "").Replace(text.String())
	return fmt.Sprintf("%x", sha256.Sum256([]byte(plain)))
}
