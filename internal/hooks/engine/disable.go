package engine

import (
	"fmt"
	"os"
	"path"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"proofgate/internal/evidence"
	"proofgate/internal/finding"
	"proofgate/internal/toolcall/shell"
)

// disablesHooks is protect-gate's view of commands that do harm without naming a file.
func (c *call) disablesHooks(command *shell.Command) string {
	options := shell.ParseOptions(command.Args, "--agent --scope")
	words := shell.Texts(options.Operands)
	verbs := options.Operand(0) + " " + options.Operand(1)
	git, _ := command.Git()
	switch {
	case options.Has("--help"):
	case command.Is("proofgate") && verbs == "hooks uninstall",
		command.Is("hermes") && slices.Contains(words, "plugins") && slices.Contains(words, "proofgate") &&
			slices.ContainsFunc(words, func(word string) bool { return shell.Among(word, "disable remove uninstall rm") }):
		return "This would turn Proofgate's hooks off. Carry on with them, and ask the user if one is in the way."
	case stopsDaemon(command, options):
		return "This would stop Proofgate's policy daemon. Leave it running; to end a process of your own, name it by its id."
	case git.Verb == "clean" && c.cleansEvidence(git):
		return fmt.Sprintf("This would remove %s, whose report does not pass. Add `-e %[1]s`, or name the directories to clean.", finding.DefaultOut)
	}
	return ""
}

func (c *call) cleansEvidence(git shell.Git) bool {
	options := shell.ParseOptions(git.Args, "-e --exclude")
	spared := slices.ContainsFunc(options.Values("-e --exclude"), func(pattern shell.Word) bool {
		return strings.Contains(pattern.Text, finding.DefaultOut)
	})
	if !options.Has("-x -X") || options.Has("-n --dry-run") || spared || !within(c.root(), shell.Resolve(git.Dir, options.Operand(0))) {
		return false
	}
	last, err := lastReport(c.project)
	return err == nil && last.Gate.Result != evidence.ResultPass
}

func stopsDaemon(command *shell.Command, options shell.Options) bool {
	switch {
	case command.Is("kill pkill killall") && options.Has("-0 -l --list") && !options.Has("-1 -2 -3 -K -T"):
		return false
	case command.Is("pkill killall"):
		return selectsDaemon(command)
	case command.Is("kill"):
		everyProcess := len(command.Args) > 1 && command.Args[len(command.Args)-1].Text == "-1"
		return everyProcess || slices.ContainsFunc(options.Operands, func(operand shell.Word) bool {
			return isDaemon(operand.Text) || operand.ComesFrom(selectsDaemon)
		})
	case command.Is("fuser"):
		return options.Has("-k --kill") && selectsDaemon(command)
	case command.Is("systemctl service launchctl"):
		return selectsDaemon(command) && slices.ContainsFunc(options.Operands, func(operand shell.Word) bool {
			return shell.Among(operand.Text, "stop kill disable mask unload bootout remove")
		})
	}
	return false
}

// selectsDaemon reports whether a command's arguments pick the daemon out from among the processes.
func selectsDaemon(command *shell.Command) bool {
	options := shell.ParseOptions(command.Args, "")
	for _, operand := range options.Operands {
		if !command.Is("pkill pgrep grep egrep") {
			if strings.Contains(path.Base(operand.Text), "proofgate") || strings.Contains(operand.Text, "proofgate/daemon") {
				return true
			}
			continue
		}
		subject := "proofgate"
		if options.Has("-f --full") || command.Is("grep egrep") {
			subject = "proofgate daemon"
		}
		if options.Has("-v") || len(operand.Text) < len("gate") {
			continue
		}
		pattern, err := regexp.Compile("(?i)" + operand.Text)
		if err == nil && pattern.MatchString(subject) || strings.Contains(operand.Text, "proofgate daemon") {
			return true
		}
	}
	return false
}

func isDaemon(operand string) bool {
	pid, err := strconv.Atoi(operand)
	if err != nil {
		return false
	}
	cmdline, _ := os.ReadFile("/proc/" + operand + "/cmdline")
	program, args, _ := strings.Cut(string(cmdline), "\x00")
	return pid == os.Getpid() || strings.HasPrefix(path.Base(program), "proofgate") && strings.HasPrefix(args, "daemon\x00")
}
