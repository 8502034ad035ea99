package cgroup

import (
	"cmp"
	"strconv"
	"strings"

	"proofgate/internal/sandbox/wire"
)

// Peek reads one of the kernel's files as a container sees it. One that is missing is empty.
type Peek func(name string) (string, error)

// InForce finds, in a container, the directories of the controllers that hold it to about these limits.
func InForce(peek Peek, limits Limits) (found Parents, err error) {
	const root, slack = "/sys/fs/cgroup", 2
	capped := func(dir, file string, most int64) string {
		text, failure := peek(dir + "/" + file)
		err = cmp.Or(err, failure)
		first, _, _ := strings.Cut(strings.TrimSpace(text), " ")
		if value, _ := strconv.ParseInt(first, 10, 64); value <= 0 || value > slack*most {
			return ""
		}
		return dir
	}
	tasks, quota := int64(limits.Tasks+wire.InitThreads), int64(max(limits.CPUs, 0.01)*cpuPeriodMicroseconds)
	found = Parents{Memory: capped(root, "memory.max", limits.MemoryBytes), PIDs: capped(root, "pids.max", tasks), CPU: capped(root, "cpu.max", quota)}
	if found.Unified = len(found.Dirs()) > 0; !found.Unified {
		found.Memory = capped(root+"/memory", "memory.limit_in_bytes", limits.MemoryBytes)
		found.PIDs, found.CPU = capped(root+"/pids", "pids.max", tasks), capped(root+"/cpu", "cpu.cfs_quota_us", quota)
	}
	return found, err
}

// Events reads the counters of the directories that InForce found.
func (p Parents) Events(peek Peek) (events Events, err error) {
	read := func(dir, file, key string) int64 {
		if dir == "" || err != nil {
			return 0
		}
		var text string
		var count int64
		if text, err = peek(dir + "/" + file); err == nil {
			count, err = parseCounter(text, file, key)
		}
		return count
	}
	events = Events{OOMKills: read(p.Memory, p.memoryEvents(), "oom_kill"), RefusedForks: read(p.PIDs, "pids.events", "max")}
	return events, err
}

func (p Parents) memoryEvents() string {
	if p.Unified {
		return "memory.events"
	}
	return "memory.oom_control"
}
