package output

import (
	"path"
	"slices"
	"strings"
)

// ModuleOf gives the path, with no extension, under which Python or Node imports a file; else "".
func ModuleOf(file string) string {
	switch module := strings.TrimSuffix(file, path.Ext(file)); {
	case path.Ext(file) == ".py":
		return strings.TrimSuffix(module, "/__init__")
	case path.Ext(file) != ".js":
		return ""
	case strings.Contains(module, "node_modules/"):
		return strings.TrimSuffix(module, "/index")
	default:
		return module
	}
}

// Imports reports whether a source file has an import that may lead to a module.
func Imports(file, source, module string) bool {
	name := path.Base(module)
	for line := range strings.Lines(source) {
		if !strings.Contains(line, name) {
			continue
		}
		if path.Ext(file) == ".py" {
			if slices.Contains(pythonImports(line), name) {
				return true
			}
		} else if m := match(line, name, `(?:\brequire\(|\bfrom |\bimport\(?) *["']([^"']+)["']`); m != nil &&
			(path.Join(path.Dir(file), m[1]) == module || strings.HasSuffix("/"+module, "/node_modules/"+m[1])) {
			return true
		}
	}
	return false
}

// pythonImports lists the top-level modules that a line imports by absolute name.
func pythonImports(line string) (names []string) {
	line, _, _ = strings.Cut(line, "#")
	if m := match(line, "from", `^\s*from +(\w+)[\w.]* +import\b`); m != nil {
		return m[1:]
	}
	if m := match(line, "import", `^\s*import +([^;\n]+)`); m != nil {
		for item := range strings.SplitSeq(m[1], ",") {
			name, _, _ := strings.Cut(strings.TrimSpace(item), " ")
			name, _, _ = strings.Cut(name, ".")
			names = append(names, name)
		}
	}
	return names
}

// InPythonLibrary reports whether Python's standard library has a module that a file of its name would shadow.
func InPythonLibrary(name string) bool {
	return slices.Contains(strings.Fields(pythonLibrary), name)
}

// pythonLibrary leaves out what Python has loaded before a script starts.
const pythonLibrary = `
aifc argparse array ast asynchat asyncio asyncore audioop base64 bdb binascii bisect bz2 cProfile calendar cgi cgitb chunk cmath
cmd code codeop collections colorsys compileall concurrent configparser contextlib contextvars copy copyreg crypt csv ctypes
curses dataclasses datetime dbm decimal difflib dis distutils doctest email ensurepip enum fcntl filecmp fileinput fnmatch
fractions ftplib functools getopt getpass gettext glob graphlib grp gzip hashlib heapq hmac html http imaplib imghdr imp importlib
inspect ipaddress json keyword linecache locale logging lzma mailbox mailcap math mimetypes mmap modulefinder multiprocessing
netrc nis nntplib numbers opcode operator optparse ossaudiodev pathlib pdb pickle pickletools pipes pkgutil platform plistlib
poplib pprint profile pstats pty py_compile pyclbr pydoc pyexpat queue quopri random re readline reprlib resource rlcompleter
runpy sched secrets select selectors shelve shlex shutil signal smtpd smtplib sndhdr socket socketserver spwd sqlite3 sre_compile
sre_constants sre_parse ssl statistics string stringprep struct subprocess sunau symtable sysconfig syslog tabnanny tarfile
telnetlib tempfile termios textwrap threading timeit tkinter token tokenize tomllib trace traceback tracemalloc tty types typing
unicodedata unittest urllib uu uuid venv warnings wave weakref webbrowser wsgiref xdrlib xml xmlrpc zipapp zipfile zlib zoneinfo
`
