package attempt

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"strconv"

	"proofgate/internal/app"
	"proofgate/internal/finding"
	"proofgate/internal/repro"
	"proofgate/internal/request"
	"proofgate/internal/session"
)

// Visit is Proofgate's own client at an application, and the replies that an attack has got.
type Visit struct {
	*request.Client
	Replies []*request.Reply
	// delivered says that a request with the input in it got an answer.
	delivered bool
}

// appOf finds the application that a reproducer attacks or logs in to. It is nil if the reproducer needs none.
func (r *Runner) appOf(ctx context.Context, subject *Subject, job Job) (*app.App, error) {
	reproducer := subject.Reproducer
	if reproducer.Requests == nil || len(reproducer.Services) > 0 && !usesPolicyLogin(reproducer) {
		return nil, nil
	}
	file := subject.Sites[job.Revision].Place.File
	if targets := subject.TargetsOn(job.Revision); file == "" && len(targets) > 0 {
		file = targets[0]
	}
	found, err := r.Apps.For(ctx, job.Revision, file)
	if errors.Is(err, app.ErrNone) {
		return nil, session.Fail(finding.CodeServiceNotReady,
			"the requests have no application to go to: say how it starts under app in the policy, or give the reproducer a service")
	}
	return found, err
}

func usesPolicyLogin(r *repro.Reproducer) bool { return r.Login && r.OwnLogin == nil }

type emptiedApp struct {
	app     *app.App
	targets string
}

// startsAlike reports whether nothing of the reproducer's bears on its application's start.
func startsAlike(stage *stage, r *repro.Reproducer) bool {
	return stage.app != nil && len(r.Services)+len(r.Setup)+len(r.Build)+len(r.Env)+len(r.Files)+len(stage.Pins) == 0
}

// knockOutApp sees only once that an application does not start without some targets. No attack is sent by then,
// so that answers for every proof with those targets, as a failed build does.
func (r *Runner) knockOutApp(ctx context.Context, stage *stage, job Job) (Result, error) {
	isFirst := false
	result, err := r.emptiedStarts.Get(emptiedApp{stage.app, fmt.Sprintf("%q", stage.Targets)}, func() (Result, error) {
		isFirst = true
		return r.runOn(ctx, stage, job)
	})
	if failure, failed := errors.AsType[*session.Failure](err); isFirst || failed && failure.Code == finding.CodeServiceNotReady {
		return result, err
	}
	return r.runOn(ctx, stage, job)
}

const ownLoginRemedy = "correct the reproducer's login"

// startApp starts the policy's application after the reproducer's own set-up, and comes to it as a visitor.
func startApp(ctx context.Context, scene Scene) (session.Servers, *Visit, error) {
	box, r := scene.Target, scene.reproducer
	if len(r.Setup) > 0 {
		if err := box.Run(ctx, scene.step("setup", finding.CodeSetupFailed, r.Setup)); err != nil {
			return nil, nil, err
		}
	}
	box.Env = box.Command(nil, r.Env).Env
	running, err := scene.stage.app.Start(ctx, box, scene.watching)
	if err != nil {
		return nil, nil, err
	}
	client := running.Stranger()
	if usesPolicyLogin(r) {
		client, err = running.User(ctx)
	} else if r.Login {
		err = app.LogIn(ctx, client, box, running.Servers, *r.OwnLogin, ownLoginRemedy)
	}
	return running.Servers, &Visit{Client: client}, err
}

// visitService comes to the reproducer's own last service.
func visitService(ctx context.Context, scene Scene) (*Visit, error) {
	box, port := scene.Target, scene.Servers[len(scene.Servers)-1].Port
	client := request.NewClient(request.Server{Dial: box.Dial, Address: "localhost:" + strconv.Itoa(port), Timeout: box.Stage.Host.Timeout})
	var err error
	if r, known := scene.reproducer, scene.stage.app; r.OwnLogin != nil {
		err = app.LogIn(ctx, client, box, scene.Servers, *r.OwnLogin, ownLoginRemedy)
	} else if r.Login && known != nil {
		err = app.LogIn(ctx, client, box, scene.Servers, request.Login{Requests: known.Login, Headers: known.Headers}, "correct app.login in the policy")
	}
	return &Visit{Client: client}, err
}

// sendRequests fails, as a script would, if a request gets no answer, or the benign input gets a server's error.
func (s Scene) sendRequests(ctx context.Context, out io.Writer) error {
	r := s.reproducer
	for _, next := range r.Requests {
		reply, err := s.Visit.Do(ctx, next, app.Fill(s.Target))
		if reply != nil {
			fmt.Fprint(out, reply.Text())
			s.Visit.Replies = append(s.Visit.Replies, reply)
			s.Visit.delivered = s.Visit.delivered || repro.UsesIn(r.Oracle, request.Texts(next)).PerAttempt()
		}
		if err != nil {
			return err
		}
		if s.job.Benign && reply.First().Status >= http.StatusInternalServerError && s.benignTexts().stdout == "" {
			return fmt.Errorf("%s was answered with %s", next, reply.First().Summary())
		}
	}
	return nil
}
