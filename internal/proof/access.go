package proof

import (
	"context"

	"proofgate/internal/evidence"
	"proofgate/internal/workspace"
)

// settleOn proves a version on one revision. Requests that do not work as they are written are tried from the other side
// of the login, which the change may have added or taken away.
func (e *Engine) settleOn(ctx context.Context, c Case, version *Version, revision *workspace.Revision) *trial {
	return e.acrossLogin(ctx, c, e.newTrial(c, version, revision).settle(ctx))
}

func (e *Engine) acrossLogin(ctx context.Context, c Case, t *trial) *trial {
	if !t.byRequests || t.anyHit() || t.lacksTarget() {
		return t
	}
	r := t.version.Subject.Reproducer
	if !r.Login && !t.outcome().Undecided() {
		return t
	}
	other := e.newTrial(c, t.version.with(r.WithLogin(!r.Login)), t.revision)
	if other.hitsAtAll(ctx) && other.settle(ctx).outcome().Fires() {
		return other
	}
	return t
}

// tryAsStranger makes an attack that hit after a login once more, without it.
func (t *trial) tryAsStranger(ctx context.Context, attack *attackRecord) {
	if subject := t.version.Subject; t.needsLogin && attack.stranger == nil {
		job := t.attackJob(attack)
		job.Subject = subject.With(subject.Reproducer.WithLogin(false))
		attack.stranger = new(t.runner.Run(ctx, job))
	}
}

// access is "" for a script that attacks a service, since the script may log in by itself.
func (r *record) access(attack attackRecord) evidence.Access {
	switch {
	case attack.hits() == 0 || !r.byRequests && r.hasService:
		return ""
	case !r.byRequests:
		return evidence.AccessCaller
	case !r.needsLogin || attack.stranger != nil && replayed(*attack.stranger):
		return evidence.AccessStranger
	}
	return evidence.AccessUser
}

func opensToStrangers(head, base *record, now, before attackRecord) bool {
	return head.access(now) == evidence.AccessStranger && base.access(before) == evidence.AccessUser
}
