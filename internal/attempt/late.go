package attempt

import (
	"context"
	"slices"
	"time"

	"proofgate/internal/oracle"
)

const (
	// lateTime is how long work that outlasts the run may take to have its effect.
	lateTime = 2 * time.Second
	// busyCPU, used within one settleTime, shows a target that is still at work.
	busyCPU = 10 * time.Millisecond
)

// awaitLateEffects keeps looking while the run's descendants live or the servers work, since an attack may be queued and acted on later.
func (e *execution) awaitLateEffects(ctx context.Context) {
	if len(e.servers) == 0 && !e.exit.Survivors {
		return
	}
	spec, patience := e.reproducer.Oracle, lateTime
	measuresCPU := spec.Type == oracle.ResourceExhaustion && e.job.BenignCPU > 0
	if measuresCPU {
		patience = e.Timeout
	}
	leavesTrace := spec.Canary() != "" || spec.Type == oracle.OutboundCallback
	if e.exit.Stopped != "" || !measuresCPU && !leavesTrace && spec.Type != oracle.CrashSanitizer {
		e.settle()
		return
	}
	deadline := time.Now().Add(patience)
	for before := e.targetCPU(); ctx.Err() == nil; {
		time.Sleep(settleTime)
		used, late := e.targetCPU(), time.Now().After(deadline)
		busy := used-before >= busyCPU
		e.stillBusy = measuresCPU && (busy && late || used >= oracle.CPUThreshold(spec, e.job.BenignCPU))
		pending := busy || leavesTrace && e.exit.Survivors
		if before = used; late || e.stillBusy || !pending || e.effectSeen() {
			return
		}
	}
}

// effectSeen leaves errors for the observation that follows.
func (e *execution) effectSeen() bool {
	files, _ := e.fileChanges()
	called, _ := e.callbackReached()
	return called || slices.ContainsFunc(files, func(file oracle.FileChange) bool { return file.Changed })
}
