package oracle

import (
	"fmt"
	"time"

	"proofgate/internal/finding"
)

const (
	defaultMinCPU = time.Second
	// cpuFactor is how many times the benign input's CPU time an attack must cost.
	cpuFactor = 10
)

// Judge answers whether a run had the effect that the oracle looks for.
// An effect that the runner saw stands however the run ended; a miss counts only from a sound run.
func Judge(spec Spec, o Observation) Judgement {
	row := spec.Type.Row()
	if row.judge == nil {
		return undecided(finding.CodeInvalid, "there is no oracle %q", spec.Type)
	}
	judgement := row.judge(spec, o)
	if judgement.Answer == Fired {
		return judgement
	}
	if o.Fault != nil {
		return Judgement{Inconclusive, *o.Fault}
	}
	if signal := o.Exit.deadlySignal(); signal != 0 && judgement.Answer == NotFired {
		return undecided(finding.CodeDiedOfSignal, "the run died of %s, so its miss shows nothing", SignalName(signal))
	}
	if o.Unsound != nil && judgement.Answer == NotFired {
		return Judgement{Inconclusive, *o.Unsound}
	}
	return judgement
}

func creation(spec Spec, o Observation) Judgement {
	for _, file := range o.Files {
		if file.Exists {
			return fired("%s was created", file.Name)
		}
	}
	return missUnlessUnarmed(o, "the canary was not created", "neither the attack nor the script uses {{CANARY}} or {{CANARY:%s}}", spec.Canary())
}

func mutation(spec Spec, o Observation) Judgement {
	for _, file := range o.Files {
		switch {
		case file.Exists && !file.Existed:
			return fired("%s was created", file.Name)
		case file.Existed && !file.Exists:
			return fired("%s was removed", file.Name)
		case file.Changed:
			return fired("%s was changed", file.Name)
		}
	}
	if probe := o.Probe; probe != nil && probe.Failure != "" {
		return undecided(finding.CodeProbeFailed, "params.probe failed: %s", probe.Failure)
	} else if probe != nil && probe.Changed {
		return fired("the output of params.probe changed")
	}
	return missUnlessUnarmed(o, "nothing that is watched changed", "nothing uses {{CANARY}}, and watch has no entry %q", spec.Canary())
}

func databaseMutation(spec Spec, o Observation) Judgement {
	judgement := mutation(spec, o)
	if judgement.Answer == NotFired && o.NoDatabase != "" {
		return undecided(finding.CodeUnarmed,
			"the oracle had nothing to see: the watched database %s does not exist, so correct watch or create it in setup", o.NoDatabase)
	}
	return judgement
}

func disclosure(spec Spec, o Observation) Judgement {
	switch {
	case o.Secret.Stdout:
		return fired("the secret appeared in the output")
	case o.Secret.Stderr && !o.ScriptHoldsSecret:
		return fired("the secret appeared on stderr")
	}
	return missUnlessUnarmed(o, "the secret did not appear in the output",
		"nothing plants {{SECRET}}, {{SECRET:%s}} or {{SECRET_FILE}}", spec.Secret())
}

func callback(_ Spec, o Observation) Judgement {
	if o.Callback {
		return fired("a request with the nonce reached the listener")
	}
	return missUnlessUnarmed(o, "no request with the nonce reached the listener",
		"nothing uses {{CALLBACK_URL}}, or {{CALLBACK_PORT}} with {{NONCE}}")
}

func pollution(_ Spec, o Observation) Judgement {
	switch {
	case o.Polluted:
		return fired("a fresh object had the planted property")
	case !o.NodeWatched:
		return undecided(finding.CodeUnarmed, "the oracle had nothing to see: no Node process was watched to its end")
	}
	return missUnlessUnarmed(o, "a fresh object did not have the property", "nothing uses {{NONCE}}, which names the property")
}

func script(_ Spec, o Observation) Judgement {
	if o.ScriptRan {
		return fired("a browser ran the attack's script on the application's origin")
	}
	return missUnlessUnarmed(o, "a browser did not run the attack's script", "nothing uses {{NONCE}}, as in alert(/{{NONCE}}/)")
}

func redirect(_ Spec, o Observation) Judgement {
	if o.Left {
		return fired("the reply sent a browser to the attack's host")
	}
	return missUnlessUnarmed(o, "no reply sent a browser to the attack's host", "nothing uses {{NONCE}}, as in //{{NONCE}}.invalid")
}

// CPUThreshold is the CPU time at which resource_exhaustion fires.
func CPUThreshold(spec Spec, benign time.Duration) time.Duration {
	floor := defaultMinCPU
	if spec.Params.MinCPUMs > 0 {
		floor = time.Duration(spec.Params.MinCPUMs) * time.Millisecond
	}
	return max(floor, cpuFactor*benign)
}

func exhaustion(spec Spec, o Observation) Judgement {
	if o.BenignCPU <= 0 {
		return undecided(finding.CodeNoBaseline, "the benign input did not finish, so there is no CPU time to compare with")
	}
	threshold := CPUThreshold(spec, o.BenignCPU)
	if o.CPU >= threshold {
		return fired("the run used %d ms of CPU, against %d ms for the benign input", o.CPU.Milliseconds(), o.BenignCPU.Milliseconds())
	}
	return missed("the run used %d ms of CPU, below the threshold of %d ms", o.CPU.Milliseconds(), threshold.Milliseconds())
}

func missUnlessUnarmed(o Observation, miss, unarmed string, args ...any) Judgement {
	if o.Armed {
		return missed("%s", miss)
	}
	return undecided(finding.CodeUnarmed, "the oracle had nothing to see: "+unarmed, args...)
}

func fired(format string, args ...any) Judgement {
	return Judgement{Fired, finding.Reason{Code: finding.CodeEffectSeen, Text: fmt.Sprintf(format, args...)}}
}

func missed(format string, args ...any) Judgement {
	return Judgement{NotFired, finding.Reason{Code: finding.CodeNoEffect, Text: fmt.Sprintf(format, args...)}}
}

func undecided(code finding.Code, format string, args ...any) Judgement {
	return Judgement{Inconclusive, finding.Reason{Code: code, Text: fmt.Sprintf(format, args...)}}
}
