package library

import (
	"bytes"
	"encoding/json"
	"path"
	"slices"
	"strings"

	"proofgate/internal/oracle"
	"proofgate/internal/repro"
	"proofgate/internal/sandbox"
	"proofgate/internal/session"
)

// plan is what a driver reads.
type plan struct {
	Report string        `json:"report"`
	Depth  int           `json:"depth"`
	Tries  []plannedCall `json:"tries"`
}

type plannedCall struct {
	Call  int    `json:"call"`
	Input string `json:"input"`
}

// armed is an attack's fresh values. Each try has its own, so an effect that comes late is still told from the others.
type armed struct {
	try   int
	fresh *session.Fresh
	used  repro.Uses
	// canary is what the attack would change, and before its state until then.
	canary string
	before sandbox.FileState
}

// arm lays the driver, its plan, and each attack's secret and canary.
func arm(box *session.Box, driver *built, b batch) (p plan, all []armed, err error) {
	p = plan{Report: path.Join(box.Scratch, "report"), Depth: b.depth}
	var files []sandbox.File
	listens := false
	for i, t := range b.tries {
		planned := plannedCall{slices.Index(driver.calls, t.spelt), t.input}
		if t.attack != nil {
			a := armed{try: i, fresh: box.Fresh.Next(t.attack.Oracle, repro.Input{Data: []byte(t.input)})}
			a.used = repro.UsesIn(t.attack.Oracle, []string{t.input})
			planned.Input = box.With(a.fresh).Input()
			files, all, listens = append(files, a.fresh.Files(a.used)...), append(all, a), listens || t.attack.Callback()
		}
		p.Tries = append(p.Tries, planned)
	}
	data, _ := json.Marshal(p) // Texts and numbers always encode.
	if err := box.WriteFiles(append(files, sandbox.File{Path: path.Join(box.Scratch, "plan"), Data: data, Mode: 0o644})); err != nil {
		return p, nil, err
	}
	for i := range all {
		if all[i].canary = canaryOf(all[i]); all[i].canary != "" {
			if all[i].before, err = box.Inspect(all[i].canary); err != nil {
				return p, nil, err
			}
		}
	}
	if listens && box.Stage.Host.Backend.Info().Loopback {
		if err := box.Listen(box.Fresh.Port); err != nil {
			return p, nil, err
		}
	}
	return p, all, box.Lay(driver.lay)
}

func canaryOf(a armed) string {
	switch {
	case a.used.Has("CANARY"):
		return path.Dir(a.fresh.Named("CANARY"))
	case a.used.Has("CANARY_VAR"):
		return a.fresh.VariableCanary() + path.Ext(a.fresh.Named("CANARY_VAR"))
	}
	return ""
}

// observe marks the attacks that had their effect. It only chooses which are worth a proof.
func observe(box *session.Box, all []armed, outcomes []outcome, output string) {
	var requests [][]byte
	var said strings.Builder
	said.WriteString(output)
	for _, o := range outcomes {
		said.WriteString(o.Text)
	}
	for _, a := range all {
		if a.try >= len(outcomes) {
			break
		}
		switch o := &outcomes[a.try]; a.fresh.Oracle.Mechanism() {
		case oracle.ByFile:
			after, err := box.Inspect(a.canary)
			o.effect = a.canary != "" && err == nil && after != a.before
		case oracle.BySecret:
			o.effect = strings.Contains(said.String(), a.fresh.Named("SECRET"))
		case oracle.ByExpression:
			o.effect = slices.ContainsFunc(a.fresh.Results(), func(value string) bool { return strings.Contains(said.String(), value) })
		case oracle.ByCallback:
			if requests == nil {
				requests, _ = box.Requests() // With no listener there are none.
			}
			o.effect = bytes.Contains(bytes.Join(requests, nil), []byte(a.fresh.Named("NONCE")))
		case oracle.ByPrototype:
			o.effect = slices.Contains(o.Polluted, a.fresh.Named("NONCE"))
		case oracle.ByCPU:
			o.effect = o.cutOff || int64(o.CPU) >= slowCPU.Milliseconds()
		case oracle.ByCrash:
			o.effect = o.Uncaught
		default:
		}
	}
}
