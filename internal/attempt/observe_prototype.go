package attempt

import (
	"context"
	"slices"
)

// prototypeObserver has the witness's word alone: only the target's process can look at its own objects.
func prototypeObserver() observer {
	return observer{needsWitness: true, armed: usesAny("NONCE"), begin: func(_ context.Context, scene Scene) (lookout, error) {
		property := scene.Target.Fresh.Named("NONCE")
		return lookout{end: func(_ context.Context, s *sight) error {
			s.Polluted, s.NodeWatched = slices.Contains(s.trace.Polluted, property), s.trace.Started
			return nil
		}}, nil
	}}
}
