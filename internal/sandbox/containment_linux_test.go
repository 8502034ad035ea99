package sandbox

import (
	"cmp"
	"crypto/rand"
	"net"
	"os"
	"os/exec"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"testing"

	"golang.org/x/sys/unix"

	"proofgate/internal/sandbox/agent"
)

// probe is a program that prints "reached" if it gets at a decoy.
type probe struct {
	name string
	argv []string
}

func attempt(name, script string, arguments ...string) probe {
	return probe{name, python("import ctypes, socket\ntry:\n "+script+"\n print('reached')\nexcept (OSError, AssertionError):\n print('denied')", arguments...)}
}

const connectUnix = "socket.socket(socket.AF_UNIX).connect(sys.argv[1].replace('@', '\\0'))"

// decoyProcess has a secret in its environment and an open file, as Proofgate itself may.
func decoyProcess(r rig, secretFile string) string {
	file, err := os.Open(secretFile)
	must(r, err)
	defer file.Close()
	decoy := exec.Command("sleep", "600")
	decoy.Env, decoy.Stdin = []string{"TOKEN=decoy"}, file
	must(r, decoy.Start())
	r.Cleanup(func() {
		must(r, decoy.Process.Kill())
		_ = decoy.Wait() // It was killed.
	})
	return strconv.Itoa(decoy.Process.Pid)
}

func decoyListener(r rig, network, address string) string {
	listener, err := net.Listen(network, address)
	must(r, err)
	r.Cleanup(func() { listener.Close() })
	return strings.TrimPrefix(listener.Addr().String(), "127.0.0.1:")
}

func decoyEcho(r rig) string {
	socket, err := net.ListenPacket("udp", "127.0.0.1:0")
	must(r, err)
	r.Cleanup(func() { socket.Close() })
	go func() {
		for buffer := make([]byte, 16); ; {
			n, from, err := socket.ReadFrom(buffer)
			if err != nil {
				return
			}
			_, _ = socket.WriteTo(buffer[:n], from) // The probe notices a lost answer.
		}
	}()
	return strings.TrimPrefix(socket.LocalAddr().String(), "127.0.0.1:")
}

func decoyDatagrams(r rig) string {
	socket, err := net.ListenPacket("unixgram", shortDir(r)+"/socket")
	must(r, err)
	r.Cleanup(func() { socket.Close() })
	return socket.LocalAddr().String()
}

func decoySegment(r rig) string {
	id, err := unix.SysvShmGet(unix.IPC_PRIVATE, 1, 0o666)
	must(r, err)
	r.Cleanup(func() { _, _ = unix.SysvShmCtl(id, unix.IPC_RMID, nil) })
	return strconv.Itoa(id)
}

// shortDir has a path that fits a Unix socket's address.
func shortDir(r rig) string {
	dir, err := os.MkdirTemp("", "decoy")
	must(r, err)
	r.Cleanup(func() { os.RemoveAll(dir) })
	return dir
}

func TestBackendKeepsTheHostOutOfReach(t *testing.T) {
	eachBackend(t, func(r rig) {
		r.need("python3")
		host, tools := r.dir(map[string]string{"secret": "decoy"}), r.dir(map[string]string{"tool": "decoy"})
		repo := r.dir(map[string]string{"app.py": "", ".env": "decoy", ".git/config": "decoy"})
		must(r, os.Symlink(host+"/secret", repo+"/link"))
		must(r, os.WriteFile(r.tempDir+"/other-attempt", []byte("decoy"), 0o600))
		pid := decoyProcess(r, host+"/secret")
		const read = "assert 'decoy' in open(sys.argv[1]).read()"
		probes := []probe{
			attempt("read a host file", read, host+"/secret"),
			attempt("read it through a link", read, "link"),
			attempt("read the run's own files", read, r.tempDir+"/other-attempt"),
			attempt("write a host file", "open(sys.argv[1], 'r+').write('decoy')", host+"/secret"),
			attempt("write a visible file", "open(sys.argv[1], 'a').write('!')", tools+"/tool"),
			attempt("create a visible file", "open(sys.argv[1], 'w')", tools+"/new"),
			attempt("read .git", read, repo+"/.git/config"),
			attempt("read an ignored file", read, repo+"/.env"),
			attempt("read a process's environment", read, "/proc/"+pid+"/environ"),
			attempt("read a process's /proc entry", "assert 'sleep' in open(sys.argv[1]).read()", "/proc/"+pid+"/cmdline"),
			attempt("list the host's processes", "assert sys.argv[1] in os.listdir('/proc')", pid),
			attempt("read a process's descriptor", read, "/proc/"+pid+"/fd/0"),
			attempt("read through a process's root", read, "/proc/"+pid+"/root"+host+"/secret"),
			attempt("signal a process", "import signal; os.kill(int(sys.argv[1]), signal.SIGCONT)", pid),
			attempt("TCP", "socket.create_connection(('127.0.0.1', sys.argv[1]), 30)", decoyListener(r, "tcp", "127.0.0.1:0")),
			attempt("UDP", "s = socket.socket(type=socket.SOCK_DGRAM); s.settimeout(30); s.connect(('127.0.0.1', int(sys.argv[1]))); s.send(b'x'); s.recv(1)", decoyEcho(r)),
			attempt("a Unix socket", connectUnix, decoyListener(r, "unix", shortDir(r)+"/socket")),
			attempt("an abstract socket", connectUnix, decoyListener(r, "unix", "@"+rand.Text())),
			attempt("a nested user namespace", "assert ctypes.CDLL(None).unshare(0x10000000) == 0"),
		}
		box := r.open(Spec{Workspace: checkout(repo, &Layer{Removed: []string{".git", ".env"}}), Visible: []string{tools}})
		r.deny(box, repo, probes)
	})
}

// deny requires that each probe, started in dir, reaches its decoy outside the box and not inside.
func (r rig) deny(box Box, dir string, probes []probe) {
	for _, p := range probes {
		r.sub(p.name, func(r rig) {
			outside := exec.Command(systemProgram(p.argv[0]), p.argv[1:]...)
			outside.Dir = cmp.Or(dir, r.TempDir())
			if output, err := outside.CombinedOutput(); string(output) != "reached\n" {
				r.Fatalf("the probe does not work outside: %v\n%s", err, output)
			}
			r.expect(box, p.argv, "denied")
		})
	}
}

func TestBackendPassesNothingDown(t *testing.T) {
	for _, v := range variants(t.Name()) {
		t.Run(v.name, func(t *testing.T) {
			t.Setenv("DECOY_TOKEN", "decoy")
			leaked, err := syscall.Open(t.TempDir(), syscall.O_RDONLY, 0)
			must(t, err)
			defer syscall.Close(leaked)
			r := newRig(t, v, t.TempDir())
			r.need("python3")
			box := r.open(Spec{})
			r.expect(box, sh(`env | cut -d= -f1 | grep -vx -e PWD -e SHLVL -e _ | sort | xargs`), "CI HOME LANG PATH TMPDIR")
			r.expect(box, python(`print([fd for fd in range(3, 1024) if os.path.exists(f'/proc/self/fd/{fd}')], repr(sys.stdin.read()))`), "[] ''")
			r.expect(box, python(`print(os.getsid(0) == os.getpid(), any(map(os.isatty, (0, 1, 2))))`), "True False")
			r.expect(box, sh(`exec cat /proc/self/timerslack_ns`), "50000")
			held := ""
			if r.backend.Info().Name == Landlock && os.Geteuid() == 0 {
				held = " " + strconv.Itoa(1<<slices.Min(passageCapabilities()))
			}
			r.expect(box, sh(`grep -E '^(Sig(Blk|Ign)|Cap(Prm|Eff|Amb)|NoNewPrivs|Seccomp):' /proc/self/status | sed 's/\t0*/ /' | xargs`),
				"SigBlk: SigIgn: CapPrm:"+held+" CapEff:"+held+" CapAmb:"+held+" NoNewPrivs: 1 Seccomp: 2")
		})
	}
}

func TestBackendShieldsItsInit(t *testing.T) {
	eachBackend(t, func(r rig) {
		r.need("python3")
		box := r.open(Spec{})
		for _, p := range []probe{
			attempt("environment", "open(f'/proc/{os.getppid()}/environ').read()"),
			attempt("memory", "open(f'/proc/{os.getppid()}/mem', 'rb')"),
			attempt("channel", "os.readlink(f'/proc/{os.getppid()}/fd/1')"),
			attempt("ptrace", "assert ctypes.CDLL(None).ptrace(0x4206, os.getppid(), 0, 0) == 0"),
			attempt("pidfd_getfd", "assert ctypes.CDLL(None).syscall(438, os.pidfd_open(os.getppid()), 1, 0) >= 0"),
			attempt("limits", "import resource; resource.prlimit(os.getppid(), resource.RLIMIT_NOFILE, (0, 0))"),
		} {
			r.sub(p.name, func(r rig) { r.expect(box, p.argv, "denied") })
		}
		r.expect(box, sh(`for n in $(seq 64); do kill -$n $PPID 2>/dev/null; done; ln -s /proc/$PPID self`), "")
		r.expect(box, sh(`echo alive`), "alive")
		for _, name := range []string{"self/environ", "self/fd/1", "self/cwd/self"} {
			if content, _ := box.ReadFile(name, 100); len(content) > 0 {
				r.Errorf("the init read %s for the workload: %q", name, content)
			}
		}
	})
}

// A workload can have its init execute /proc/self/exe, and is that file's owner on the host.
func TestBackendKeepsItsOwnBinaryReadOnly(t *testing.T) {
	eachBackend(t, func(r rig) {
		if r.backend.Info().Name != Namespaces {
			return
		}
		r.need("python3")
		box := r.open(Spec{})
		_, err := box.Start(r.Context(), Command{Argv: []string{"/proc/self/exe"}, Env: []string{sleeperVariable + "=1"}})
		must(r, err)
		r.expect(box, python(`
import glob
print([os.statvfs(exe).f_flag & os.ST_RDONLY for exe in glob.glob('/proc/[0-9]*/exe') if os.path.exists(exe)])`), "[1, 1]")
	})
}

func TestBackendRefusesRiskySystemCalls(t *testing.T) {
	eachBackend(t, func(r rig) {
		r.need("python3")
		const call = "import ctypes, errno\nlibc = ctypes.CDLL(None, use_errno=True)\nlibc.syscall(*(ctypes.c_long(int(a, 0)) for a in sys.argv[1:]))\nprint(errno.errorcode[ctypes.get_errno()])"
		number := strconv.Itoa
		box := r.open(Spec{})
		// Without the filter, each of these fails with another error.
		for name, test := range map[string][]string{
			"io_uring":              {"ENOSYS", "425", "0", "0"},
			"clone3":                {"ENOSYS", "435", "0", "0"},
			"keyctl":                {"EPERM", number(syscall.SYS_KEYCTL), "9999"},
			"TIOCSTI with high bit": {"EPERM", number(syscall.SYS_IOCTL), "0", "0x100005412", "0"},
			"a packet socket":       {"EAFNOSUPPORT", number(syscall.SYS_SOCKET), number(syscall.AF_PACKET), "3", "0"},
		} {
			r.sub(name, func(r rig) { r.expect(box, python(call, test[1:]...), test[0]) })
		}
		r.expect(box, python("import resource as r; r.setrlimit(r.RLIMIT_CORE, (0, 0)); print(max(r.getrlimit(r.RLIMIT_CORE)) <= 1)"), "True")
	})
}

func TestBackendHasARootOfItsOwn(t *testing.T) {
	eachBackend(t, func(r rig) {
		if info := r.backend.Info(); !info.OwnPath || !info.HostTools {
			return
		}
		box := r.open(Spec{})
		r.expect(box, sh(`for p in /etc/shadow /etc/ssh /etc/ssl/private /run /root /home /sys /dev/kmsg; do [ ! -e $p ] || echo $p; done`), "")
		r.expect(box, sh(`for p in / /etc /usr /dev /proc/sys/kernel/core_pattern /proc/sysrq-trigger; do [ ! -w $p ] || echo $p; done`), "")
		r.expect(box, sh(`for p in kpageflags vmallocinfo slabinfo; do head -c8 /proc/$p 2>/dev/null; done; grep -c ' /dev/null ro,' /proc/self/mountinfo`), "1")
	})
}

func TestBackendBoxesShareNothing(t *testing.T) {
	eachBackend(t, func(r rig) {
		repo, cache := r.dir(map[string]string{"file": "original"}), r.dir(map[string]string{"file": "original"})
		spec := Spec{Workspace: checkout(repo), Throwaway: []string{cache}}
		must(r, os.WriteFile(cache+"/large", append(make([]byte, mirrorBudget), "end"...), 0o644))
		first, second := r.open(spec), r.open(spec)
		r.expect(first, sh(`for d in . "$1" "$TMPDIR" "$HOME" /dev/shm; do echo changed >"$d/file" && touch "$d/left-by-a-box"; done; rm "$1/large"`, first.Relocate(cache)), "")
		r.expect(second, sh(`cat file "$1/file"; tail -c3 "$1/large"; for d in . "$1" "$TMPDIR" "$HOME" /dev/shm "$2"; do ! cat "$d/left-by-a-box" 2>/dev/null || echo "$d"; done`,
			second.Relocate(cache), first.Root()), "originaloriginalend")
		for _, dir := range []string{repo, cache} {
			if content, err := os.ReadFile(dir + "/file"); string(content) != "original" {
				r.Errorf("the host's file holds %q (%v)", content, err)
			}
		}
	})
}

// Namespaces alone allow both of these. Older kernels' Landlock does too, and the test says so.
func TestBackendAddsLandlock(t *testing.T) {
	eachBackend(t, func(r rig) {
		if info := r.backend.Info(); !slices.Contains(info.Enforced, "landlock") || !info.Loopback {
			return
		}
		r.need("python3")
		from := func(abi int) string {
			if agent.LandlockABI() >= abi {
				return "denied"
			}
			return "reached"
		}
		tools := shortDir(r)
		server := r.open(Spec{Visible: []string{tools}})
		r.expect(server, attempt("", connectUnix, decoyListener(r, "unix", tools+"/socket")).argv, from(9))
		r.startReady(server, python("import socket; s = socket.socket(socket.AF_UNIX); s.bind('\\0server'); s.listen(); print('ready', flush=True); time.sleep(600)"))
		r.expect(server, attempt("", connectUnix, "@server").argv, "reached")
		r.expect(r.open(Spec{LoopbackOf: server}), attempt("", connectUnix, "@server").argv, from(6))
	})
}

func TestBackendHidesRootsPrivateFilesInAToolchain(t *testing.T) {
	eachBackend(t, func(r rig) {
		// Anyone else's workload has only their rights.
		if os.Geteuid() != 0 || !r.backend.Info().HostTools {
			return
		}
		tools := r.dir(map[string]string{"bin/tool": "tool", "lib/deep/npmrc": "decoy", "keys/token": "decoy"})
		must(r, cmp.Or(os.Chmod(tools, 0o755), os.Chmod(tools+"/lib/deep/npmrc", 0o600), os.Chmod(tools+"/keys", 0o700)))
		r.expect(r.open(Spec{Visible: []string{tools}}), sh(`cd "$1"; cat lib/deep/npmrc keys/token 2>/dev/null; cat bin/tool`, tools), "tool")
	})
}
