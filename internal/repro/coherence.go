package repro

import (
	"slices"

	"proofgate/internal/decode"
	"proofgate/internal/oracle"
	"proofgate/internal/request"
)

// checkCoherent finds keys that are each well formed, and cannot work together.
func (r *reader) checkCoherent() {
	r.checkInputsReachCode()
	r.checkOracleCanFire()
	out := &r.out
	if out.SinkInReproducer && out.Benign == nil {
		r.root.Get("sink").Fail("sink: reproducer needs benign", "add a benign input, to show that the script does not cause the effect for every value")
	}
	targets := out.Targets
	if len(targets) == 0 && out.Finding != nil && out.Finding.File != "" {
		targets = []string{out.Finding.File}
		if out.FindingID == "" && out.Match == nil {
			r.root.Get("finding").Get("file").Check(checkPath(out.Finding.File))
		}
	}
	for _, pinned := range out.Pin {
		if slices.Contains(targets, pinned) {
			r.root.Get("pin").Fail(decode.Quote(pinned)+" is the code under test, so it cannot belong to the proof", "pin only tests and their data")
		}
	}
}

func (r *reader) checkInputsReachCode() {
	passInput := "pass {{INPUT}} or {{INPUT_FILE}} in run, or "
	if r.out.Requests != nil {
		passInput = "put {{INPUT}} in a request, or "
	}
	at, used := r.used["INPUT"]
	if !used {
		at, used = r.used["INPUT_FILE"]
	}
	switch {
	case used && len(r.out.Attacks) == 0:
		at.Fail("{{INPUT}} and {{INPUT_FILE}} have no value without attacks", "list the inputs under attacks, or write the attack into the script")
	case !used && len(r.out.Attacks) > 0:
		r.root.Get("attacks").Fail("nothing hands them to the code", passInput+"remove attacks")
	case !used && r.out.Benign != nil:
		r.root.Get("benign").Fail("nothing hands its input to the code", passInput+"remove benign")
	}
}

func (r *reader) checkOracleCanFire() {
	at, out := r.root.Get("oracle"), &r.out
	_, hasCanary := r.used["CANARY"]
	switch row := out.Oracle.Type.Row(); {
	case row.Mechanism == oracle.ByCallback && !out.Callback:
		at.Fail(string(row.Type)+" needs the runner's listener", "add network: callback")
	case row.Mechanism == oracle.ByCPU && out.Benign == nil:
		at.Fail(string(row.Type)+" needs benign", "add a benign input, whose CPU time the attack's is compared with")
	case row.Requests && out.Requests == nil:
		at.Fail(string(row.Type)+" looks at the replies to requests", "give requests in place of run")
	case row.Requests && !showsInput(out):
		at.Fail(string(row.Type)+" looks at what a browser could be shown, and no link or form leads there from the attack",
			"send it in a GET or a form, or add the GET that shows it")
	case out.Requests == nil && slices.ContainsFunc(out.Attacks, func(in Input) bool { return UsesIn(out.Oracle, in.Texts()).Has("CONDITION") }):
		r.root.Get("attacks").Fail("{{CONDITION}} is judged by a series of requests", "give requests in place of run, or use {{EXPRESSION}}")
	case row.Database && len(out.Watch) == 0 && out.Oracle.Params.Probe == nil && !hasCanary:
		at.Fail(string(row.Type)+" has no database to look at", "add watch: {"+out.Oracle.Canary()+": PATH} for a file, or params.probe for a server")
	}
}

// showsInput reports whether a browser could make the request that has the attack, or a later one.
func showsInput(r *Reproducer) bool {
	first := slices.IndexFunc(r.Requests, func(sent request.Request) bool {
		return UsesIn(r.Oracle, request.Texts(sent)).Has("INPUT", "NONCE")
	})
	return slices.ContainsFunc(r.Requests[max(first, 0):], request.Request.Navigates)
}
