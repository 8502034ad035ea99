package sandbox

import (
	"bytes"
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"hash"
	"io/fs"
	"sync"
	"syscall"

	"proofgate/internal/sandbox/filetree"
	"proofgate/internal/sandbox/wire"
)

// box is a Box that an init serves. A backend starts the init, confines it, and fills this in.
type box struct {
	link   *link
	layers *layerStore
	root   string
	// home and temp are the commands' HOME and TMPDIR.
	home, temp string
	// imageEnv is what an image sets for its tools.
	imageEnv []string
	moves    []move
	// overlaid says that the workspace is an overlay. Otherwise it is a copy of the layers in original,
	// but for the relative paths in fixed, which the backend may have altered.
	overlaid bool
	original []*Layer
	fixed    []string
	// tampered, if set, names a read-only path that has changed.
	tampered func() string
	// watchCaps, if set, returns a function that names a cap that the kernel has enforced since.
	watchCaps func() (hit func() (Cap, error))
	// killedForMemory, if set, says whether that is why the init has ended.
	killedForMemory func() bool
	// kill ends the init and everything else in the box. It is called once.
	kill func()

	closing sync.Once
	closed  chan struct{}
}

func (b *box) Root() string { return b.root }

func (b *box) Close() error {
	b.closing.Do(func() {
		close(b.closed)
		b.kill()
	})
	return nil
}

// ask is for requests that the init answers in bounded time.
func (b *box) ask(r request) error {
	_, err := b.call(context.Background(), r)
	return err
}

// call is the link's, but says so if the kernel killed the init for want of memory.
func (b *box) call(ctx context.Context, r request) (int, error) {
	id, err := b.link.call(ctx, r)
	if errors.Is(err, errBoxEnded) && b.ranOutOfMemory() {
		return id, &OverCap{CapMemory}
	}
	return id, err
}

func (b *box) ranOutOfMemory() bool {
	select {
	case <-b.closed:
		return false // Its cgroup may be another box's by now.
	default:
		return b.killedForMemory != nil && b.killedForMemory()
	}
}

func (b *box) askAbout(kind wire.Kind, number int, result wire.Message) error {
	return b.ask(request{kind: kind, message: new(wire.Number(number)), result: result})
}

func (b *box) WriteFiles(files []File) error {
	if len(files) == 0 {
		return nil
	}
	return b.ask(request{kind: wire.KindFlush, entries: func(put func(*wire.Entry) error) error {
		for _, file := range files {
			mode := syscall.S_IFREG | uint32(cmp.Or(file.Mode.Perm(), 0o644))
			err := put(&wire.Entry{Path: file.Path, Mode: mode, Size: int64(len(file.Data))})
			for offset := 0; offset < len(file.Data) && err == nil; offset += filetree.ChunkSize {
				err = put(&wire.Entry{Offset: int64(offset), Data: file.Data[offset:min(len(file.Data), offset+filetree.ChunkSize)]})
			}
			if err != nil {
				return err
			}
		}
		return nil
	}})
}

func isAbsent(err error) bool {
	return errors.Is(err, syscall.ENOENT) || errors.Is(err, syscall.ENOTDIR) || errors.Is(err, syscall.ELOOP)
}

func (b *box) Inspect(path string) (FileState, error) {
	var state FileState
	digest := sha256.New()
	err := b.ask(request{kind: wire.KindRead, message: &wire.Read{Path: path}, visit: func(entry *wire.Entry) error {
		if !state.Exists {
			state = FileState{Exists: true, Mode: fileMode(entry.Mode), Size: entry.Size}
			entry.Mode = 0 // The root's mode has its own field.
		}
		digestEntry(digest, entry)
		return nil
	}})
	if isAbsent(err) && !state.Exists {
		return FileState{}, nil
	}
	if err != nil {
		return FileState{}, fmt.Errorf("inspecting %s: %w", path, err)
	}
	state.Digest = hex.EncodeToString(digest.Sum(nil))
	return state, nil
}

// digestEntry leaves out blocks of zeros, so that it does not matter which of them are holes.
func digestEntry(digest hash.Hash, entry *wire.Entry) {
	const blockSize = 512
	if !entry.IsContent() {
		fmt.Fprintf(digest, "%q %o %d %q\n", entry.Path, entry.Mode, entry.Size, entry.Link)
	}
	for start := 0; start < len(entry.Data); start += blockSize {
		if block := bytes.TrimRight(entry.Data[start:min(len(entry.Data), start+blockSize)], "\x00"); len(block) > 0 {
			fmt.Fprintf(digest, "@%d %d\n", entry.Offset+int64(start), len(block))
			digest.Write(block)
		}
	}
}

func fileMode(mode uint32) fs.FileMode {
	result := fs.FileMode(mode).Perm() | map[uint32]fs.FileMode{
		syscall.S_IFDIR: fs.ModeDir, syscall.S_IFLNK: fs.ModeSymlink, syscall.S_IFIFO: fs.ModeNamedPipe,
		syscall.S_IFSOCK: fs.ModeSocket, syscall.S_IFBLK: fs.ModeDevice, syscall.S_IFCHR: fs.ModeDevice | fs.ModeCharDevice,
	}[mode&syscall.S_IFMT]
	for bit, flag := range map[uint32]fs.FileMode{syscall.S_ISUID: fs.ModeSetuid, syscall.S_ISGID: fs.ModeSetgid, syscall.S_ISVTX: fs.ModeSticky} {
		if mode&bit != 0 {
			result |= flag
		}
	}
	return result
}

func (b *box) ReadFile(path string, limit int) ([]byte, error) { return b.ReadFrom(path, 0, limit) }

func (b *box) ReadFrom(path string, offset int64, limit int) ([]byte, error) {
	var content []byte
	read := &wire.Read{Path: path, Head: true, Offset: max(0, offset), Limit: int64(limit)}
	err := b.ask(request{kind: wire.KindRead, message: read, visit: func(entry *wire.Entry) error {
		switch {
		case entry.IsContent():
			copy(content[min(max(0, entry.Offset-read.Offset), int64(len(content))):], entry.Data)
		case entry.Type() == syscall.S_IFREG:
			content = make([]byte, max(0, min(entry.Size-read.Offset, read.Limit)))
		default:
			return syscall.ENOENT
		}
		return nil
	}})
	if isAbsent(err) {
		return nil, fmt.Errorf("%s is not a regular file: %w", path, fs.ErrNotExist)
	}
	if err != nil {
		return nil, fmt.Errorf("reading %s: %w", path, err)
	}
	return content, nil
}

func (b *box) Watch(paths []string) (touched func() bool) {
	err := b.ask(request{kind: wire.KindWatch, message: new(wire.Texts(paths))})
	return func() bool {
		var events wire.Number
		return err != nil || b.ask(request{kind: wire.KindTouched, result: &events}) != nil || events != 0
	}
}
