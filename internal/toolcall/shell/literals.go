package shell

import "strings"

// literalUse is a place in an inline program where a string, or a variable set to one, appears.
type literalUse struct {
	text string
	// function is the last word of the call whose first argument it is; after is the code that follows it.
	function, after string
	// destination says that it is the second argument of a copy or a move, or follows awk's ">".
	destination bool
	// assigned says that it is only given a name. start and end are its place in the code.
	assigned   bool
	start, end int
}

// talks reports whether the string is printed, written, looked for or replaced, and so is neither run nor opened here.
func (u literalUse) talks() bool {
	return Among(u.function, "print puts log write write_text replace sub findall finditer search match count")
}

// Said returns the strings that an inline program only prints or writes, and its code without them and its comments.
func (c *Command) Said() (said []string, rest string) {
	uses, talked, acted := literalUses(c.Code.Text), map[string]bool{}, map[string]bool{}
	for _, use := range uses {
		talked[use.text] = talked[use.text] || use.talks()
		acted[use.text] = acted[use.text] || !use.talks() && !use.assigned
	}
	var code, uncommented strings.Builder
	from := 0
	for _, use := range uses {
		// Python's f-strings hold code.
		if talked[use.text] && !acted[use.text] && (use.start == 0 || c.Code.Text[use.start-1] != 'f') {
			code.WriteString(c.Code.Text[from:use.start])
			said, from = append(said, use.text), use.end
		}
	}
	for line := range strings.Lines(code.String() + c.Code.Text[from:]) {
		if start := strings.TrimSpace(line); !strings.HasPrefix(start, "# ") && !strings.HasPrefix(start, "// ") {
			uncommented.WriteString(line)
		}
	}
	return said, uncommented.String()
}

const (
	pathConstructors = "Path expanduser resolve abspath"
	copiers          = "copy copy2 copyfile copytree copyFile copyFileSync cp cpSync"
)

func (u literalUse) kind() Kind {
	after := strings.TrimLeft(u.after, ") ")
	method, _, _ := strings.Cut(strings.TrimPrefix(after, "."), "(")
	if !strings.HasPrefix(after, ".") {
		method = ""
	}
	arguments, _, _ := strings.Cut(strings.TrimPrefix(after, ".open("), ")")
	mode := strings.TrimPrefix(strings.TrimLeft(arguments, ", "), "mode=")
	writeMode := len(mode) > 2 && strings.ContainsAny(mode[:1], `"'`) && (strings.ContainsAny(mode[1:2], "wax") || mode[2] == '+')
	opens := Among(u.function, "open fopen openSync") || method == "open"
	switch {
	case Among(u.function, "remove unlink unlinkSync rmtree rm rmSync rm_rf rm_r rmdir rmdirSync delete"), Among(method, "unlink rmdir"):
		return Remove
	case Among(u.function, "rename renameSync move"), method == "rename":
		return Move
	case opens && writeMode, u.destination, Among(method, "write_text write_bytes"),
		Among(u.function, "writeFile writeFileSync appendFile appendFileSync File.write file_put_contents write_file patch truncate"):
		return Write
	case opens, Among(method, "read_text read_bytes"),
		Among(u.function, "readFile readFileSync File.read readlines file_get_contents read_file"):
		return Read
	case Among(u.function, copiers):
		return Pass
	}
	return Name
}

func isWordByte(b byte) bool {
	return b == '_' || b >= '0' && b <= '9' || b|0x20 >= 'a' && b|0x20 <= 'z'
}

func lastWord(text string) string {
	start := len(text)
	for start > 0 && isWordByte(text[start-1]) {
		start--
	}
	return text[start:]
}

// literalUses scans code in any of the usual languages. It follows plain assignments, and nothing else.
func literalUses(code string) []literalUse {
	var uses []literalUse
	variables := map[string]string{}
	for i := 0; i < len(code); i++ {
		start, text := i, ""
		switch {
		case code[i] == '"' || code[i] == '\'':
			text, i = stringAt(code, i)
		case isWordByte(code[i]):
			for i+1 < len(code) && isWordByte(code[i+1]) {
				i++
			}
			text = variables[code[start:i+1]]
		}
		if text == "" {
			continue
		}
		before := beforeArgument(code[max(0, start-80):start])
		name, assigned := strings.CutSuffix(before, "=")
		if assigned = assigned && !strings.HasPrefix(strings.TrimLeft(code[i+1:], ") "), ".read"); assigned {
			variables[lastWord(strings.TrimSpace(name))] = text
		}
		call := strings.TrimRight(before, "([ ")
		function := lastWord(call)
		if strings.HasSuffix(call, "File."+function) && Among(function, "read write") {
			function = "File." + function
		}
		destination := strings.HasSuffix(before, " >") || strings.HasSuffix(before, " >>")
		if open := strings.LastIndex(before, "("); open >= 0 && strings.HasSuffix(before, ",") && !strings.Contains(before[open:], ")") {
			destination = Among(lastWord(before[:open]), copiers+" move rename renameSync")
		}
		uses = append(uses, literalUse{text, function, code[i+1 : min(len(code), i+200)], destination, assigned, start, i + 1})
	}
	return uses
}

// stringAt returns the content of the string that opens at start, and the index of its last quote.
func stringAt(code string, start int) (string, int) {
	quote := code[start : start+1]
	if triple := strings.Repeat(quote, 3); strings.HasPrefix(code[start:], triple) {
		quote = triple
	}
	for i := start + len(quote); i < len(code); i++ {
		switch {
		case code[i] == '\\':
			i++
		case strings.HasPrefix(code[i:], quote):
			return code[start+len(quote) : i], i + len(quote) - 1
		case code[i] == '\n' && len(quote) == 1:
			return "", i // an apostrophe in a comment
		}
	}
	return "", len(code) - 1
}

// beforeArgument drops from the end of code a string's prefix, a first argument's name, and calls such as pathlib.Path(.
func beforeArgument(code string) string {
	code = strings.TrimSuffix(code, lastWord(code))
	if named, found := strings.CutSuffix(code, "="); found && strings.HasSuffix(named, "("+lastWord(named)) {
		code = strings.TrimSuffix(named, lastWord(named))
	}
	for {
		code = strings.TrimRight(code, " ")
		call, found := strings.CutSuffix(code, "(")
		if !found || !Among(lastWord(call), pathConstructors) {
			return code
		}
		code = strings.TrimRightFunc(call, func(r rune) bool { return r == '.' || r < 0x80 && isWordByte(byte(r)) })
	}
}

// commandsIn lists the shell commands that an inline program plainly starts.
func commandsIn(code string) []string {
	var commands []string
	for _, use := range literalUses(code) {
		if !Among(use.function, "system popen Popen run call check_call check_output getoutput execSync shell_exec terminal") {
			continue
		}
		command := use.text
		if items, _, isList := strings.Cut(use.after, "]"); isList && strings.HasPrefix(items, ",") && !strings.ContainsAny(items, "()[") {
			command += strings.ReplaceAll(items, ",", " ")
		}
		commands = append(commands, command)
	}
	return commands
}
