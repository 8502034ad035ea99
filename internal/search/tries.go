package search

import "slices"

// The requests that one visitor's study of one way may take: while it may lead to a line that has not run, while it
// may lead to one that no marker has reached, and otherwise.
const seekingTries, deepTries, shallowTries = 300, 80, 40

// maxEffort ends the seeking of a line that many ways may lead to.
const maxEffort = 3 * seekingTries

// deep reports whether the way may lead to a place that no marker has reached.
func (s *study) deep() bool { return slices.ContainsFunc(s.near, (*hunt).open) }

// seeking reports whether it may lead to a line that has not run. A changed function always may have one.
func (s *study) seeking() bool {
	return slices.ContainsFunc(s.near, func(h *hunt) bool { return (!h.ran || h.isGuide()) && h.effort < maxEffort })
}

// mayHideBug reports whether the way may lead to one that no scanner flagged, and that is looked for.
func (s *study) mayHideBug() bool {
	return (len(s.functions) > 0 || !s.way.installed) && s.own.looksAt(s.functions)
}

func (s *study) isAlive() bool {
	const maxStuck, maxBroke = 2, 6
	return s.err == nil && s.stuck < maxStuck && s.broke < maxBroke
}

func (s *study) mayGoOn() bool {
	return s.isAlive() && (s.spent < shallowTries || s.spent < deepTries && s.deep() || s.spent < seekingTries && s.seeking())
}

// refund leaves tries for the markers of the first state that runs a line, however many it took to find.
func (s *study) refund(st state) {
	before := len(s.unmarked)
	s.unmarked = slices.DeleteFunc(s.unmarked, func(h *hunt) bool { return st.features[ranFeature(h, true)] })
	if len(s.unmarked) < before {
		s.spent = min(s.spent, deepTries-shallowTries)
	}
}
