//go:build ignore

// Package proofgatewitness is the witness in Go. An overlay adds it to the module under test, and calls of it to the
// module's files. It imports little, because every build links it.
package proofgatewitness

import (
	"os"
	"runtime"
	"strconv"
	"strings"
	"syscall"
	"time"
	"unsafe"
)

type settings struct {
	log, root, input, port        string
	names, own, canaries, secrets []string
	places                        []uint64
	calls                         map[string]bool
	explore, timed                bool
	limit                         int64
	linger                        time.Duration
}

var watch = readSettings()

// readSettings reads names and values, each ended by a NUL. Without them the witness does nothing.
func readSettings() (s settings) {
	home := os.Getenv("PROOFGATE_WITNESS")
	data, err := os.ReadFile(home + "/watch.go")
	if home == "" || err != nil {
		return s
	}
	s.log, s.calls = home+"/log", map[string]bool{}
	for fields := strings.Split(string(data), "\x00"); len(fields) > 1; fields = fields[2:] {
		switch value := fields[1]; fields[0] {
		case "root":
			s.root = value
		case "input":
			s.input = value
		case "port":
			s.port = ":" + value
		case "name":
			s.names = append(s.names, value)
		case "own":
			s.own = append(s.own, value)
		case "canary":
			s.canaries = append(s.canaries, value)
		case "secret":
			s.secrets = append(s.secrets, value)
		case "place":
			key, _ := strconv.ParseUint(value, 10, 64)
			s.places = append(s.places, key)
		case "call":
			s.calls[value] = true
		case "mode":
			s.explore, s.timed = value == "explore", value == "timed"
		case "linger":
			s.linger, _ = time.ParseDuration(value)
		case "limit":
			s.limit, _ = strconv.ParseInt(value, 10, 64)
		}
	}
	return s
}

func init() {
	log("start", text("lang", "go"), number("parent", os.Getppid()), state())
	if Racing {
		log("partial")
	}
}

// Exit is deferred by main.
func Exit() {
	Linger()
	logUnstarted()
	logState("exit")
}

// Begin starts a driver's next try.
func Begin(label string) {
	renew()
	logState("begin", text("text", label))
}

// The counters are shared without a lock, which would hide the program's races from the detector.
// A count that is lost costs a line of the log.
var (
	spent   [1 << 12]int32
	renewed time.Duration
	began   = time.Now()
)

// afford counts one more of something, and says whether it is within its share.
//
//go:norace
func afford(key int, share int32) bool {
	count := &spent[key%len(spent)]
	if *count >= share {
		// A search's request may come by a way that the witness does not know.
		if !watch.explore || time.Since(began)-renewed < 50*time.Millisecond {
			return false
		}
		renew()
	}
	*count++
	return watch.log != ""
}

//go:norace
func renew() {
	spent, renewed = [len(spent)]int32{}, time.Since(began)
}

// keyOf gives a counter that is no place's.
func keyOf(name string) int {
	hash := uint32(0)
	for i := 0; i < len(name); i++ {
		hash = hash*31 + uint32(name[i])
	}
	return len(spent)/2 + int(hash%uint32(len(spent)/2))
}

func quote(value string) string {
	quoted := []byte{'"'}
	for _, b := range []byte(value[:min(len(value), 4096)]) {
		if b < ' ' || b == '"' || b == '\\' {
			quoted = append(quoted, '\\', 'u', '0', '0', "0123456789abcdef"[b>>4], "0123456789abcdef"[b&15])
		} else {
			quoted = append(quoted, b)
		}
	}
	return string(quoted) + `"`
}

func text(name, value string) string       { return `"` + name + `":` + quote(value) }
func number(name string, value int) string { return `"` + name + `":` + strconv.Itoa(value) }
func flag(name string, value bool) string  { return `"` + name + `":` + strconv.FormatBool(value) }
func list(name string, items []string) string {
	return `"` + name + `":[` + strings.Join(items, ",") + "]"
}

func texts(values []string) string {
	quoted := make([]string, len(values))
	for i, value := range values {
		quoted[i] = quote(value)
	}
	return list("values", quoted)
}

func goroutine() string {
	var header [40]byte
	return strings.Fields(string(header[:runtime.Stack(header[:], false)]))[1]
}

func log(op string, fields ...string) {
	fd, err := syscall.Open(watch.log, syscall.O_WRONLY|syscall.O_APPEND|syscall.O_CLOEXEC, 0)
	if err != nil {
		return
	}
	defer syscall.Close(fd)
	if size, _ := syscall.Seek(fd, 0, 2); size < watch.limit {
		fields = append([]string{text("op", op), number("pid", os.Getpid()), `"thread":` + goroutine()}, fields...)
		line := "{" + strings.Join(fields, ",") + "}\n"
		// The race detector would take syscall.Write to order this goroutine before the next that reads any file.
		syscall.Syscall(syscall.SYS_WRITE, uintptr(fd), uintptr(unsafe.Pointer(unsafe.StringData(line))), uintptr(len(line)))
	}
}

// logState logs an event with the state of the watched files, after the end of any child.
// Under the race detector it reads no file, for the same reason.
func logState(op string, fields ...string) {
	if Racing {
		log(op, fields...)
	} else if watch.log != "" {
		noticeEnds()
		log(op, append(fields, state())...)
	}
}

func state() string {
	return list("state", []string{
		stateOf(watch.canaries, func(status *syscall.Stat_t) int64 { return status.Mtim.Nano() }),
		stateOf(watch.secrets, func(status *syscall.Stat_t) int64 { return status.Atim.Nano() }),
	})
}

func stateOf(prefixes []string, clock func(*syscall.Stat_t) int64) string {
	var total int64
	for _, prefix := range prefixes {
		folder := prefix[:strings.LastIndexByte(prefix, '/')+1]
		entries, _ := os.ReadDir(folder)
		for _, entry := range entries {
			var status syscall.Stat_t
			if name := folder + entry.Name(); strings.HasPrefix(name, prefix) && syscall.Lstat(name, &status) == nil {
				total += int64(status.Mode) + status.Size + clock(&status)%1e12
			}
		}
	}
	return strconv.FormatInt(total, 10)
}

// sourcePath is where a compiled file lies now, or "" if it is the runtime's. -trimpath names a file by its package.
func sourcePath(file string) string {
	if inside, found := strings.CutPrefix(file, buildRoot+"/"); found {
		file = watch.root + "/" + inside
	} else if inside, found := strings.CutPrefix(file, modulePath+"/"); found {
		file = watch.root + "/" + moduleDir + inside
	} else if module, version, found := strings.Cut(file, "@"); found && file[0] != '/' {
		file = watch.root + "/" + moduleDir + "vendor/" + module + version[max(0, strings.IndexByte(version, '/')):]
	} else if !found {
		return ""
	}
	if strings.Contains(file, "/proofgatewitness/") {
		return ""
	}
	return file
}

func stack() (frames []string) {
	var counters [96]uintptr
	callers := runtime.CallersFrames(counters[:runtime.Callers(2, counters[:])])
	for more := true; more; {
		var frame runtime.Frame
		frame, more = callers.Next()
		name := frame.Function[strings.LastIndexByte(frame.Function, '/')+1:]
		if file := sourcePath(frame.File); file != "" && !strings.Contains(name, "._proofgate") {
			start := 0
			if frame.Func != nil {
				_, start = frame.Func.FileLine(frame.Entry)
			}
			frames = append(frames, "{"+text("file", file)+","+number("line", frame.Line)+","+text("function", name)+","+number("start", start)+"}")
		}
	}
	return frames
}
