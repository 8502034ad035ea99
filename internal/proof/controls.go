package proof

import (
	"proofgate/internal/attempt"

	"proofgate/internal/evidence"
)

// controls describes each control's result for one attack.
func (r *record) controls(attack attackRecord) evidence.Controls {
	return evidence.Controls{Knockout: r.knockoutControl(attack), Benign: r.benignControl(), Witness: witnessControl(attack)}
}

func (r *record) knockoutControl(attack attackRecord) evidence.Control {
	shown := attack.exercise
	if attack.hits() == 0 && r.hasBenign {
		shown = r.benign
	}
	switch {
	case shown.knockout == nil:
		return evidence.Control{Status: statusNotRun}
	case unfinished(*shown.knockout):
		return evidence.Control{Status: statusInconclusive, Detail: shown.knockout.Text}
	case attack.hits() > 0 && r.knockoutFired(attack):
		return evidence.Control{Status: statusFailed, Detail: "with the target emptied, it still hits"}
	case attack.hits() > 0:
		return evidence.Control{Status: statusPassed, Detail: "with the target emptied, it does not hit"}
	case shown.endsDifferently():
		return evidence.Control{Status: statusPassed, Detail: "with the target emptied, the run ends differently"}
	}
	return evidence.Control{Status: statusFailed, Detail: "with the target emptied, the run ends the same"}
}

func (r *record) benignControl() evidence.Control {
	switch {
	case len(r.benign.runs) == 0:
		return evidence.Control{Status: statusNotRun}
	case r.benign.hits() > 0:
		return evidence.Control{Status: statusFailed, Detail: "the benign input hits too"}
	case r.benignServed():
		return evidence.Control{Status: statusPassed, Detail: "the benign input works, and does not hit"}
	}
	return evidence.Control{Status: statusInconclusive, Detail: "the benign input failed: " + r.whyNotServed()}
}

func witnessControl(attack attackRecord) evidence.Control {
	if own, found := ownEffect(attack.runs); found {
		return evidence.Control{Status: statusFailed, Detail: own}
	}
	if hit, found := first(attack.runs, func(run attempt.Result) bool { return run.Hit() && len(run.Stack) > 0 }); found {
		return evidence.Control{Status: statusPassed, Detail: hit.Call}
	}
	if attack.hits() > 0 {
		return evidence.Control{Status: statusNotRun, Detail: "the stack at the effect is unknown"}
	}
	return evidence.Control{Status: statusNotRun}
}
