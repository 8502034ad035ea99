package shell

import (
	"slices"
	"strings"
)

// cmdlets pairs PowerShell's commands and their aliases with the programs that do the same.
var cmdlets = []struct{ names, program string }{
	{"remove-item ri rm del erase rd rmdir", "rm"},
	{"move-item mi mv move rename-item rni ren", "mv"},
	{"copy-item cpi cp copy", "cp"},
	{"get-content gc cat type", "cat"},
	{"get-childitem gci ls dir get-item gi", "ls"},
	{"set-content add-content ac clear-content clc out-file new-item ni", ">/dev/null tee"},
	{"tee-object", "tee"},
	{"set-location sl cd chdir", "cd"},
	{"push-location", "pushd"},
	{"pop-location", "popd"},
	{"write-output write echo write-host write-warning write-error return", "echo"},
	{"out-host out-string select-object select format-table ft format-list fl convertto-json", "cat -"},
	{"sort-object", "sort"},
	{"select-string sls " + whereObject, "grep -i"},
	{"measure-object measure out-null test-path", "wc"},
	{"invoke-webrequest iwr invoke-restmethod irm", "curl"},
	{"invoke-expression iex", "pwsh -c"},
	{"start-process saps start", "command"},
	{"stop-process spps", "pkill"},
}

const (
	whereObject   = "where-object where ?"
	blockKeywords = "if elseif else foreach for while do switch try catch finally function invoke-command"
	comparisons   = "-eq -ne -like -notlike -match -notmatch -and -or -not -is -in -contains -gt -lt"
	// idleParameters take a value that names neither a file nor a program.
	idleParameters = "-value -encoding -erroraction -ea -itemtype -totalcount -tail -head -first -last -filter -include -exclude " +
		"-method -headers -contenttype -foregroundcolor -property -expandproperty -verb"
)

// methodProgram is the program that does what a .NET method does with its arguments.
func methodProgram(method string) string {
	switch {
	case method == "downloadstring":
		return "curl"
	case method == "getenvironmentvariables":
		return "env; :"
	case method == "getenvironmentvariable":
		return "printenv"
	case strings.HasPrefix(method, "readall"):
		return "cat"
	case strings.HasPrefix(method, "writeall"), strings.HasPrefix(method, "appendall"):
		return "tee"
	case method == "delete":
		return "rm -r"
	}
	return ":"
}

func shOf(terms []term) string {
	texts := make([]string, len(terms))
	for i, t := range terms {
		texts[i] = t.sh
	}
	return strings.Join(texts, " ")
}

func hasBare(terms []term, words string) bool {
	return slices.ContainsFunc(terms, func(t term) bool { return Among(t.bare, words) })
}

// asPOSIX rewrites one command. called says that it follows the call operator, and so is no expression.
func asPOSIX(terms []term, called bool) string {
	if len(terms) == 0 {
		return ":"
	}
	name := terms[0].bare
	blocks := slices.DeleteFunc(slices.Clone(terms), func(t term) bool { return !t.block })
	index := slices.IndexFunc(cmdlets, func(c struct{ names, program string }) bool { return Among(name, c.names) })
	switch {
	case Among(name, blockKeywords), terms[0].block, hasBare(terms, "-whatif"):
		conditions := slices.DeleteFunc(terms, func(t term) bool { return t.block })
		return "{ : " + shOf(conditions) + "; echo " + shOf(blocks) + "; }"
	case Among(name, "foreach-object %"):
		return "{ cat; echo " + shOf(blocks) + "; }"
	case index >= 0:
		return cmdlet(cmdlets[index].program, terms[1:])
	case name != "" || called:
		return "command " + shOf(terms)
	case hasBare(terms, comparisons), strings.HasPrefix(terms[0].sh, `\[bool`):
		return ": " + shOf(terms)
	}
	return "echo " + shOf(terms)
}

func cmdlet(program string, args []term) string {
	var options, operands, last []term
	for i := 0; i < len(args); i++ {
		switch name := args[i].bare; {
		case !strings.HasPrefix(name, "-"):
			operands = append(operands, args[i])
		case program == "rm" && (strings.HasPrefix(name, "-r") || name == "-fr"), program == "cp" && name == "-recurse":
			options = append(options, term{sh: "-r"})
		case Among(name, "-notmatch -notlike -ne"):
			options = append(options, term{sh: "-v"})
		case i+1 == len(args):
		case name == "-outfile":
			options, i = append(options, term{sh: "-o"}, args[i+1]), i+1
		case Among(name, "-pattern -like -match -eq"):
			options, i = append(options, term{sh: "-e"}, args[i+1]), i+1
		case Among(name, "-destination -newname -argumentlist"):
			last, i = append(last, args[i+1]), i+1
		case Among(name, idleParameters):
			i++
		}
	}
	operands = append(operands, last...)
	switch {
	case Among(program, "ls cat") && len(operands) > 0 && strings.HasPrefix(operands[0].bare, "env:"):
		return environmentDrive(strings.Trim(operands[0].bare[len("env:"):], `\/`))
	case program == "cat -" && hasBare(args, "name") && !hasBare(args, "value"):
		return "cut -d= -f1"
	case program == "cat -":
		operands = nil
	case strings.HasSuffix(program, "tee"): // a second operand is the content
		operands = operands[:min(len(operands), 1)]
	case program == "pwsh -c" && len(operands) == 0:
		program = "pwsh"
	case program == "command" && hasBare(args, "runas"):
		program = "sudo"
	}
	return program + " " + shOf(slices.Concat(options, operands))
}

// environmentDrive lists the variables whose names match a wildcard.
func environmentDrive(names string) string {
	var pattern strings.Builder
	for i := range len(names) {
		if isWordByte(names[i]) {
			pattern.WriteByte(names[i])
		} else {
			pattern.WriteString(".*")
		}
	}
	return "env | grep -i '^" + pattern.String() + "'"
}
