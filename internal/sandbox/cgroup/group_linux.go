package cgroup

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strconv"
	"strings"

	"golang.org/x/sys/unix"
)

const cpuPeriodMicroseconds = 100_000

// setting is a value for a control file. The errors in tolerated leave the cap in force.
type setting struct {
	parent, file, value string
	tolerated           error
}

func settings(p Parents, limits Limits) []setting {
	memory := strconv.FormatInt(limits.MemoryBytes, 10)
	quota := strconv.Itoa(max(1000, int(limits.CPUs*cpuPeriodMicroseconds)))
	if p.Unified {
		// The init joins whole, and starts no thread after that.
		const initThreads = 5
		return []setting{
			{p.Memory, "memory.max", memory, nil},
			{p.Memory, "memory.swap.max", "0", fs.ErrNotExist},
			{p.PIDs, "pids.max", strconv.Itoa(limits.Tasks + initThreads), nil},
			{p.CPU, "cpu.max", quota + " " + strconv.Itoa(cpuPeriodMicroseconds), nil},
		}
	}
	return []setting{
		{p.Memory, "memory.limit_in_bytes", memory, nil},
		{p.Memory, "memory.memsw.limit_in_bytes", memory, fs.ErrNotExist},
		{p.Memory, "memory.swappiness", "0", fs.ErrNotExist},
		// A new group inherits a parent's choice to stall instead of killing.
		{p.Memory, "memory.oom_control", "0", nil},
		// Only the thread of the init that starts commands joins.
		{p.PIDs, "pids.max", strconv.Itoa(limits.Tasks + 1), nil},
		// The kernel refuses a quota above a parent's, which then is the cap.
		{p.CPU, "cpu.cfs_quota_us", quota, unix.EINVAL},
	}
}

func (g *Group) create(p Parents, name string) (err error) {
	// In v1, a thread that moves itself through "tasks" avoids a lock that stalls every fork on the host.
	entrance := "tasks"
	if p.Unified {
		entrance = "cgroup.procs"
	}
	for _, parent := range p.Dirs() {
		dir := filepath.Join(parent, name)
		if err := os.Mkdir(dir, 0o755); err != nil {
			return err
		}
		g.dirs, g.Entrances = append(g.dirs, dir), append(g.Entrances, filepath.Join(dir, entrance))
	}
	for _, s := range settings(p, g.limits) {
		if s.parent == "" {
			continue
		}
		if err := write(filepath.Join(s.parent, name, s.file), s.value); err != nil && !errors.Is(err, s.tolerated) {
			return err
		}
	}
	if p.Memory != "" {
		g.memory, err = os.Open(filepath.Join(p.Memory, name, p.memoryEvents()))
	}
	if p.PIDs != "" && err == nil {
		g.pids, err = os.Open(filepath.Join(p.PIDs, name, "pids.events"))
	}
	return err
}

func write(path, value string) error {
	file, err := os.OpenFile(path, os.O_WRONLY, 0)
	if err != nil {
		return err
	}
	_, err = file.WriteString(value)
	return errors.Join(err, file.Close())
}

// Events counts how often a group has run into its caps.
type Events struct{ OOMKills, RefusedForks int64 }

// Events reads the counters, which only ever rise.
func (g *Group) Events() (Events, error) {
	kills, memoryErr := counter(g.memory, "oom_kill")
	refusals, pidsErr := counter(g.pids, "max")
	return Events{OOMKills: kills, RefusedForks: refusals}, errors.Join(memoryErr, pidsErr)
}

func counter(file *os.File, key string) (int64, error) {
	if file == nil {
		return 0, nil
	}
	var buffer [512]byte
	n, err := file.ReadAt(buffer[:], 0)
	if err != nil && err != io.EOF {
		return 0, err
	}
	return parseCounter(string(buffer[:n]), file.Name(), key)
}

func parseCounter(text, file, key string) (int64, error) {
	for line := range strings.Lines(text) {
		if value, found := strings.CutPrefix(line, key+" "); found {
			return strconv.ParseInt(strings.TrimSpace(value), 10, 64)
		}
	}
	return 0, fmt.Errorf("%s has no %s counter", file, key)
}
