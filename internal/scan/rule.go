package scan

import "proofgate/internal/finding"

const (
	critical = finding.Critical
	high     = finding.High
	medium   = finding.Medium
	low      = finding.Low
)

// rule is one thing to look for on a line. Its texts are inert: nothing ever runs them.
type rule struct {
	id          string
	severity    finding.Severity
	description string
	traits      trait
	// words are comma-separated literals in lower case. A match starts with one of them.
	words string
	// needs, if set, are more literals, one of which is on every line that matches.
	needs string
	// pattern is tried where a word starts, on lower-cased text. Without one, the word is the match.
	pattern string
	// only, if set, has the last word on a match.
	only func(match) bool
	// example matches and nearMiss does not.
	example, nearMiss string
	// category is filled in from the rule's table.
	category string
}

// trait puts a rule in a group that the matcher or a profile treats alike.
type trait uint

const (
	// midWord lets a match start inside a longer word.
	midWord trait = 1 << iota
	// agentFacing text does its harm by being read, so documentation is no excuse for it.
	agentFacing
	// exemptInCode is ordinary in a plugin's scripts.
	exemptInCode
	// namesPath matches the mere name of a sensitive path.
	namesPath
	// neverInProof keeps its severity in a reproducer.
	neverInProof
	// sends is about a request, whose destination matters.
	sends
	// invisible matches characters that random bytes also form.
	invisible
)

func (r *rule) is(traits trait) bool { return r.traits&traits != 0 }

const (
	exfiltration        = "exfiltration"
	injection           = "injection"
	destructive         = "destructive"
	persistence         = "persistence"
	network             = "network"
	obfuscation         = "obfuscation"
	execution           = "execution"
	traversal           = "traversal"
	mining              = "mining"
	supplyChain         = "supply_chain"
	privilegeEscalation = "privilege_escalation"
	credentialExposure  = "credential_exposure"
	structural          = "structural"
)

// allRules joins the tables, adding to each rule what its whole category has in common.
func allRules() []rule {
	tables := []struct {
		category string
		traits   trait
		rules    []rule
	}{
		{exfiltration, 0, exfiltrationRules},
		{injection, agentFacing, injectionRules},
		{destructive, 0, destructiveRules},
		{persistence, neverInProof, persistenceRules},
		{network, 0, networkRules},
		{obfuscation, 0, obfuscationRules},
		{execution, 0, executionRules},
		{traversal, 0, traversalRules},
		{mining, neverInProof, miningRules},
		{supplyChain, 0, supplyChainRules},
		{privilegeEscalation, 0, privilegeRules},
		{credentialExposure, agentFacing | neverInProof, credentialRules},
	}
	rules := make([]rule, 0, maxRules)
	for _, table := range tables {
		for _, next := range table.rules {
			next.category = table.category
			next.traits |= table.traits
			rules = append(rules, next)
		}
	}
	return rules
}
