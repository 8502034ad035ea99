package toolcall

import (
	"cmp"
	"os"
	"path"
	"slices"
	"strings"

	"proofgate/internal/toolcall/shell"
)

// Secrets says what is known to be secret, besides a variable that is named like one.
type Secrets struct {
	// InFile reports whether a path holds credentials. With nil, none does.
	InFile func(shell.Access) bool
	// Variables holds NAME=value for those that are known to be set to a secret.
	Variables []string
}

// Leak is the secrets in some text.
type Leak struct {
	// Environment says that it holds the environment, and File names a file of credentials that it holds.
	Environment bool
	File        string
	// Value says that it holds a single secret.
	Value bool
}

func (l Leak) with(other Leak) Leak {
	return Leak{l.Environment || other.Environment, cmp.Or(l.File, other.File), l.Value || other.Value}
}

// stores leaves out single values, which programs and their files often need.
func (l Leak) stores() Leak { return Leak{Environment: l.Environment, File: l.File} }

// Leak follows secrets through the call's pipes, variables and files. It returns those that would reach
// the output, and whole stores of them that would be copied or sent somewhere.
func (c Call) Leak(secrets Secrets) Leak {
	f := flow{Secrets: secrets, printed: map[*shell.Command]Leak{}, written: map[string]Leak{}}
	leak := f.opened(c.Files)
	for _, command := range c.Commands {
		leak = leak.with(f.escapes(command))
	}
	return leak.with(f.in(c.Shown))
}

// flow remembers what each command would print, and what the call has written to each file so far.
type flow struct {
	Secrets
	printed map[*shell.Command]Leak
	written map[string]Leak
}

func (f flow) in(words ...shell.Word) Leak {
	var leak Leak
	for _, word := range words {
		leak.Value = leak.Value || slices.ContainsFunc(word.Variables, f.isSecret)
		for _, command := range word.From {
			if _, known := f.printed[command]; !known {
				f.printed[command] = Leak{} // ends a loop
				f.printed[command] = f.prints(command)
			}
			leak = leak.with(f.printed[command])
		}
	}
	return leak
}

func (f flow) holdsCredentials(file shell.Access) bool { return f.InFile != nil && f.InFile(file) }

// opened is what a program gets from the files that it reads.
func (f flow) opened(files []shell.Access) Leak {
	var leak Leak
	for _, file := range files {
		switch {
		case file.Kind != shell.Read && file.Kind != shell.Pass:
		case strings.HasPrefix(file.Path, "/proc/") && path.Base(file.Path) == "environ":
			leak.Environment = true
		case f.holdsCredentials(file):
			leak.File = cmp.Or(leak.File, file.Path)
		default:
			leak = leak.with(f.written[file.Path])
		}
	}
	return leak
}

func (f flow) prints(c *shell.Command) Leak {
	switch {
	case c.Name == "":
		return f.opened(c.Files)
	case c.Is("echo print printf yes basename dirname expr"):
		return f.in(c.Args...)
	case c.Is("wc md5sum sha1sum sha256sum shasum ssh-add gpg source . export declare typeset local readonly"):
		return f.reveals(c)
	case c.Filters():
		given := f.in(c.Stdin).with(f.opened(c.Files))
		if !c.Is("openssl") {
			given = given.with(f.in(c.Args...))
		}
		return f.filtered(c, given).with(f.reveals(c))
	case c.Interprets():
		leak := f.reveals(c)
		if c.Code.Text != c.Stdin.Text {
			leak = leak.with(f.in(c.Stdin))
		}
		if printsArguments(c.Code.Text) {
			leak = leak.with(f.in(c.Args...)).with(f.in(c.Code))
		}
		return leak
	case c.Is("dd") && !slices.ContainsFunc(c.Files, func(file shell.Access) bool { return file.Kind == shell.Write }):
		return f.in(c.Stdin)
	case c.Is("curl") && shell.ParseOptions(c.Args, "-H -d -u -o -X").Has("-v --verbose"):
		return f.in(c.Args...)
	}
	// A program that is piped one secret most often wants it, as docker login does.
	return f.reveals(c).with(f.in(c.Stdin).stores())
}

// escapes is what a command would send or copy by another way than its output.
func (f flow) escapes(c *shell.Command) Leak {
	files := c.Files
	if len(files) == 0 && !c.Transfers() {
		return Leak{}
	}
	var copied Leak
	switch {
	case c.Traced: // The shell prints each line of a file that it loads.
		files = slices.Clone(files)
		for i := range files {
			files[i].Kind = shell.Read
		}
		return f.opened(files)
	case c.Is("source . ssh-add"):
	case c.Name == "", c.Is("tee"):
		copied = f.in(c.Stdin)
	case c.Filters():
		if shell.ParseOptions(c.Args, "").Has("-o --output") && !c.Searches() {
			copied = f.in(c.Stdin).with(f.opened(files))
		}
	case c.Transfers():
		return f.in(c.Stdin).with(f.in(c.Args...)).with(f.opened(files)).stores()
	case c.Is("cp"):
		copied = f.opened(files)
	default:
		return f.opened(files).stores()
	}
	at := slices.IndexFunc(files, func(file shell.Access) bool { return file.Kind == shell.Write })
	if at < 0 || files[at].Path == os.DevNull {
		return Leak{}
	}
	f.written[files[at].Path] = copied
	// A copy under a name such as .env.backup is guarded as the original is.
	target := shell.Access{Kind: shell.Read, Path: files[at].Path}
	if target.Path == c.Dir && copied.File != "" {
		target.Path = path.Join(c.Dir, path.Base(copied.File))
	}
	if strings.HasPrefix(target.Path, c.Dir+"/") && f.holdsCredentials(target) && strings.Contains(path.Base(cmp.Or(copied.File, ".env")), ".env") {
		return Leak{}
	}
	return copied.stores()
}
