package shell

import (
	"slices"
	"strings"
)

// Options is a command's arguments, told apart as getopt would.
type Options struct {
	Flags    []Flag
	Operands []Word
}

// Flag is one option. Short ones come out of their cluster: -rf gives -r and -f.
type Flag struct {
	Name  string
	Value Word
}

// ParseOptions reads options wherever they stand. valued lists those that take a value, space-separated.
func ParseOptions(args []Word, valued string) Options { return parseOptions(args, valued, false) }

// LeadingOptions reads options up to the first operand, as wrappers and interpreters do.
func LeadingOptions(args []Word, valued string) Options { return parseOptions(args, valued, true) }

func parseOptions(args []Word, valued string, leading bool) Options {
	if !slices.ContainsFunc(args, isOption) {
		return Options{Operands: slices.Clip(args)}
	}
	var options Options
	for i := 0; i < len(args); i++ {
		arg := args[i]
		switch {
		case arg.Text == "--":
			options.Operands = append(options.Operands, args[i+1:]...)
			return options
		case !isOption(arg) && leading:
			options.Operands = args[i:]
			return options
		case !isOption(arg):
			options.Operands = append(options.Operands, arg)
		case options.addFlags(arg, valued) && i+1 < len(args):
			i++
			options.Flags[len(options.Flags)-1].Value = args[i]
		}
	}
	return options
}

func isOption(arg Word) bool { return len(arg.Text) > 1 && arg.Text[0] == '-' }

// addFlags reports whether the last flag's value is the next argument.
func (o *Options) addFlags(arg Word, valued string) bool {
	name, value, hasValue := strings.Cut(arg.Text, "=")
	if strings.HasPrefix(name, "--") || len(name) > 2 && Among(name, valued) {
		o.Flags = append(o.Flags, Flag{name, arg.withText(value)})
		return !hasValue && Among(name, valued)
	}
	const longestCluster = 32
	for i := 1; i < min(len(arg.Text), longestCluster); i++ {
		name := "-" + arg.Text[i:i+1]
		if Among(name, valued) {
			o.Flags = append(o.Flags, Flag{name, arg.withText(arg.Text[i+1:])})
			return i == len(arg.Text)-1
		}
		o.Flags = append(o.Flags, Flag{Name: name})
	}
	return false
}

// Has reports whether any of the space-separated flags was given.
func (o Options) Has(names string) bool { return len(o.Values(names)) > 0 }

// Values returns the value of each use of the space-separated flags.
func (o Options) Values(names string) []Word {
	var values []Word
	for _, flag := range o.Flags {
		if Among(flag.Name, names) {
			values = append(values, flag.Value)
		}
	}
	return values
}

// Operand returns the text of an operand, or "" if there are too few.
func (o Options) Operand(index int) string {
	if index >= len(o.Operands) {
		return ""
	}
	return o.Operands[index].Text
}

// After returns the operands that follow the first count.
func (o Options) After(count int) []Word { return o.Operands[min(count, len(o.Operands)):] }
