package sandbox

import (
	"bufio"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"proofgate/internal/sandbox/imagetest"
)

func TestBackendReportsHowACommandEnded(t *testing.T) {
	eachBackend(t, func(r rig) {
		box := r.open(Spec{})
		for script, want := range map[string]Exit{
			"exit 7":         {Code: 7},
			"kill -SEGV $$":  {Code: -1, Signal: syscall.SIGSEGV},
			"kill -KILL $$":  {Code: -1, Signal: syscall.SIGKILL},
			"exec >&-; true": {},
		} {
			exit, _ := r.run(box, sh(script))
			if exit.CPU, exit.Wall = 0, 0; exit != want {
				r.Errorf("%s: got %+v, want %+v", script, exit, want)
			}
		}
		r.expect(box, sh("ls -A"), "")
		must(r, box.WriteFiles([]File{{Path: "bin/plain"}, {Path: "bin/tool", Data: []byte("#!/bin/sh\necho $A $CI; head -c 300000 /dev/zero >&2"), Mode: 0o755}}))
		for _, program := range []string{"no-such-program", "./missing", "bin/plain", "./bin", ""} {
			if _, err := box.Start(r.Context(), Command{Argv: []string{program}}); !errors.Is(err, ErrNoProgram) {
				r.Errorf("starting %q: %v", program, err)
			}
		}
		var stdout transcript
		var stderr counter
		_, err := Run(r.Context(), box, Command{Argv: []string{"tool"}, Path: []string{box.Root() + "/bin"}, Env: []string{"A=1", "CI=no", "A=2"}, Stdout: &stdout, Stderr: &stderr})
		if err != nil || stdout.String() != "2 no" || stderr.bytes != 300000 {
			r.Errorf("got %q, %d bytes and %v", &stdout, stderr.bytes, err)
		}
	})
}

// daemon leaves its session and its parent, and has the marker in its arguments.
const daemon = `(setsid sh -c 'touch up; sleep 600; : $0' "$1" &); until [ -e up ]; do sleep 0.01; done; echo ready; `

func TestBackendEndsDaemons(t *testing.T) {
	eachBackend(t, func(r rig) {
		for name, test := range map[string]struct {
			end     func(box Box, process Process, cancel func())
			timeout time.Duration
			want    Stop
		}{
			"timeout": {func(Box, Process, func()) {}, 2 * time.Second, StopTimeout},
			"kill":    {func(_ Box, process Process, _ func()) { process.Kill() }, 0, StopKilled},
			"cancel":  {func(_ Box, _ Process, cancel func()) { cancel() }, 0, StopCancelled},
			"close":   {func(box Box, _ Process, _ func()) { box.Close() }, 0, StopKilled},
		} {
			r.sub(name, func(r rig) {
				ctx, cancel := context.WithCancel(r.Context())
				defer cancel()
				box, marker, output := r.open(Spec{}), rand.Text(), &transcript{}
				process, err := box.Start(ctx, Command{Argv: sh(daemon+"exec sleep 600", marker), Stdout: output, Timeout: test.timeout})
				must(r, err)
				if test.timeout == 0 {
					eventually(r, "the daemon runs", func() bool { return output.String() == "ready" && running(marker) })
				}
				test.end(box, process, cancel)
				if exit := r.wait(process); exit.Stopped != test.want || exit.Code != -1 || exit.Survivors {
					r.Errorf("got %+v", exit)
				}
				eventually(r, "the daemon has ended", func() bool { return !running(marker) })
			})
		}
		marker := rand.Text()
		if exit, _ := r.run(r.open(Spec{}), sh(daemon, marker)); !exit.Survivors || exit.Code != 0 || !running(marker) {
			r.Errorf("a command that left a daemon gave %+v", exit)
		}
		if must(r, r.backend.Close()); running(marker) {
			r.Error("the daemon outlived the backend")
		}
		if left, _ := os.ReadDir(r.tempDir); len(left) > 0 {
			r.Errorf("the backend left %v", left)
		}
	})
}

func TestBackendWaitsBrieflyForABackgroundChild(t *testing.T) {
	eachBackend(t, func(r rig) {
		box := r.open(Spec{})
		// The child's read ends when its parent does, and it needs no further program.
		exit, output := r.run(box, sh(`mkfifo parent; (read _ <parent; echo late; : >canary) & exec 3>parent`))
		if state, err := box.Inspect("canary"); err != nil || !state.Exists || exit.Survivors || output != "late" {
			r.Errorf("got %+v and %q, and the canary is %+v, %v", exit, output, state, err)
		}
	})
}

func TestBackendKeepsCommandsApart(t *testing.T) {
	eachBackend(t, func(r rig) {
		r.need("python3")
		const burn = 300 * time.Millisecond
		box := r.open(Spec{})
		idle := r.startReady(box, sh("echo ready; exec sleep 600"))
		busy := r.startReady(box, python(`
if os.fork() == 0:
    os.setsid()
    if os.fork() == 0:
        while time.process_time() < 0.33: pass
        print('ready', flush=True); time.sleep(600)
    os._exit(0)
time.sleep(600)`))
		if busy.CPU() < burn || idle.CPU() >= burn {
			r.Errorf("an orphan's time went astray: its command used %v, and the other %v", busy.CPU(), idle.CPU())
		}
		if exit, _ := r.run(box, sh("true")); exit.Survivors || exit.CPU >= burn {
			r.Errorf("a command beside them gave %+v", exit)
		}
		busy.Kill()
		if exit := r.wait(busy); exit.CPU < burn || busy.CPU() != exit.CPU {
			r.Errorf("got %+v", exit)
		}
		idle.Kill()
		if exit := r.wait(idle); exit.Stopped != StopKilled {
			r.Errorf("killing one command left the other with %+v", exit)
		}
	})
}

const victimVariable = "PROOFGATE_TEST_VICTIM"

// runVictim is a run that is about to be killed. It prints its directory, its containers' label, then what its daemon prints.
func runVictim(name string) {
	check := func(err error) {
		if err != nil {
			panic(err)
		}
	}
	dir, remove, err := TempDir()
	check(err)
	fmt.Println(dir)
	all := variants("TestBackendLeavesNothingWhenKilled")
	backend, err := all[slices.IndexFunc(all, func(v variant) bool { return v.name == name })].open(&testing.B{}, dir)
	check(err)
	label := ""
	if c, is := backend.(*container); is {
		label = c.label()
	}
	fmt.Println(label)
	box, err := backend.Open(context.Background(), Spec{})
	check(err)
	_, err = Run(context.Background(), box, Command{Argv: sh(daemon+"exec sleep 600", os.Getenv("MARKER")), Stdout: os.Stdout, Timeout: patience})
	check(err)
	runtime.KeepAlive(remove) // It holds the lock, which a garbage collection would release.
	os.Exit(1)
}

func TestBackendLeavesNothingWhenKilled(t *testing.T) {
	for _, v := range variants(t.Name()) {
		t.Run(v.name, func(t *testing.T) {
			if v.name == Container {
				imagetest.Import(t, testImage())
			}
			t.Setenv("TMPDIR", t.TempDir())
			marker := rand.Text()
			victim := exec.Command("/proc/self/exe")
			victim.Env, victim.Stderr = append(os.Environ(), victimVariable+"="+v.name, "MARKER="+marker), os.Stderr
			pipe, err := victim.StdoutPipe()
			must(t, err)
			must(t, victim.Start())
			lines := bufio.NewScanner(pipe)
			lines.Scan()
			dir := lines.Text()
			lines.Scan()
			label := lines.Text()
			ready := lines.Scan() && running(marker)
			startAndEndARun(t)
			_, aliveErr := os.Stat(dir)
			cgroups := cgroupsOf(dir)
			must(t, victim.Process.Kill())
			_ = victim.Wait() // It was killed.
			if !ready || aliveErr != nil {
				t.Fatalf("the daemon ran: %v; a live run's directory: %v", ready, aliveErr)
			}
			eventually(t, "the daemon has ended", func() bool { return !running(marker) })
			eventually(t, "no container is left", func() bool { return label == "" || containersOf(t, label) == "" })
			eventually(t, "a later run has swept up", func() bool {
				startAndEndARun(t)
				return !slices.ContainsFunc(append(cgroups, dir), isDir)
			})
		})
	}
}

func startAndEndARun(t *testing.T) {
	dir, remove, err := TempDir()
	must(t, err)
	must(t, os.MkdirAll(dir+"/locked/deep", 0o700))
	must(t, os.Chmod(dir+"/locked", 0))
	if must(t, remove()); isDir(dir) {
		t.Fatalf("%s is still there", dir)
	}
}

func cgroupsOf(runDir string) (dirs []string) {
	ledgers, _ := filepath.Glob(runDir + "/*/" + cgroupLedger)
	for _, ledger := range ledgers {
		prefixes, _ := os.ReadFile(ledger)
		for prefix := range strings.FieldsSeq(string(prefixes)) {
			groups, _ := filepath.Glob(prefix + "*")
			dirs = append(dirs, groups...)
		}
	}
	return dirs
}

func TestBackendLoopback(t *testing.T) {
	eachBackend(t, func(r rig) {
		if !r.backend.Info().Loopback {
			if _, err := r.open(Spec{}).Accepts(0); err == nil {
				r.Error("a box without a loopback tried the host's")
			}
			return
		}
		r.need("python3")
		repo := r.dir(map[string]string{"secret": "served"})
		server := r.open(Spec{Workspace: checkout(repo)})
		accepts := func(box Box, port int) bool {
			accepts, err := box.Accepts(port)
			must(r, err)
			return accepts
		}
		if accepts(server, 8000) {
			r.Error("a port accepts before anything listens")
		}
		r.startReady(server, python(`
import socket
listener = socket.create_server(('127.0.0.1', 8000))
print('ready', flush=True)
while True:
    with listener.accept()[0] as c:
        try: c.sendall(open('secret', 'rb').read())
        except OSError: pass`))
		if !accepts(server, 8000) || accepts(r.open(Spec{}), 8000) {
			r.Error("the port must accept in the server's box, and in no other")
		}
		must(r, server.Listen(9000))
		client := r.open(Spec{LoopbackOf: server})
		r.expect(client, python(`
import socket, urllib.request
print(socket.create_connection(('localhost', 8000)).recv(99).decode(), os.path.exists(sys.argv[1]), [p for p in os.listdir('/proc') if p.isdigit() and int(p) not in (1, os.getpid())])
print(urllib.request.urlopen('http://127.0.0.1:9000/nonce', b'body').status)
for n in range(300): socket.create_connection(('127.0.0.1', 9000)).sendall(b'raw %d' % n)`, repo+"/secret"), "served False []\n200")
		requests, err := server.Requests()
		must(r, err)
		if len(requests) != 301 || !strings.HasPrefix(string(requests[0]), "POST /nonce ") || !strings.HasSuffix(string(requests[0]), "body") || string(requests[300]) != "raw 299" {
			r.Errorf("got %d requests: %.300q", len(requests), requests)
		}
	})
}
