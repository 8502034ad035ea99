package gate

import (
	"fmt"

	"proofgate/internal/evidence"
	"proofgate/internal/policy"
)

// remarks are what a step has to say beside its result.
type remarks struct {
	objections []policy.Objection
	warnings   []evidence.Warning
	notChecked []string
}

func (r *remarks) object(objection policy.Objection) { r.objections = append(r.objections, objection) }

// undecided leaves the gate undecided, whatever the policy and its waivers say.
func (r *remarks) undecided(format string, args ...any) {
	r.object(policy.Objection{Rule: evidence.RuleInconclusive, Message: fmt.Sprintf(format, args...), Firm: true})
}

func (r *remarks) warn(id, format string, args ...any) {
	r.warnings = append(r.warnings, evidence.Warning{FindingID: id, Message: fmt.Sprintf(format, args...)})
}

// skipped adds a sentence to the report's "Not checked".
func (r *remarks) skipped(format string, args ...any) {
	r.notChecked = append(r.notChecked, fmt.Sprintf(format, args...))
}

func join(all ...remarks) (joined remarks) {
	for _, r := range all {
		joined.objections = append(joined.objections, r.objections...)
		joined.warnings = append(joined.warnings, r.warnings...)
		joined.notChecked = append(joined.notChecked, r.notChecked...)
	}
	return joined
}
