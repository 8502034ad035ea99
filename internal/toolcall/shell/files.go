package shell

import (
	"slices"
	"strings"
)

const (
	readers = "cat tac less more head tail nl xxd base64 base32 bat batcat cut paste sort uniq rev fold fmt pr " +
		"column comm join diff cmp sdiff colordiff zcat bzcat xzcat zless iconv expand view"
	scriptedFilters = "sed gsed awk gawk mawk jq yq"
	editors         = "vi vim nvim nano emacs ed ex pico micro code sudoedit"
	searchers       = "grep egrep fgrep zgrep rg ag ack"
	namers          = "ls stat test [ file du df wc tree mkdir cd pushd realpath readlink dirname basename ssh ssh-add ssh-keygen " +
		"ssh-copy-id sftp md5sum sha1sum sha256sum shasum"
	// SearchValued lists the searchers' options that take a value.
	SearchValued = "-e --regexp -f --file -A -B -C -m -g --glob -t --type --include --exclude --exclude-dir"
	// talkers take text, and no files.
	talkers = "echo printf man which type whereis help apropos whatis command alias : true false export declare local"
)

func (c *Command) listFiles() []Access {
	if git, isGit := c.Git(); isGit {
		return git.files(c.Stdin)
	}
	list := accessList{dir: c.Dir, accesses: c.Files}
	switch {
	case c.Wraps, c.Is(talkers):
	case c.Is(interpreters):
		list.interpret(c)
	case !list.changeFiles(c) && !list.readFiles(c) && !list.transferFiles(c):
		list.guess(c)
	}
	return list.accesses
}

func (l *accessList) changeFiles(c *Command) bool {
	switch {
	case c.Is("rm unlink rmdir shred srm"):
		options := ParseOptions(c.Args, "-n -s")
		l.addAll(Remove, options.Has("-r -R --recursive"), options.Operands)
	case c.Is("rimraf"):
		l.addTrees(Remove, ParseOptions(c.Args, "").Operands...)
	case c.Is("trash trash-put"):
		l.addTrees(Move, ParseOptions(c.Args, "").Operands...)
	case c.Is("mv"):
		l.copy(Move, ParseOptions(c.Args, "-t --target-directory -S"), true)
	case c.Is("cp install"):
		options := ParseOptions(c.Args, "-t --target-directory -S -m -o -g")
		l.copy(Read, options, options.Has("-r -R -a --recursive --archive"))
	case c.Is("ln"):
		l.copy(Name, ParseOptions(c.Args, "-t --target-directory -S"), false)
	case c.Is("tee sponge touch truncate"):
		l.add(Write, ParseOptions(c.Args, "-s --size -r --reference -d -t").Operands...)
	case c.Is("chmod chown chgrp chattr setfacl"):
		options := ParseOptions(c.Args, "")
		l.addAll(Write, options.Has("-R --recursive"), options.Operands)
	case c.Is("gzip bzip2 xz zstd"):
		options := ParseOptions(c.Args, "")
		l.filter(options.Operands, Move, !options.Has("-c -k --stdout --keep"))
	case c.Is(editors):
		operands := ParseOptions(c.Args, "-c").Operands
		l.add(Read, operands...)
		l.add(Write, operands...)
	case c.Is("dd"):
		for _, arg := range c.Args {
			if key, name, _ := strings.Cut(arg.Text, "="); key == "if" {
				l.add(Read, arg.withText(name))
			} else if key == "of" {
				l.add(Write, arg.withText(name))
			}
		}
	case c.Is("apply_patch"):
		l.accesses = append(l.accesses, PatchedFiles(l.dir, join(append([]Word{c.Stdin}, c.Args...), "\n").Text)...)
	case c.Is("patch"):
		options := ParseOptions(c.Args, "-i --input -p -o -d")
		if !options.Has("--dry-run") {
			l.add(Patch, append(options.Values("-i --input"), options.After(1)...)...)
			l.add(Write, Word{Text: options.Operand(0)})
			l.accesses = append(l.accesses, PatchedFiles(l.dir, c.Stdin.Text)...)
		}
	case c.Is("find"):
		found := parseFind(c.Args)
		l.add(Name, found.roots...)
		if found.deletes {
			l.addTrees(Remove, found.matches...)
		} else {
			l.add(Name, found.matches...)
		}
	default:
		return false
	}
	return true
}

func (l *accessList) readFiles(c *Command) bool {
	switch {
	case c.Is(namers):
		l.add(Name, ParseOptions(c.Args, "").Operands...)
	case c.Is("od hexdump strings"): // their -o means octal
		l.add(Read, ParseOptions(c.Args, "").Operands...)
	case c.Is(readers), c.Is("source . gpg"):
		options := ParseOptions(c.Args, "-o --output")
		l.add(Read, options.Operands...)
		l.add(Write, options.Values("-o --output")...)
	case c.Is(searchers):
		options := ParseOptions(c.Args, SearchValued)
		kind := Read
		if options.Has("-q -c -l --quiet --count --files-with-matches") {
			kind = Name
		}
		l.addTrees(kind, afterProgram(options, "-e --regexp -f --file --files")...)
		l.add(kind, options.Values("-f --file")...)
		for _, glob := range options.Values("--include -g --glob") {
			if !strings.HasPrefix(glob.Text, "!") {
				l.add(kind, Word{Text: "**/" + glob.Text, Glob: true})
			}
		}
	case c.Is("sed gsed"):
		options := ParseOptions(c.Args, "-e --expression -f --file")
		options.Operands = slices.DeleteFunc(slices.Clone(options.Operands), func(operand Word) bool { return operand.Text == "" })
		l.filter(afterProgram(options, "-e --expression -f --file"), Write, options.Has("-i --in-place"))
	case c.Is("awk gawk mawk"):
		options := ParseOptions(c.Args, "-f -v -F -i")
		l.filter(afterProgram(options, "-f"), Write, options.Has("-i"))
		l.scanCode(options.Operand(0))
	case c.Is("jq yq"):
		args := slices.Clone(c.Args)
		for i := len(args) - 3; i >= 0; i-- {
			if Among(args[i].Text, "--arg --argjson") && i+3 <= len(args) { // these take two values
				args = slices.Delete(args, i, i+3)
			}
		}
		options := ParseOptions(args, "-f --from-file --indent")
		if Among(options.Operand(0), "e eval ea eval-all") {
			options.Operands = options.After(1)
		}
		l.filter(afterProgram(options, "-f --from-file"), Write, options.Has("-i --inplace --in-place"))
	default:
		return false
	}
	return true
}

// afterProgram returns the files of a filter whose first operand is its program, unless an option gave that.
func afterProgram(options Options, programFlags string) []Word {
	if options.Has(programFlags) {
		return options.Operands
	}
	return options.After(1)
}

func (l *accessList) filter(files []Word, change Kind, inPlace bool) {
	if !inPlace {
		change = Read
	}
	l.add(change, files...)
}

// guess goes by the options that most programs share.
func (l *accessList) guess(c *Command) {
	l.accesses = slices.Grow(l.accesses, len(c.Args))
	options := ParseOptions(c.Args, "-o --output -out --outfile --output-file -in")
	l.add(Write, options.Values("-o --output -out --outfile --output-file")...)
	l.add(Pass, options.Values("-in")...)
	if options.Has("--write --in-place --inplace --fix -w") {
		l.add(Write, options.Operands...)
	}
	for i, arg := range c.Args {
		switch {
		case strings.HasPrefix(arg.Text, "-"), strings.ContainsAny(arg.Text, " \n"):
		case i > 0 && strings.HasPrefix(c.Args[i-1].Text, "-"):
			l.add(Name, arg) // perhaps an option's value, as in --kubeconfig FILE
		default:
			l.add(Pass, arg)
		}
	}
}
