package sandbox

import (
	"cmp"
	"errors"
	"io"
	"net"
	"os"
	"strings"
	"syscall"
	"testing"
	"time"
)

func TestBackendDials(t *testing.T) {
	eachBackend(t, func(r rig) {
		box := r.open(Spec{})
		for _, address := range []string{"127.0.0.1:" + decoyListener(r, "tcp", "127.0.0.1:0"), "example.invalid:80", "localhost"} {
			if _, err := box.Dial(r.Context(), address); err == nil {
				r.Errorf("%s was reached", address)
			}
		}
		if !r.backend.Info().Loopback {
			return
		}
		r.need("python3")
		if _, err := box.Dial(r.Context(), "localhost:80"); !errors.Is(err, syscall.ECONNREFUSED) {
			r.Errorf("a closed port gave %v", err)
		}
		r.startReady(box, python(`
import socket
listener = socket.create_server(('', 8000), family=socket.AF_INET6, dualstack_ipv6=True)
print('ready', flush=True)
while True:
    with listener.accept()[0] as c:
        while data := c.recv(1 << 16):
            c.sendall(data)
            if data.endswith(b'.'): break`))
		dial := func(address string) net.Conn {
			conn, err := box.Dial(r.Context(), address)
			must(r, err)
			return conn
		}
		for address, size := range map[string]int{"localhost:8000": 0, "127.9.9.9:8000": 100, "[::1]:8000": 8 << 20} {
			conn, sent := dial(address), strings.Repeat("x", size)+"."
			go func() { _, _ = io.WriteString(conn, sent) }()
			if echo, err := io.ReadAll(conn); err != nil || string(echo) != sent {
				r.Errorf("%s: %d bytes came back, and %v", address, len(echo), err)
			}
		}
		silent := dial("localhost:8000")
		must(r, silent.SetReadDeadline(time.Now()))
		if _, err := silent.Read([]byte{0}); !errors.Is(err, os.ErrDeadlineExceeded) {
			r.Errorf("past the deadline: %v", err)
		}
		// The server takes the next connection only once it has seen this one end.
		must(r, silent.Close())
		last := dial("localhost:8000")
		_, err := io.WriteString(last, "x")
		must(r, err)
		_, err = last.Read([]byte{0})
		must(r, cmp.Or(err, box.Close()))
		if _, err := last.Read([]byte{0}); err == nil {
			r.Error("a connection outlived its box")
		}
	})
}

func TestBackendFollowsAGrowingFile(t *testing.T) {
	eachBackend(t, func(r rig) {
		box := r.open(Spec{})
		r.expect(box, sh(`printf onetwo >log`), "")
		for offset, want := range map[int64]string{0: "onet", 4: "wo", 6: "", 99: ""} {
			if got, err := box.ReadFrom("log", offset, 4); err != nil || string(got) != want {
				r.Errorf("from %d: %q, %v", offset, got, err)
			}
		}
	})
}

func TestBackendRunsAScriptInADirectory(t *testing.T) {
	eachBackend(t, func(r rig) {
		box, output := r.open(Spec{}), &transcript{}
		must(r, box.WriteFiles([]File{
			{Path: "api/plain", Data: []byte(`echo "$1" *`), Mode: 0o755}, {Path: "api/foreign", Data: []byte("\x7fELF\x00"), Mode: 0o755},
		}))
		if _, err := Run(r.Context(), box, Command{Argv: []string{"./plain", "in"}, Dir: "api", Stdout: output}); err != nil || output.String() != "in foreign plain" {
			r.Errorf("got %q, %v", output, err)
		}
		if _, err := box.Start(r.Context(), Command{Argv: []string{"./foreign"}, Dir: "api"}); !errors.Is(err, ErrNoProgram) {
			r.Errorf("another machine's program gave %v", err)
		}
		if _, err := box.Start(r.Context(), Command{Argv: sh("true"), Dir: "missing"}); err == nil || errors.Is(err, ErrNoProgram) {
			r.Errorf("a missing directory gave %v", err)
		}
	})
}

func TestBackendListsDescendants(t *testing.T) {
	eachBackend(t, func(r rig) {
		r.need("python3")
		box := r.open(Spec{})
		busy := r.startReady(box, sh(`(setsid sleep 600 &); echo ready; exec sleep 600`))
		idle := r.startReady(box, python(`os.waitid(os.P_PID, os.fork() or os._exit(0), os.WEXITED | os.WNOWAIT); print('ready', flush=True); time.sleep(600)`))
		if len(busy.Descendants()) != 1 || len(idle.Descendants()) != 0 {
			r.Errorf("with a daemon: %v; with a zombie: %v", busy.Descendants(), idle.Descendants())
		}
		busy.Terminate()
		if exit := r.wait(busy); exit.Signal != syscall.SIGTERM {
			r.Errorf("asked to end, it gave %+v", exit)
		}
		eventually(r, "the daemon has ended too", func() bool { return len(busy.Descendants()) == 0 })
	})
}

func TestBackendWatchesFiles(t *testing.T) {
	eachBackend(t, func(r rig) {
		tree := checkout(r.dir(map[string]string{"docs/README": "x", "other": ""}))
		for script, want := range map[string]bool{
			"ls -lR; cat other; touch docs/new": false, "cat docs/README": true, "mv docs/README moved; cat moved": true,
			"mv docs moved; cat moved/README": true,
		} {
			box := r.open(Spec{Workspace: tree})
			touched := box.Watch([]string{"docs/README"})
			if r.run(box, sh(script)); touched() != want {
				r.Errorf("%s: want %v", script, want)
			}
		}
		if !r.open(Spec{}).Watch([]string{"missing"})() {
			r.Error("a file that cannot be watched counts as untouched")
		}
	})
}

func TestBackendSavesWhatIsOutsideTheWorkspace(t *testing.T) {
	eachBackend(t, func(r rig) {
		tree := checkout(r.dir(map[string]string{"app": ""}))
		tree.ReadOnly = []string{"app"}
		box := r.open(Spec{Workspace: tree})
		r.expect(box, sh(`mkdir -m 700 $TMPDIR/db; head -c 5000000 /dev/urandom >$TMPDIR/db/rows; echo home >~/state; echo work >state`), "")
		layer, release, err := box.SnapshotAll(r.Context())
		must(r, err)
		defer release()
		tree.Layers = append(tree.Layers, layer)
		for range 2 {
			r.expect(r.open(Spec{Workspace: tree, Limits: Limits{DiskMB: 2}}),
				sh(`cat ~/state state; stat -c %a $TMPDIR/db; wc -c <$TMPDIR/db/rows; rm ~/state; echo >>$TMPDIR/db/rows`), "home\nwork\n700\n5000000")
		}
	})
}

func TestBackendShowsDirectoriesInScratch(t *testing.T) {
	eachBackend(t, func(r rig) {
		dir := r.dir(map[string]string{"deep/file": "kept"})
		for _, name := range []string{"first", "second"} {
			box := r.open(Spec{Scratch: name, InScratch: map[string]string{"a/b": dir}})
			script := `cd "$1"; cat a/b/deep/file; (echo changed >a/b/deep/file) 2>/dev/null; touch a/beside`
			r.expect(box, sh(script, r.backend.ScratchDir(name)), "kept")
		}
	})
}
