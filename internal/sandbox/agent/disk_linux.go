package agent

import (
	"math"
	"strconv"
	"syscall"
	"time"

	"proofgate/internal/sandbox/filetree"
)

const (
	// walkShare keeps walks to a twentieth of the time.
	walkShare = 20
	// unmeasurable is above any cap.
	unmeasurable = math.MaxInt64 / 2
)

// diskMeter measures what a box has written.
type diskMeter struct {
	dirs []int
	// shared says that others write to their file system too, so that the directories must be walked.
	shared bool
	atRest int64

	// These are from the last walk.
	walked, fileSystemsThen int64
	nextWalk                time.Time
}

// fileSystems is the space in use on the directories' file systems.
func (m *diskMeter) fileSystems() (used int64) {
	for _, dir := range m.dirs {
		var stat syscall.Statfs_t
		if syscall.Fstatfs(dir, &stat) == nil {
			used += int64(stat.Blocks-stat.Bfree)*int64(stat.Bsize) + int64(stat.Files-stat.Ffree)*InodeBytes //nolint:unconvert // Bsize is narrower on some architectures
		}
	}
	return used
}

// written is how far the box has grown. On a shared file system, the answer may be an earlier one,
// unless it must be exact or the file system has grown enough for the box to be over its limit.
func (m *diskMeter) written(s *server, limit int64, exact bool) int64 {
	used, now := m.fileSystems(), time.Now()
	if !m.shared {
		return used - m.atRest
	}
	if exact || now.After(m.nextWalk) || m.walked-m.atRest+used-m.fileSystemsThen > limit {
		m.walked, m.fileSystemsThen = m.walk(s), used
		m.nextWalk = now.Add(max(longestInterval, walkShare*time.Since(now)))
	}
	return m.walked - m.atRest
}

// walk takes a tree that is too deep to measure for a full one.
func (m *diskMeter) walk(s *server) (total int64) {
	for _, dir := range m.dirs {
		used, err := filetree.Usage(dir, InodeBytes, s.unlocker, s.buffer)
		if err != nil {
			return unmeasurable
		}
		total += used
	}
	if !s.busy() {
		return total
	}
	nameless := map[uint64]int64{}
	for _, p := range processes(s.buffer) {
		p.addNamelessFiles(nameless, s.buffer)
	}
	for _, size := range nameless {
		total += size
	}
	return total
}

// addNamelessFiles notes, by inode, the space of the deleted files that a process holds open.
func (p process) addNamelessFiles(sizes map[uint64]int64, buffer []byte) {
	dir := "/proc/" + strconv.Itoa(p.pid) + "/fd/"
	for _, name := range list(dir, buffer) {
		var stat syscall.Stat_t
		if syscall.Stat(dir+name, &stat) == nil && stat.Nlink == 0 && stat.Mode&syscall.S_IFMT == syscall.S_IFREG {
			sizes[stat.Ino] = stat.Blocks * 512
		}
	}
}
