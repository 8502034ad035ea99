package proof

import (
	"context"

	"proofgate/internal/attempt"
	"proofgate/internal/finding"
	"proofgate/internal/oracle"
	"proofgate/internal/repro"
	"proofgate/internal/workspace"
)

// replayRequest is all that the independent replay may know. Nothing in it comes from an earlier attempt.
type replayRequest struct {
	revision   *workspace.Revision
	reproducer oneAttack
	findingID  string
	oracle     oracle.Spec
}

// oneAttack is a reproducer narrowed to the attack in question.
type oneAttack struct {
	subject *attempt.Subject
	input   repro.Input
}

func replay(ctx context.Context, runner Runner, request replayRequest) attempt.Result {
	job := attempt.Job{Revision: request.revision, Subject: request.reproducer.subject, Input: request.reproducer.input}
	if request.oracle.Mechanism() == oracle.ByCPU {
		benign := benignJob(job.Revision, job.Subject)
		if job.Baseline = measure(ctx, runner, benign, runner.Run(ctx, benign)); job.BenignCPU == 0 {
			return attempt.Stopped(attempt.Error, finding.CodeNoBaseline, "the benign input did not finish in the replay of "+request.findingID)
		}
	}
	return runner.Run(ctx, job)
}
