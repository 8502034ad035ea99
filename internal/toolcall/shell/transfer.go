package shell

import (
	"path"
	"slices"
	"strings"
)

// transferFiles handles programs that pack, unpack, upload and download.
func (l *accessList) transferFiles(c *Command) bool {
	switch c.Name {
	case "scp", "rsync":
		options := ParseOptions(c.Args, "-i -e -o -F --exclude --include --exclude-from --filter")
		options.Flags = slices.DeleteFunc(options.Flags, func(flag Flag) bool { return Among(flag.Name, "-t -T") })
		options.Operands = slices.Clone(options.Operands)
		for i, operand := range options.Operands {
			if c.Name == "rsync" && strings.HasSuffix(operand.Text, "/") {
				options.Operands[i].Text += "." // its content, not the directory
			}
		}
		l.copy(Read, options, true)
		if options.Has("--remove-source-files") {
			l.copy(Move, options, true)
		}
	case "tar":
		l.tar(c.Args)
	case "zip":
		options := ParseOptions(c.Args, "-x")
		l.add(Write, Word{Text: options.Operand(0)})
		l.addTrees(Read, options.After(1)...)
	case "unzip":
		l.addTrees(Write, ParseOptions(c.Args, "-d").Values("-d")...)
	case "curl":
		const sends = "-d --data --data-binary --data-urlencode --json -F --form -H --header"
		options := ParseOptions(c.Args, sends+" -o --output -T --upload-file -X -u -A")
		l.add(Write, options.Values("-o --output")...)
		l.add(Read, options.Values("-T --upload-file")...)
		for _, value := range options.Values(sends) {
			if before, name, found := strings.Cut(value.Text, "@"); found && (before == "" || strings.HasSuffix(before, "=")) {
				l.add(Read, Word{Text: strings.TrimPrefix(name, "~")})
			}
		}
		for _, address := range options.Operands {
			if name, local := strings.CutPrefix(address.Text, "file://"); local {
				l.add(Read, Word{Text: name})
			} else if options.Has("-O --remote-name") {
				l.add(Write, Word{Text: path.Base(address.Text)})
			}
		}
	case "wget":
		options := ParseOptions(c.Args, "-O --output-document --post-file --body-file")
		l.add(Write, options.Values("-O --output-document")...)
		l.add(Read, options.Values("--post-file --body-file")...)
	default:
		return false
	}
	return true
}

func (l *accessList) tar(args []Word) {
	if len(args) > 0 && !strings.HasPrefix(args[0].Text, "-") {
		args = append([]Word{{Text: "-" + args[0].Text}}, args[1:]...)
	}
	options := ParseOptions(args, "-f --file -C --directory --exclude")
	if options.Has("-x --extract") {
		l.addTrees(Write, append(options.Values("-C --directory"), options.Operands...)...)
		return
	}
	if !options.Has("-t --list") {
		l.add(Write, options.Values("-f --file")...)
	}
	for _, dir := range options.Values("-C --directory") {
		l.dir = Resolve(l.dir, dir.Text)
	}
	l.addTrees(Read, options.Operands...)
}
