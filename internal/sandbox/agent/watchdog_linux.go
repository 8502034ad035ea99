package agent

import (
	"syscall"
	"time"

	"proofgate/internal/sandbox/filetree"
	"proofgate/internal/sandbox/wire"
)

const (
	longestInterval  = 20 * time.Millisecond
	shortestInterval = time.Millisecond
	// fastestFill is more bytes than a process can write to a tmpfs in a nanosecond.
	fastestFill = 4
	// InodeBytes is what an empty file counts towards the disk cap.
	InodeBytes = 1 << 10
	// spareTasks is how far above the cap RLIMIT_NPROC stands.
	spareTasks = 512
	// spareForOthers is how many tasks the user's other processes may start while they share that limit.
	spareForOthers = 2048
	// cpuBurst is how far ahead of its share of CPU time a box may get.
	cpuBurst = 100 * time.Millisecond
)

// watchdog enforces caps by sampling.
//
// The kernel does not record a refused write or fork, and a workload that is refused may tidy
// up and exit as if nothing had happened. So the kernel's limits on disk and tasks stand well
// above the caps, and the watchdog ends a box that is over a cap before it is refused anything.
// It does not see memory that no process maps, such as an unmapped memfd, nor twice the disk cap
// written and deleted between two samples.
type watchdog struct {
	wire.Watch
	due time.Time

	disk diskMeter

	tasks, lastPID, taskLimit int64

	sampled   time.Time
	cpu, debt time.Duration
	paused    bool
}

func (w *watchdog) arm(s *server, watch wire.Watch, disk diskMeter) error {
	w.Watch, w.disk, w.sampled = watch, disk, time.Now()
	// A tree that cannot be measured counts in full, or it would lift the cap.
	if atRest := w.disk.written(s, 0, true); atRest < unmeasurable {
		w.disk.atRest = atRest
	}
	if w.Tasks == 0 {
		return nil
	}
	if w.SharesUser {
		// The limit counts the user's other tasks too, of which the host's are an upper bound.
		var loadavg [2]int64
		_, rest := filetree.Cut(string(readSmall("/proc/loadavg", s.buffer)), '/')
		parseNumbers([]byte(rest), loadavg[:])
		_, err := lowerLimit(rlimitNproc, uint64(loadavg[0]+w.Tasks+spareForOthers))
		return wire.Fail("limit processes", "", err)
	}
	limit, err := lowerLimit(rlimitNproc, uint64(w.Tasks+spareTasks))
	w.taskLimit = int64(limit)
	return wire.Fail("limit processes", "", err)
}

// check takes a sample, and returns the cap that the box is over, if any.
func (w *watchdog) check(s *server, childless bool) wire.Cap {
	now := time.Now()
	w.due = now.Add(longestInterval)
	if w.DiskBytes > 0 {
		room := w.DiskBytes - w.disk.written(s, w.DiskBytes, childless)
		if room < 0 {
			return wire.CapDisk
		}
		w.due = now.Add(min(max(time.Duration(room/fastestFill), shortestInterval), longestInterval))
	}
	if w.MemoryBytes == 0 && w.Tasks == 0 && w.MilliCPUs == 0 {
		return wire.NoCap
	}
	var all []process
	if !childless {
		all = processes(s.buffer)
	}
	switch {
	case w.Tasks > 0 && w.overTasks(all, s.buffer):
		return wire.CapPIDs
	case w.MemoryBytes > 0 && w.overMemory(all, s.buffer):
		return wire.CapMemory
	case w.MilliCPUs > 0:
		w.throttle(s, all, now)
	}
	return wire.NoCap
}

func (w *watchdog) overTasks(all []process, buffer []byte) bool {
	before, lastPID := w.tasks, w.lastPID
	w.tasks = 0
	for _, p := range all {
		w.tasks += p.threads
	}
	if w.tasks > w.Tasks || w.taskLimit == 0 {
		return w.tasks > w.Tasks
	}
	var loadavg [5]int64
	parseNumbers(readSmall("/proc/loadavg", buffer), loadavg[:])
	w.lastPID = loadavg[4]
	// If so many tasks began since the last sample, the kernel may have refused one.
	return before+w.lastPID-lastPID+wire.InitThreads >= w.taskLimit
}

func (w *watchdog) overMemory(all []process, buffer []byte) bool {
	var resident, private int64
	for _, p := range all {
		resident += p.residentBytes
	}
	if resident <= w.MemoryBytes {
		return false
	}
	for _, p := range all {
		private += p.privateBytes(buffer)
	}
	return private > w.MemoryBytes
}

// throttle stops the box's processes while they are ahead of their share of CPU time.
func (w *watchdog) throttle(s *server, all []process, now time.Time) {
	var cpu time.Duration
	for _, c := range s.commands {
		cpu += s.measure(c, all)
	}
	share := now.Sub(w.sampled) / 1000 * time.Duration(w.MilliCPUs)
	w.debt = max(0, w.debt+cpu-w.cpu-share)
	w.cpu, w.sampled = cpu, now
	if w.debt > cpuBurst {
		w.paused = true
		s.signalAll(syscall.SIGSTOP)
	} else if w.paused {
		w.paused = false
		s.signalAll(syscall.SIGCONT)
	}
}
