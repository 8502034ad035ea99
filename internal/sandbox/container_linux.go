package sandbox

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"maps"
	"os"
	"os/exec"
	"path"
	"slices"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"

	"proofgate/internal/sandbox/cgroup"
	"proofgate/internal/sandbox/wire"
)

// boxInit is where a container has this binary.
const boxInit = "/var/proofgate-init"

// container is the backend that starts a container of Podman or Docker for each box.
type container struct {
	// The roster keeps each container's name.
	roster[string]
	engine engine
	layers *layerStore
	limits Limits
	// names maps a language to an image's name, and images has those that the engine has.
	names  map[string]string
	images map[string]image
	// init is the argv of this binary in a container.
	init []string
	// cgroups says which caps the kernel enforces, by where a container sees their files.
	cgroups cgroup.Parents

	id    string
	count atomic.Int64
	// untidy says that a client ended badly, and may have left its container.
	untidy atomic.Bool
}

func openContainer(ctx context.Context, options Options, tempDir string) (Backend, error) {
	engines := slices.DeleteFunc([]engine{{name: podman}, {name: docker}}, func(e engine) bool {
		_, err := exec.LookPath(e.name)
		return err != nil
	})
	const naming = "name an image under sandbox.images in the policy, or in PROOFGATE_IMAGE"
	switch {
	case len(engines) == 0:
		return nil, &Unavailable{Backend: Container, Cause: errors.New("neither podman nor docker is on PATH"), Remedy: "install one of them, and " + naming}
	case len(options.Images) == 0:
		return nil, &Unavailable{Backend: Container, Cause: errors.New("no image is named"), Remedy: naming + ", and pull it"}
	}
	dir, err := makeBackendDir(tempDir)
	if err != nil {
		return nil, err
	}
	c := &container{layers: &layerStore{dir: dir}, limits: options.or(DefaultOptions().Limits), names: options.Images, id: strings.ToLower(rand.Text()[:12])}
	if err := c.packInit(); err != nil {
		return nil, errors.Join(err, c.Close())
	}
	var failures []error
	remedy := ""
	for _, e := range engines {
		if err := c.findImages(ctx, e); err != nil {
			failures = append(failures, err)
		} else if err := c.findWay(ctx, e); err != nil {
			failures, remedy = append(failures, err), containerRemedy(err, e.name)
		} else {
			return c, nil
		}
	}
	first := slices.Min(slices.Collect(maps.Values(c.names)))
	remedy = cmp.Or(remedy, fmt.Sprintf("Proofgate never pulls: start the engine if it is not running, and run `%s pull %s`", engines[0].name, first))
	return nil, &Unavailable{Backend: Container, Cause: errors.Join(append(failures, c.Close())...), Remedy: remedy}
}

func (c *container) initDir() string { return c.layers.dir + "/init" }

func (c *container) packInit() (err error) {
	if err := cmp.Or(os.Mkdir(c.initDir(), 0o755), os.Chmod(c.initDir(), 0o755)); err != nil {
		return err
	}
	for name, text := range ownEtc(boxID, boxID, boxHome) {
		name = path.Join(c.initDir(), name)
		if err := cmp.Or(os.WriteFile(name, []byte(text), 0o644), os.Chmod(name, 0o644)); err != nil {
			return err
		}
	}
	c.init, err = packBinary(c.initDir(), boxInit)
	return err
}

// findImages fails if the engine has none of them. A proof that needs one that is missing is unsupported.
func (c *container) findImages(ctx context.Context, e engine) (failure error) {
	c.images = map[string]image{}
	for _, name := range slices.Compact(slices.Sorted(maps.Values(c.names))) {
		if found, err := e.inspect(ctx, name); err == nil {
			c.images[name] = found
		} else {
			failure = cmp.Or(failure, err)
		}
	}
	if len(c.images) > 0 {
		return nil
	}
	return failure
}

// findWay keeps the first of the engine's variations that takes a box through everything.
func (c *container) findWay(ctx context.Context, e engine) error {
	failures := map[string]error{}
	for _, c.engine = range e.variations() {
		err := c.probe(ctx)
		if err == nil || ctx.Err() != nil {
			return err
		}
		c.work.Wait()
		failures[c.engine.runtime] = err
	}
	return cmp.Or(failures["runc"], failures[""])
}

func (c *container) probe(ctx context.Context) error {
	tree, err := probeTree(c.layers)
	if err != nil {
		return err
	}
	c.cgroups = cgroup.Parents{}
	b, err := c.open(ctx, Spec{Workspace: tree, Limits: c.limits}, c.images[slices.Min(slices.Collect(maps.Keys(c.images)))])
	if err != nil {
		return err
	}
	defer b.Close()
	if err := probeCommand(ctx, b, "true"); err != nil || c.engine.withoutCgroups {
		return err
	}
	// An engine may take a limit and ignore it, as rootless Podman does on cgroup v1.
	c.cgroups, err = cgroup.InForce(b.peek, c.limits.forCgroup())
	return err
}

// peek reads a small file of the kernel's, as the box sees it.
func (b *box) peek(name string) (string, error) {
	var content wire.Text
	err := b.ask(request{kind: wire.KindPeek, message: new(wire.Text(name)), result: &content})
	return string(content), err
}

func (c *container) Info() Info {
	info := Info{Name: Container, Assurance: Lower, Loopback: true, OwnPath: true}
	if c.cgroups.Memory != "" {
		info.Assurance = High
	}
	info.Enforced = append([]string{c.engine.name, "namespaces", "read-only-root", "no-new-privs", "seccomp"}, capMechanisms(c.cgroups)...)
	return info
}

func (c *container) ScratchDir(name string) string { return path.Join(boxScratch, name) }

func (c *container) Open(ctx context.Context, spec Spec) (Box, error) {
	chosen, err := c.imageFor(spec.Lang)
	if err != nil {
		return nil, err
	}
	spec.Limits = spec.limitsOr(c.limits)
	opened, err := c.open(ctx, spec, chosen)
	if err != nil {
		return nil, fmt.Errorf("opening a sandbox: %w", err)
	}
	return opened, nil
}

func (c *container) imageFor(lang string) (image, error) {
	name := cmp.Or(c.names[lang], c.names["default"])
	if all := slices.Compact(slices.Sorted(maps.Values(c.names))); name == "" && lang == "" && len(all) == 1 {
		name = all[0]
	}
	found, present := c.images[name]
	switch {
	case name == "":
		return found, &Unsupported{fmt.Sprintf("the container backend has no image for this: set sandbox.images.%s in the policy, or PROOFGATE_IMAGE", cmp.Or(lang, "default"))}
	case !present:
		return found, &Unsupported{fmt.Sprintf("the image %s is not on this host, and a proof never pulls one: run `%s pull %[1]s` first", name, c.engine.name)}
	}
	return found, nil
}

func (c *container) label() string { return "proofgate.run=" + c.id }

func (c *container) open(ctx context.Context, spec Spec, from image) (*box, error) {
	if err := c.enter(ctx); err != nil {
		return nil, err
	}
	defer c.work.Done()
	m, err := c.newManifest(ctx, spec, from)
	if err != nil {
		return nil, err
	}
	name := "proofgate-" + c.id + "-" + strconv.FormatInt(c.count.Add(1), 10)
	// The client outlives a cancellation, and even Proofgate: the end of its input ends the container.
	client := c.engine.command(context.WithoutCancel(ctx), m.arguments(name)...)
	complaint := &tail{}
	client.Stderr = complaint
	stream, err := startLinked(client)
	if err != nil {
		return nil, err
	}
	b := m.newBox(newLink(stream))
	await := sync.OnceFunc(func() {
		if awaitOrKill(client, enginePatience) != nil {
			c.untidy.Store(true)
		}
	})
	// The cgroup goes with the container, and nothing else sends its init SIGKILL.
	b.killedForMemory = func() bool {
		await()
		return c.cgroups.Memory != "" && client.ProcessState.ExitCode() == 128+int(syscall.SIGKILL)
	}
	err = c.adopt(b, name, func() {}, await)
	if err == nil {
		limited, cancel := context.WithTimeout(ctx, 5*enginePatience)
		defer cancel()
		err = m.send(limited, b.link)
	}
	if err == nil {
		err = cmp.Or(b.restore(ctx, spec), b.copyToScratch(ctx, c.ScratchDir(spec.Scratch), spec.InScratch))
	}
	if err == nil {
		return b, nil
	}
	if b.Close(); errors.Is(err, errBoxEnded) {
		await()
		err = c.engine.failure(string(complaint.kept), err)
	}
	return nil, err
}

// tail keeps the end of what is written to it.
type tail struct{ kept []byte }

func (t *tail) Write(data []byte) (int, error) {
	const size = 4 << 10
	t.kept = append(t.kept, data...)
	t.kept = t.kept[max(0, len(t.kept)-size):]
	return len(data), nil
}

func (c *container) Close() (err error) {
	if !c.closeBoxes() {
		return nil
	}
	if c.work.Wait(); c.untidy.Load() {
		err = c.engine.removeLabelled(c.label())
	}
	return errors.Join(err, removeTree(c.layers.dir))
}

func containerRemedy(cause error, engine string) string {
	switch text := cause.Error(); {
	case strings.Contains(text, wire.OpBecomeUser) || strings.Contains(text, "hand over") || strings.Contains(text, "subuid"):
		return "a rootless engine needs more ids than the user's own: install uidmap, give the user a range in /etc/subuid and /etc/subgid, and run `podman system migrate`"
	case strings.Contains(text, "exec format"):
		return "pull the image for this host's architecture"
	case strings.Contains(text, boxInit):
		return "the engine must share this host's files, and TMPDIR must allow programs: use a local engine, or set TMPDIR to a directory that it can mount"
	}
	return "make `" + engine + " run --rm --network none IMAGE true` work for this user, or choose another backend with --backend"
}
