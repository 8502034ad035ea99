package search

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"io/fs"
	"maps"
	"net/http"
	"slices"
	"time"

	"proofgate/internal/app"
	"proofgate/internal/finding"
	"proofgate/internal/oracle"
	"proofgate/internal/repro"
	"proofgate/internal/request"
	"proofgate/internal/search/probe"
	"proofgate/internal/session"
	"proofgate/internal/witness"
)

const (
	// missingPath is one that no application has.
	missingPath = "/proofgate-missing"
	// A box is replaced before the witness's log fills its disk, or listing its canaries slows each request.
	maxLogBytes, maxArmed = 16 << 20, 300
	// A new start lifts a rate limit. It is not worth that for one which allows fewer requests than leastRate.
	leastRate = 40
	// maxRestores ends the search of an application that hardly a request leaves sound.
	maxRestores = 200
)

var (
	errBudget = errors.New("the search's budget ran out: raise search.budget in the policy, or spread the run over shards")
	errFrail  = errors.New("the application broke too often to be searched to the end")
)

// visitor says who sends a request.
type visitor int

const (
	stranger visitor = iota
	user
)

// lab keeps one application running under the witness, and puts it back as it was when a request has damaged it.
// After its first error it sends nothing more.
type lab struct {
	app      *app.App
	places   []finding.Place
	deadline time.Time
	tried    func()
	err      error

	// pins take the place of the revision's files. probing gives a Go application's edits, less those that the
	// compiler has complained of, and is nil for any other.
	pins, edits map[string][]byte
	probing     func(complaints string) map[string][]byte

	// account is how a visitor becomes a user, or nil. It is the policy's login if it has no requests of its own.
	account *request.Login
	// known are requests whose replies show that the application is sound.
	known    []knownCall
	restores int
	*bench
}

// bench is one start of the application.
type bench struct {
	box     *session.Box
	running *app.Running
	watch   witness.Watch
	reader  *witness.Reader
	// loggedIn is the user as the login left them, or nil before that.
	loggedIn *request.Client
	// sent counts the requests, and armed the attacks.
	sent, armed int
	// written says that a request may have changed a table or a file, and limited that a rate limit has set in.
	written, limited bool
	// uses counts the calls of each way that has unique fields.
	uses map[*way]int
}

type knownCall struct {
	who    visitor
	call   call
	status int
}

// observation is what some requests did.
type observation struct {
	// reply is the last one's, and nil if there was none.
	reply *request.Reply
	witness.Log
	// stuck says that the application did not answer, and broke that it had to be started again.
	stuck, broke bool
}

func (o observation) status() int {
	if o.reply == nil {
		return 0
	}
	return o.reply.First().Status
}

func (o observation) accepted() bool { return o.reply != nil && o.status() < 400 }

// start replaces the box with a new one, in the state that set-up left.
func (l *lab) start(ctx context.Context) error {
	l.close()
	stage, err := l.stage(ctx)
	if err != nil {
		return err
	}
	fresh := stage.Host.NewFresh(oracle.Spec{}, repro.Input{}, l.app.Ports()...)
	box, err := stage.Open(ctx, session.Opening{Fresh: fresh})
	if err != nil {
		return err
	}
	b := &bench{box: box, watch: box.NewWatch(), uses: map[*way]int{}}
	b.watch.Places, b.watch.Explore, b.watch.Plugins = l.places, true, probe.Plugins()
	b.watch.Canaries, b.watch.SecretFiles, b.watch.CallbackPort = []string{fresh.Canaries()}, []string{fresh.Dir + "/secret"}, fresh.Port
	if err = errors.Join(box.InstallWitness(b.watch), box.WriteFiles(probe.Files(b.watch)), box.Listen(fresh.Port)); err == nil {
		b.running, err = l.app.Start(ctx, box, &b.watch)
	}
	if err != nil {
		box.Close()
		return err
	}
	b.reader, l.bench = witness.NewReader(b.watch), b
	return nil
}

// stage leaves out the edits that keep a Go application from building.
func (l *lab) stage(ctx context.Context) (*session.Stage, error) {
	for complaints := ""; ; {
		build := app.Build{Watch: &witness.Watch{Places: l.places, Explore: true}, Edits: l.edits}
		stage, err := l.app.Stage(ctx, session.Plan{Pins: l.pins}, build)
		failure, failed := errors.AsType[*session.Failure](err)
		if !failed || failure.Code != finding.CodeBuildFailed || len(l.edits) == 0 {
			return stage, err
		}
		// With the witness, the compiler names its copies of the files.
		_, err = l.app.Stage(ctx, session.Plan{}, app.Build{Edits: l.edits})
		if failure, failed = errors.AsType[*session.Failure](err); failed {
			complaints += failure.Log + "\n"
		}
		if l.edits = l.probing(complaints); maps.EqualFunc(l.edits, build.Edits, bytes.Equal) {
			l.edits = nil
		}
	}
}

func (l *lab) close() {
	if l != nil && l.bench != nil {
		l.box.Close()
	}
}

func (l *lab) restore(ctx context.Context) {
	if l.restores++; l.restores > maxRestores {
		l.err = cmp.Or(l.err, errFrail)
	}
	if l.err == nil {
		l.err = l.start(ctx)
	}
}

// ready reports whether the next request may be sent.
func (l *lab) ready(ctx context.Context) bool {
	switch {
	case l.err != nil:
	case ctx.Err() != nil:
		l.err = ctx.Err()
	case time.Now().After(l.deadline):
		l.err = errBudget
	case l.limited || l.reader.Offset() > maxLogBytes || l.armed > maxArmed || l.running.Servers[len(l.running.Servers)-1].Died():
		l.restore(ctx)
	}
	return l.err == nil
}

// login makes the account's requests anew.
func (l *lab) login(ctx context.Context) (err error) {
	if l.account.Requests == nil {
		l.loggedIn, err = l.running.User(ctx)
		return err
	}
	client, account := l.running.Stranger(), *l.account
	account.Fill = app.Fill(l.box)
	if err = client.Login(ctx, account); err == nil {
		l.loggedIn = client
	}
	return err
}

// visit gives a visitor who has done nothing but log in, as a reproducer's has. It is nil after an error.
func (l *lab) visit(ctx context.Context, who visitor) *request.Client {
	if !l.ready(ctx) {
		return nil
	}
	client := l.running.Stranger()
	if who == user {
		// A marker may have changed the password.
		if l.loggedIn == nil && l.login(ctx) != nil {
			if l.restore(ctx); l.err == nil {
				l.err = l.login(ctx)
			}
		}
		if l.err != nil {
			return nil
		}
		client = l.loggedIn.Clone()
	}
	client.Fetched, client.Timeout = nil, l.requestTimeout()
	return client
}

// requestTimeout is short, since a marker may make a handler wait for ever. A slow runner raises it with proof.timeout.
func (l *lab) requestTimeout() time.Duration {
	const usual = 5 * time.Second
	ofAProof := l.running.Server.Timeout
	return max(min(ofAProof, usual), ofAProof/4)
}

// readLog gives what the witness has logged since it was last asked.
func (l *lab) readLog() witness.Log {
	log := l.reader.Read(l.unread())
	l.written = l.written || l.sent > 0 && slices.ContainsFunc(log.Sinks, writes)
	return log
}

func (l *lab) unread() []byte {
	data, err := l.box.ReadFrom(l.watch.LogPath(), l.reader.Offset(), witness.MaxLogBytes)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		l.err = cmp.Or(l.err, err)
	}
	return data
}

// do sends requests until one gets no reply.
func (l *lab) do(ctx context.Context, client *request.Client, all []request.Request, box *session.Box, each func(*request.Reply)) error {
	logins := client.Logins
	defer func() {
		if client.Logins != logins && l.loggedIn != nil {
			l.loggedIn = client.Clone() // The earlier session may have ended.
		}
	}()
	for _, r := range all {
		l.tried()
		// The witness does not see every library's queries.
		l.written = l.written || r.Method != http.MethodGet
		reply, err := client.Do(ctx, r, app.Fill(box))
		if l.sent++; reply != nil {
			l.limited = l.limited || reply.Status == http.StatusTooManyRequests && l.sent > leastRate
			each(reply)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// send makes some calls, and gives the application a while to act on them.
func (l *lab) send(ctx context.Context, client *request.Client, wait time.Duration, calls ...call) (seen observation) {
	if client == nil || l.err != nil {
		seen.Visits = make([]witness.Visit, len(l.places))
		return seen
	}
	// What the form's page ran says nothing of the way, and nor does what is read on the page that it redirects to.
	all, restores, ownNotes := requests(l.renamed(calls)...), l.restores, -1
	forget := func() {}
	if len(calls) == 1 {
		forget = func() { _, ownNotes = l.readLog(), -1 }
		client.Fetched, client.Redirected = forget, func() { ownNotes = len(witness.Read(l.watch, l.unread()).Notes) }
		defer func() { client.Fetched, client.Redirected = nil, nil }()
	}
	left := len(all)
	err := l.do(ctx, client, all, l.box, func(reply *request.Reply) {
		if seen.reply, left = reply, left-1; left > 0 {
			seen.reply = nil
			forget()
		}
	})
	time.Sleep(wait)
	if seen.Log = l.readLog(); ownNotes >= 0 {
		seen.Notes = seen.Notes[:min(ownNotes, len(seen.Notes))]
	}
	l.recoverFrom(ctx, err)
	seen.stuck, seen.broke = errors.Is(err, request.ErrTimeout), l.restores > restores
	return seen
}

// recoverFrom restores an application that a failed request has left dead, busy or closed to the user.
func (l *lab) recoverFrom(ctx context.Context, err error) {
	if _, unsaved := errors.AsType[*request.UnsavedError](err); err == nil || unsaved {
		return
	}
	// A request that hangs may wait for a lock that an earlier one left, while other pages answer.
	if _, lockedOut := errors.AsType[*request.LoginError](err); lockedOut || errors.Is(err, request.ErrTimeout) {
		l.restore(ctx)
		return
	}
	client := l.running.Stranger()
	client.Timeout = l.requestTimeout()
	if _, err := client.Do(ctx, request.Request{Method: "GET", Path: missingPath}, nil); err != nil {
		l.restore(ctx)
	}
	l.readLog()
}

// mend asks the known requests, and logs in again or restores the application if a reply has changed.
func (l *lab) mend(ctx context.Context) {
	for i, known := range l.known {
		sound := func() bool { return l.send(ctx, l.visit(ctx, known.who), 0, known.call).status() == known.status }
		if known.status == 0 || sound() {
			continue
		}
		if l.loggedIn = nil; known.who == user && sound() {
			continue
		}
		if l.restore(ctx); !sound() {
			l.known[i].status = 0 // Its reply depends on more than the application's health.
		}
	}
}
