package library

import (
	"bytes"
	"context"
	"encoding/json"
	"path"
	"slices"
	"strconv"
	"strings"
	"time"

	"proofgate/internal/finding"
	"proofgate/internal/oracle"
	"proofgate/internal/payload"
	"proofgate/internal/repro"
	"proofgate/internal/sandbox"
	"proofgate/internal/session"
	"proofgate/internal/witness"
)

const (
	// A try that takes slowCPU has shown a slow input. One that takes that, or waits for stallTime, is cut off.
	slowCPU   = 1500 * time.Millisecond
	stallTime = 5 * time.Second
	// maxStalls is how many tries of one function may hang or end the driver, and maxStarts bounds them all.
	maxStalls, maxStarts = 2, 8
	pollInterval         = 20 * time.Millisecond
	maxReportBytes       = 32 << 20
)

// try is one call with one input.
type try struct {
	spelt
	input string
	// attack is nil unless the input has placeholders.
	attack *payload.Attack
	// family is shared by the tries that are given up together if they keep hanging.
	family string
}

// batch is tries that share a process.
type batch struct {
	tries []try
	// places are watched, if there are any. depth is how deep each result's members are listed.
	places []finding.Place
	depth  int
}

// outcome is what became of a try. Its exported fields are the driver's word.
type outcome struct {
	Text              string
	CPU               int
	Uncaught, Lingers bool
	Polluted          []string
	// Like is the first try whose result had the same Members, which only that one lists.
	Like    int
	Members []member

	// made is false for a try that was given up, and cutOff says that it used up its processor time.
	made, cutOff bool
	members      []member
	log          witness.Log
	// root is the working directory.
	root string
	// effect says that what the attack's oracle looks for was seen.
	effect bool
}

func (o outcome) failed() bool {
	return !strings.Contains(o.Text, "returned:") || strings.Contains(o.Text, "failed:")
}

// make runs a batch. After a try that hangs or ends the process, the rest go on in a new sandbox.
func (h *hunt) make(ctx context.Context, b batch) ([]outcome, error) {
	outcomes := make([]outcome, len(b.tries))
	left, stalls := make([]int, len(b.tries)), map[string]int{}
	for i := range left {
		left[i] = i
	}
	for start := 0; start < maxStarts && len(left) > 0; start++ {
		part := b
		part.tries = nil
		for _, i := range left {
			part.tries = append(part.tries, b.tries[i])
		}
		made, err := h.makeInOneBox(ctx, part)
		if err != nil || len(made) == 0 {
			return outcomes, err
		}
		for n, o := range made {
			outcomes[left[n]] = o
			h.tried()
		}
		last := made[len(made)-1]
		if last.cutOff && last.effect {
			break
		}
		stalls[part.tries[len(made)-1].family]++
		left = slices.DeleteFunc(left[len(made):], func(i int) bool { return stalls[b.tries[i].family] >= maxStalls })
	}
	return outcomes, nil
}

// makeInOneBox gives an outcome for each try up to the one that ended the driver.
func (h *hunt) makeInOneBox(ctx context.Context, b batch) ([]outcome, error) {
	driver, err := h.driverFor(ctx, b)
	if err != nil {
		return nil, err
	}
	defer h.host.Admit()()
	turn := h.host.NewTurn()
	defer turn.End()
	box, err := driver.stage.Open(ctx, session.Opening{Fresh: h.host.NewFresh(oracle.Spec{}, repro.Input{}), Turn: turn})
	if err != nil {
		return nil, err
	}
	defer box.Close()
	plan, armed, err := arm(box, driver, b)
	if err != nil {
		return nil, err
	}
	output, command := session.NewStream(), box.Command(driver.run)
	command.Argv, command.Stdout, command.Stderr = append(command.Argv, path.Join(box.Scratch, "plan")), output, output
	watch := driver.watch(box, b.places)
	if b.places != nil {
		if err := box.InstallWitness(watch); err != nil {
			return nil, err
		}
		command = session.Witnessed(watch, command)
	}
	report, cutOff, err := follow(ctx, box, command, plan.Report)
	if err != nil {
		return nil, err
	}
	outcomes := readReport(report, len(b.tries), cutOff, output.String())
	if b.places != nil {
		data, _ := box.ReadFrom(watch.LogPath(), 0, witness.MaxLogBytes) // A log that is gone shows nothing.
		for _, log := range witness.NewReader(watch).Tries(data) {
			if i, err := strconv.Atoi(log.Label); err == nil && i >= 0 && i < len(outcomes) {
				outcomes[i].log, outcomes[i].root = log, box.Root()
			}
		}
	}
	observe(box, armed, outcomes, output.String())
	return outcomes, nil
}

// follow runs the driver until it ends or one try stalls, and gives its report.
func follow(ctx context.Context, box *session.Box, command sandbox.Command, reportPath string) (report []byte, cutOff bool, err error) {
	process, err := box.Start(ctx, command)
	if err != nil {
		return nil, false, err
	}
	defer process.Kill()
	ended := make(chan error, 1)
	go func() {
		_, err := process.Wait()
		ended <- err
	}()
	lastCPU, lastTime := time.Duration(0), time.Now()
	for done := false; !done; {
		select {
		case err = <-ended:
			done = true
		case <-time.After(pollInterval):
		}
		more, _ := box.ReadFrom(reportPath, int64(len(report)), maxReportBytes-len(report)) // It may not be there yet.
		report = append(report, more...)
		// Loading the library gets the time of a whole run.
		cpuLimit, timeLimit := slowCPU, stallTime
		if len(report) == 0 {
			cpuLimit, timeLimit = 2*slowCPU, max(stallTime, box.Stage.Host.Timeout)
		}
		switch cpu := process.CPU(); {
		case len(more) > 0:
			lastCPU, lastTime = cpu, time.Now()
		case cpu-lastCPU > cpuLimit:
			return report, true, ctx.Err()
		case time.Since(lastTime)-4*(cpu-lastCPU) > timeLimit:
			// Time that it spent waiting for a busy machine's processor is not held against it.
			return report, false, ctx.Err()
		}
	}
	if err == nil {
		err = ctx.Err()
	}
	return report, false, err
}

func readReport(report []byte, tries int, cutOff bool, output string) (outcomes []outcome) {
	for line := range bytes.Lines(report) {
		o := outcome{made: true}
		if len(outcomes) == tries || json.Unmarshal(line, &o) != nil {
			break
		}
		if o.members = o.Members; o.Like >= 0 && o.Like < len(outcomes) {
			o.members = outcomes[o.Like].members
		}
		outcomes = append(outcomes, o)
	}
	if len(outcomes) < tries {
		lines := strings.Split(strings.TrimSpace(output), "\n")
		outcomes = append(outcomes, outcome{made: true, cutOff: cutOff, Uncaught: !cutOff, Text: "failed: it did not return. " + lines[len(lines)-1]})
	}
	return outcomes
}
