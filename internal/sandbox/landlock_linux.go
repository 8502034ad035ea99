package sandbox

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"unicode"

	"golang.org/x/sys/unix"

	"proofgate/internal/sandbox/agent"
)

// nobodyID is whom a workload runs as on the host when Proofgate is root.
const nobodyID = 65534

// landlock is the backend for hosts that allow no namespace. A box is a directory on the host.
//
// It cannot do all that the others do. No kernel limit stands behind the disk cap, and the watchdog misses a deleted
// file that is only mapped. A signal whose handler lacks SA_RESTART can interrupt a call that waits for the init.
// If the init gets SIGKILL, its commands run on, confined, and can no longer open files by name.
type landlock struct {
	roster[struct{}]
	layers  *layerStore
	system  []place
	limits  Limits
	abi     int
	private privateFiles
	// scratch holds the scratch directories, and removeScratch removes it if it is not the backend's own.
	scratch       string
	removeScratch func() error
}

func openLandlock(ctx context.Context, options Options, tempDir string) (Backend, error) {
	return newLandlock(ctx, options, tempDir, agent.LandlockABI())
}

func newLandlock(ctx context.Context, options Options, tempDir string, abi int) (Backend, error) {
	if abi < 2 {
		return nil, &Unavailable{
			Backend: Landlock, Cause: fmt.Errorf("it needs Landlock ABI 2, and this process has ABI %d", abi),
			Remedy: "use Linux 5.19 or later with landlock in its lsm= boot parameter; in a container, the seccomp profile must allow the landlock_* calls",
		}
	}
	dir, err := makeBackendDir(tempDir)
	if err != nil {
		return nil, err
	}
	l := &landlock{layers: &layerStore{dir: dir}, system: readablePlaces(), limits: options.or(DefaultOptions().Limits), abi: abi}
	if err = l.findScratch(); err == nil {
		err = l.probe(ctx)
	}
	if err != nil {
		return nil, &Unavailable{Backend: Landlock, Cause: errors.Join(err, l.Close()), Remedy: landlockRemedy(err, os.Geteuid() == 0)}
	}
	return l, nil
}

// findScratch leaves TMPDIR if a shell or a URL would alter its name, since attacks name the canary unquoted.
func (l *landlock) findScratch() error {
	isPlain := func(dir string) bool {
		return !strings.ContainsFunc(dir, func(r rune) bool {
			return r > unicode.MaxASCII || !unicode.IsLetter(r) && !strings.ContainsRune("0123456789/._-", r)
		})
	}
	if l.scratch, l.removeScratch = l.layers.dir, func() error { return nil }; isPlain(l.scratch) {
		return nil
	}
	for _, parent := range []string{"/tmp", "/var/tmp"} {
		if dir, remove, err := tempDirIn(parent); err == nil {
			if l.scratch, l.removeScratch = dir, remove; isPlain(dir) {
				return nil
			}
			break
		}
	}
	return errTempName
}

func (l *landlock) probe(ctx context.Context) error {
	tree, err := probeTree(l.layers)
	if err != nil {
		return err
	}
	var mount unix.Statfs_t
	if unix.Statfs(l.layers.dir, &mount) == nil && mount.Flags&unix.ST_NOEXEC != 0 {
		return errTempNoExec
	}
	opened, err := l.Open(ctx, Spec{Workspace: tree, Scratch: "probe"})
	if err != nil {
		return err
	}
	defer opened.Close()
	// The init does this for the command, which needs it to read the command's memory.
	return probeCommand(ctx, opened, "chmod", "700", ".")
}

func (l *landlock) Info() Info {
	return Info{
		Name: Landlock, Assurance: Lower, HostTools: true,
		Enforced: []string{"landlock", "landlock-abi-" + strconv.Itoa(l.abi), "no-new-privs", "seccomp", "watchdog"},
	}
}

func (l *landlock) ScratchDir(name string) string {
	return filepath.Join(l.scratch, "scratch-"+name)
}

func (l *landlock) Open(ctx context.Context, spec Spec) (Box, error) {
	if spec.LoopbackOf != nil {
		return nil, &Unsupported{"the landlock backend has no loopback to share: use the namespaces or container backend"}
	}
	if err := l.enter(ctx); err != nil {
		return nil, err
	}
	defer l.work.Done()
	spec.Limits = spec.limitsOr(l.limits)
	opened, err := l.open(ctx, spec)
	if err != nil {
		return nil, fmt.Errorf("opening a sandbox: %w", err)
	}
	return opened, nil
}

func (l *landlock) open(ctx context.Context, spec Spec) (*box, error) {
	c, err := l.newCell(spec)
	if err != nil {
		return nil, err
	}
	init := &exec.Cmd{Path: "/proc/self/exe", Args: []string{"proofgate", agent.InitArgument}, Env: agent.Environment(), Dir: "/"}
	init.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	if c.uid != os.Geteuid() {
		init.SysProcAttr.Credential = &syscall.Credential{Uid: uint32(c.uid), Gid: uint32(c.gid)}
		init.SysProcAttr.AmbientCaps = passageCapabilities()
	}
	stream, err := startLinked(init)
	if err != nil {
		return nil, errors.Join(fmt.Errorf("starting a sandbox's init: %w", err), removeTree(c.dir), removeTree(c.scratch))
	}
	b := &box{link: newLink(stream), layers: l.layers, root: c.root(), home: c.home(), temp: c.temp(), moves: c.moves()}
	// What cannot be removed now goes with the backend, which reports. The next box may want the scratch name at once.
	err = l.adopt(b, struct{}{}, func() {
		_ = awaitOrKill(init, initPatience) // It has nothing left to say.
		_ = removeTree(c.scratch)
	}, func() { _ = removeTree(c.dir) })
	if err == nil {
		err = c.furnish(ctx, b)
	}
	if err == nil {
		err = cmp.Or(b.restore(ctx, spec), b.copyToScratch(ctx, c.scratch, spec.InScratch))
	}
	if err != nil {
		b.Close()
		return nil, err
	}
	return b, nil
}

// passageCapabilities let another user through root's directories, as to a pyenv in /root.
// Docker gives root only the wider of the two.
func passageCapabilities() (capabilities []uintptr) {
	if hasCapabilities(unix.CAP_SETPCAP) {
		capabilities = append(capabilities, unix.CAP_SETPCAP)
	}
	if hasCapabilities(unix.CAP_DAC_READ_SEARCH) {
		return append(capabilities, unix.CAP_DAC_READ_SEARCH)
	}
	return append(capabilities, unix.CAP_DAC_OVERRIDE)
}

func (l *landlock) Close() error {
	if !l.closeBoxes() {
		return nil
	}
	l.work.Wait()
	return errors.Join(removeTree(l.layers.dir), l.removeScratch())
}
