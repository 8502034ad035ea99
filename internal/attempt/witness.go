package attempt

import (
	"maps"
	"slices"

	"proofgate/internal/oracle"
	"proofgate/internal/repro"
	"proofgate/internal/sandbox"
	"proofgate/internal/session"
	"proofgate/internal/witness"
)

// maxLogBytes is far more than an honest attempt logs. A longer log shows nothing.
const maxLogBytes = 16 << 20

// installWitness watches every run but a knockout's, which only the oracle judges.
func installWitness(scene Scene) (*witness.Watch, error) {
	box, observer := scene.Target, observerOf(scene.reproducer.Oracle)
	if scene.job.Unwatched || scene.job.Knockout && !observer.needsWitness {
		return nil, nil
	}
	w := box.NewWatch()
	w.Places, w.Input = scene.stage.places, box.Input()
	if w.Linger = lingerTime; scene.job.Subject.Patient {
		w.Linger = scene.stage.Host.Timeout * 3 / 4
	}
	if observer.watch != nil {
		observer.watch(scene, &w)
	}
	return &w, box.InstallWitness(w)
}

// logFromNow leaves out what a server did as it started and at the login, unless it was started with the input.
func logFromNow(scene Scene) func() witness.Log {
	if scene.watching == nil {
		return nil
	}
	box, w, r := scene.Target, *scene.watching, scene.reproducer
	var before []byte
	if len(scene.Servers) > 0 && !repro.UsesIn(r.Oracle, serverTexts(r)).Has("INPUT", "INPUT_FILE") {
		before = readLog(box, w)
	}
	return func() witness.Log {
		reader := witness.NewReader(w)
		start, all := reader.Read(before), readLog(box, w)
		log := reader.Read(all[min(len(all), int(reader.Offset())):])
		log.Loaded, log.Copies = append(start.Loaded, log.Loaded...), append(start.Copies, log.Copies...)
		for _, timer := range start.Timers {
			log.Timers = append(log.Timers, witness.Timer{Due: timer.Due, Routine: true})
		}
		return log
	}
}

// serverTexts are all that a reproducer gives its servers before the attack.
func serverTexts(r *repro.Reproducer) []string {
	others := *r
	others.Run, others.Requests, others.Files = nil, nil, maps.Clone(r.Files)
	maps.DeleteFunc(others.Files, func(name string, _ []byte) bool { return names(r.Run, name) })
	return append(slices.Concat(others.Commands()...), others.Texts()...)
}

// readLog takes a log that cannot be read for one that shows nothing.
func readLog(box *session.Box, w witness.Watch) []byte {
	data, err := box.ReadFile(w.LogPath(), maxLogBytes)
	if err != nil || len(data) == maxLogBytes {
		return nil
	}
	return data
}

// witnessed has a command of the target's box watched, and any Go that it builds itself.
func (s Scene) witnessed(command sandbox.Command) (sandbox.Command, error) {
	if s.watching == nil {
		return command, nil
	}
	var err error
	if s.built.Layer == nil {
		command, _, err = s.Target.OverlayGo(*s.watching, command)
	}
	return session.Witnessed(*s.watching, command), err
}

// clientWatch is for the one effect that a script can have from a box of its own: to call the listener.
func clientWatch(scene Scene) (w witness.Watch, wanted bool) {
	if scene.client == nil || scene.client == scene.Target || scene.watching == nil || scene.reproducer.Oracle.Mechanism() != oracle.ByCallback {
		return w, false
	}
	w = scene.client.NewWatch()
	w.CallbackPort = scene.Target.Fresh.Port
	return w, true
}
