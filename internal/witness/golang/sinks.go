//go:build ignore

package proofgatewitness

import (
	"os"
	"reflect"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"time"
)

var sinks atomic.Int32

func isNamed(text string) bool {
	for _, name := range watch.names {
		if strings.Contains(text, name) {
			return true
		}
	}
	return false
}

// resolve has the kernel follow links, as far as the path exists.
func resolve(path string) string {
	const pathOnly = 0x200000
	if fd, err := syscall.Open(path, pathOnly|syscall.O_CLOEXEC, 0); err == nil {
		defer syscall.Close(fd)
		if real, err := os.Readlink("/proc/self/fd/" + strconv.Itoa(fd)); err == nil {
			return real
		}
		return path
	}
	if slash := strings.LastIndexByte(path, '/'); slash > 0 {
		return resolve(path[:slash]) + path[slash:]
	}
	return path
}

func resolvesTo(path string, prefixes []string) bool {
	for _, prefix := range prefixes {
		if strings.HasPrefix(resolve(path), prefix) {
			return true
		}
	}
	return false
}

// Sink passes on the text that a call is about to interpret.
func Sink(kind, call, value string) string {
	if Racing || watch.timed || watch.log == "" {
		return value
	}
	direct := ""
	switch {
	case kind == "write" && resolvesTo(value, watch.canaries):
		direct = "canary"
	case (kind == "read" || call == "os.OpenFile") && resolvesTo(value, watch.secrets) && syscall.Access(value, 0) == nil:
		direct = "secret"
	case kind == "connect" && watch.port != "" && strings.HasSuffix(hostOf(value), watch.port):
		direct = "callback"
	}
	named := direct != "" || isNamed(value)
	if named || watch.explore || kind == "sql" || kind == "template" || anyRunning() {
		logSink(int(sinks.Add(1)), kind, call, value, named, nil, text("direct", direct))
	}
	if kind == "read" && direct == "" && !watch.explore && afford(keyOf("files"), 16) {
		if values := fileText(value); len(values) > 0 && !startsInScript(stack()) {
			logEntry("file", values)
		}
	}
	return value
}

func startsInScript(frames []string) bool {
	for _, file := range watch.own {
		if len(frames) > 0 && strings.HasPrefix(frames[0], "{"+text("file", file)) {
			return true
		}
	}
	return false
}

func hostOf(address string) string {
	if _, rest, found := strings.Cut(address, "://"); found {
		address = rest
	}
	return address[:strings.IndexAny(address+"/", "/?#")]
}

// Reply is a writer to which a place's statement writes.
type Reply struct {
	Place int
	To    interface{ Write([]byte) (int, error) }
}

func (r Reply) Write(data []byte) (int, error) {
	if r.Place != dormant {
		Sink("respond", "Write", string(data[:min(len(data), 1<<16)]))
	}
	return r.To.Write(data)
}

// Argument is Sink for a call whose parameter's type is not known.
func Argument[T any](kind, call string, value T) T {
	if reflected := reflect.ValueOf(value); reflected.Kind() == reflect.String {
		Sink(kind, call, reflected.String())
	}
	return value
}

func logSink(id int, kind, call, value string, named bool, origin []string, fields ...string) (frames []string) {
	frames = append(stack(), origin...)
	site := kind + strconv.FormatBool(named) + strings.Join(frames[:min(len(frames), 1)], "")
	if !afford(keyOf(site), 64) {
		if (named || watch.input == "") && afford(keyOf("partial"), 1) {
			log("partial")
		}
		return nil
	}
	logState("sink", append(fields, number("id", id), text("kind", kind), text("call", call),
		text("text", strings.Join(describeAll(value), "")), flag("named", named), list("stack", frames))...)
	return frames
}

// Runner is an *exec.Cmd. A program that has none need not compile its package.
type Runner interface {
	Run() error
	Start() error
	Output() ([]byte, error)
	CombinedOutput() ([]byte, error)
}

// Process is a command with the sink that made it.
type Process struct {
	Runner
	id, pid int
	named   bool
	origin  []string
}

var (
	mutex sync.Mutex
	// made are the commands that have not been run. children have not ended, and say whether others wait for them.
	made     = map[Runner]*Process{}
	children = map[*Process]bool{}
)

// Command reports a command that has just been made, since it may be run where no overlay can tell.
func Command(command Runner) {
	if p := (&Process{Runner: command}); p.log() {
		mutex.Lock()
		defer mutex.Unlock()
		if len(made) > 256 {
			clear(made)
		}
		made[command] = p
	}
}

// logUnstarted leaves out a command whose program is not installed: a try to run that leaves no mark.
func logUnstarted() {
	mutex.Lock()
	defer mutex.Unlock()
	for command, p := range made {
		fields := reflect.ValueOf(command).Elem()
		if failure := fields.FieldByName("Err"); fields.FieldByName("Process").IsNil() && failure.IsValid() && failure.IsNil() {
			log("unstarted", number("id", p.id))
		}
	}
}

func (p *Process) log() bool {
	if Racing || watch.timed || watch.log == "" || reflect.ValueOf(p.Runner).IsNil() {
		return false
	}
	fields := reflect.ValueOf(p.Runner).Elem()
	argv := append([]string{}, fields.FieldByName("Args").Interface().([]string)...)
	if len(argv) == 0 {
		argv = []string{fields.FieldByName("Path").String()}
	}
	kind, value := "program", argv[0]
	for i := 1; i < len(argv)-1 && strings.Contains(" sh bash dash zsh ash ksh ", " "+argv[0][strings.LastIndexByte(argv[0], '/')+1:]+" "); i++ {
		if strings.HasPrefix(argv[i], "-") && strings.HasSuffix(argv[i], "c") {
			kind, value = "shell", argv[i+1]
			break
		}
	}
	if p.named = isNamed(strings.Join(argv, " ")); p.id == 0 {
		p.id = int(sinks.Add(1))
	}
	// Two calls that were given the attack can be told apart only if one ends before the other begins.
	if p.named && len(watch.canaries)+len(watch.secrets) > 0 {
		p.awaitTurn()
	}
	p.origin = logSink(p.id, kind, "exec.Command", value, p.named, p.origin, texts(argv[:min(len(argv), 64)]), flag("lasting", true))
	return p.origin != nil
}

func (p *Process) awaitTurn() {
	for waited := 0; waited < 700; waited += 2 {
		noticeEnds()
		mutex.Lock()
		free := true
		for other, hasTurn := range children {
			free = free && (other == p || !hasTurn)
		}
		if _, starting := children[p]; free && starting {
			children[p] = true
		}
		if mutex.Unlock(); free {
			return
		}
		time.Sleep(2 * time.Millisecond)
	}
	// Nobody need wait for those again.
	mutex.Lock()
	defer mutex.Unlock()
	for other := range children {
		children[other] = other == p
	}
}

// Cmd stands for a command that is about to be run.
func Cmd(command Runner) *Process {
	if Racing {
		return &Process{Runner: command}
	}
	mutex.Lock()
	defer mutex.Unlock()
	if p := made[command]; p != nil {
		delete(made, command)
		return p
	}
	return &Process{Runner: command}
}

// begin returns what to call when the command has ended.
func (p *Process) begin() func() {
	if Racing {
		return func() {}
	}
	mutex.Lock()
	children[p] = false
	mutex.Unlock()
	p.log()
	return p.end
}

func (p *Process) end() {
	mutex.Lock()
	_, known := children[p]
	delete(children, p)
	mutex.Unlock()
	if known && p.origin != nil {
		log("end", number("id", p.id), state())
	}
}

// Run is the command's.
func (p *Process) Run() error {
	defer p.begin()()
	return p.Runner.Run()
}

// Output is the command's.
func (p *Process) Output() ([]byte, error) {
	defer p.begin()()
	return p.Runner.Output()
}

// CombinedOutput is the command's.
func (p *Process) CombinedOutput() ([]byte, error) {
	defer p.begin()()
	return p.Runner.CombinedOutput()
}

// Start is the command's.
func (p *Process) Start() error {
	end := p.begin()
	err := p.Runner.Start()
	if err != nil || p.origin == nil {
		end()
		return err
	}
	pid := reflect.ValueOf(p.Runner).Elem().FieldByName("Process").Interface().(*os.Process).Pid
	log("child", number("id", p.id), number("child", pid))
	mutex.Lock()
	defer mutex.Unlock()
	p.pid = pid
	return nil
}

func noticeEnds() {
	var ended []*Process
	mutex.Lock()
	for p := range children {
		if p.pid != 0 {
			status, _ := os.ReadFile("/proc/" + strconv.Itoa(p.pid) + "/stat")
			if strings.Contains(string(status), ") Z ") || syscall.Kill(p.pid, 0) != nil {
				ended = append(ended, p)
			}
		}
	}
	mutex.Unlock()
	for _, p := range ended {
		p.end()
	}
}
