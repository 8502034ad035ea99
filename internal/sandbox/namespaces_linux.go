package sandbox

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path"
	"path/filepath"
	"runtime"

	"proofgate/internal/concurrent"
	"proofgate/internal/sandbox/agent"
	"proofgate/internal/sandbox/cgroup"
	"proofgate/internal/sandbox/mountinfo"
	"proofgate/internal/sandbox/wire"
)

// namespaces is the backend that needs only the kernel.
type namespaces struct {
	roster[*initProcess]
	holder   *holder
	layers   *layerStore
	overlays *overlays
	cgroups  *cgroup.Pool
	// stage is where the holder keeps its mounts. On the host it is an empty directory.
	stage     string
	system    []place
	procMasks []string
	limits    Limits
	private   privateFiles
	// disownedDirs remembers the answers of disowned.
	disownedDirs concurrent.Memo[string, string]
	landlock     bool
	// copying says that this kernel mounts no overlay for us.
	copying bool

	// spare holds an init that was started ahead of need.
	spare chan *initProcess
	// dying bounds the boxes that are being torn down.
	dying chan struct{}
}

func openNamespaces(ctx context.Context, options Options, tempDir string) (Backend, error) {
	return newNamespaces(ctx, options, tempDir, cgroup.Discover)
}

func newNamespaces(ctx context.Context, options Options, tempDir string, discover func([]mountinfo.Mount) cgroup.Parents) (Backend, error) {
	mounts, err := mountinfo.Read()
	if err != nil {
		return nil, &Unavailable{Backend: Namespaces, Cause: err, Remedy: "mount /proc"}
	}
	dir, err := makeBackendDir(tempDir)
	if err != nil {
		return nil, err
	}
	n := &namespaces{
		layers: &layerStore{dir: dir}, stage: filepath.Join(dir, "stage"), system: systemPlaces(), procMasks: rootOnlyProcFiles(),
		limits: options.or(DefaultOptions().Limits), landlock: agent.LandlockABI() >= 2,
		spare: make(chan *initProcess, 1), dying: make(chan struct{}, 2*runtime.GOMAXPROCS(0)),
	}
	if err = n.start(mounts, discover(mounts)); err == nil {
		err = n.probe(ctx)
	}
	if err != nil {
		return nil, &Unavailable{Backend: Namespaces, Cause: errors.Join(err, n.Close()), Remedy: namespacesRemedy(err, readHostFacts())}
	}
	return n, nil
}

func (n *namespaces) start(mounts []mountinfo.Mount, parents cgroup.Parents) (err error) {
	if n.cgroups, err = cgroup.NewPool(parents, filepath.Join(n.layers.dir, cgroupLedger)); err != nil {
		return err
	}
	// A hierarchy that looks writable may still refuse, as in a container.
	if group, err := n.cgroups.Get(n.limits.forCgroup()); err == nil {
		n.cgroups.Put(group)
	} else {
		n.cgroups.Parents = cgroup.Parents{}
	}
	binary, err := ownBinaryPath(n.layers.dir)
	if err != nil {
		return err
	}
	inits := wire.Spawn{Program: n.initProgram(), Dir: n.stage, OwnUser: n.cgroups.PIDs == "" && os.Geteuid() != 0}
	trees, attach := disownedTrees(n.stage)
	n.holder, err = startHolder(append(n.holderPlan(binary), attach...), inits, trees)
	for _, tree := range trees {
		tree.Close()
	}
	if err != nil {
		return err
	}
	if len(trees) > 0 {
		n.private.disowned = n.disowned
	}
	n.overlays = &overlays{store: n.layers, mounts: mounts, stage: n.stage, stageRoot: n.holder.root(), derived: map[string]*derivedDir{}}
	n.layers.onRelease = n.overlays.forget
	n.spare <- nil // The first box starts the first spare.
	return nil
}

// probe takes one box through everything that a real one needs.
func (n *namespaces) probe(ctx context.Context) error {
	tree, err := probeTree(n.layers)
	if err != nil {
		return err
	}
	opened, err := n.Open(ctx, Spec{Workspace: tree})
	if err != nil {
		return err
	}
	defer opened.Close()
	n.copying = !opened.(*box).overlaid
	return probeCommand(ctx, opened, "true")
}

func (n *namespaces) Info() Info {
	info := Info{Name: Namespaces, Assurance: Lower, Loopback: true, OwnPath: true, HostTools: true}
	if n.cgroups.Memory != "" {
		info.Assurance = High
	}
	note := func(mechanism string, inForce bool) {
		if inForce {
			info.Enforced = append(info.Enforced, mechanism)
		}
	}
	info.Enforced = []string{"namespaces", "no-new-privs", "seccomp"}
	note("landlock", n.landlock)
	note("overlay", !n.copying)
	info.Enforced = append(info.Enforced, capMechanisms(n.cgroups.Parents)...)
	return info
}

func (n *namespaces) ScratchDir(name string) string { return path.Join(boxScratch, name) }

func (n *namespaces) Open(ctx context.Context, spec Spec) (Box, error) {
	spec.Limits = spec.limitsOr(n.limits)
	opened, err := n.open(ctx, spec, n.copying)
	if failure, ok := errors.AsType[*wire.Failure](err); ok && failure.Op == wire.OpOverlay {
		opened, err = n.open(ctx, spec, true)
	}
	if err != nil {
		return nil, fmt.Errorf("opening a sandbox: %w", err)
	}
	return opened, nil
}

func (n *namespaces) open(ctx context.Context, spec Spec, copying bool) (*box, error) {
	if err := n.enter(ctx); err != nil {
		return nil, err
	}
	defer n.work.Done()
	plan, err := n.draw(spec, copying)
	if err != nil {
		return nil, err
	}
	if err := addFilters(&plan.Confinement, spec.Limits); err != nil {
		return nil, err
	}
	group, err := n.cgroups.Get(spec.Limits.forCgroup())
	if err != nil {
		return nil, err
	}
	plan.Cgroups, plan.Watch = group.Entrances, leftToWatchdog(spec.Limits, n.cgroups.Parents)
	init, err := n.takeInit(spec.LoopbackOf)
	if err != nil {
		n.cgroups.Put(group)
		return nil, err
	}
	b := &box{
		link: init.link, layers: n.layers, root: boxWork, home: boxHome, temp: "/tmp", overlaid: plan.Overlay, watchCaps: capWatcher(group.Events),
	}
	capHit := b.watchCaps()
	b.killedForMemory = func() bool {
		hit, _ := capHit() // The caller has an error already.
		return hit == CapMemory
	}
	if spec.Workspace != nil {
		b.root, b.original = cmp.Or(spec.Workspace.Path, boxWork), spec.Workspace.Layers
	}
	if err = n.adoptWithGroup(b, init, group); err == nil {
		err = plan.send(ctx, b.link)
	}
	if err == nil {
		err = b.restore(ctx, spec)
	}
	if err != nil {
		b.Close()
		return nil, err
	}
	return b, nil
}
