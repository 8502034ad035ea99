package payload

import (
	"slices"
	"strings"

	"proofgate/internal/oracle"
)

func codeClass() Class {
	return Class{
		Name: Code, Title: "Code injection", cwes: "94 95 96 913",
		rules: "B102 B307 S102 S307 no-eval no-new-func no-implied-eval detect-eval-with-expression",
		words: []string{"code injection", "code execution", "sandbox escape", "sandbox bypass"},
		sinks: []string{"eval"}, attacks: codeAttacks,
	}
}

func codeAttacks(c Context) []Attack {
	switch c.Lang {
	case "python":
		return pythonAttacks(c)
	case "javascript":
		return scriptAttacks(c)
	case "":
		return append(pythonAttacks(c), scriptAttacks(c)...)
	}
	return nil
}

// Arithmetic alone shows nothing, since a calculator is meant to do it, and may pick it out of any text.
// So each expression here has its value only if a call is made, which no list of forbidden words stops.

const pythonEffect = `open("{{CANARY}}", "w").name`

func pythonAttacks(c Context) []Attack {
	inside := func(quote, effect string) string {
		if quote == "" {
			return effect
		}
		return quote + "+str(" + otherQuotes(effect, quote) + ")+" + quote
	}
	n := nestingAfter(c.Before, `'"`, true)
	attacks := append(judgedBy(oracle.CommandExecution, inside(n.quote, pythonEffect)),
		judgedBy(oracle.ExpressionEvaluation, inside(n.quote, "next(map(bool, [7*7]))*{{EXPRESSION}}"))...)
	texts := []string{
		// This one needs no built-in function.
		inside(n.quote, `[c for c in ().__class__.__base__.__subclasses__() if c.__name__ == "_wrap_close"][0]`+
			`.__init__.__globals__["system"]("`+touch+`")`),
		inside("", pythonEffect), inside("'", pythonEffect), inside(`"`, pythonEffect),
		n.quote + n.closers + "\n" + pythonEffect + " #",
	}
	texts = append(texts, each(pythonEffect, "0, §", "__class__, §", "{§}", "x = §\nx")...)
	attacks = append(attacks, judgedBy(oracle.CommandExecution, texts...)...)
	return append(attacks, judgedBy(oracle.ExpressionEvaluation,
		inside(n.quote, "[7*7].index(49)+{{EXPRESSION}}"), inside(n.quote, "bool(7)*{{EXPRESSION:short}}"))...)
}

// otherQuotes spells an effect without the quote of the string that it lands in, which code may escape.
func otherQuotes(effect, quote string) string {
	if quote == `"` {
		return strings.ReplaceAll(effect, `"`, "'")
	}
	return effect
}

const (
	// scriptEffect works in CommonJS and in modules, where nothing is called require.
	scriptEffect = `(process.getBuiltinModule||process.mainModule.require)("fs").writeFileSync("{{CANARY}}","")`
	// escapeEffect leaves a vm context through any object that was made outside it.
	escapeEffect = `this.constructor.constructor("return pro"+"cess")().getBuiltinModule("fs").writeFileSync("{{CANARY}}","")`
	// These are for input that is split at dots or at slashes, and for filters of parentheses and quotes.
	dotlessEffect   = `process["getBuiltinModule"]("fs")["writeFileSync"]("{{CANARY}}","")`
	slashlessEffect = `process.getBuiltinModule("child_process").execSync(">{{CANARY_VAR}}")`
	taggedEffect    = "Function`process[\\x22getBuiltinModule\\x22]\\x28\\x22fs\\x22\\x29[\\x22writeFileSync\\x22]" +
		"\\x28\\x22{{CANARY}}\\x22,\\x22\\x22\\x29```"
)

func scriptAttacks(c Context) []Attack {
	n := nestingAfter(c.Before, "'\"`", true)
	inside := func(quote, effect string) string {
		switch quote {
		case "":
			return effect
		case "`":
			return "${" + effect + "}"
		}
		return quote + "+" + otherQuotes(effect, quote) + "+" + quote
	}
	texts := []string{inside(n.quote, scriptEffect), inside(n.quote, escapeEffect)}
	// The input may be a parameter, a member, a key, a variable, a function's name or a comment.
	texts = append(texts, each(scriptEffect, "a=§", "a,b,c=§", "a+§", "a:§,b", "a=§,b", "1;§;a", "a(){};§;function b",
		"a(a=§){}//", "a){}+§+function(b", "\n§//", "*/§/*", "/+§+/")...)
	texts = append(texts, scriptEffect, inside("'", scriptEffect), inside(`"`, scriptEffect))
	// Where the input is seen to land in another kind of string, ${} could only be some template language's own syntax.
	if c.Before == "" {
		texts = append(texts, inside("`", scriptEffect))
	}
	for _, effect := range []string{dotlessEffect, slashlessEffect, taggedEffect} {
		texts = append(texts, inside(n.quote, effect))
		if n.quote == "" {
			texts = append(texts, "a+"+effect)
		}
	}
	// Code that escapes quotes and not backslashes leaves the quote open.
	texts = append(texts, n.quote+n.closers+";"+scriptEffect+"//", `\`+n.quote+"+"+taggedEffect+n.closers+"//")
	attacks := judgedBy(oracle.CommandExecution, texts...)
	fresh := judgedBy(oracle.ExpressionEvaluation,
		inside(n.quote, "[7*7].map(Boolean)[0]*{{EXPRESSION}}"), inside(n.quote, "!isNaN(7)*{{EXPRESSION:short}}"),
		// JavaScript can spell any program with no letter.
		inside(n.quote, "(_=>7*7&&_*{{EXPRESSION}})(1)"))
	return slices.Concat(attacks[:2], fresh[:1], attacks[2:], fresh[1:])
}
