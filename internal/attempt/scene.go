package attempt

import (
	"context"
	"slices"
	"time"

	"proofgate/internal/finding"
	"proofgate/internal/repro"
	"proofgate/internal/sandbox"
	"proofgate/internal/session"
	"proofgate/internal/toolchain"
	"proofgate/internal/witness"
)

// Scene is where one attack happens.
type Scene struct {
	// Target holds the code under test. Its Fresh has the oracle and the input.
	Target  *session.Box
	Servers session.Servers
	// Visit is nil unless the attack is made of requests, whose sender adds their replies to it.
	Visit *Visit
	// Log gives what the witness has seen. It may be nil.
	Log func() witness.Log
	// BenignCPU is what a slow run is compared with.
	BenignCPU time.Duration

	// The rest is zero in a search's try, but for reproducer and used.
	job        Job
	reproducer *repro.Reproducer
	used       repro.Uses
	stage      *stage
	built      session.Built
	turn       *session.Turn
	// client runs the script. It is Target unless there is a service.
	client *session.Box
	// watching is nil where nothing is watched.
	watching *witness.Watch
	// plantedByBuild says that this attempt's own build made the canary.
	plantedByBuild bool
}

// openScene does all that comes before the attack. closeScene must be called even after an error.
func (s *stage) openScene(ctx context.Context, job Job, turn *session.Turn) (scene Scene, closeScene func(), err error) {
	r := job.Subject.Reproducer
	scene = Scene{BenignCPU: job.BenignCPU, job: job, reproducer: r, used: r.Uses(job.Input), stage: s, built: s.built, turn: turn}
	var cleanup []func()
	closeScene = func() {
		for _, release := range slices.Backward(cleanup) {
			release()
		}
	}
	fresh := s.Host.NewFresh(r.Oracle, job.Input, s.ports(r)...)
	if buildsPerAttempt(r) {
		if scene.built, scene.plantedByBuild, err = buildOwn(ctx, scene, fresh); err != nil {
			return scene, closeScene, err
		}
		cleanup = append(cleanup, scene.built.Release)
	}
	if scene.Target, err = s.over(scene.built).Open(ctx, session.Opening{Fresh: fresh, Turn: turn}); err != nil {
		return scene, closeScene, err
	}
	cleanup = append(cleanup, func() { scene.Target.Close() })
	if err = furnish(scene); err != nil {
		return scene, closeScene, err
	}
	if scene.watching, err = installWitness(scene); err != nil {
		return scene, closeScene, err
	}
	if scene.Servers, scene.Visit, err = startUp(ctx, scene); err != nil {
		return scene, closeScene, err
	}
	if scene.Log, scene.client = logFromNow(scene), scene.Target; len(scene.Servers) > 0 && scene.Visit == nil {
		if scene.client, err = openClient(ctx, scene); scene.client != nil {
			cleanup = append(cleanup, func() { scene.client.Close() })
		}
	}
	return scene, closeScene, err
}

// ports are those that servers will take.
func (s *stage) ports(r *repro.Reproducer) (ports []int) {
	if s.app != nil {
		ports = s.app.Ports()
	}
	for _, service := range r.Services {
		ports = append(ports, service.Port)
	}
	return ports
}

// arm writes the secret files, the canaries' directories and the input file.
func arm(box *session.Box, used repro.Uses) error {
	files := append(box.Fresh.Files(used), inputFile(box, used)...)
	if len(files) == 0 {
		return nil
	}
	return box.WriteFiles(files)
}

func inputFile(box *session.Box, used repro.Uses) []sandbox.File {
	if !used.Has("INPUT_FILE") {
		return nil
	}
	return []sandbox.File{{Path: box.InputFile(), Data: []byte(box.Input()), Mode: 0o644}}
}

// buildOwn builds for one attempt alone.
func buildOwn(ctx context.Context, scene Scene, fresh *session.Fresh) (built session.Built, planted bool, err error) {
	built, err = scene.stage.Build(ctx, fresh, func(box *session.Box) error {
		if err := arm(box, scene.used); err != nil {
			return err
		}
		if err := scene.stage.build(ctx, box, scene.reproducer); err != nil || !fresh.Oracle.Type.Row().Creates {
			return redacted(err, box)
		}
		canary, err := box.Inspect(fresh.Named("CANARY"))
		planted = canary.Exists
		return err
	})
	return built, planted, err
}

func furnish(scene Scene) error {
	box, r := scene.Target, scene.reproducer
	if err := arm(box, scene.used); err != nil {
		return err
	}
	if leaks(scene.job.Subject.Classes) {
		box.Env = append(box.Env, toolchain.LeakCheckEnv()...)
	}
	if r.Callback {
		if err := box.Listen(box.Fresh.Port); err != nil {
			return err
		}
	}
	if scene.built.Layer != nil {
		return nil
	}
	return box.Lay(r.Files)
}

func startUp(ctx context.Context, scene Scene) (_ session.Servers, v *Visit, err error) {
	r := scene.reproducer
	if r.Requests != nil && len(r.Services) == 0 {
		return startApp(ctx, scene)
	}
	if scene.Servers, err = startServices(ctx, scene); err == nil && r.Requests != nil {
		v, err = visitService(ctx, scene)
	}
	return scene.Servers, v, err
}

// startServices runs setup, after every service but the last. Only the last is watched: what setup plants is no effect.
func startServices(ctx context.Context, scene Scene) (servers session.Servers, err error) {
	box, r := scene.Target, scene.reproducer
	serve := func(services []repro.Service, watched bool) error {
		for _, service := range services {
			command := box.Command(service.Run, r.Env, service.Env)
			if watched {
				if command, err = scene.witnessed(command); err != nil {
					return err
				}
			}
			server, err := box.Serve(ctx, session.Service{Command: command, Port: service.Port, Log: scene.newStream()})
			if err != nil {
				return err
			}
			servers = append(servers, server)
		}
		return nil
	}
	last := max(0, len(r.Services)-1)
	if err := serve(r.Services[:last], false); err != nil {
		return nil, err
	}
	earlier := servers
	if len(r.Setup) > 0 {
		err = box.Run(ctx, scene.step("setup", finding.CodeSetupFailed, r.Setup))
	}
	if err == nil {
		err = serve(r.Services[last:], true)
	}
	return servers, earlier.Blame(err)
}

func (s Scene) step(name string, code finding.Code, argv []string) session.Step {
	return session.Step{Name: name, Code: code, Command: s.Target.Command(argv, s.reproducer.Env), Deadline: s.Target.Stage.Host.RunDeadline()}
}
