package shell

import (
	"regexp"
	"slices"
	"strings"
)

// cmdAsPowerShell pairs what cmd.exe spells differently with PowerShell's spelling, whose aliases cover the rest.
var cmdAsPowerShell = [][2]string{
	{`%(\w+)%`, "$${env:$1}"},
	{`(^|[&|(])\s*set\b\s*(\w*)\s*($|[&|>)])`, "$1 dir env:$2* $3"},
	{`\s/s\b`, " -r"},
	{`\s/[a-z](\s|$)`, " "},
	{`([^&>])&([^&])`, "$1;$2"},
}

func (w *walker) runCmd(c *Command, s *scope) Word {
	// Git Bash needs the slash doubled.
	at := slices.IndexFunc(c.Args, func(arg Word) bool { return Among(strings.ToLower(arg.Text), "/c //c /k //k") })
	if at < 0 {
		return w.output(c)
	}
	code := join(c.Args[at+1:], " ")
	for _, pair := range cmdAsPowerShell {
		code.Text = regexp.MustCompile("(?i)"+pair[0]).ReplaceAllString(code.Text, pair[1])
	}
	return w.runPowerShellCode(c, code, s)
}
