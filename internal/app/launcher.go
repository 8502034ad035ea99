package app

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"slices"
	"strings"
	"sync/atomic"

	"proofgate/internal/concurrent"
	"proofgate/internal/finding"
	"proofgate/internal/sandbox"
	"proofgate/internal/session"
	"proofgate/internal/workspace"
)

// ErrNone says that a file belongs to no application: the repository shows no server, or the policy's are others'.
var ErrNone = errors.New("no application was found")

// Launcher knows the applications of a run's revisions, and sets each up once. It is safe for concurrent use.
type Launcher struct {
	Host  *session.Host
	given []Options

	starts concurrent.Memo[*workspace.Revision, []start]
	apps   concurrent.Memo[appKey, *App]
}

type appKey struct {
	revision *workspace.Revision
	// given indexes the policy's applications, and start the revision's ways to start. Either may be -1.
	given, start int
}

// NewLauncher takes the policy's applications. With none, they are worked out.
func NewLauncher(host *session.Host, given []Options) *Launcher {
	return &Launcher{Host: host, given: given}
}

// App is an application on one revision. Its Options have a Run, and a Port unless that is found at each start.
type App struct {
	Options
	Revision *workspace.Revision
	// Entry is the file from which Run was worked out, if it was.
	Entry string
	// RunGiven says that the policy has its command, and WorkedOut that some of it is not the policy's.
	RunGiven, WorkedOut bool

	host *session.Host
	// guessedSetup says that Setup was worked out, so that a command of it may fail.
	guessedSetup bool
	// lastSeen has the host and port of its last start.
	lastSeen atomic.Pointer[Options]
	// knocks is how many rounds of awaitAddress its last start took, if a knock found it.
	knocks atomic.Int64
	// name is the host's name that it answers to, where its address will not do.
	name   string
	layers concurrent.Memo[string, *sandbox.Layer]
	trial  concurrent.Memo[struct{}, struct{}]
}

// For finds the application that a file belongs to. The file may be "". If several commands might start it, each
// is tried; when none does, the likeliest comes with its failure.
func (l *Launcher) For(ctx context.Context, revision *workspace.Revision, file string) (*App, error) {
	key, options := appKey{revision, -1, -1}, Options{}
	if len(l.given) > 0 {
		if key.given = Owner(l.given, file); file == "" {
			key.given = 0
		}
		if key.given < 0 {
			return nil, ErrNone
		}
		options = l.given[key.given]
	}
	if options.Run != nil {
		return l.app(key, options, nil), nil
	}
	starts := l.startsOf(revision)
	likely := likeliest(starts, options.Dir, file)
	var first *App
	var failure error
	for _, key.start = range likely {
		app := l.app(key, options, &starts[key.start])
		if len(likely) == 1 && starts[key.start].sure {
			return app, nil
		}
		err := app.Try(ctx)
		if err == nil {
			return app, nil
		}
		// A library's file ends quietly when it is run, though it holds a server.
		if _, quiet := errors.AsType[*endedQuietly](err); first == nil && (!quiet || starts[key.start].sure) {
			first, failure = app, err
		}
	}
	if first == nil && key.given >= 0 {
		return nil, session.Fail(finding.CodeServiceNotReady, "how the application starts could not be worked out: give app.run in the policy")
	}
	if first == nil {
		return nil, ErrNone
	}
	return first, failure
}

// Given reports whether the policy names the applications.
func (l *Launcher) Given() bool { return len(l.given) > 0 }

// Files names, for For, a path of each of the policy's applications, or else the likeliest application.
func (l *Launcher) Files() (files []string) {
	for _, options := range l.given {
		if len(options.Paths) > 0 {
			files = append(files, options.Paths[0])
		} else {
			files = append(files, options.Dir+"/")
		}
	}
	if len(l.given) == 0 {
		return []string{""}
	}
	return files
}

func (l *Launcher) startsOf(revision *workspace.Revision) []start {
	starts, _ := l.starts.Get(revision, func() ([]start, error) { return findStarts(readProject(revision.FS())), nil })
	return starts
}

func (l *Launcher) app(key appKey, options Options, found *start) *App {
	app, _ := l.apps.Get(key, func() (*App, error) {
		app := &App{Options: options, Revision: key.revision, RunGiven: found == nil, host: l.Host}
		if found != nil {
			app.Entry, app.Run, app.Dir, app.Env = found.entry, found.run, found.dir, map[string]string{}
			maps.Copy(app.Env, exampleEnv(project{FS: key.revision.FS()}, found.dir))
			maps.Copy(app.Env, found.env)
			maps.Copy(app.Env, options.Env)
		}
		if options.Setup == nil {
			app.Setup, app.guessedSetup = findSetup(key.revision.FS(), app.Options), true
		}
		app.name = djangoHost(project{FS: key.revision.FS()}, app.Options)
		app.WorkedOut = found != nil || app.Port == 0 || app.guessedSetup && app.Setup != nil
		return app, nil
	})
	return app
}

// Try starts the application once, unwatched.
func (a *App) Try(ctx context.Context) error {
	_, err := a.trial.Get(struct{}{}, func() (none struct{}, err error) {
		stage, err := a.Stage(ctx, session.Plan{}, Build{})
		if err != nil {
			return none, err
		}
		box, err := stage.Open(ctx, session.Opening{})
		if err != nil {
			return none, err
		}
		defer box.Close()
		_, err = a.serve(ctx, box, nil)
		return none, err
	})
	return err
}

// Plan adds to a plan what the application will run.
func (a *App) Plan(plan session.Plan) session.Plan {
	plan.Revision, plan.Loopback, plan.Lang = a.Revision, true, cmp.Or(plan.Lang, a.Lang())
	plan.Commands = slices.Concat(plan.Commands, a.Setup, [][]string{a.Run})
	if build, _ := splitGoRun(a.Run, ""); build != nil {
		plan.Commands[len(plan.Commands)-1] = build
	}
	plan.Texts = slices.AppendSeq(slices.Clone(plan.Texts), maps.Values(a.Env))
	for _, service := range a.Services {
		plan.Commands, plan.Texts = append(plan.Commands, service.Run), slices.AppendSeq(plan.Texts, maps.Values(service.Env))
	}
	return plan
}

// Lang is the language that the application's command shows, or "".
func (o Options) Lang() string {
	if len(o.Run) == 0 {
		return ""
	}
	switch program := strings.ToLower(strings.Trim(o.Run[0], "{}")); program {
	case "python", "python3", "flask", "uvicorn", "gunicorn":
		return "python"
	case "node", "npm", "npx", "yarn", "pnpm":
		return "javascript"
	case "go":
		return "go"
	}
	return ""
}
