package gate

import (
	"context"
	"encoding/base64"
	"encoding/json"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"time"
	"unicode/utf8"

	"proofgate/internal/attempt"
	"proofgate/internal/decode"
	"proofgate/internal/evidence"
	"proofgate/internal/finding"
	"proofgate/internal/oracle"
	"proofgate/internal/policy"
	"proofgate/internal/proof"
	"proofgate/internal/repro"
)

const maxVerifiedBytes = 16 << 20

// VerifyRequest is one script and the file that it exercises, with no repository around them.
type VerifyRequest struct {
	// Target may be "".
	Script, Target string
	Expect         oracle.Expectation
	Timeout        time.Duration
	Backend        string
}

// Verify stages a script beside its target, and proves it as any other reproducer. It is an error if nothing could run.
func Verify(ctx context.Context, request VerifyRequest) (evidence.Assessment, error) {
	v := &verifier{run: newRun(Options{Backend: request.Backend, Out: finding.DefaultOut}), request: request}
	err := v.execute(ctx, v.stageTarget, v.openRevisions, v.readPolicy, v.proveScript)
	return v.assessment, err
}

type verifier struct {
	*run
	request    VerifyRequest
	targets    []string
	assessment evidence.Assessment
}

func (v *verifier) stageTarget(context.Context) error {
	v.Repo = filepath.Join(v.tempDir, "verify")
	if err := os.Mkdir(v.Repo, 0o755); err != nil || v.request.Target == "" {
		return err
	}
	data, err := decode.ReadFile(v.request.Target, maxVerifiedBytes)
	if err != nil {
		return err
	}
	v.targets = []string{filepath.Base(v.request.Target)}
	return os.WriteFile(filepath.Join(v.Repo, v.targets[0]), data, 0o644)
}

func (v *verifier) proveScript(ctx context.Context) error {
	entry, err := v.reproducer()
	if err != nil {
		return err
	}
	version := newSource(entry, claim{targets: v.targets}, evidence.OriginExternal, v.head).version
	blockIfDangerous(version)
	v.policy = policy.Default()
	v.policy.Proof.Timeout, v.cases = v.request.Timeout, []*proofCase{{Case: proof.Case{Head: version}}}
	engine, closeEngine, err := v.startEngine(ctx)
	if err != nil {
		return err
	}
	result, _ := engine.Prove(ctx, v.cases[0].Case)
	v.assessment = proof.Assess(finding.Finding{}, []*proof.Result{result})
	if !slices.ContainsFunc(result.Proof.Attempts.Detail, func(a evidence.Attempt) bool { return a.Status == string(attempt.Completed) }) {
		err = errors.New(result.Proof.Reasons[0])
	}
	return errors.Join(err, closeEngine())
}

func (v *verifier) reproducer() (repro.Entry, error) {
	script, err := decode.ReadFile(v.request.Script, maxVerifiedBytes)
	if err != nil {
		return repro.Entry{}, err
	}
	var content any = repro.Escape(string(script))
	if !utf8.Valid(script) {
		content = map[string]string{"base64": base64.StdEncoding.EncodeToString(script)}
	}
	name := "poc.py"
	if slices.Contains(v.targets, name) {
		name = "poc_script.py"
	}
	document, err := json.Marshal(map[string]any{
		"lang": "python", "files": map[string]any{name: content}, "run": []string{"{{PYTHON}}", name},
		"oracle": oracle.Spec{Type: oracle.ArbitraryAssertion, Params: oracle.Params{Assert: &oracle.Assertion{ExitCode: new(1)}}},
	})
	if err != nil {
		return repro.Entry{}, err
	}
	entry := repro.Parse(v.request.Script, document, nil)
	if entry.Err == nil {
		entry.Reproducer.Oracle.Params = oracle.Params{Expect: &v.request.Expect}
	}
	return entry, entry.Err
}
