package attempt

import (
	"cmp"
	"context"
	"fmt"
	"path"
	"slices"
	"strconv"
	"strings"
	"time"

	"proofgate/internal/finding"
	"proofgate/internal/output"
	"proofgate/internal/repro"
	"proofgate/internal/sandbox"
)

const (
	readyPollInterval = 10 * time.Millisecond
	// settleTime lets a server finish what it does after it has answered: crash, write or call out.
	settleTime = 150 * time.Millisecond
)

// server is a started service.
type server struct {
	name    string
	argv    []string
	process sandbox.Process
	log     *stream
	// exit and err are set once done is closed.
	done chan struct{}
	exit sandbox.Exit
	err  error
}

func (s *server) ended() bool {
	select {
	case <-s.done:
		return true
	default:
		return false
	}
}

// died reports whether the server ended by itself, and not by leaving a daemon or after its one request.
func (s *server) died() bool {
	return s.ended() && s.exit.Code != 0 && s.exit.Stopped != sandbox.StopKilled
}

// startServices gives them the witness only after setup, whose planting it must not take for an effect.
func (e *execution) startServices(ctx context.Context, services []repro.Service, witnessed bool) error {
	for _, service := range services {
		command := e.target.command(service.Run, 0, e.target.filledEnv(e.reproducer.Env), e.target.filledEnv(service.Env))
		if witnessed {
			if err := e.addWitness(e.target, &command); err != nil {
				return err
			}
		}
		s := &server{name: fmt.Sprintf("the service on port %d", service.Port), argv: service.Run, log: e.crashKeeping(newStream()), done: make(chan struct{})}
		command.Stdout, command.Stderr = s.log, s.log
		var err error
		if s.process, err = e.target.start(ctx, command); err != nil {
			return err
		}
		go func() {
			s.exit, s.err = s.process.Wait()
			close(s.done)
		}()
		e.servers = append(e.servers, s)
		if err := e.awaitPort(ctx, s, service.Port); err != nil {
			return err
		}
	}
	return nil
}

func (e *execution) awaitPort(ctx context.Context, s *server, port int) error {
	for deadline := time.Now().Add(e.Timeout); time.Now().Before(deadline) && ctx.Err() == nil; time.Sleep(readyPollInterval) {
		gone := s.ended() && (s.died() || !s.exit.Survivors)
		if ready, err := e.target.Accepts(port); err != nil || ready && !e.turnsClientsAway(ctx, s, port) {
			return err
		}
		if gone {
			return e.notReady(s, describeExit(s.exit)+" before it accepted a connection")
		}
	}
	s.process.Kill()
	<-s.done
	return e.notReady(s, fmt.Sprintf("accepted no connection within %s: check its port, or raise %s in the policy", e.Timeout, proofTimeoutKey))
}

// turnsClientsAway asks PostgreSQL itself, which opens its port before it has finished starting.
func (e *execution) turnsClientsAway(ctx context.Context, s *server, port int) bool {
	const usualPort, rejecting, silent = 5432, 1, 2
	if port != usualPort && !slices.Contains([]string{"postgres", "pg_ctl"}, path.Base(s.argv[0])) && !strings.Contains(s.log.String(), "starting PostgreSQL") {
		return false
	}
	ask := []string{"pg_isready", "--quiet", "--timeout=0", "--host=localhost", "--port=" + strconv.Itoa(port)}
	exit, err := sandbox.Run(ctx, e.target, e.target.command(ask, e.Timeout))
	return err == nil && (exit.Code == rejecting || exit.Code == silent && strings.Contains(s.log.String(), "PostgreSQL"))
}

// blameServers reports a server that died once it was ready, in place of the step that then failed for want of it.
func (e *execution) blameServers(servers []*server, err error) error {
	if err == nil || len(servers) == 0 {
		return err
	}
	e.settle()
	if i := slices.IndexFunc(servers, (*server).died); i >= 0 {
		return e.notReady(servers[i], describeExit(servers[i].exit)+" before the attack began")
	}
	return err
}

func (e *execution) notReady(s *server, how string) error {
	if s.err != nil {
		return s.err
	}
	log := s.log.String()
	failed := fail(BuildFailed, finding.CodeServiceNotReady, "%s %s%s", s.name, how, quoted(serverError(log)))
	return failed.explained(e.revision, log, e.serverLimit(s))
}

// serverLimit reads the log of a server that still runs too, since a full heap may end only one request.
func (e *execution) serverLimit(s *server) *finding.Reason {
	return cmp.Or(cutShort(s.name, s.exit, proofTimeoutKey, e.Timeout), heapFull(s.name, s.log.String()))
}

func (e *execution) serversCPU() (total time.Duration) {
	for _, s := range e.servers {
		total += s.process.CPU()
	}
	return total
}

// settle gives the last server a moment, unless it has already ended.
func (e *execution) settle() {
	if len(e.servers) == 0 {
		return
	}
	if last := e.servers[len(e.servers)-1]; !last.died() {
		time.Sleep(settleTime)
	}
}

// stopServers ends them, since only then does the sandbox say whether they ran into a limit.
func (e *execution) stopServers() error {
	for _, s := range slices.Backward(e.servers) {
		s.process.Kill()
		<-s.done
		if s.err != nil {
			return s.err
		}
	}
	return nil
}

func (e *execution) serverFault() *finding.Reason {
	for _, s := range e.servers {
		if fault := e.serverLimit(s); fault != nil {
			return fault
		}
		if !s.died() {
			continue
		}
		log := s.log.String()
		if fault := e.loadFault(s.name, output.Output{Lang: e.reproducer.Lang, Stderr: log, ExitCode: s.exit.Code}); fault != nil {
			return fault
		}
		return &finding.Reason{Code: finding.CodeServiceDied, Text: s.name + " " + describeExit(s.exit) + " during the run" + quoted(serverError(log))}
	}
	return nil
}
