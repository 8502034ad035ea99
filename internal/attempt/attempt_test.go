package attempt

import (
	"context"
	"testing"

	"proofgate/internal/finding"
)

func TestAnInterruptedAttemptSaysSo(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if got := new(Runner).Run(ctx, Job{}); got.Status != Error || got.Code != finding.CodeCancelled {
		t.Errorf("got %+v", got)
	}
}
