package attempt

import (
	"bytes"
	"context"
	"slices"

	"proofgate/internal/repro"
	"proofgate/internal/witness"
)

func callbackObserver() observer {
	return observer{
		begin: lookForCallback,
		armed: func(_ *repro.Reproducer, used repro.Uses) bool {
			return used.Has("CALLBACK_URL") || used.Has("CALLBACK_PORT") && used.Has("NONCE")
		},
		watch: func(scene Scene, w *witness.Watch) { w.CallbackPort = scene.Target.Fresh.Port },
		cause: func(log witness.Log) *witness.Cause { return log.Called },
	}
}

func lookForCallback(_ context.Context, scene Scene) (lookout, error) {
	nonce := []byte(scene.Target.Fresh.Named("NONCE"))
	called := func() (bool, error) {
		requests, err := scene.Target.Requests()
		return slices.ContainsFunc(requests, func(request []byte) bool { return bytes.Contains(request, nonce) }), err
	}
	return lookout{
		appeared: func() bool {
			reached, _ := called() // The error comes again at the end.
			return reached
		},
		end: func(_ context.Context, s *sight) (err error) {
			if w, watched := clientWatch(scene); watched && s.trace.Called == nil {
				s.trace.Called = witness.Read(w, readLog(scene.client, w)).Called
			}
			s.Callback, err = called()
			return err
		},
	}, nil
}
