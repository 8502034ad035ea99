// Package proof turns attempts into verdicts: it plans attempts and controls,
// replays, climbs the ladder, and compares the base with the head.
package proof

import "time"

// Options is the proof section of the policy.
type Options struct {
	Attempts          int  `json:"attempts"`
	Required          int  `json:"required"`
	IndependentReplay bool `json:"independentReplay"`
	// Variants says that further attacks are tried before a proof is called refuted or fixed.
	Variants bool          `json:"variants"`
	Timeout  time.Duration `json:"timeout"`
}

// DefaultOptions is what an empty policy means.
func DefaultOptions() Options {
	return Options{Attempts: 3, Required: 3, IndependentReplay: true, Variants: true, Timeout: 20 * time.Second}
}
