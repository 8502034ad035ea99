// Package audit reduces an agent's private ATIF trajectory, and its runner's
// attestation, to a receipt that can be published.
//
// The compatible mode gives loopx's benchmark integrity qualification, hashes
// included. It searches the canonical JSON of the top-level steps' arguments and
// observations: what Python's json.dumps gives with sorted keys, no spaces and
// no ASCII escapes. Strict mode, the default, reads what those rules leave
// unread, and judges a call by what it runs and opens. It follows references to
// at most 1,000 regular files, 1 GiB together, inside the trajectory's directory.
//
// Neither a receipt nor an error holds an argument, an observation or the path
// of an input.
package audit

// Request names an audit's inputs.
type Request struct {
	// Trajectory, Attestation and Policy are paths. Policy may be empty.
	Trajectory, Attestation, Policy string
	// Sensitive values must not appear in the trajectory. Empty ones are dropped.
	Sensitive []string
	// Compat turns strict mode off.
	Compat bool
}

// Run audits a trajectory. One that does not qualify is a receipt with
// blockers; an error, always an *Error, means that there is no receipt.
func Run(request Request) (*Receipt, error) {
	var policyRoot value
	if request.Policy != "" {
		var err error
		if policyRoot, err = readJSON("policy", request.Policy, true); err != nil {
			return nil, err
		}
	}
	rules, err := readPolicy(policyRoot)
	if err != nil {
		return nil, err
	}
	sensitive, err := readSecrets(request.Sensitive, !request.Compat)
	if err != nil {
		return nil, err
	}
	attested, err := readJSON("attestation", request.Attestation, false)
	if err != nil {
		return nil, err
	}
	trajectory, err := readJSON("trajectory", request.Trajectory, false)
	if err != nil {
		return nil, err
	}
	w := &walk{
		matcher:    newMatcher(!request.Compat, rules.markers, sensitive),
		references: newReferences(request.Trajectory),
		evidence:   []Evidence{},
	}
	w.run(trajectory)
	return newReceipt(w, readAttestation(attested), rules.id), nil
}
