package attempt

import (
	"context"
	"math/rand/v2"

	"proofgate/internal/oracle"
	"proofgate/internal/repro"
	"proofgate/internal/sandbox"
)

func expressionObserver() observer {
	return observer{
		begin: lookForValue,
		armed: func(_ *repro.Reproducer, used repro.Uses) bool {
			return used.Any("EXPRESSION") || used.Has("CONDITION")
		},
	}
}

func lookForValue(_ context.Context, scene Scene) (look lookout, _ error) {
	fresh := scene.Target.Fresh
	for p := range scene.used.All() {
		if p.Name == "EXPRESSION" {
			fresh.Value(p)
		}
	}
	for _, value := range fresh.Results() {
		look.texts = append(look.texts, onBoth(value))
	}
	var series []oracle.Reply
	if scene.used.Has("CONDITION") {
		look.around = func(once func() (run, error)) (ran run, err error) {
			order := rand.Perm(oracle.SeriesLength)
			for round := 0; len(series) < len(order) && oracle.MayFollow(series); round++ {
				fresh.Suppose(order[len(series)]%2 == 0)
				if ran, err = once(); err != nil || ran.exit.Stopped == sandbox.StopTimeout {
					break
				}
				// Of several requests, an earlier one may make a row, and so the first round is like no other.
				if round > 0 || scene.Visit == nil || len(scene.Visit.Replies) < 2 {
					series = append(series, oracle.Reply{Truth: fresh.Truth, Text: ran.stdout.String()})
				}
			}
			return ran, err
		}
	}
	look.end = func(_ context.Context, s *sight) error {
		s.Series = series
		for _, value := range fresh.Results() {
			seen := s.saw(onBoth(value))
			s.Value = oracle.Sighting{Stdout: s.Value.Stdout || seen.Stdout, Stderr: s.Value.Stderr || seen.Stderr}
		}
		return nil
	}
	return look, nil
}
