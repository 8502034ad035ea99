package attempt

import (
	"context"

	"proofgate/internal/repro"
	"proofgate/internal/witness"
)

func secretObserver() observer {
	return observer{
		begin: lookForSecret,
		armed: usesAny("SECRET", "SECRET_FILE"),
		watch: func(scene Scene, w *witness.Watch) {
			if scene.used.Has("SECRET_FILE") {
				w.SecretFiles = []string{scene.Target.Fresh.Named("SECRET_FILE")}
			}
		},
		cause: func(log witness.Log) *witness.Cause { return log.Read },
	}
}

func lookForSecret(_ context.Context, scene Scene) (lookout, error) {
	r, fresh := scene.reproducer, scene.Target.Fresh
	secret := onBoth(fresh.Named("SECRET"))
	return lookout{texts: []texts{secret}, end: func(_ context.Context, s *sight) error {
		s.Secret = s.saw(secret)
		s.ScriptHoldsSecret = repro.UsesIn(r.Oracle, repro.TextsOf(scriptFiles(r)), r.Run).Has("SECRET")
		if repro.UsesIn(r.Oracle, fresh.Input.Texts()).Has("SECRET") {
			s.own = "the attack itself carries the secret, so code that echoes its input would seem to leak it"
		}
		return nil
	}}, nil
}
