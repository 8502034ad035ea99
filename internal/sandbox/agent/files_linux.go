package agent

import (
	"io/fs"
	"path"
	"syscall"

	"proofgate/internal/sandbox/filetree"
	"proofgate/internal/sandbox/wire"
)

// One read stops with an error past this much content, each entry counting as entryCost.
const (
	readBudget = 1 << 30
	entryCost  = 4 << 10
)

func (s *server) put(frame wire.Frame) {
	if s.writer == nil {
		s.writer = &filetree.Writer{Root: filetree.WorkingDir, Resolve: filetree.NoMagicLinks}
	}
	var entry wire.Entry
	if s.broken = frame.Decode(&entry); s.broken == nil {
		_ = s.writer.Put(&entry) // Finish reports the first failure.
	}
}

func (s *server) finishWriting() error {
	writer := s.writer
	if s.writer = nil; writer == nil {
		return nil
	}
	return writer.Finish()
}

func (s *server) read(frame wire.Frame) error {
	var request wire.Read
	if err := frame.Decode(&request); err != nil {
		return err
	}
	budget := readBudget
	walker := filetree.Walker{Unlock: s.unlocker, Own: request.Own, From: request.Offset, Buffer: s.buffer, Visit: func(entry *wire.Entry) error {
		if request.Head && entry.Offset-request.Offset >= request.Limit && entry.IsContent() {
			return fs.SkipDir
		}
		if budget -= max(entryCost, len(entry.Data)); budget < 0 {
			return syscall.EFBIG
		}
		s.send(wire.KindEntry, frame.ID, entry)
		if request.Head && entry.Type() == syscall.S_IFDIR {
			return fs.SkipDir
		}
		return s.broken
	}}
	// Cleaning only the end keeps a trailing slash from following a final link.
	name := request.Path
	for len(name) > 1 && name[len(name)-1] == '/' {
		name = name[:len(name)-1]
	}
	return walker.Walk(filetree.WorkingDir, name)
}

// watch has the kernel note whatever happens to some files.
func (s *server) watch(frame wire.Frame) (err error) {
	var names wire.Texts
	if err = frame.Decode(&names); err == nil && s.watched < 0 {
		s.watched, err = syscall.InotifyInit1(syscall.IN_CLOEXEC)
	}
	for i := 0; i < len(names) && err == nil; i++ {
		_, err = syscall.InotifyAddWatch(s.watched, names[i], syscall.IN_ALL_EVENTS)
	}
	return wire.Fail("watch files", "", err)
}

func (s *server) touched() (wire.Message, error) {
	events := []pollFD{{fd: int32(s.watched), events: pollIn}}
	err := poll(events, 0)
	return new(wire.Number(events[0].revents)), err
}

func (s *server) snapshot(id int) error {
	s.endEverything()
	walker := filetree.Walker{Overlay: s.overlay, HardLinks: true, Unlock: s.unlocker, Visit: func(entry *wire.Entry) error {
		s.send(wire.KindEntry, id, entry)
		return s.broken
	}}
	return walker.Walk(s.changes, ".")
}

// lookPath finds a program as execvp(3) does.
func lookPath(program string, environment []string) (string, error) {
	if dir, _ := path.Split(program); dir != "" {
		return program, nil
	}
	var dirs string
	for _, variable := range environment {
		if name, value := filetree.Cut(variable, '='); name == "PATH" {
			dirs = value
		}
	}
	for dirs != "" {
		var dir string
		dir, dirs = filetree.Cut(dirs, ':')
		var stat syscall.Stat_t
		candidate := path.Join(dir, program)
		if syscall.Stat(candidate, &stat) == nil && stat.Mode&syscall.S_IFMT == syscall.S_IFREG && stat.Mode&0o111 != 0 {
			return candidate, nil
		}
	}
	return "", syscall.ENOENT
}
