package proof

import (
	"context"
	"strings"

	"proofgate/internal/attempt"
	"proofgate/internal/oracle"
	"proofgate/internal/repro"
)

// A right fix of a request forgery refuses the loopback, which is the only address that answers in the sandbox.
// So it may well refuse the benign input too, if that is the loopback, or a bare word such as a search writes.

func hasLocalBenign(r *repro.Reproducer) bool {
	if r.Benign == nil || r.Oracle.Mechanism() != oracle.ByCallback {
		return false
	}
	input := string(r.Benign.Input.Data)
	return strings.Contains(input, "127.0.0.1") || strings.Contains(input, "localhost") || !strings.Contains(input, ".")
}

// runPublic looks for an address that gets to the place's call where the benign input is turned away. The call then
// fails, for want of a network. Behind a login, a stub or a renamed field, none gets there.
func (t *trial) runPublic(ctx context.Context) {
	calls := func(run attempt.Result) bool { return run.Reach.Ran && run.Reach.Acted }
	if !t.localBenign || t.triedPublic || calls(t.benign.runs[0]) || !t.benign.runs[0].Reach.FunctionRan {
		return
	}
	t.triedPublic = true
	send := func(address string) attempt.Result {
		job := benignJob(t.revision, t.version.Subject)
		job.Input = repro.NewInput(address)
		return t.runner.Run(ctx, job)
	}
	refuses := func(address string) bool {
		run := send(address)
		return !unfinished(run) && run.Reach.FunctionRan && !calls(run)
	}
	for _, address := range t.publicAddresses() {
		run := send(address)
		if !calls(run) || run.Hit() {
			continue
		}
		// The listener speaks no TLS, so no variant would show that the loopback gets through in such an address.
		rest, overTLS := strings.CutPrefix(address, "https://")
		host, _, _ := strings.Cut(rest, "/")
		if !overTLS || refuses("https://"+host+"@127.0.0.1:9/") && refuses("https://2130706433:9/") {
			t.public, t.publicAddress = &run, address
			return
		}
	}
}

// publicAddresses are any name and number, and then the hosts that the place's file spells out, which it may allow.
func (t *trial) publicAddresses() []string {
	addresses := []string{"http://1.2.3.4/", "https://1.2.3.4/", "https://example.com/"}
	for _, address := range t.variantContext().Addresses {
		addresses = append(addresses, "http://"+address, "https://"+address)
	}
	return addresses
}
