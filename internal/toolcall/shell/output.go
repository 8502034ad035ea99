package shell

import (
	"encoding/base64"
	"path"
	"strings"
)

// output is what a command would print, where its arguments and input settle that.
func (w *walker) output(c *Command) Word {
	printed := Word{Text: Unknown}
	switch c.Name {
	case "cd", "pushd", "popd", "true", ":", "test", "[", "read":
		return Word{}
	case "set":
		printed.Text = ""
	case "echo":
		printed = echo(c.Args)
	case "printf":
		printed = printf(LeadingOptions(c.Args, "-v").Operands)
	case "cat", "tee":
		if operand := ParseOptions(c.Args, "").Operand(0); c.Name == "tee" || operand == "" || operand == "-" {
			printed = orUnknown(c.Stdin)
		}
	case "base64":
		decoded, err := base64.StdEncoding.DecodeString(strings.TrimSpace(c.Stdin.Text))
		if err == nil && ParseOptions(c.Args, "").Has("-d -D --decode") {
			printed = orUnknown(Word{Text: string(decoded)})
		}
	case "pwd":
		printed.Text = c.Dir
	case "mktemp":
		printed.Text = "/tmp/" + Unknown
	case "which", "command", "realpath", "readlink", "dirname", "ls":
		printed = printedPath(c)
	case "git":
		printed.Text = w.gitOutput(c)
	}
	printed.From = []*Command{c}
	return printed
}

func echo(args []Word) Word {
	escapes := false
	for len(args) > 0 && Among(args[0].Text, "-n -e -E -ne -en") {
		escapes = escapes || strings.Contains(args[0].Text, "e")
		args = args[1:]
	}
	line := join(args, " ")
	if escapes {
		line.Text = decodeEscapes(line.Text)
	}
	return line.withText(line.Text + "\n")
}

func printf(args []Word) Word {
	if len(args) == 0 {
		return Word{}
	}
	var printed []Word
	pieces := strings.Split(decodeEscapes(args[0].Text), "%s")
	for values := args[1:]; len(printed) < 4096; {
		for i, piece := range pieces {
			printed = append(printed, args[0].withText(piece))
			if i < len(pieces)-1 && len(values) > 0 {
				printed, values = append(printed, values[0]), values[1:]
			}
		}
		if len(values) == 0 || len(pieces) == 1 {
			break
		}
	}
	return join(printed, "")
}

func printedPath(c *Command) Word {
	operands := ParseOptions(c.Args, "").Operands
	if len(operands) != 1 {
		return Word{Text: Unknown}
	}
	operand := operands[0]
	switch {
	case c.Is("which command"):
		return operand.withText(Unknown + "/" + operand.Text)
	case c.Name == "ls" && !operand.Glob, strings.Contains(operand.Text, Unknown):
		return Word{Text: Unknown}
	case c.Name == "dirname":
		return operand.withText(path.Dir(operand.Text))
	}
	return operand.withText(Resolve(c.Dir, operand.Text))
}

func (w *walker) gitOutput(c *Command) string {
	git, _ := c.Git()
	switch git.Verb + " " + join(git.Args, " ").Text {
	case "rev-parse --show-toplevel":
		if w.env.GitRoot != "" && git.Dir == w.env.Dir {
			return w.env.GitRoot
		}
	case "branch --show-current", "rev-parse --abbrev-ref HEAD", "symbolic-ref --short HEAD":
		return "HEAD" // names the same branch, even after a checkout earlier in the script
	}
	return Unknown
}
