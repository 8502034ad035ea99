package attempt

import (
	"context"

	"proofgate/internal/finding"
	"proofgate/internal/oracle"
	"proofgate/internal/repro"
	"proofgate/internal/witness"
)

// observer is how the runner sees the effects of one mechanism. Only begin is needed.
type observer struct {
	// begin is called after set-up and before the attack.
	begin func(context.Context, Scene) (lookout, error)
	// armed reports whether a run uses what is watched, so that there is something to hit.
	armed func(*repro.Reproducer, repro.Uses) bool
	// watch tells the witness what to look out for, and cause picks the call behind the effect from its log.
	watch func(Scene, *witness.Watch)
	cause func(witness.Log) *witness.Cause
	// needsWitness says that the effect is seen through the witness.
	needsWitness bool
}

// lookout is an observer during one attack.
type lookout struct {
	// texts are looked for in all of the output.
	texts []texts
	// appeared reports whether the effect is there already. It is nil where there is none to wait for.
	appeared func() bool
	// around makes the attack in its own way, in place of once.
	around func(once func() (run, error)) (run, error)
	// end adds what it saw.
	end func(context.Context, *sight) error
}

// sight is all that was seen of one attack.
type sight struct {
	oracle.Observation
	run
	trace Trace
	late  lateWork
	// call and stack say where the effect happened, and own how the reproducer caused it, where the observer can tell.
	call  string
	stack []finding.Frame
	own   string
}

func observerOf(spec oracle.Spec) observer {
	switch spec.Mechanism() {
	case oracle.ByFile:
		return fileObserver()
	case oracle.BySecret:
		return secretObserver()
	case oracle.ByCallback:
		return callbackObserver()
	case oracle.ByCrash:
		return crashObserver()
	case oracle.ByCPU:
		return cpuObserver()
	case oracle.ByExpression:
		return expressionObserver()
	case oracle.ByBrowser:
		return scriptObserver()
	case oracle.ByRedirect:
		return redirectObserver()
	case oracle.ByPrototype:
		return prototypeObserver()
	}
	return assertionObserver()
}

// Armed reports whether an attempt with this input uses what its oracle watches.
func Armed(r *repro.Reproducer, input repro.Input) bool {
	armed := observerOf(r.Oracle).armed
	return armed == nil || armed(r, r.Uses(input))
}

func usesAny(names ...string) func(*repro.Reproducer, repro.Uses) bool {
	return func(_ *repro.Reproducer, used repro.Uses) bool { return used.Has(names...) }
}
