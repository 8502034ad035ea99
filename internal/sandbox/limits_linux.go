package sandbox

import (
	"cmp"
	"errors"
	"fmt"
	"runtime"

	"proofgate/internal/concurrent"
	"proofgate/internal/sandbox/cgroup"
	"proofgate/internal/sandbox/seccomp"
	"proofgate/internal/sandbox/wire"
)

func (l Limits) or(other Limits) Limits {
	return Limits{cmp.Or(l.CPUs, other.CPUs), cmp.Or(l.MemoryMB, other.MemoryMB), cmp.Or(l.PIDs, other.PIDs), cmp.Or(l.DiskMB, other.DiskMB)}
}

func (l Limits) forCgroup() cgroup.Limits {
	return cgroup.Limits{MemoryBytes: int64(l.MemoryMB) << 20, Tasks: l.PIDs, CPUs: l.CPUs}
}

// filters holds the seccomp programs for each disk cap.
var filters concurrent.Memo[int, wire.Confinement]

// addFilters sets a box's seccomp programs. A jail is on one file system, and needs no help with moves.
func addFilters(to *wire.Confinement, limits Limits) error {
	made, err := filters.Get(limits.DiskMB, func() (c wire.Confinement, err error) {
		base := seccomp.Base(int64(limits.DiskMB) << 20)
		if c.Seccomp = base.Assemble(); c.Seccomp == nil {
			return c, errors.New("there is no seccomp filter for " + runtime.GOARCH)
		}
		moves, calls := base.WithMoves()
		c.Moves, c.MoveCalls = moves.Assemble(), calls
		return c, nil
	})
	if to.Seccomp = made.Seccomp; to.Jail.ABI == 0 {
		to.Moves, to.MoveCalls = made.Moves, made.MoveCalls
	}
	return err
}

// leftToWatchdog is the caps that no cgroup enforces.
func leftToWatchdog(limits Limits, parents cgroup.Parents) wire.Watch {
	watch := wire.Watch{DiskBytes: int64(limits.DiskMB) << 20}
	if parents.Memory == "" {
		watch.MemoryBytes = int64(limits.MemoryMB) << 20
	}
	if parents.PIDs == "" {
		watch.Tasks = int64(limits.PIDs)
	}
	if parents.CPU == "" {
		watch.MilliCPUs = max(10, int64(limits.CPUs*1000))
	}
	return watch
}

// capMechanisms names, for Info.Enforced, what caps memory, processes and CPU.
func capMechanisms(parents cgroup.Parents) (names []string) {
	if parents.Unified {
		names = append(names, "cgroup-v2")
	} else if len(parents.Dirs()) > 0 {
		names = append(names, "cgroup-v1")
	}
	if parents.Memory == "" || parents.PIDs == "" || parents.CPU == "" {
		names = append(names, "watchdog")
	}
	return names
}

// capWatcher makes a box's watchCaps from its cgroup's counters.
func capWatcher(events func() (cgroup.Events, error)) func() func() (Cap, error) {
	return func() func() (Cap, error) {
		before, firstErr := events()
		return func() (Cap, error) {
			switch now, err := events(); {
			case firstErr != nil || err != nil:
				return "", fmt.Errorf("reading the sandbox's cgroup: %w", cmp.Or(firstErr, err))
			case now.OOMKills > before.OOMKills:
				return CapMemory, nil
			case now.RefusedForks > before.RefusedForks:
				return CapPIDs, nil
			}
			return "", nil
		}
	}
}
