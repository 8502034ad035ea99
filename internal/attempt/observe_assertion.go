package attempt

import (
	"context"
	"strings"

	"proofgate/internal/oracle"
	"proofgate/internal/output"
	"proofgate/internal/repro"
)

func assertionObserver() observer { return observer{begin: lookForAssertion} }

func lookForAssertion(_ context.Context, scene Scene) (lookout, error) {
	r := scene.reproducer
	textsOf := func(assertion *oracle.Assertion) texts {
		if assertion == nil {
			return texts{}
		}
		return texts{scene.client.Fill(assertion.StdoutIncludes), scene.client.Fill(assertion.StderrIncludes)}
	}
	assert, miss := textsOf(r.Oracle.Params.Assert), textsOf(r.Oracle.Params.Miss)
	return lookout{texts: []texts{assert, miss}, end: func(_ context.Context, s *sight) error {
		s.Assert, s.Miss = s.saw(assert), s.saw(miss)
		if s.Assert.Stderr && !s.stderr.Capped() {
			// An error report may quote the line of the script that would have printed the text.
			script := scene.client.Fill(strings.Join(repro.TextsOf(r.Files), "\n"))
			s.Assert.Stderr = strings.Contains(output.WithoutQuotes(s.stderr.String(), script), assert.stderr)
		}
		_, printed := targetEnd(scene, s.run)
		if s.stack = scene.owned(output.ReadStack(printed)); len(s.stack) > 0 {
			s.call = "uncaught exception"
		}
		return nil
	}}, nil
}
