package ingest

import (
	"io/fs"
	"iter"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"syscall"

	"proofgate/internal/decode"
)

// checkout resolves scanners' paths to the repository's, and reads source lines. os.Root keeps it inside.
type checkout struct {
	// root is nil if there is no checkout to look at.
	root *os.Root
	// prefixes are the checkout's path as given and with links resolved, each ending in a slash.
	prefixes []string
	resolved map[string]string
	// jvmSources maps base names to paths. It is built when first needed.
	jvmSources  map[string][]string
	lines       map[string][]string
	cachedBytes int
}

func openCheckout(dir string) *checkout {
	c := &checkout{resolved: map[string]string{}, lines: map[string][]string{}}
	if dir == "" {
		return c
	}
	// Without a checkout, paths stay as the scanner wrote them.
	c.root, _ = os.OpenRoot(dir)
	linkless, _ := filepath.EvalSymlinks(dir)
	for _, spelling := range []string{dir, linkless} {
		if spelling != "" {
			c.prefixes = append(c.prefixes, strings.TrimSuffix(path.Clean(filepath.ToSlash(spelling)), "/")+"/")
		}
	}
	return c
}

func (c *checkout) close() {
	if c.root != nil {
		c.root.Close()
	}
}

func (c *checkout) has(name string) bool {
	if c.root == nil || !fs.ValidPath(name) {
		return false
	}
	_, err := c.root.Lstat(name)
	return err == nil
}

// resolve gives a path relative to the repository if it can, and otherwise only mends its spelling.
func (c *checkout) resolve(written string) string {
	const longestPath = 4096
	if written == "" || len(written) > longestPath || strings.Contains(written, "://") && !hasFileScheme(written) {
		return written
	}
	name, known := c.resolved[written]
	if !known {
		if name = cleanPath(written); isAbsolute(name) {
			name = c.resolveAbsolute(name)
		} else if !c.has(name) {
			name = c.resolveRelative(name)
		}
		if name == "." {
			name = ""
		}
		c.resolved[written] = name
	}
	return name
}

func hasFileScheme(uri string) bool { return len(uri) >= 5 && strings.EqualFold(uri[:5], "file:") }

func cleanPath(written string) string {
	name := strings.ReplaceAll(written, `\`, "/")
	if hasFileScheme(name) {
		name = strings.TrimPrefix(name[len("file:"):], "//localhost")
	}
	name = path.Clean(name)
	if name[0] == '/' && hasDrive(name[1:]) {
		return name[1:]
	}
	return name
}

func hasDrive(name string) bool { return len(name) > 2 && name[1] == ':' && name[2] == '/' }

func isAbsolute(name string) bool { return strings.HasPrefix(name, "/") || hasDrive(name) }

// tails yields what follows each slash of a path, the longest first.
func tails(name string) iter.Seq[string] {
	return func(yield func(string) bool) {
		for i, c := range []byte(name) {
			if c == '/' && i+1 < len(name) && !yield(name[i+1:]) {
				return
			}
		}
	}
}

func (c *checkout) inside(absolute string) (string, bool) {
	for _, prefix := range c.prefixes {
		if relative, found := strings.CutPrefix(absolute+"/", prefix); found {
			return path.Clean(relative), true
		}
	}
	return "", false
}

// installedPlaces hold other people's code, whose file names may be the same as the repository's.
var installedPlaces = []string{"/node_modules/", "/site-packages/", "/dist-packages/", "/pkg/mod/", "/usr/include/", "/usr/lib/", "/usr/local/go/"}

// resolveAbsolute also handles a scan that ran in a container or on another machine, where the checkout had another path.
func (c *checkout) resolveAbsolute(name string) string {
	if relative, found := c.inside(name); found {
		return relative
	}
	for tail := range tails(name) {
		dropped := name[:len(name)-len(tail)]
		if slices.ContainsFunc(installedPlaces, func(place string) bool { return strings.Contains(dropped, place) }) {
			return name
		}
		if c.has(tail) {
			return tail
		}
	}
	// Container actions see the checkout here.
	return strings.TrimPrefix(name, "/github/workspace/")
}

// resolveRelative looks for a file that is not where the scanner says.
func (c *checkout) resolveRelative(name string) string {
	for _, prefix := range c.prefixes {
		if relative, found := c.inside(path.Join(prefix, name)); found && relative != name {
			return relative
		}
		// The scan ran in a directory above the checkout.
		for tail := range tails(name) {
			if strings.HasSuffix(prefix, "/"+name[:len(name)-len(tail)]) && c.has(tail) {
				return tail
			}
		}
	}
	// Scanners in containers name the checkout's mount, from their working directory or without its first slash.
	for _, mount := range []string{"github/workspace/", "path/"} {
		if tail, found := strings.CutPrefix(strings.TrimLeft(name, "./"), mount); found && c.has(tail) {
			return tail
		}
	}
	if c.root == nil || !isJVMSource(name) {
		return name
	}
	// Bytecode analysers know only the package's directory.
	fitting := slices.DeleteFunc(slices.Clone(c.jvmSourcesNamed(path.Base(name))), func(source string) bool { return !strings.HasSuffix(source, "/"+name) })
	if len(fitting) == 1 {
		return fitting[0]
	}
	return name
}

func isJVMSource(name string) bool {
	return slices.Contains([]string{".java", ".kt", ".scala", ".groovy"}, path.Ext(name))
}

func (c *checkout) jvmSourcesNamed(base string) []string {
	if c.jvmSources == nil {
		c.jvmSources = map[string][]string{}
		// A directory that cannot be read only leaves paths unresolved.
		_ = fs.WalkDir(c.root.FS(), ".", func(name string, entry fs.DirEntry, _ error) error {
			if entry != nil && entry.IsDir() && (entry.Name() == ".git" || entry.Name() == "node_modules") {
				return fs.SkipDir
			}
			if isJVMSource(name) {
				c.jvmSources[path.Base(name)] = append(c.jvmSources[path.Base(name)], name)
			}
			return nil
		})
	}
	return c.jvmSources[base]
}

// line is the start of a source line, or "" if it cannot be read.
func (c *checkout) line(name string, number int) string {
	const cacheBytes, bytesPerLine, longestLine = 64 << 20, 16, 512
	if c.root == nil || number < 1 {
		return ""
	}
	lines, known := c.lines[name]
	if !known {
		text := c.read(name)
		lines = strings.Split(text, "\n")
		size := len(text) + bytesPerLine*len(lines)
		if c.cachedBytes += size; c.cachedBytes > cacheBytes {
			clear(c.lines)
			c.cachedBytes = size
		}
		c.lines[name] = lines
	}
	if number > len(lines) {
		return ""
	}
	line := strings.TrimSpace(lines[number-1])
	return line[:min(len(line), longestLine)]
}

func (c *checkout) read(name string) string {
	const largestSource = 4 << 20
	file, err := c.root.OpenFile(name, os.O_RDONLY|syscall.O_NONBLOCK, 0)
	if err != nil {
		return ""
	}
	defer file.Close()
	data, _ := decode.ReadOpened(name, file, largestSource) // What cannot be read has no lines.
	return string(decode.Text(data))
}
