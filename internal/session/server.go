package session

import (
	"cmp"
	"context"
	"fmt"
	"net"
	"path"
	"slices"
	"strconv"
	"strings"
	"time"

	"proofgate/internal/finding"
	"proofgate/internal/output"
	"proofgate/internal/sandbox"
)

const (
	readyPollInterval = 10 * time.Millisecond
	// SettleTime lets a server finish what it does after it has answered: crash, write or call out.
	SettleTime = 150 * time.Millisecond
)

// Service is a server to start.
type Service struct {
	// Name, Host and Log may be left out: "the service on port 80", 127.0.0.1 or ::1, and a new stream.
	Name    string
	Command sandbox.Command
	Host    string
	Port    int
	Log     *Stream
}

// Server is a started service.
type Server struct {
	Service
	sandbox.Process

	box *Box
	// exit and err are set once done is closed.
	done chan struct{}
	exit sandbox.Exit
	err  error
}

// Serve starts a server, and waits until it accepts connections.
func (b *Box) Serve(ctx context.Context, service Service) (*Server, error) {
	s, err := b.Launch(ctx, service)
	if err != nil {
		return nil, err
	}
	return s, s.AwaitPort(ctx)
}

// Launch starts a server, and does not wait for it.
func (b *Box) Launch(ctx context.Context, service Service) (s *Server, err error) {
	service.Name = cmp.Or(service.Name, fmt.Sprintf("the service on port %d", service.Port))
	service.Log = cmp.Or(service.Log, NewStream())
	service.Command.Stdout, service.Command.Stderr = service.Log, service.Log
	s = &Server{Service: service, box: b, done: make(chan struct{})}
	if s.Process, err = b.Start(ctx, service.Command); err != nil {
		return nil, err
	}
	go func() {
		s.exit, s.err = s.Wait()
		close(s.done)
	}()
	return s, nil
}

// Exit is how the server ended, if it has.
func (s *Server) Exit() (exit sandbox.Exit, ended bool) {
	select {
	case <-s.done:
		return s.exit, true
	default:
		return sandbox.Exit{}, false
	}
}

// Died reports whether the server ended by itself, and not by leaving a daemon or after its one request.
func (s *Server) Died() bool {
	exit, _ := s.Exit()
	return exit.Code != 0 && exit.Stopped != sandbox.StopKilled
}

// Stop ends the server. Only then does the sandbox say whether it ran into a limit.
func (s *Server) Stop() error {
	s.Kill()
	<-s.done
	return s.err
}

// ShutDown gives the server a run's time to end by itself, so that a database leaves its files whole.
func (s *Server) ShutDown(ctx context.Context) {
	s.Terminate()
	for end := time.Now().Add(s.box.Stage.Host.Timeout); time.Now().Before(end) && ctx.Err() == nil; time.Sleep(readyPollInterval) {
		if _, ended := s.Exit(); ended && len(s.Descendants()) == 0 {
			return
		}
	}
}

// AwaitPort waits until the server accepts connections. If it never does, it is stopped.
func (s *Server) AwaitPort(ctx context.Context) error {
	deadline := s.box.Stage.Host.RunDeadline()
	for end := time.Now().Add(deadline.Limit); time.Now().Before(end) && ctx.Err() == nil; time.Sleep(readyPollInterval) {
		exit, ended := s.Exit()
		if ready, err := s.accepts(ctx); err != nil || ready && !s.turnsClientsAway(ctx) {
			return err
		}
		if ended && (s.Died() || !exit.Survivors) {
			return s.Failure(describeExit(exit) + " before it accepted a connection")
		}
	}
	return s.Failure(fmt.Sprintf("accepted no connection within %s: check its port, or raise %s in the policy", deadline.Limit, deadline.Key))
}

func (s *Server) accepts(ctx context.Context) (bool, error) {
	if s.Host == "" {
		return s.box.Accepts(s.Port)
	}
	conn, err := s.box.Dial(ctx, net.JoinHostPort(s.Host, strconv.Itoa(s.Port)))
	return err == nil && conn.Close() == nil, nil
}

// turnsClientsAway asks PostgreSQL itself, which opens its port before it has finished starting.
func (s *Server) turnsClientsAway(ctx context.Context) bool {
	const usualPort, rejecting, silent = 5432, 1, 2
	named := slices.Contains([]string{"postgres", "pg_ctl"}, path.Base(s.Command.Argv[0]))
	if s.Port != usualPort && !named && !strings.Contains(s.Log.String(), "starting PostgreSQL") {
		return false
	}
	ask := s.box.Command([]string{"pg_isready", "--quiet", "--timeout=0", "--host=localhost", "--port=" + strconv.Itoa(s.Port)})
	ask.Timeout = s.box.Stage.Host.Timeout
	exit, err := sandbox.Run(ctx, s.box.Box, ask)
	return err == nil && (exit.Code == rejecting || exit.Code == silent && strings.Contains(s.Log.String(), "PostgreSQL"))
}

// Failure stops a server that is of no use, and says so with its log.
func (s *Server) Failure(how string) error {
	if err := s.Stop(); err != nil {
		return err
	}
	log := s.Log.String()
	failed := Fail(finding.CodeServiceNotReady, "%s %s%s", s.Name, how, output.Aside(output.ServerError(log)))
	return failed.explained(s.box.Stage.Revision, log, s.limit())
}

// limit reads the log of a server that still runs too, since a full heap may end only one request.
func (s *Server) limit() *finding.Reason {
	exit, _ := s.Exit()
	return CutShort(s.Name, exit, s.box.Stage.Host.RunDeadline(), s.Log.String())
}

// Fault says why the server did not last, if it did not.
func (s *Server) Fault() *finding.Reason {
	if fault := s.limit(); fault != nil || !s.Died() {
		return fault
	}
	log := s.Log.String()
	return cmp.Or(
		s.box.LoadFault(s.Name, output.Output{Lang: s.box.Stage.Lang, Stderr: log, ExitCode: s.exit.Code}),
		&Fail(finding.CodeServiceDied, "%s %s during the run%s", s.Name, describeExit(s.exit), output.Aside(output.ServerError(log))).Reason,
	)
}

// Servers are those of one box, in the order in which they started.
type Servers []*Server

// CPU is the time that they have used together.
func (all Servers) CPU() (total time.Duration) {
	for _, s := range all {
		total += s.CPU()
	}
	return total
}

// Settle gives the last a moment, unless it has died.
func (all Servers) Settle() {
	if len(all) > 0 && !all[len(all)-1].Died() {
		time.Sleep(SettleTime)
	}
}

// Blame reports a server that died once it was ready, in place of the step that then failed for want of it.
func (all Servers) Blame(err error) error {
	if err == nil {
		return nil
	}
	all.Settle()
	if i := slices.IndexFunc(all, (*Server).Died); i >= 0 {
		return all[i].Failure(describeExit(all[i].exit) + " before the attack began")
	}
	return err
}

// Stop ends them, the last first.
func (all Servers) Stop() (err error) {
	for _, s := range slices.Backward(all) {
		err = cmp.Or(err, s.Stop())
	}
	return err
}
