package app

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/netip"

	"proofgate/internal/finding"
	"proofgate/internal/repro"
	"proofgate/internal/request"
	"proofgate/internal/sandbox"
	"proofgate/internal/session"
	"proofgate/internal/witness"
)

// Running is an application in a box.
type Running struct {
	// Options are the application's, with the host and port on which it was found to listen.
	Options
	// Servers ends with the application's own.
	Servers session.Servers
	Server  request.Server

	box *session.Box
}

// Start starts the services and the application in a box of the application's Stage, and sends Before.
// The caller has installed the watch, which may be nil. Closing the box ends it all.
func (a *App) Start(ctx context.Context, box *session.Box, watch *witness.Watch) (*Running, error) {
	running, err := a.serve(ctx, box, watch)
	if err != nil {
		return nil, err
	}
	client := request.NewClient(running.Server)
	for _, r := range a.Before {
		reply, err := client.Do(ctx, r, Fill(box))
		if err == nil && reply.First().Status >= http.StatusBadRequest {
			err = fmt.Errorf("%s was answered with %s", r, reply.First().Summary())
		}
		if err != nil {
			return nil, setupFailure(ctx, running.Servers, "app.before failed: %v; correct it in the policy", err)
		}
	}
	return running, nil
}

func (a *App) serve(ctx context.Context, box *session.Box, watch *witness.Watch) (*Running, error) {
	servers, err := a.startServices(ctx, box)
	if err != nil {
		return nil, err
	}
	argv := a.Run
	if _, built := splitGoRun(argv, program); built != nil {
		argv = built
	}
	service := session.Service{Name: "the application", Command: a.command(box, argv), Host: a.Host, Port: a.Port}
	if watch != nil {
		if err := a.addWitness(box, *watch, &service.Command); err != nil {
			return nil, err
		}
	}
	var taken []netip.AddrPort
	if len(servers) > 0 {
		if taken, err = listening(ctx, box); err != nil {
			return nil, err
		}
	}
	server, err := box.Launch(ctx, service)
	if err != nil {
		return nil, err
	}
	running := &Running{Options: a.Options, Servers: append(servers, server), box: box}
	if running.Host, running.Port, err = a.awaitAddress(ctx, box, server, taken); err != nil {
		return nil, servers.Blame(err)
	}
	a.awaitRest(running.Servers)
	running.Server = request.Server{Dial: box.Dial, Address: running.Address(), Name: a.name, Timeout: a.host.Timeout}
	return running, nil
}

// addWitness also serves a script that compiles the application as it starts.
func (a *App) addWitness(box *session.Box, watch witness.Watch, command *sandbox.Command) error {
	command.Env = append(command.Env, witness.Env(watch, command.Env)...)
	if build, _ := splitGoRun(a.Run, program); build != nil || box.Stage.Knockout {
		return nil
	}
	files, env := witness.GoOverlay(watch, a.Revision.FS(), command.Env)
	if command.Env = append(command.Env, env...); files == nil {
		return nil
	}
	return box.WriteFiles(files)
}

func (a *App) startServices(ctx context.Context, box *session.Box) (servers session.Servers, err error) {
	for _, service := range a.Services {
		server, err := box.Serve(ctx, session.Service{Command: a.command(box, service.Run, service.Env), Port: service.Port})
		if err != nil {
			return nil, servers.Blame(err)
		}
		servers = append(servers, server)
	}
	return servers, nil
}

func (a *App) command(box *session.Box, argv []string, own ...map[string]string) sandbox.Command {
	command := box.Command(argv, append([]map[string]string{a.Env}, own...)...)
	command.Dir = a.Dir
	return command
}

// Ports lists those that the application and its services are known to take.
func (o Options) Ports() []int {
	ports := []int{o.Port}
	for _, service := range o.Services {
		ports = append(ports, service.Port)
	}
	return ports
}

// Fill fills a request's placeholders with a box's values.
func Fill(box *session.Box) request.Fill {
	return func(text string, encode func(string) string) string {
		return repro.Fill(text, func(p repro.Placeholder) string { return encode(box.Value(p)) })
	}
}

// Stranger is a new visitor who has not logged in.
func (r *Running) Stranger() *request.Client { return request.NewClient(r.Server) }

// User is a new visitor who has logged in. A login that fails is a session.Failure.
func (r *Running) User(ctx context.Context) (*request.Client, error) {
	if !r.HasLogin() {
		return nil, session.Fail(finding.CodeSetupFailed, "the policy does not say how to log in: add the requests under app.login")
	}
	client := r.Stranger()
	const remedy = "correct app.login in the policy, or have app.setup create the account"
	if err := LogIn(ctx, client, r.box, r.Servers, request.Login{Requests: r.Login, Headers: r.Headers}, remedy); err != nil {
		return nil, err
	}
	return client, nil
}

// LogIn logs a client in to the last of a box's servers. A login that fails is a session.Failure.
func LogIn(ctx context.Context, client *request.Client, box *session.Box, servers session.Servers, login request.Login, remedy string) error {
	login.Fill = Fill(box)
	if err := client.Login(ctx, login); err != nil {
		return setupFailure(ctx, servers, "%v; %s", err, remedy)
	}
	return nil
}

func setupFailure(ctx context.Context, servers session.Servers, format string, args ...any) error {
	failure := session.Fail(finding.CodeSetupFailed, format, args...)
	failure.Log = servers[len(servers)-1].Log.String()
	return errors.Join(ctx.Err(), servers.Blame(failure))
}

// Log is what the application has printed.
func (r *Running) Log() string { return r.Servers[len(r.Servers)-1].Log.String() }
