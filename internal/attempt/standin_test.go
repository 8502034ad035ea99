package attempt

import (
	"testing"

	"proofgate/internal/finding"
	"proofgate/internal/witness"
)

func TestASpyCallsTheOriginalWithWhatItGot(t *testing.T) {
	const attack, command = "x; touch canary1", "echo x; touch canary1"
	shell := func(call string, through ...string) witness.Sink {
		return witness.Sink{Kind: witness.Shell, Call: call, Text: command, Through: through}
	}
	for _, c := range []struct {
		replaced string
		got      witness.Values
		sink     witness.Sink
		want     bool
	}{
		{"subprocess.run", witness.Values{command}, shell("subprocess.Popen", "subprocess.run"), true},
		{"posix.system", witness.Values{command}, shell("os.system"), true},
		{"app.execCommand", witness.Values{"sh", "-c", command}, shell("exec.Command"), true},
		{"subprocess.run", witness.Values{"echo", attack}, shell("subprocess.Popen", "subprocess.run"), false},
		{"app.run", witness.Values{command}, shell("subprocess.Popen", "subprocess.run"), false},
		{"json.loads", witness.Values{attack}, witness.Sink{Call: "pickle.loads", Text: attack}, false},
	} {
		trace := Trace{marks: marks{Input: attack}, Log: witness.Log{Sinks: []witness.Sink{c.sink}}}
		if got := trace.isSpy(witness.StandIn{Name: c.replaced, Values: c.got}); got != c.want {
			t.Errorf("%s, given %q, and then %s: got %v", c.replaced, c.got, c.sink.Call, got)
		}
	}
}

func TestAnOverrideCountsOnlyBeforeTheSink(t *testing.T) {
	const attack = "x; touch canary1"
	sinks := []witness.Sink{{Kind: witness.Shell, Text: "echo " + attack, Stack: []finding.Frame{{Owner: finding.OwnerRepository}}}}
	for _, c := range []struct {
		name        string
		sinksBefore int
		want        bool
	}{{"clean", 0, true}, {"reply", 1, false}, {"auditEvent", 0, false}, {"checkLogin", 0, true}} {
		handed := []witness.StandIn{{Name: c.name, Values: witness.Values{attack}, SinksBefore: c.sinksBefore, Overrides: true}}
		if _, got := (Trace{marks: marks{Input: attack}, Log: witness.Log{Sinks: sinks, Handed: handed}}).override(); got != c.want {
			t.Errorf("%s: got %v", c.name, got)
		}
	}
}
