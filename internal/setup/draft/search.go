package draft

import (
	"context"
	"errors"

	"proofgate/internal/app"
	"proofgate/internal/evidence"
	"proofgate/internal/finding"
	"proofgate/internal/gate"
	"proofgate/internal/payload"
	"proofgate/internal/repro"
	"proofgate/internal/search"
	"proofgate/internal/search/library"
	"proofgate/internal/setup/project"
	"proofgate/internal/witness"
)

// searched gives what the search finds, or the skeleton. A draft that missed is marked too, unless its input was seen
// in the very call that its attacks are made for: to commit that one is to claim that the line resists.
func searched(ctx context.Context, repository *project.Project, s Subject, class payload.Class, e entry) (repro.Draft, error) {
	found := library.Found{Search: evidence.Search{Reason: "only Python, JavaScript, TypeScript and Go can be searched"}}
	if !class.HasAttacks() {
		found.Search.Reason = "no attacks are known for this class"
	} else if witness.Sees(e.Path) {
		target := search.Target{Place: e.place(), Finding: finding.Finding{ID: "draft", File: e.Path, Line: e.line, Classes: []string{class.CWE()}}}
		err := gate.WithSubject(ctx, gate.Options{Repo: repository.Dir}, func(subject search.Subject, apps *app.Launcher) error {
			found = find(ctx, subject, apps, target, s.Given)
			return nil
		})
		if ctx.Err() != nil {
			return repro.Draft{}, errors.New("the search was interrupted, so nothing was written")
		} else if err != nil {
			found.Search.Reason = "nothing could be run: " + err.Error()
		}
	}
	if found.Draft == nil {
		return skeleton(repository, s, class, e, found.Search.Reason), nil
	}
	d := *found.Draft
	if found.Search.Result != evidence.SearchHit && !found.Interpreted {
		d.Comments = append(d.Comments, gap("%s: check that the call and the attacks fit the bug", found.Search.Reason))
	}
	return d, nil
}

// find goes through the application if there is one, and else, or after a miss there, calls the code.
func find(ctx context.Context, subject search.Subject, apps *app.Launcher, target search.Target, given Given) library.Found {
	if given.Attacks == nil && given.Benign == "" {
		request := search.Request{Apps: apps, Revision: subject.Revision, Sources: subject.Sources, Targets: []search.Target{target}}
		if result := search.Run(ctx, request).Results[0]; result.Draft != nil {
			return library.Found{Search: result.Search, Draft: result.Draft}
		}
	}
	return library.Find(ctx, subject, target, library.Hints{Attacks: given.Attacks, Benign: given.Benign, Anywhere: true})
}
