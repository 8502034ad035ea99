package agent

import (
	"cmp"
	"errors"
	"path"
	"strconv"
	"syscall"
	"unsafe"

	"proofgate/internal/sandbox/filetree"
	"proofgate/internal/sandbox/wire"
)

// Attributes and flags of mount_setattr(2) and open_tree(2).
const (
	attrReadOnly = 0x1
	attrNoSuid   = 0x2
	attrNoDev    = 0x4

	atNoFollow  = 0x100
	atRecursive = 0x8000

	inert = syscall.MS_NOSUID | syscall.MS_NODEV
)

func build(frame wire.Frame) error {
	var plan wire.Plan
	if err := frame.Decode(&plan); err != nil {
		return err
	}
	return carryOut(plan)
}

func carryOut(plan wire.Plan) error {
	for _, step := range plan {
		if err := take(step); err != nil {
			return err
		}
	}
	return nil
}

func take(step wire.Step) error {
	source, target := step.Source, step.Target
	switch step.Action {
	case wire.MakeDir:
		return makeDir(target)
	case wire.MakeTempDir:
		return wire.Fail("share", target, syscall.Chmod(target, syscall.S_ISVTX|0o777))
	case wire.MakeLink:
		return inParent(target, func(dir int, name string) error { return filetree.Symlink(source, dir, name) })
	case wire.MakeFile:
		return makeFile(target, source)
	case wire.Bind:
		return bind(source, target, attrNoSuid|attrNoDev)
	case wire.BindReadOnly:
		return bind(source, target, attrReadOnly|attrNoSuid|attrNoDev)
	case wire.BindDevice:
		return bind(source, target, attrReadOnly|attrNoSuid)
	case wire.BindPrepared:
		return bind(source, target, 0)
	case wire.Cover:
		return wire.Fail("cover", target, syscall.Mount(source, target, "", syscall.MS_BIND, ""))
	case wire.MountTmpfs:
		return mount("mount a tmpfs on", "tmpfs", target, inert, source)
	case wire.MountProc:
		return mount(wire.OpProc, "proc", target, inert|syscall.MS_NOEXEC, source)
	case wire.MountPts:
		return mount("mount devpts on", "devpts", target, syscall.MS_NOSUID|syscall.MS_NOEXEC, "newinstance,ptmxmode=0666,mode=0600,max=64")
	case wire.MountOverlay:
		return mountOverlay(step)
	case wire.Attach:
		inherited, _ := strconv.Atoi(source)
		defer syscall.Close(inherited)
		return cmp.Or(makeDir(target), attachMount(inherited, target))
	case wire.SetReadOnly:
		return setAttributes(target, 0, attrReadOnly)
	}
	return wire.ErrMalformed
}

func makeDir(name string) error {
	return inParent(name, func(dir int, base string) error {
		if syscall.Mkdirat(dir, base, 0o755) == nil {
			return nil
		}
		fd, err := filetree.MakeDirs(dir, base, filetree.NoLinks)
		if err != nil {
			return err
		}
		return syscall.Close(fd)
	})
}

// inParent creates name through create, unless something is there already.
func inParent(name string, create func(dir int, base string) error) error {
	dir, err := filetree.MakeDirs(filetree.WorkingDir, path.Dir(name), filetree.NoLinks)
	if err != nil {
		return wire.Fail("create", name, err)
	}
	defer syscall.Close(dir)
	if err := create(dir, path.Base(name)); !errors.Is(err, syscall.EEXIST) {
		return wire.Fail("create", name, err)
	}
	return nil
}

func makeFile(name, content string) error {
	return inParent(name, func(dir int, base string) error {
		fd, err := syscall.Openat(dir, base, syscall.O_WRONLY|syscall.O_CREAT|syscall.O_EXCL|syscall.O_CLOEXEC, 0o644)
		if err != nil {
			return err
		}
		defer syscall.Close(fd)
		return descriptor(fd).writeAll([]byte(content))
	})
}

func mount(op, filesystem, target string, flags uintptr, options string) error {
	if err := makeDir(target); err != nil {
		return err
	}
	return wire.Fail(op, target, syscall.Mount(filesystem, target, filesystem, flags, options))
}

func bind(source, target string, attributes uint64) error {
	var stat syscall.Stat_t
	var err error
	if source != target && syscall.Stat(source, &stat) == nil && stat.Mode&syscall.S_IFMT != syscall.S_IFDIR {
		err = makeFile(target, "")
	} else {
		err = makeDir(target)
	}
	if err != nil {
		return err
	}
	if err := syscall.Mount(source, target, "", syscall.MS_BIND|syscall.MS_REC, ""); err != nil {
		return wire.Fail("bind", source, err)
	}
	if attributes == 0 {
		return nil
	}
	return setAttributes(target, atRecursive, attributes)
}

func setAttributes(target string, flags uintptr, set uint64) error {
	attributes := [4]uint64{set}
	dir := filetree.WorkingDir
	_, _, errno := syscall.Syscall6(sysMountSetattr, uintptr(dir), uintptr(filetree.CString(target)), flags|atNoFollow,
		uintptr(unsafe.Pointer(&attributes)), unsafe.Sizeof(attributes), 0)
	return wire.Fail("restrict the mount on", target, filetree.Check(errno))
}

// mountOverlay names the layers by descriptor, so that no path needs escaping or fills the page of options.
func mountOverlay(step wire.Step) error {
	var held []int
	defer func() { closeAll(held) }()
	if err := makeDir(step.Source + "/upper"); err != nil {
		return err
	}
	if err := syscall.Mkdir(step.Source+"/work", 0o700); err != nil {
		return wire.Fail("create", step.Source+"/work", err)
	}
	options := "userxattr"
	for i, dir := range append([]string{step.Source + "/upper", step.Source + "/work"}, step.Lower...) {
		fd, err := filetree.Open(filetree.WorkingDir, dir, filetree.PathOnly|syscall.O_DIRECTORY, 0)
		if err != nil {
			return wire.Fail("open the layer", dir, err)
		}
		held = append(held, fd)
		options += [...]string{",upperdir=", ",workdir=", ",lowerdir=", ":"}[min(i, 3)] + filetree.ThroughProc(fd)
	}
	if len(options) >= 4096 {
		return wire.Fail(wire.OpOverlay, step.Target, syscall.E2BIG)
	}
	return mount(wire.OpOverlay, "overlay", step.Target, inert, options)
}

func changeRoot(root string) error {
	err := syscall.Chdir(root)
	if err == nil {
		err = syscall.PivotRoot(".", ".")
	}
	if err == nil {
		err = syscall.Unmount(".", syscall.MNT_DETACH)
	}
	return wire.Fail("change the root", "", err)
}
