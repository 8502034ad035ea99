package proof

import (
	"context"
	"strings"
	"testing"

	"proofgate/internal/attempt"
	"proofgate/internal/repro"
	"proofgate/internal/testkit"
	"proofgate/internal/workspace"
)

// byInput answers from a function, since a real run cannot be lost on cue.
type byInput struct {
	Runner
	answer func(input string) attempt.Result
}

func (b byInput) Run(_ context.Context, job attempt.Job) attempt.Result {
	return b.answer(string(job.Input.Data))
}

func TestAnAddressOverTLSCountsOnlyIfItsDisguisesAreSeenToBeRefused(t *testing.T) {
	dir := t.TempDir()
	testkit.Commit(t, dir)
	repo, err := workspace.Open(t.Context(), dir, t.TempDir())
	if err != nil {
		t.Fatal(err)
	}
	head, err := repo.Head(t.Context(), nil)
	if err != nil {
		t.Fatal(err)
	}
	refused := attempt.Result{Status: attempt.Completed, Reach: attempt.Reach{FunctionRan: true}}
	called := attempt.Result{Status: attempt.Completed, Reach: attempt.Reach{FunctionRan: true, Ran: true, Acted: true}}
	for name, c := range map[string]struct {
		disguised attempt.Result
		want      string
	}{
		"refused":     {refused, "https://example.com/"},
		"let through": {called, ""},
		"lost":        {attempt.Result{Status: attempt.Error, Reach: refused.Reach}, ""},
		"not entered": {attempt.Result{Status: attempt.Completed}, ""},
	} {
		runner := byInput{answer: func(input string) attempt.Result {
			if strings.HasSuffix(input, ":9/") {
				return c.disguised
			} else if input == "https://example.com/" {
				return called
			}
			return refused
		}}
		subject := &attempt.Subject{Reproducer: &repro.Reproducer{Benign: &repro.Benign{}}}
		made := &trial{runner: runner, revision: head, version: &Version{Subject: subject}}
		made.localBenign, made.benign.runs = true, []attempt.Result{refused}
		if made.runPublic(t.Context()); made.publicAddress != c.want {
			t.Errorf("%s: got %q, want %q", name, made.publicAddress, c.want)
		}
	}
}
