package proof

import (
	"context"
	"slices"

	"proofgate/internal/attempt"
)

// patientAttacks is how many of a proof's attacks are given the time for a late effect.
const patientAttacks = 2

// outwait proves a pair again with patience, if its code turns out to act some time after it has answered. A job
// that sleeps in a timer or a thread shows no sign of work, and to wait for one in every attempt would cost too much.
func (e *Engine) outwait(ctx context.Context, c Case, p pair) pair {
	head := p.head
	waiting := slices.ContainsFunc(head.attacks, func(attack attackRecord) bool { return head.waits(attack.exercise) })
	if head.version.Unusable != nil || !waiting && !attempt.MayComeLate(head.version.Subject.Reproducer) ||
		head.anyRun(func(run attempt.Result) bool { return !run.Miss() }) {
		return p
	}
	unreached := head.witnessed() && !head.placeRan()
	if !unreached && !waiting && !e.needsMore(c, p) {
		return p
	}
	patient := e.newTrial(c, head.version.patient(), head.revision)
	var jobs []attempt.Job
	for i := range min(len(patient.attacks), patientAttacks) {
		jobs = append(jobs, patient.attackJob(&patient.attacks[i]))
	}
	if (unreached || waiting) && head.hasBenign {
		jobs = append(jobs, benignJob(head.revision, patient.version.Subject))
	}
	isNews := func(run attempt.Result) bool {
		return run.Hit() || unreached && run.Reach.Ran || waiting && (run.Reach.Acted || !run.Waiting)
	}
	if !slices.ContainsFunc(runAll(ctx, e.Runner, jobs), isNews) {
		return p
	}
	if patient.settle(ctx); p.base == nil {
		return pair{head: patient}
	}
	return e.against(ctx, c, patient, p.base.version.patient())
}

func (v *Version) patient() *Version {
	if v.Subject == nil {
		return v
	}
	derived := v.with(v.Subject.Reproducer)
	derived.Subject.Patient = true
	return derived
}
