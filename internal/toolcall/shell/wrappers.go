package shell

import (
	"slices"
	"strings"
)

// wrapper is a program that starts the command in its arguments.
type wrapper struct {
	names string
	// verbs, if any, are the first operands with which it does.
	verbs string
	// valued lists the options that take a value.
	valued string
	// operands counts those of its own before the command.
	operands int
	// inert lists the options with which it starts nothing.
	inert string
	// chdir lists the options that name the command's directory.
	chdir string
}

var wrappers = []wrapper{
	{names: "env", valued: "-u --unset -C --chdir -S --split-string -a -P", chdir: "-C --chdir"},
	{names: "sudo doas pkexec run0", valued: "-u --user -g --group -h -p -C -D --chdir -R -r -t -T -U", chdir: "-D --chdir"},
	{names: "command", inert: "-v -V"},
	{names: "exec", valued: "-a"},
	{names: "builtin nohup setsid unbuffer chronic busybox noglob nocorrect caffeinate fakeroot eatmydata corepack cross-env"},
	{names: "time", valued: "-f --format -o --output"},
	{names: "nice ionice", valued: "-n --adjustment -c --class"},
	{names: "stdbuf", valued: "-i -o -e"},
	{names: "timeout gtimeout", valued: "-s --signal -k --kill-after", operands: 1},
	{names: "taskset chrt chroot", operands: 1},
	{names: "flock", valued: "-w --timeout -E", operands: 1},
	{names: "strace ltrace", valued: "-e -o -p -s -u -E -P"},
	{names: "wsl", valued: "-d --distribution -u --user --cd"},
	{names: "xvfb-run", valued: "-n -s -f -e"},
	{names: "npx bunx pnpx uvx", valued: "-p --package --from --with -c"},
	{names: "npm pnpm yarn bundle", verbs: "exec dlx", valued: "-p --package"},
	{names: "uv poetry pipenv pdm hatch pipx conda micromamba", verbs: "run", valued: "--with --python -p -n --name --group --extra --project --env-file"},
	{names: "direnv", verbs: "exec", operands: 1},
}

// unwrap returns the command that a wrapper would start, and its scope.
func (w *walker) unwrap(c *Command, s *scope) ([]Word, *scope) {
	index := slices.IndexFunc(wrappers, func(candidate wrapper) bool { return c.Is(candidate.names) })
	if index < 0 {
		return nil, nil
	}
	wrapper := wrappers[index]
	options := LeadingOptions(c.Args, wrapper.valued)
	if wrapper.verbs != "" {
		if !Among(options.Operand(0), wrapper.verbs) {
			return nil, nil
		}
		options = LeadingOptions(options.After(1), wrapper.valued)
	}
	argv := options.After(wrapper.operands)
	if options.Has(wrapper.inert) || len(argv) > 0 && argv[0].Text == "-c" {
		return nil, nil
	}
	if !c.Is("command builtin") {
		s = s.fork()
	}
	for _, dir := range options.Values(wrapper.chdir) {
		s.dir = Resolve(s.dir, dir.Text)
	}
	if split := options.Values("-S --split-string"); c.Name == "env" && len(split) > 0 {
		return []Word{{Text: "eval"}, join(append(split, argv...), " ")}, s
	}
	// In env $(cat .env) make, the substitution gives assignments.
	for len(argv) > 0 && (argv[0].Text == "-" || strings.Contains(argv[0].Text, "=") || c.Name == "env" && len(argv) > 1 && argv[0].Text == Unknown) {
		name, value, _ := strings.Cut(argv[0].Text, "=")
		s.set(name, argv[0].withText(value))
		c.Assignments = append(c.Assignments, argv[0])
		argv = argv[1:]
	}
	return argv, s
}
