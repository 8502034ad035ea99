package wire

import "syscall"

// Read asks for a path and all beneath it or, with Head, for Limit bytes of the path alone, from Offset on.
// With Own, it leaves out what is mounted there, and other users' directories.
type Read struct {
	Path          string
	Head, Own     bool
	Offset, Limit int64
}

// Entry is one item of a file tree, parents first. A regular file's content follows it in
// entries that have only Offset and Data; what they leave out is a hole.
type Entry struct {
	Path string
	// Mode is stat(2)'s, with the file's type.
	Mode uint32
	Size int64
	// ModTime is in nanoseconds since 1970. Zero means now.
	ModTime int64
	// Link is a symbolic link's text, or for a regular file an earlier Path of the same inode.
	Link string
	// Hides says that the same path in lower layers is gone. With Mode 0, nothing replaces it.
	Hides  bool
	Offset int64
	Data   []byte
}

// IsContent reports whether the entry continues the regular file before it.
func (m *Entry) IsContent() bool { return len(m.Data) > 0 }

// Type is the S_IFMT part of Mode.
func (m *Entry) Type() uint32 { return m.Mode & syscall.S_IFMT }

func (m *Read) fields(c *codec) {
	text(c, &m.Path)
	flag(c, &m.Head)
	flag(c, &m.Own)
	number(c, &m.Offset)
	number(c, &m.Limit)
}

func (m *Entry) fields(c *codec) {
	text(c, &m.Path)
	number(c, &m.Mode)
	number(c, &m.Size)
	number(c, &m.ModTime)
	text(c, &m.Link)
	flag(c, &m.Hides)
	number(c, &m.Offset)
	text(c, &m.Data)
}
