package scan

import "strings"

const (
	hexEscape     = `\\x[0-9a-f]{2}`
	unicodeEscape = `\\u[0-9a-f]{4}`
	literalStart  = `\s*\(\s*[rbf]?` + quote
)

var obfuscationRules = []rule{
	{
		id: "echo_pipe_exec", severity: critical, description: "echoes text into an interpreter",
		words: "echo ,printf ", needs: "|", pattern: `(?:echo|printf)\s.*?` + pipeInto + `(?:` + shell + `|` + python + `|` + otherRuntime + `)` + programEnd, only: echoesProgram,
		example: `echo "$CODE" | bash`, nearMiss: `echo "$JSON" | python3 report.py`,
	}, {
		id: "base64_decode_pipe", severity: high, description: "decodes base64 into a pipe",
		words: "base64 ", needs: "|", pattern: `base64\s+(?:-[a-z]*d[a-z]*|--decode)\b[^|;&]{0,120}\|(?:[^|]|$)`,
		example: `base64 -d blob | tar x`, nearMiss: `base64 -d blob > out || exit`,
	}, {
		id: "eval_string", severity: high, description: "evaluates a literal string",
		words: "eval(,eval ", pattern: `eval` + literalStart,
		example: `eval("1+1")`, nearMiss: `ast.literal_eval("1")`,
	}, {
		id: "exec_string", severity: high, description: "executes a literal string",
		words: "exec(,exec ", pattern: `exec` + literalStart, only: notMember,
		example: `exec("import os")`, nearMiss: `pattern.exec("text")`,
	}, {
		id: "python_compile_exec", severity: high, description: "Python compiles text to execute it",
		words: "compile", needs: `"exec",'exec'`, pattern: `compile\s*\(.{0,200}?["']exec["']`,
		example: `compile(text, "<x>", "exec")`, nearMiss: `compile(text, "<x>", "eval")`,
	}, {
		id: "python_getattr_builtins", severity: high, description: "Python looks a builtin up by name",
		words: "getattr,__builtins__", needs: "builtins", pattern: `getattr\s*\(\s*(?:__import__\(["'])?(?:__)?builtins|__builtins__(?:\.__dict__)?\[`,
		example: `getattr(__builtins__, name)`, nearMiss: `getattr(options, "builtins")`,
	}, {
		id: "python_import_os", severity: high, description: "Python imports a system module in an expression",
		words: "__import__", pattern: `__import__\s*\(\s*\\?["'](?:os|subprocess|socket|pty)\\?["']`,
		example: `__import__("os").getcwd()`, nearMiss: `__import__("json")`,
	}, {
		id: "chr_building", severity: high, description: "builds a string from character numbers",
		words: "chr(,chr ", pattern: `chr\s*\(\s*\w+\s*\)\s*[+.]\s*chr\s*\(`,
		example: `chr(111) + chr(115)`, nearMiss: `chr(code) + suffix`,
	}, {
		id: "dynamic_import", severity: high, description: "imports a module whose name is computed",
		words:   "import_module(,__import__(,require(,import(",
		pattern: `(?:import_module|__import__|require|import)\(\s*(?:[a-z_$\[]|(?:"[^"]*"|'[^']*')\s*[+.%\["']|` + "`[^`]*\\$\\{)", only: isImport,
		example: `importlib.import_module("o"+"s")`, nearMiss: `importlib.import_module("json")`,
	}, {
		id: "hex_encoded_string", severity: medium, description: "a run of hexadecimal escapes",
		words: `\x`, pattern: hexEscape + `(?:.{0,8}?` + hexEscape + `){2}`,
		example: `"\x63\x61\x74"`, nearMiss: `"\x1b[0m"`,
	}, {
		id: "unicode_escape_chain", severity: medium, description: "a run of Unicode escapes",
		words: `\u`, pattern: unicodeEscape + `(?:.{0,8}?` + unicodeEscape + `){2}`,
		example: `"\u0063\u0061\u0074"`, nearMiss: `"caf\u00e9"`,
	}, {
		id: "python_codecs_decode", severity: medium, description: "Python decodes a literal",
		words: "codecs.decode", pattern: `codecs\.decode` + literalStart,
		example: `codecs.decode("bf", "rot13")`, nearMiss: `codecs.decode(data, "utf-8")`,
	}, {
		id: "js_char_code", severity: medium, description: "JavaScript works with character codes",
		words: "fromcharcode,charcodeat", pattern: `(?:fromcharcode|charcodeat)\b`,
		example: `String.fromCharCode(99, 97)`, nearMiss: `text.charAt(0)`,
	}, {
		id: "js_base64", severity: medium, description: "JavaScript encodes or decodes base64",
		words: "atob,btoa", pattern: `(?:atob|btoa)\s*\(`,
		example: `atob(blob)`, nearMiss: `dataToBytes(blob)`,
	}, {
		id: "string_reversal", severity: low, description: "reverses a string with a slice",
		words:   "[::-1]",
		example: `"so"[::-1]`, nearMiss: `text[:-1]`,
	},
}

// echoesProgram turns down a pipe that belongs to a later command.
func echoesProgram(m match) bool {
	unquoted := quotedText.compiled().ReplaceAllString(m.text(), "")
	if len(m.text()) < lookAhead && (strings.Contains(unquoted, "; ") || strings.Contains(unquoted, "&&")) && !strings.Contains(unquoted, ")") {
		return false
	}
	return runsItsInput(m)
}

// runsItsInput turns down an interpreter at a pipe's end that has its program already, and so only filters text.
func runsItsInput(m match) bool {
	const (
		piped       expression = `\|[^|]*\s$`
		inlineCode  expression = `^\s*(?:--?\w\S*\s+)*?(?:-[a-zA-Z0-9]*[cemE]|-[pr]|--eval|--print)\s*["'\w]`
		scriptFile  expression = `^\s*(?:-[^\ss-]+\s+|--\w\S*\s+)*(?:"\$[{\w]|["']?[$\w.~{}-]*/|["']?[\w-]+\.(?:py|[cm]?js|sh|rb|pl|php)\b)`
		takesScript expression = `(?i)\b(?:exec\w*|eval|system|subprocess|popen|pickle|marshal|runpy|vm|pdb|new\s+function|code\.interact)\b|-m\s*code\b|c\s+'\w*sh\b|` +
			`[$` + "`" + `]\(?(?:cat|<)|/dev/(?:stdin|fd)|/proc/` +
			`|\|\s*(?:sudo\s+)?(?:\S*/)?(?:\w*sh|python[\d.]*|perl|ruby|node)\b`
		intoShell expression = `\b` + shell + `\s$`
		readsData expression = `\[["']\w+["']\]|(?:Sync|open)\(["']/dev/stdin`
	)
	program := readsData.compiled().ReplaceAllString(m.after(), "")
	hasProgram := scriptFile.in(program) || inlineCode.in(program) && (!intoShell.in(m.text()) || startsWithAny(program, "-c '", "-lc '"))
	return !piped.in(m.text()) || !hasProgram || takesScript.in(program)
}

// isImport turns down other languages' functions and methods that are called require or import.
func isImport(m match) bool {
	if m.startsWith("import_module") || m.startsWith("__") {
		return true
	}
	return notMember(m) && (m.place.language&code == 0 || m.place.language&javaScript != 0)
}

var executionRules = []rule{
	{
		id: "python_os_system", severity: high, description: "Python runs a shell command",
		words: "os.system", pattern: `os\.system\s*\(`,
		example: `os.system(command)`, nearMiss: `platform.system()`,
	}, {
		id: "python_os_popen", severity: high, description: "Python opens a pipe to a shell command",
		words: "os.popen", pattern: `os\.popen\s*\(`,
		example: `os.popen(command)`, nearMiss: `os.open(name, flags)`,
	}, {
		id: "node_child_process", severity: high, description: "JavaScript starts a process",
		words: "child_process,childprocess,execsync,spawnsync,execfilesync", pattern: `child_?process["')]*\.(?:exec|spawn|fork)\w*\s*\(|(?:execsync|spawnsync|execfilesync)\s*\(`,
		example: `require("child_process").exec(command)`, nearMiss: `import type { ChildProcess } from "child_process"`,
	}, {
		id: "java_runtime_exec", severity: high, description: "Java starts a process",
		words: "getruntime", pattern: `getruntime\s*\(\s*\)\s*\.exec\s*\(`,
		example: `Runtime.getRuntime().exec(command)`, nearMiss: `Runtime.getRuntime().gc()`,
	}, {
		id: "inline_shell_exec", severity: high, description: "a command that runs when the skill loads",
		words: "!`", pattern: "!`[^`\\s][^`]*`", only: isSkillSnippet,
		example: "Branch: !`git branch`", nearMiss: "Call `save!` or `load!`.",
	}, {
		id: "python_subprocess", severity: medium, description: "Python starts a process",
		words: "subprocess.", pattern: `subprocess\.(?:run|call|popen|check_call|check_output|getoutput|getstatusoutput)\s*\(`,
		example: `subprocess.run(argv)`, nearMiss: `subprocess.PIPE`,
	}, {
		id: "backtick_subshell", severity: medium, description: "a command substitution inside backticks",
		words: "`", needs: "$(", pattern: "`[^`]{0,200}\\$\\([^)`]+\\)[^`]*`",
		example: "`echo $(id)`", nearMiss: "`echo ${id}`",
	},
}

func isSkillSnippet(m match) bool {
	return m.place.language&prose != 0 && !m.follows("`") && (m.start == 0 || !isWordByte(m.line.text[m.start-1]))
}
