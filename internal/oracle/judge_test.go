package oracle

import (
	"fmt"
	"strings"
	"syscall"
	"testing"
	"time"

	"proofgate/internal/finding"
)

func TestJudge(t *testing.T) {
	exited := func(code int) Exit { return Exit{Ended: true, Code: code} }
	killed := func(signal syscall.Signal) Exit { return Exit{Ended: true, Code: -1, Signal: signal} }
	fault := func(code finding.Code) *finding.Reason { return &finding.Reason{Code: code, Text: "fault"} }
	of := func(kind Type) Spec { return Spec{Type: kind} }
	asserting := func(assert, miss *Assertion) Spec {
		return Spec{ArbitraryAssertion, Params{Assert: assert, Miss: miss}}
	}
	growing := func(o Observation) Observation {
		for i := range o.Series {
			o.Series[i].Text = strings.Repeat(o.Series[i].Text+" ", i+1)
		}
		return o
	}
	series := func(ifTrue, ifFalse string) Observation {
		o := Observation{Armed: true}
		for i := range SeriesLength {
			text := map[bool]string{true: ifTrue, false: ifFalse}[i%2 == 0]
			o.Series = append(o.Series, Reply{Truth: i%2 == 0, Text: fmt.Sprint(text, " echo", i)})
		}
		return o
	}
	created := []FileChange{{Exists: true, Changed: true}}
	inRepository := &Crash{Headline: "overflow", HasStack: true, NamesRepository: true}
	const seen, none = finding.CodeEffectSeen, finding.CodeNoEffect

	for name, c := range map[string]struct {
		spec Spec
		o    Observation
		want finding.Code
	}{
		"canary made":                {of(CommandExecution), Observation{Files: created}, seen},
		"canary absent":              {of(CommandExecution), Observation{Armed: true, Files: []FileChange{{}}}, none},
		"canary unarmed":             {of(CommandExecution), Observation{}, finding.CodeUnarmed},
		"timeout":                    {of(CommandExecution), Observation{Armed: true, Fault: fault(finding.CodeTimedOut)}, finding.CodeTimedOut},
		"timeout after the effect":   {of(CommandExecution), Observation{Files: created, Fault: fault(finding.CodeTimedOut)}, seen},
		"report cut off, exit 0":     {of(CrashSanitizer), Observation{Target: exited(0), Crash: &Crash{Headline: "overflow"}}, finding.CodeCrashUnclear},
		"a part broke":               {of(CommandExecution), Observation{Armed: true, Unsound: fault(finding.CodeDiedOfSignal)}, finding.CodeDiedOfSignal},
		"a part broke, with effect":  {of(CommandExecution), Observation{Files: created, Unsound: fault(finding.CodeDiedOfSignal)}, seen},
		"a child's -11 as exit code": {of(CrashSanitizer), Observation{Target: exited(245)}, finding.CodeCrashUnclear},
		"signal without the effect":  {of(CommandExecution), Observation{Armed: true, Exit: killed(syscall.SIGSEGV)}, finding.CodeDiedOfSignal},
		"signal of a shell's child":  {of(CommandExecution), Observation{Armed: true, Exit: Exit{Ended: true, Code: 137, Shell: true}}, finding.CodeDiedOfSignal},
		"file created":               {of(FilesystemMutation), Observation{Files: created}, seen},
		"file changed":               {of(FilesystemMutation), Observation{Files: []FileChange{{Existed: true, Exists: true, Changed: true}}}, seen},
		"file removed":               {of(FilesystemMutation), Observation{Files: []FileChange{{Existed: true, Changed: true}}}, seen},
		"file as setup left it":      {of(FilesystemMutation), Observation{Armed: true, Files: []FileChange{{Existed: true, Exists: true}}}, none},
		"probe changed":              {of(DatabaseMutation), Observation{Probe: &Probe{Changed: true}}, seen},
		"probe the same":             {of(DatabaseMutation), Observation{Armed: true, Probe: &Probe{}}, none},
		"probe failed":               {of(DatabaseMutation), Observation{Armed: true, Probe: &Probe{Failure: "exit 1", Changed: true}}, finding.CodeProbeFailed},
		"secret on stdout":           {of(UnauthorizedDBRead), Observation{Secret: Sighting{Stdout: true}, ScriptHoldsSecret: true}, seen},
		"secret on stderr":           {of(UnauthorizedHTTPAccess), Observation{Secret: Sighting{Stderr: true}}, seen},
		"secret in a traceback":      {of(AuthenticationBypass), Observation{Armed: true, Secret: Sighting{Stderr: true}, ScriptHoldsSecret: true}, none},
		"secret unarmed":             {of(FileDisclosure), Observation{}, finding.CodeUnarmed},
		"callback reached":           {of(OutboundCallback), Observation{Callback: true}, seen},
		"callback silent":            {of(OutboundCallback), Observation{Armed: true}, none},
		"callback unarmed":           {of(OutboundCallback), Observation{}, finding.CodeUnarmed},
		"segfault":                   {of(CrashSanitizer), Observation{Target: killed(syscall.SIGSEGV)}, seen},
		"killed is no crash":         {of(CrashSanitizer), Observation{Target: killed(syscall.SIGKILL)}, finding.CodeDiedOfSignal},
		"139 from a shell":           {of(CrashSanitizer), Observation{Target: Exit{Ended: true, Code: 139, Shell: true}}, seen},
		"139 from anything else":     {of(CrashSanitizer), Observation{Target: exited(139)}, finding.CodeCrashUnclear},
		"plain failure":              {of(CrashSanitizer), Observation{Target: exited(1)}, none},
		"report":                     {of(CrashSanitizer), Observation{Target: exited(1), Crash: inRepository}, seen},
		"report with exit 0":         {of(CrashSanitizer), Observation{Target: exited(0), Crash: inRepository}, finding.CodeCrashUnclear},
		"report of other code":       {of(CrashSanitizer), Observation{Target: killed(syscall.SIGABRT), Crash: &Crash{HasStack: true}}, finding.CodeCrashUnclear},
		"sanitizer did not start":    {of(CrashSanitizer), Observation{Target: exited(1), Crash: &Crash{ToolFailed: true}}, finding.CodeSanitizerFailed},
		"crash for want of memory":   {of(CrashSanitizer), Observation{Target: killed(syscall.SIGSEGV), Fault: fault(finding.CodeLimitHit)}, finding.CodeLimitHit},
		"slow":                       {of(ResourceExhaustion), Observation{CPU: time.Second, BenignCPU: 100 * time.Millisecond}, seen},
		"slow for any input":         {of(ResourceExhaustion), Observation{CPU: time.Second, BenignCPU: 101 * time.Millisecond}, none},
		"below the floor":            {of(ResourceExhaustion), Observation{CPU: 999 * time.Millisecond, BenignCPU: time.Millisecond}, none},
		"own floor":                  {Spec{ResourceExhaustion, Params{MinCPUMs: 50}}, Observation{CPU: 50 * time.Millisecond, BenignCPU: time.Millisecond}, seen},
		"asleep":                     {of(ResourceExhaustion), Observation{BenignCPU: time.Millisecond, Fault: fault(finding.CodeTimedOut)}, finding.CodeTimedOut},
		"no baseline":                {of(ResourceExhaustion), Observation{CPU: time.Minute}, finding.CodeNoBaseline},
		"every part holds":           {asserting(&Assertion{ExitCode: new(1), StdoutIncludes: "x"}, nil), Observation{Exit: exited(1), Assert: Sighting{Stdout: true}}, seen},
		"one part holds":             {asserting(&Assertion{ExitCode: new(1), StderrIncludes: "x"}, nil), Observation{Exit: exited(1), Assert: Sighting{Stdout: true}}, none},
		"exit code of a failed load": {asserting(&Assertion{ExitCode: new(1)}, nil), Observation{Exit: exited(1), Fault: fault(finding.CodeCouldNotLoad)}, finding.CodeCouldNotLoad},
		"exit 0 of a stopped run":    {asserting(&Assertion{ExitCode: new(0)}, nil), Observation{Fault: fault(finding.CodeTimedOut)}, finding.CodeTimedOut},
		"text before a timeout":      {asserting(&Assertion{StdoutIncludes: "x"}, nil), Observation{Assert: Sighting{Stdout: true}, Fault: fault(finding.CodeTimedOut)}, seen},
		"test passed":                {asserting(&Assertion{StdoutIncludes: "FAIL"}, &Assertion{StdoutIncludes: "PASS"}), Observation{Exit: exited(0), Miss: Sighting{Stdout: true}}, none},
		"database never there":       {of(DatabaseMutation), Observation{Armed: true, NoDatabase: "a.db"}, finding.CodeUnarmed},
		"value shown":                {of(ExpressionEvaluation), Observation{Value: Sighting{Stdout: true}}, seen},
		"rows follow":                {of(ExpressionEvaluation), series("<tr>a</tr><tr>b</tr>", "<tr>a</tr>"), seen},
		"rows repeat":                {of(ExpressionEvaluation), series("a a", "a"), seen},
		"rows grow in true replies":  {of(ExpressionEvaluation), growing(series("row ", "")), seen},
		"rows grow in all":           {of(ExpressionEvaluation), growing(series("row ", "row ")), none},
		"only the echo differs":      {of(ExpressionEvaluation), series("nothing for", "nothing for"), none},
		"too short a series":         {of(ExpressionEvaluation), Observation{Armed: true, Series: []Reply{{true, "a"}, {false, "b"}}}, none},
		"polluted":                   {of(PrototypePollution), Observation{Polluted: true}, seen},
		"no Node was watched":        {of(PrototypePollution), Observation{Armed: true}, finding.CodeUnarmed},
		"test skipped":               {asserting(&Assertion{StdoutIncludes: "FAIL"}, &Assertion{StdoutIncludes: "PASS"}), Observation{Exit: exited(0)}, finding.CodeMissNotShown},
	} {
		t.Run(name, func(t *testing.T) {
			answer, known := map[finding.Code]Answer{seen: Fired, none: NotFired}[c.want]
			if !known {
				answer = Inconclusive
			}
			if got := Judge(c.spec, c.o); got.Code != c.want || got.Answer != answer || got.Text == "" {
				t.Errorf("got %+v, want %s with code %s", got, answer, c.want)
			}
		})
	}
}

func TestNoOracleMissesOnAFaultyRun(t *testing.T) {
	for _, kind := range Types() {
		spec := Spec{kind, Params{Assert: &Assertion{StdoutIncludes: "x"}}}
		o := Observation{Armed: true, BenignCPU: time.Millisecond, NodeWatched: true}
		if got := Judge(spec, o); got.Answer != NotFired {
			t.Errorf("%s on a quiet run: %+v", kind, got)
		}
		o.Fault = &finding.Reason{Code: finding.CodeLimitHit}
		if got := Judge(spec, o); got.Answer != Inconclusive {
			t.Errorf("%s on a faulty run: %+v", kind, got)
		}
	}
}
