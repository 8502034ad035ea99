package agent

import (
	"slices"
	"strconv"
	"syscall"
	"time"

	"proofgate/internal/sandbox/filetree"
)

// process is what /proc/PID/stat says of one process.
type process struct {
	pid, parent, group int
	threads            int64
	// cpu includes the children that it has waited for.
	cpu           time.Duration
	residentBytes int64
	// ended says that it only waits to be reaped.
	ended bool
}

const clockTick = 10 * time.Millisecond

// processes lists the init's descendants, zombies included.
func processes(buffer []byte) []process {
	self := syscall.Getpid()
	var all []process
	for _, name := range list("/proc", buffer) {
		if name[0] < '0' || name[0] > '9' {
			continue
		}
		pid, _ := strconv.Atoi(name)
		// Among the host's processes, the mark rules out nearly all the others, and costs less than a file.
		if self != 1 {
			if mark, err := hardLimit(pid, rlimitLocks); err != nil || mark > firstMark {
				continue
			}
		}
		if p, ok := readProcess(pid, buffer); ok && pid != self {
			all = append(all, p)
		}
	}
	if self == 1 {
		return all
	}
	return descendants(self, all)
}

// list is the names in a directory, or nothing if it cannot be read.
func list(name string, buffer []byte) []string {
	dir, err := syscall.Open(name, syscall.O_DIRECTORY|syscall.O_CLOEXEC, 0)
	if err != nil {
		return nil
	}
	defer syscall.Close(dir)
	names, _ := filetree.Names(dir, buffer)
	return names
}

func readProcess(pid int, buffer []byte) (process, bool) {
	return parseStat(readSmall("/proc/"+strconv.Itoa(pid)+"/stat", buffer))
}

// isDescendant reports whether a process or thread descends from the init.
func isDescendant(pid int, buffer []byte) bool {
	// An ancestor that ends meanwhile breaks the line, and its children have a new parent by then.
	for range 3 {
		p, alive := readProcess(pid, buffer)
		for alive && p.parent > 1 && p.parent != syscall.Getpid() {
			p, alive = readProcess(p.parent, buffer)
		}
		if alive {
			return p.parent == syscall.Getpid()
		}
	}
	return false
}

func descendants(root int, all []process) []process {
	family := map[int]bool{root: true}
	for size := 0; size != len(family); {
		size = len(family)
		for _, p := range all {
			if family[p.parent] {
				family[p.pid] = true
			}
		}
	}
	return slices.DeleteFunc(all, func(p process) bool { return !family[p.pid] })
}

// readSmall returns the start of a file in buffer, or nothing if it cannot be read.
func readSmall(name string, buffer []byte) []byte {
	fd, err := syscall.Open(name, syscall.O_RDONLY|syscall.O_CLOEXEC, 0)
	if err != nil {
		return nil
	}
	defer syscall.Close(fd)
	n, _ := descriptor(fd).Read(buffer)
	return buffer[:n]
}

func parseStat(line []byte) (process, bool) {
	// The name, which the process chooses, ends at the last parenthesis.
	end := len(line) - 1
	for end >= 0 && line[end] != ')' {
		end--
	}
	if end < 0 {
		return process{}, false
	}
	var field [25]int64 // numbered as in proc_pid_stat(5)
	parseNumbers(line, field[1:2])
	parseNumbers(line[end+1:], field[3:])
	return process{
		pid: int(field[1]), parent: int(field[4]), group: int(field[5]), threads: field[20],
		cpu:           time.Duration(field[14]+field[15]+field[16]+field[17]) * clockTick,
		residentBytes: field[24] * int64(syscall.Getpagesize()),
		ended:         len(line) > end+2 && line[end+2] == 'Z' && field[20] <= 1,
	}, true
}

// parseNumbers fills numbers from the digits of the first words of text.
func parseNumbers(text []byte, numbers []int64) {
	word, inWord := -1, false
	for _, b := range text {
		if b == ' ' || b == '\n' {
			inWord = false
			continue
		}
		if !inWord {
			if word, inWord = word+1, true; word == len(numbers) {
				return
			}
		}
		if '0' <= b && b <= '9' {
			numbers[word] = numbers[word]*10 + int64(b-'0')
		}
	}
}

// privateBytes is a process's share of the memory that no file backs. Pages that several
// processes share count once among them, which resident sizes do not give.
func (p process) privateBytes(buffer []byte) int64 {
	total, found := int64(0), false
	for rest := string(readSmall("/proc/"+strconv.Itoa(p.pid)+"/smaps_rollup", buffer)); rest != ""; {
		var line string
		line, rest = filetree.Cut(rest, '\n')
		if name, value := filetree.Cut(line, ':'); name == "Pss_Anon" || name == "Pss_Shmem" || name == "SwapPss" {
			var kilobytes [1]int64
			parseNumbers([]byte(value), kilobytes[:])
			total, found = total+kilobytes[0]<<10, true
		}
	}
	if !found && syscall.Kill(p.pid, 0) == nil {
		return p.currentResidentBytes(buffer)
	}
	return total
}

func (p process) currentResidentBytes(buffer []byte) int64 {
	current, _ := readProcess(p.pid, buffer)
	return current.residentBytes
}
