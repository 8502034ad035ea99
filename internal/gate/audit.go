package gate

import (
	"context"
	"encoding/json"
	"fmt"
	"path/filepath"
	"strings"

	"proofgate/internal/audit"
	"proofgate/internal/evidence"
	"proofgate/internal/policy"
)

func (r *run) auditTrajectory(context.Context) error {
	violate := func(message string) {
		r.object(policy.Objection{Rule: evidence.RuleAudit, Message: message, Firm: true})
	}
	if r.Trajectory == "" {
		if r.policy.Audit.Required {
			violate("the policy requires an audit: give the agent's run with --trajectory and --attestation")
		}
		return nil
	}
	attestation := r.locate(r.Attestation)
	if r.isPartOfChange(attestation) {
		violate("the attestation is a tracked file of the change under test, so its author vouches for itself: have whatever ran the agent supply it")
		return nil
	}
	receipt, err := audit.Run(audit.Request{Trajectory: r.locate(r.Trajectory), Attestation: attestation})
	if err != nil {
		return fmt.Errorf("auditing the trajectory: %w", err)
	}
	whole, err := json.Marshal(receipt)
	if err != nil {
		return err
	}
	r.report.Audit = &evidence.Audit{Qualified: receipt.IntegrityQualified, Classification: receipt.Classification, Blockers: receipt.Blockers, Receipt: whole}
	if !receipt.IntegrityQualified {
		violate(fmt.Sprintf("the agent's trajectory does not qualify (%s): %s", receipt.Classification, strings.Join(receipt.Blockers, ", ")))
	}
	return nil
}

func (r *run) isPartOfChange(path string) bool {
	resolved, _ := filepath.EvalSymlinks(path) // A path that does not resolve is the audit's to report.
	for _, candidate := range []string{path, resolved} {
		if name, inside := r.inRepository(candidate); inside && candidate != "" && r.repo.Tracked(name) {
			return true
		}
	}
	return false
}
