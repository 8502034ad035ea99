package payload

import (
	"cmp"
	"strings"

	"proofgate/internal/oracle"
)

func commandClass() Class {
	return Class{
		Name: Command, Title: "Command injection", cwes: "78 77 88",
		rules: "detect-child-process S602 S604 S605 G204",
		words: []string{"command injection", "command execution", "shell injection", "argument injection"},
		sinks: []string{"shell", "program"}, attacks: commandAttacks,
	}
}

const touch = "touch {{CANARY}}"

func commandAttacks(c Context) []Attack {
	start, end := cmp.Or(c.Ordinary, "x"), c.extension()
	quotes := quoteOrder(nestingAfter(c.Before, `'"`, true).quote, "", "'", `"`)
	var texts []string
	for _, quote := range quotes {
		// The first leaves the rest of the command as it was, and the second needs no $.
		texts = append(texts, start+strings.Trim(quote, `"`)+"$("+touch+")"+strings.Trim(quote, `"`)+end,
			start+quote+"; "+touch+" #"+end)
	}
	texts = append(texts, touch)
	q := quotes[0]
	for _, form := range []string{"|§ #", "`§`", "\n§\n", "&§ #", "||§ #"} {
		texts = append(texts, start+q+strings.ReplaceAll(form, "§", touch)+end)
	}
	// These have no command's name, no space and no slash, and are short.
	texts = append(texts, each(">{{CANARY_VAR}}", q+";§;"+q, "`§`", "$(§)", "'`§`'", start+q+"|§"+q+end, "x§", "\n§\n")...)
	texts = append(texts, start+";touch${IFS}{{CANARY}};"+end, start+`\`+cmp.Or(q, `"`)+";>{{CANARY}} #"+end)
	attacks := judgedBy(oracle.CommandExecution, texts...)
	if c.Sink == "program" {
		return append(append(judgedBy(oracle.CommandExecution, touch), optionAttacks(c)...), attacks...)
	}
	return append(attacks, optionAttacks(c)...)
}

// optionAttacks need no shell: they are options with which common programs run a command or write a file.
func optionAttacks(c Context) (attacks []Attack) {
	program := c.Before + " " + c.Source
	if mentions(program, "git") {
		attacks = append(judgedBy(oracle.CommandExecution, "--upload-pack="+touch+";", "--open-files-in-pager="+touch+";"),
			judgedBy(oracle.FilesystemMutation, "--output={{CANARY}}")...)
	}
	if mentions(program, "ssh", "scp") {
		attacks = append(attacks, judgedBy(oracle.CommandExecution, "-oProxyCommand="+touch)...)
	}
	return attacks
}
