package proof

import (
	"slices"

	"proofgate/internal/attempt"
	"proofgate/internal/finding"
	"proofgate/internal/repro"
)

const (
	// forcedAttempts is how many clean attempts refute a finding in a class whose bugs come and go.
	forcedAttempts = 10
	// flakyAttempts is how many refute an attack that both hit and missed on the other revision.
	flakyAttempts = 30
)

// record is every run of one reproducer on one revision. The verdict is a function of it alone.
type record struct {
	options Options
	// byExitCode says that the oracle asserts an exit code, which a broken run has too.
	byExitCode bool
	hasBenign  bool
	// localBenign says that the benign input is an address which a fix may refuse.
	localBenign bool
	// byRequests, needsLogin, hasService and byCrash are what the reproducer is like.
	byRequests, needsLogin, hasService, byCrash bool
	// place is the finding's on this revision, and gone says that its function is not there.
	place   finding.Place
	gone    bool
	attacks []attackRecord
	// benign's own is the control; the knockout and the rerun show that the code was exercised.
	benign exercise
	// plain is a run with a plain word, where there is no benign input to compare an attack's run with.
	plain *attempt.Result
	// public is the run with publicAddress, which made the place's call where the benign input's loopback was refused.
	public        *attempt.Result
	publicAddress string
	// base is zero on the base, and without one.
	base baseFacts
	// objection keeps a miss from counting, for what a variant or the other revision showed.
	objection *finding.Reason
}

// baseFacts is what the base showed that bears on a miss on the head.
type baseFacts struct {
	// attacks are those that it confirmed, and sameScript says that it did so with the head's reproducer.
	attacks         []repro.Input
	sameScript      bool
	failsAfterPlace bool
	// benignPassedBy says that the benign input worked there without calling the place's function.
	benignPassedBy bool
}

func (r *record) facts(sameScript bool) baseFacts {
	facts := baseFacts{sameScript: sameScript, failsAfterPlace: r.failsAfterPlace()}
	facts.benignPassedBy = r.benignServed() && r.benign.runs[0].Reach.Seen && !r.benign.runs[0].Reach.FunctionRan
	verdicts, _ := r.judge()
	for i, v := range verdicts {
		if v.outcome == finding.Confirmed {
			facts.attacks = append(facts.attacks, r.attacks[i].input)
		}
	}
	return facts
}

func (b baseFacts) confirmed(attack attackRecord) bool {
	return slices.ContainsFunc(b.attacks, attack.is)
}

// vouchesFor reports whether this very script was seen to deliver the attack.
func (b baseFacts) vouchesFor(attack attackRecord) bool { return b.sameScript && b.confirmed(attack) }

type attackRecord struct {
	input repro.Input
	// clean is how many misses it takes to say not reproduced.
	clean int
	exercise
	replays []attempt.Result
	// stranger is the attack without the reproducer's login.
	stranger *attempt.Result
}

func (a attackRecord) is(input repro.Input) bool {
	return a.input.Raw == input.Raw && slices.Equal(a.input.Data, input.Data)
}

// exercise is the runs of one input.
type exercise struct {
	runs     []attempt.Result
	knockout *attempt.Result
	// rerun follows a knockout that differed in stdout alone, and shows which lines differ anyway.
	rerun *attempt.Result
}

func (e exercise) hits() int   { return count(e.runs, attempt.Result.Hit) }
func (e exercise) misses() int { return count(e.runs, attempt.Result.Miss) }

func (e exercise) incomplete() int { return len(e.runs) - e.hits() - e.misses() }

func (e exercise) allMissed() bool { return len(e.runs) > 0 && e.misses() == len(e.runs) }

// hitsPlace reports whether some effect came from the finding's place.
func (e exercise) hitsPlace() bool {
	return slices.ContainsFunc(e.runs, func(run attempt.Result) bool { return run.Hit() && run.Elsewhere == "" })
}

func (e exercise) flaky() bool { return e.hits() > 0 && e.misses() > 0 }

func count(results []attempt.Result, counts func(attempt.Result) bool) (n int) {
	for _, result := range results {
		if counts(result) {
			n++
		}
	}
	return n
}

// first picks among the results that fit by their text, so that their order does not matter.
func first(results []attempt.Result, fits func(attempt.Result) bool) (picked attempt.Result, found bool) {
	text := func(r attempt.Result) string { return string(r.Code) + r.Text + r.OwnEffect + r.Elsewhere }
	for _, result := range results {
		if fits(result) && (!found || text(result) < text(picked)) {
			picked, found = result, true
		}
	}
	return picked, found
}

// unfinished reports whether something other than the code kept a control from its end.
func unfinished(result attempt.Result) bool {
	return !result.Hit() && (result.Status != attempt.Completed && result.Status != attempt.BuildFailed ||
		slices.Contains([]finding.Code{finding.CodeTimedOut, finding.CodeLimitHit, finding.CodeCancelled}, result.Code))
}

// hostFailed reports whether any run was lost to the sandbox or an interruption, which says nothing of the proof.
func (r *record) hostFailed() bool {
	lost := func(result attempt.Result) bool { return result.Status == attempt.Error }
	failed := slices.ContainsFunc(r.benign.all(), lost)
	for _, attack := range r.attacks {
		failed = failed || slices.ContainsFunc(attack.all(), lost)
	}
	return failed
}

func (r *record) anyHit() bool {
	return slices.ContainsFunc(r.attacks, func(attack attackRecord) bool { return attack.hits() > 0 })
}

func (r *record) lacksTarget() bool {
	return slices.ContainsFunc(r.attacks[0].runs, func(result attempt.Result) bool { return result.Code == finding.CodeTargetMissing })
}

func (r *record) benignServed() bool {
	return len(r.benign.runs) > 0 && r.benign.runs[0].Served && !r.benign.runs[0].Hit()
}

func (e exercise) all() []attempt.Result {
	all := slices.Clone(e.runs)
	for _, extra := range []*attempt.Result{e.knockout, e.rerun} {
		if extra != nil {
			all = append(all, *extra)
		}
	}
	return all
}

// counterpart finds the same attack in another revision's record.
func (r *record) counterpart(attack attackRecord) int {
	return slices.IndexFunc(r.attacks, func(other attackRecord) bool { return other.is(attack.input) })
}
