// Package hermaguard has the two commands that take hermaguard's command line: verify and check-report.
package hermaguard

import (
	"cmp"
	"context"
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"time"
	"unicode/utf8"

	"proofgate/internal/attempt"
	"proofgate/internal/decode"
	"proofgate/internal/evidence"
	"proofgate/internal/gate"
	"proofgate/internal/oracle"
	"proofgate/internal/repro"
	"proofgate/internal/sandbox"
)

const (
	maxVerifiedBytes = 16 << 20
	maxSeconds       = 3600
)

// Request is one script and the file that it exercises, with no repository around them. Only Script is required.
type Request struct {
	Script, Target string
	// Finding is JSON to copy into the evidence, which is saved as JSONFile.
	Finding, JSONFile string
	ExpectFail        bool
	ExpectOutput      string
	Seconds           float64
	Backend           string
}

// Verify proves the script as any other reproducer, and prints the verdict. It is an error if nothing could run.
func Verify(ctx context.Context, w io.Writer, r Request) error {
	r.Finding = cmp.Or(r.Finding, "{}")
	if err := cmp.Or(r.voidEarlierVerdict(), r.check()); err != nil {
		return err
	}
	a, err := r.prove(ctx)
	if err != nil {
		return err
	}
	completed := func(run evidence.Attempt) bool { return run.Status == string(attempt.Completed) }
	if !slices.ContainsFunc(a.Proof.Attempts.Detail, completed) {
		return errors.New(withoutPolicy(a.Proof.Reasons[0]))
	}
	shown := newVerification(a, json.RawMessage(r.Finding))
	if shown.print(w); r.JSONFile == "" {
		return nil
	}
	data, err := json.MarshalIndent(shown, "", "  ")
	if err != nil {
		return err
	}
	return os.WriteFile(r.JSONFile, append(data, '\n'), 0o644)
}

func (r Request) voidEarlierVerdict() error {
	if r.JSONFile == "" {
		return nil
	}
	if sameFile(r.JSONFile, r.Script) || sameFile(r.JSONFile, r.Target) {
		return fmt.Errorf("--json would overwrite %s: name another file", r.JSONFile)
	}
	if err := os.Truncate(r.JSONFile, 0); err != nil && !errors.Is(err, fs.ErrNotExist) && !isDevice(r.JSONFile) {
		return err
	}
	return nil
}

func sameFile(a, b string) bool {
	first, firstErr := os.Stat(a)
	second, secondErr := os.Stat(b)
	return firstErr == nil && secondErr == nil && os.SameFile(first, second)
}

func isDevice(path string) bool {
	info, err := os.Stat(path)
	return err == nil && !info.Mode().IsRegular() && !info.IsDir()
}

func (r Request) check() error {
	switch {
	case r.Script == "":
		return errors.New("give --poc FILE or --check-report FILE")
	case !json.Valid([]byte(r.Finding)):
		return errors.New(`--finding is not JSON: write it as '{"id": "HG-1", "classes": ["CWE-476"]}'`)
	case !(r.Seconds > 0 && r.Seconds <= maxSeconds):
		return fmt.Errorf("--timeout must be above 0 and at most %d seconds", maxSeconds)
	}
	return nil
}

func (r Request) prove(ctx context.Context) (a evidence.Assessment, err error) {
	expect := oracle.Expectation{Fails: r.ExpectFail}
	if r.ExpectOutput != "" {
		if expect.Pattern, err = compilePythonPattern(r.ExpectOutput); err != nil {
			return a, err
		}
	}
	dir, remove, err := sandbox.TempDir()
	if err != nil {
		return a, err
	}
	defer func() { err = errors.Join(err, remove()) }()
	options := gate.Options{Repo: filepath.Join(dir, "verify"), Backend: r.Backend}
	targets, err := stage(options.Repo, r.Target)
	if err != nil {
		return a, err
	}
	entry, err := reproducer(r.Script, targets, expect)
	if err != nil {
		return a, err
	}
	return gate.ProveOne(ctx, options, entry, targets, time.Duration(r.Seconds*float64(time.Second)))
}

// stage makes a repository that holds the target alone.
func stage(dir, target string) (targets []string, err error) {
	if err := os.Mkdir(dir, 0o755); err != nil || target == "" {
		return nil, err
	}
	data, err := decode.ReadFile(target, maxVerifiedBytes)
	if err != nil {
		return nil, err
	}
	name := filepath.Base(target)
	return []string{name}, os.WriteFile(filepath.Join(dir, name), data, 0o644)
}

func reproducer(file string, targets []string, expect oracle.Expectation) (repro.Entry, error) {
	script, err := decode.ReadFile(file, maxVerifiedBytes)
	if err != nil {
		return repro.Entry{}, err
	}
	var content any = repro.Escape(string(script))
	if !utf8.Valid(script) {
		content = map[string]string{"base64": base64.StdEncoding.EncodeToString(script)}
	}
	name := "poc.py"
	if slices.Contains(targets, name) {
		name = "poc_script.py"
	}
	document, err := json.Marshal(map[string]any{
		"lang": "python", "files": map[string]any{name: content}, "run": []string{"{{PYTHON}}", name},
		"oracle": oracle.Spec{Type: oracle.ArbitraryAssertion, Params: oracle.Params{Assert: &oracle.Assertion{ExitCode: new(1)}}},
	})
	if err != nil {
		return repro.Entry{}, err
	}
	entry := repro.Parse(file, document, nil)
	if entry.Err == nil {
		entry.Reproducer.Oracle.Params = oracle.Params{Expect: &expect}
	}
	return entry, entry.Err
}
