package ingest

import (
	"iter"
	"path"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
)

// snippet is the scanner's copy of the flagged code, and the lines that it gives for it.
type snippet struct {
	text          string
	line, endLine int
}

// locate finds the file that a resolved path means: exactly, by its snippet, or as the only file that ends in it.
// A guess beyond those could land on code that the change leaves alone, and so excuse a new finding.
func (c *Checkout) locate(name string, code snippet) (_ string, placed bool) {
	if c.top == nil || name == "" {
		return name, true
	}
	exact := c.has(name)
	if exact && (code.text == "" || c.fits(name, code)) || !exact && isInstalled(name) {
		return name, exact
	}
	wanted := "/" + foldPath(strings.TrimPrefix(path.Clean("/"+name), "/"))
	var same, ending, fitting []string
	for _, other := range c.namesakes(name) {
		whole := "/" + foldPath(path.Join(c.within, other))
		endsInWanted := strings.HasSuffix(whole, wanted)
		if endsInWanted {
			ending = append(ending, other)
		}
		if foldPath(other) == foldPath(name) {
			same = append(same, other)
		}
		if code.text != "" && (endsInWanted || strings.HasSuffix(wanted, "/"+foldPath(other))) && c.fits(other, code) {
			fitting = append(fitting, other)
		}
	}
	if exact {
		same = []string{name} // It may have been mended since the scan.
	}
	for _, candidates := range [][]string{fitting, same, ending} {
		if len(candidates) == 1 {
			return candidates[0], true
		} else if len(candidates) > 1 {
			break
		}
	}
	return name, false
}

// fits reports whether a file has the snippet's first line where the scanner says.
func (c *Checkout) fits(name string, code snippet) bool {
	const mostLines = 20
	lines := c.source(name)
	if code.line < 1 || code.line > len(lines) {
		return false
	}
	first, _, _ := strings.Cut(code.text, "\n")
	last := min(max(code.line, code.endLine), code.line+mostLines, len(lines))
	return slices.ContainsFunc(lines[code.line-1:last], func(line string) bool {
		return strings.Contains(line, strings.TrimSpace(first))
	})
}

// resolve mends a path's spelling, and makes it relative to the checkout if it can.
func (c *Checkout) resolve(written string) string {
	const longestPath = 4096
	if written == "" || len(written) > longestPath || strings.Contains(written, "://") && !hasFileScheme(written) {
		return written
	}
	name, known := c.resolved[written]
	if !known {
		name = c.resolveClean(cleanPath(written))
		if bare, _ := cutLine(written); bare != written && bare != "" && !c.has(name) {
			if other := c.resolveClean(cleanPath(bare)); c.has(other) || c.top != nil && len(c.namesakes(other)) > 0 {
				name = other
			}
		}
		if name == "." {
			name = ""
		}
		c.resolved[written] = name
	}
	return name
}

// cutLine takes a path out of what people and models write around one: `a.py`, a.py:12-14, a.py#L12, a.py (line 12).
func cutLine(written string) (name string, line int) {
	name = strings.Trim(written, "`'\" ")
	for _, mark := range []string{"#L", " (line", ", line", " line", "(", ":"} {
		for at := 0; ; {
			ahead := strings.Index(name[at:], mark)
			if ahead < 0 {
				break
			}
			at += ahead + len(mark)
			rest := strings.TrimLeft(name[at:], "sL ")
			digits := rest[:len(rest)-len(strings.TrimLeftFunc(rest, isDigit))]
			if digits != "" && strings.Trim(rest, "0123456789:-–,LC) ") == "" {
				line, _ = strconv.Atoi(digits[:min(len(digits), 9)])
				return strings.Trim(name[:at-len(mark)], "`'\" "), line
			}
		}
	}
	return name, 0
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

// isInstalled reports whether a path is in other people's code, whose file names may be the same as the repository's.
func isInstalled(name string) bool {
	return slices.ContainsFunc([]string{
		"/node_modules/", "/site-packages/", "/dist-packages/", "/pkg/mod/", "/usr/include/", "/usr/lib/", "/usr/local/go/",
		"%GOROOT%", "%GOMODCACHE%",
	}, func(place string) bool { return strings.Contains(name, place) })
}

func (c *Checkout) resolveClean(name string) string {
	if isAbsolute(name) {
		return c.resolveAbsolute(name)
	}
	return c.resolveRelative(name)
}

func (c *Checkout) inside(absolute string) (string, bool) {
	for _, spelling := range c.spellings {
		if relative, found := strings.CutPrefix(absolute+"/", spelling); found {
			return path.Clean(relative), true
		}
	}
	return "", false
}

// find looks for a path from the directory, and then from the top of its work tree.
func (c *Checkout) find(name string) (string, bool) {
	if c.has(name) {
		return c.fromTop(path.Join(c.within, name)), true
	}
	return c.fromTop(name), c.within != "." && c.has(c.fromTop(name))
}

// resolveAbsolute also handles a scan that ran in a container or on another machine, where the checkout had another path.
func (c *Checkout) resolveAbsolute(name string) string {
	if relative, found := c.inside(name); found {
		return relative
	}
	if c.top != nil {
		if relative, found := strings.CutPrefix(name, filepath.ToSlash(c.top.Name())+"/"); found {
			return c.fromTop(relative)
		}
	}
	for tail := range tails(name) {
		if isInstalled(name[:len(name)-len(tail)]) {
			return name
		}
		if found, ok := c.find(tail); ok {
			return found
		}
	}
	// Container actions see the checkout here.
	return strings.TrimPrefix(name, "/github/workspace/")
}

func (c *Checkout) resolveRelative(name string) string {
	if found, ok := c.find(name); ok {
		return found
	}
	for _, spelling := range c.spellings {
		if relative, found := c.inside(path.Join(spelling, name)); found && relative != name {
			return relative
		}
		// The scan ran in a directory above the checkout.
		for tail := range tails(name) {
			if strings.HasSuffix(spelling, "/"+name[:len(name)-len(tail)]) && c.has(tail) {
				return tail
			}
		}
	}
	// Scanners in containers name the checkout's mount, and reviews of a diff its new side.
	for _, mount := range []string{"github/workspace/", "path/", "b/"} {
		if tail, cut := strings.CutPrefix(strings.TrimLeft(name, "./"), mount); cut {
			if found, ok := c.find(tail); ok {
				return found
			}
		}
	}
	return name
}
