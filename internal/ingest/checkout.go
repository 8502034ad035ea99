package ingest

import (
	"context"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"syscall"

	"golang.org/x/text/unicode/norm"

	"proofgate/internal/decode"
	"proofgate/internal/git"
)

// Checkout is the directory that findings are about. Names are relative to it, and start with "../" for
// the other projects of its git work tree. os.Root keeps every read inside that.
type Checkout struct {
	// top is the work tree, or without git the directory itself. It is nil if there is nothing to look at.
	top *os.Root
	// within leads from the top to the directory: "services/api" or ".".
	within string
	// spellings are the directory's path as given and with links resolved, each ending in a slash.
	spellings []string
	// alsoHas may be nil.
	alsoHas  func(name string) bool
	resolved map[string]string
	present  map[string]bool
	// byBaseName is built when first needed. Its keys are folded.
	byBaseName  map[string][]string
	lines       map[string][]string
	cachedBytes int
}

// Open takes the directory's absolute path, or "" to leave paths as the scanner wrote them.
// alsoHas, which may be nil, names files that are not on the disk and yet are the repository's, as a patch's are.
func Open(dir string, alsoHas func(name string) bool) *Checkout {
	c := &Checkout{
		within: ".", alsoHas: alsoHas,
		resolved: map[string]string{}, present: map[string]bool{}, lines: map[string][]string{},
	}
	if dir == "" {
		return c
	}
	linkless, err := filepath.EvalSymlinks(dir)
	for _, spelling := range []string{dir, linkless} {
		if spelling != "" {
			c.spellings = append(c.spellings, strings.TrimSuffix(path.Clean(filepath.ToSlash(spelling)), "/")+"/")
		}
	}
	if err != nil {
		return c
	}
	top := linkless
	if at, found := git.Discover(linkless); found {
		within, _ := filepath.Rel(at.Top, linkless)
		top, c.within = at.Top, filepath.ToSlash(within)
	}
	c.top, _ = os.OpenRoot(top)
	return c
}

// Close releases the directory.
func (c *Checkout) Close() {
	if c.top != nil {
		c.top.Close()
	}
}

// fromTop turns a path that starts at the top of the work tree into a name.
func (c *Checkout) fromTop(name string) string {
	relative, _ := filepath.Rel(filepath.FromSlash(c.within), filepath.FromSlash(name))
	return filepath.ToSlash(relative)
}

func (c *Checkout) has(name string) bool {
	found, known := c.present[name]
	if whole := path.Join(c.within, name); !known && c.top != nil && !isAbsolute(name) && fs.ValidPath(whole) {
		_, err := c.top.Lstat(whole)
		found = err == nil || c.alsoHas != nil && c.alsoHas(name)
		c.present[name] = found
	}
	return found
}

// foldPath drops what the file systems of Windows and macOS do not tell apart.
func foldPath(name string) string { return strings.ToLower(norm.NFC.String(name)) }

// namesakes lists the work tree's files that have a path's last part.
func (c *Checkout) namesakes(name string) []string {
	if c.byBaseName == nil {
		c.byBaseName = map[string][]string{}
		for _, file := range c.list() {
			if key := foldPath(path.Base(file)); !isInstalled("/" + file) {
				c.byBaseName[key] = append(c.byBaseName[key], c.fromTop(file))
			}
		}
	}
	return c.byBaseName[foldPath(path.Base(name))]
}

// list gives, from the top, the files that git tracks or does not ignore. A failure only leaves paths unresolved.
func (c *Checkout) list() (files []string) {
	if at, found := git.At(c.top.Name()); found {
		if runner, err := at.Open(); err == nil {
			output, _ := runner.Run(context.Background(), "ls-files", "-z", "--cached", "--others", "--exclude-standard")
			files = slices.Compact(git.Records(output))
		}
	}
	if slices.ContainsFunc(files, func(file string) bool { return c.within == "." || strings.HasPrefix(file, c.within+"/") }) {
		return files
	}
	files = nil
	_ = fs.WalkDir(c.top.FS(), c.within, func(name string, entry fs.DirEntry, _ error) error {
		switch {
		case entry == nil:
		case !entry.IsDir():
			files = append(files, name)
		case entry.Name() == ".git", isInstalled("/" + name + "/"):
			return fs.SkipDir
		}
		return nil
	})
	return files
}

// source gives a file's lines, and none if it cannot be read.
func (c *Checkout) source(name string) []string {
	const cacheBytes, bytesPerLine = 64 << 20, 16
	lines, known := c.lines[name]
	if !known && c.top != nil && !isAbsolute(name) {
		text := c.read(name)
		lines = strings.Split(text, "\n")
		size := len(text) + bytesPerLine*len(lines)
		if c.cachedBytes += size; c.cachedBytes > cacheBytes {
			clear(c.lines)
			c.cachedBytes = size
		}
		c.lines[name] = lines
	}
	return lines
}

// line is the start of a source line, or "" if it cannot be read.
func (c *Checkout) line(name string, number int) string {
	const longestLine = 512
	if number < 1 || number > len(c.source(name)) {
		return ""
	}
	line := strings.TrimSpace(c.source(name)[number-1])
	return line[:min(len(line), longestLine)]
}

func (c *Checkout) read(name string) string {
	file, err := c.top.OpenFile(path.Join(c.within, name), os.O_RDONLY|syscall.O_NONBLOCK, 0)
	if err != nil {
		return ""
	}
	defer file.Close()
	data, _ := decode.ReadOpened(name, file, MaxSourceBytes) // What cannot be read has no lines.
	return string(decode.Text(data))
}
