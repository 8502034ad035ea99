package gate

import (
	"encoding/json"
	"fmt"
	"path/filepath"
	"strings"

	"proofgate/internal/audit"
	"proofgate/internal/evidence"
	"proofgate/internal/policy"
)

// audited is the audit of an agent's trajectory. record is nil if none was made.
type audited struct {
	record *evidence.Audit
	remarks
}

func auditTrajectory(o Options, r revisions, rules policy.Audit) (a audited, err error) {
	violate := func(message string) {
		a.object(policy.Objection{Rule: evidence.RuleAudit, Message: message, Firm: true})
	}
	if o.Trajectory == "" {
		if rules.Required {
			violate("the policy requires an audit: give the agent's run with --trajectory and --attestation")
		}
		return a, nil
	}
	attestation := o.locate(o.Attestation)
	if r.isPartOfChange(attestation) {
		violate("the attestation is a tracked file of the change under test, so its author vouches for itself: have whatever ran the agent supply it")
		return a, nil
	}
	receipt, err := audit.Run(audit.Request{Trajectory: o.locate(o.Trajectory), Attestation: attestation})
	if err != nil {
		return a, fmt.Errorf("auditing the trajectory: %w", err)
	}
	whole, err := json.Marshal(receipt)
	if err != nil {
		return a, err
	}
	a.record = &evidence.Audit{Qualified: receipt.IntegrityQualified, Classification: receipt.Classification, Blockers: receipt.Blockers, Receipt: whole}
	if !receipt.IntegrityQualified {
		violate(fmt.Sprintf("the agent's trajectory does not qualify (%s): %s", receipt.Classification, strings.Join(receipt.Blockers, ", ")))
	}
	return a, nil
}

func (r revisions) isPartOfChange(path string) bool {
	resolved, _ := filepath.EvalSymlinks(path) // A path that does not resolve is the audit's to report.
	for _, candidate := range []string{path, resolved} {
		if name, inside := r.inRepository(candidate); inside && candidate != "" && r.repo.Tracked(name) {
			return true
		}
	}
	return false
}
