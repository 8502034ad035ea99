package library

import (
	"context"
	"slices"

	"proofgate/internal/finding"
	"proofgate/internal/repro"
	"proofgate/internal/session"
	"proofgate/internal/witness"
)

// built is a driver that is ready to run.
type built struct {
	program
	calls []spelt
	stage *session.Stage
	// lay has the files that each box needs, and free releases a compiled driver.
	lay  map[string][]byte
	free func()
}

// driverFor keeps a compiled driver for as long as it has the calls that are asked for.
func (h *hunt) driverFor(ctx context.Context, b batch) (*built, error) {
	var calls []spelt
	for _, t := range b.tries {
		calls = append(calls, t.spelt)
	}
	lacks := func(c spelt) bool { return !slices.Contains(h.built.calls, c) }
	loopback := slices.ContainsFunc(b.tries, func(t try) bool { return t.attack != nil && t.attack.Callback() })
	if h.built != nil && h.built.free != nil && !slices.ContainsFunc(calls, lacks) {
		return h.built, nil
	}
	h.release()
	d := &built{calls: distinct(calls), lay: map[string][]byte{}}
	d.program = h.dialect.driver(h.modules, d.calls)
	h.addOrdinaryFile(d.files)
	for name, text := range d.files {
		d.lay[name] = []byte(repro.Escape(text))
	}
	stage, err := h.host.Stage(ctx, session.Plan{
		Revision: h.project.revision, Targets: []string{h.Place.File}, Lang: string(h.project.language), Files: d.lay,
		Commands: slices.DeleteFunc([][]string{d.build, d.run}, func(argv []string) bool { return argv == nil }),
		Loopback: loopback && h.host.Backend.Info().Loopback,
	})
	if d.stage = stage; err == nil && d.build != nil {
		err = d.compile(ctx, atMost(1+maxWaypoints/2, h.route.functions()))
	}
	if err == nil {
		h.built = d
	}
	return d, err
}

func (h *hunt) addOrdinaryFile(files map[string]string) {
	if !h.project.revision.Has(ordinaryFile) {
		files[ordinaryFile] = ordinaryWord + "\n"
	}
}

func (d *built) compile(ctx context.Context, places []finding.Place) error {
	output, err := d.stage.Build(ctx, nil, func(box *session.Box) error {
		if err := box.Lay(d.lay); err != nil {
			return err
		}
		command, _, err := box.OverlayGo(d.watch(box, places), box.Command(d.build))
		if err != nil {
			return err
		}
		return box.Run(ctx, session.Step{
			Name: "the build of the package", Code: finding.CodeBuildFailed, Command: command, Deadline: d.stage.Host.BuildDeadline(),
		})
	})
	if err == nil {
		d.stage, d.free, d.lay = d.stage.Over(output.Layer), output.Release, nil
	}
	return err
}

func (d *built) watch(box *session.Box, places []finding.Place) witness.Watch {
	w := box.NewWatch()
	w.Places, w.Explore, w.Input = places, true, marker
	return w
}

func (h *hunt) release() {
	if h.built != nil && h.built.free != nil {
		h.built.free()
	}
	h.built = nil
}
