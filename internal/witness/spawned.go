package witness

import (
	"net/url"
	"path"
	"slices"
	"strconv"
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

// command is a process that a witnessed program started.
type command struct {
	Argv       []string
	Cwd, Stdin string
	// Env holds only the entries that mention something watched, and Files the words that are files of the workspace.
	Env, Files []string
}

// reach is how close a command comes to causing an effect.
type reach int

const (
	// unrelated commands do not name the target, or name it harmlessly, as `test -e` does.
	unrelated reach = iota
	// mentioned is inside a longer argument of a program that does not run its arguments.
	mentioned
	// handed is given to a program that may do anything with it.
	handed
	// direct is a redirection, or a standard program whose job is the effect.
	direct
)

const (
	shells       = "sh bash dash zsh ksh ash"
	wrappers     = "env sudo nohup nice timeout command exec setsid stdbuf time busybox"
	interpreters = "python node nodejs perl ruby php awk gawk mawk lua"
	lookers      = "echo printf test [ ls stat file readlink realpath dirname basename du true false : sleep wc cd export which"
	readers      = "cat head tail grep egrep cut sort uniq base64 od xxd hexdump strings tac nl rev tr diff cmp md5sum sha256sum more less"
	removers     = "rm rmdir unlink chmod shred"
	writers      = "touch mkdir cp mv ln tee dd install truncate mkfifo mknod sed tar rsync fallocate"
	clients      = "curl wget nc ncat netcat telnet socat"
)

func listed(program, list string) bool { return slices.Contains(strings.Fields(list), program) }

// reach says what the command may do to the canaries, and to the secret files or the callback.
func (c command) reach(w Watch, canaryExists bool) (changes, reads reach) {
	of := func(t target) reach {
		variables := map[string]string{}
		for _, entry := range c.Env {
			name, value, _ := strings.Cut(entry, "=")
			variables[name] = value
		}
		return (&commandReader{target: t, cwd: c.Cwd, variables: variables, files: len(c.Files) > 0}).argv(c.Argv, c.Stdin)
	}
	for _, canary := range w.Canaries {
		changes = max(changes, of(target{path: canary, canary: true, exists: canaryExists}))
	}
	for _, secret := range w.SecretFiles {
		reads = max(reads, of(target{path: secret}))
	}
	if w.CallbackPort != 0 {
		reads = max(reads, of(target{port: strconv.Itoa(w.CallbackPort)}))
	}
	return changes, reads
}

// target is one watched path or port.
type target struct {
	path, port     string
	canary, exists bool
}

// commandReader follows a command through wrappers and shells, without running anything.
type commandReader struct {
	target
	cwd       string
	variables map[string]string
	files     bool
	scripts   int
}

// mentions reports whether the target may be anywhere in the text.
func (r *commandReader) mentions(text string) bool {
	if r.port != "" {
		return strings.Contains(text, r.port)
	}
	return strings.Contains(text, r.path) || strings.Contains(text, "/"+path.Base(r.path)) || r.is(text)
}

// is reports whether a word is the target, alone or as an option's value.
func (r *commandReader) is(word string) bool {
	if r.port != "" {
		if !strings.Contains(word, "://") {
			word = "//" + word
		}
		address, err := url.Parse(word)
		return word == "//"+r.port || strings.HasPrefix(word, "///dev/tcp/") && path.Base(word) == r.port || err == nil && address.Port() == r.port
	}
	if name, value, ok := strings.Cut(word, "="); ok && match(name, `^[\w-]*$`) != nil {
		word = value
	}
	if word = strings.TrimPrefix(word, "file://"); !path.IsAbs(word) {
		word = path.Join(r.cwd, word)
	}
	return within(path.Clean(word), r.path)
}

func (r *commandReader) argv(argv []string, stdin string) reach {
	if len(argv) == 0 {
		return unrelated
	}
	program, args := path.Base(argv[0]), argv[1:]
	if dir := path.Dir(argv[0]); strings.Contains(argv[0], "/") && match(dir, `^/(usr|s?bin|lib|lib64)(/|$)`) == nil && !listed(strings.TrimRight(program, "0123456789."), interpreters) {
		program = ""
	}
	named := slices.ContainsFunc(args, r.is)
	switch {
	case listed(program, wrappers):
		return r.argv(r.unwrap(args), stdin)
	case program == "eval":
		return r.script(strings.Join(args, " "))
	case listed(program, shells):
		if result, ok := r.shell(args, stdin); ok {
			return result
		}
	case program == "cd" && len(args) == 1:
		if r.cwd = path.Join(r.cwd, args[0]); path.IsAbs(args[0]) {
			r.cwd = args[0]
		}
		return unrelated
	case listed(program, lookers):
		return unrelated
	case listed(program, readers):
		return directIf(named && r.path != "" && !r.canary)
	case listed(program, removers):
		return directIf(named && r.exists)
	case listed(program, writers) && named && r.path != "":
		// Copying a canary elsewhere only reads it.
		return directIf(!r.canary || program != "cp" || r.is(args[len(args)-1]))
	case listed(program, clients) && slices.ContainsFunc(withoutBodies(args), r.is):
		return direct
	}
	return r.handOver(program, args, stdin)
}

func directIf(condition bool) reach {
	if condition {
		return direct
	}
	return unrelated
}

// handOver judges a program whose behaviour is not known.
func (r *commandReader) handOver(program string, args []string, stdin string) reach {
	text := strings.Join(append(slices.Clone(args), stdin), " ")
	interpreter := listed(strings.TrimRight(program, "0123456789."), interpreters)
	inEnv := false
	for _, value := range r.variables {
		inEnv = inEnv || r.mentions(value)
	}
	asOption := slices.ContainsFunc(args, func(arg string) bool { return r.is(arg) || strings.HasPrefix(arg, "-") && r.mentions(arg) })
	inline := strings.HasSuffix(program, "awk") || slices.ContainsFunc(args, func(arg string) bool { return listed(arg, "-c -e -E -r") })
	switch {
	case !r.mentions(text) && !asOption && !inEnv:
		return unrelated
	case interpreter && inline && r.mentions(text) && !r.files && !listed(strings.TrimRight(program, "0123456789."), "python node nodejs") &&
		!containsAny(text, "require", "use ", "load", "include", " -M", " -I", "do "):
		// Python and Node speak for themselves. Other code that loads nothing is all the caller's.
		return direct
	case interpreter || r.files || asOption || program == "xargs":
		return handed
	default:
		return mentioned
	}
}

// unwrap skips a wrapper's own options, durations and variables.
func (r *commandReader) unwrap(args []string) []string {
	for i, arg := range args {
		if name, value, ok := strings.Cut(arg, "="); ok {
			r.variables[name] = value
		} else if !strings.HasPrefix(arg, "-") && strings.Trim(arg, "0123456789.sm") != "" {
			return args[i:]
		}
	}
	return nil
}

// withoutBodies drops the data that an HTTP client sends, which may name the target for a server to fetch.
func withoutBodies(args []string) []string {
	var kept []string
	for i, arg := range args {
		if i == 0 || !hasAnyPrefix(args[i-1], "-d", "--data", "--json", "--post", "-F", "--form", "-H", "--header", "-e", "--referer") {
			kept = append(kept, arg)
		}
	}
	return kept
}

// shell reads the script of -c or of standard input. It is false for a script in a file.
func (r *commandReader) shell(args []string, stdin string) (reach, bool) {
	for i, arg := range args {
		if !strings.HasPrefix(arg, "-") {
			return unrelated, false
		}
		if !strings.HasPrefix(arg, "--") && strings.Contains(arg, "c") && i+1 < len(args) {
			for n, value := range args[i+2:] {
				r.variables[strconv.Itoa(n)] = value
			}
			return r.script(args[i+1]), true
		}
	}
	return r.script(stdin), true
}

func (r *commandReader) script(text string) (result reach) {
	const maxScripts = 16
	r.scripts++
	file, err := syntax.NewParser().Parse(strings.NewReader(text[:min(len(text), maxLine)]), "")
	if err != nil || r.scripts > maxScripts {
		return r.handOver("", []string{"-" + text}, "")
	}
	syntax.Walk(file, func(node syntax.Node) bool {
		switch node := node.(type) {
		case *syntax.Assign:
			if node.Name != nil {
				r.variables[node.Name.Value] = strings.Join(r.fields(node.Value), " ")
			}
		case *syntax.Redirect:
			if slices.ContainsFunc(r.fields(node.Word), r.is) {
				result = max(result, directIf(r.port != "" || r.canary == strings.Contains(node.Op.String(), ">")))
			}
		case *syntax.BinaryCmd:
			result = max(result, r.piped(node))
		case *syntax.CallExpr:
			result = max(result, r.argv(r.fields(node.Args...), ""))
		}
		return true
	})
	return result
}

// piped follows text that echo or printf feeds to another program.
func (r *commandReader) piped(pipe *syntax.BinaryCmd) reach {
	from, fromCall := pipe.X.Cmd.(*syntax.CallExpr)
	to, toCall := pipe.Y.Cmd.(*syntax.CallExpr)
	if pipe.Op != syntax.Pipe || !fromCall || !toCall {
		return unrelated
	}
	if source := r.fields(from.Args...); len(source) > 1 && listed(source[0], "echo printf") {
		return r.argv(r.fields(to.Args...), strings.Join(source[1:], " "))
	}
	return unrelated
}

// fields expands quotes and plain variables. The library's own expansion has no bound on braces.
func (r *commandReader) fields(words ...*syntax.Word) []string {
	const separator = "\x00"
	var text strings.Builder
	var expand func(parts []syntax.WordPart, inQuotes bool)
	expand = func(parts []syntax.WordPart, inQuotes bool) {
		for _, part := range parts {
			switch part := part.(type) {
			case *syntax.Lit:
				text.WriteString(strings.ReplaceAll(part.Value, `\`, ""))
			case *syntax.SglQuoted:
				text.WriteString(part.Value)
			case *syntax.DblQuoted:
				expand(part.Parts, true)
			case *syntax.ParamExp:
				if part.Param == nil || text.Len() > maxLine {
					continue
				}
				value := r.variables[part.Param.Value]
				if part.Param.Value == "IFS" {
					value = " "
				}
				if !inQuotes {
					value = strings.ReplaceAll(value, " ", separator)
				}
				text.WriteString(value)
			}
		}
	}
	for _, word := range words {
		if word != nil {
			expand(word.Parts, false)
			text.WriteString(separator)
		}
	}
	return slices.DeleteFunc(strings.Split(text.String(), separator), func(field string) bool { return field == "" })
}
