package generate

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"proofgate/internal/oracle"
	"proofgate/internal/setup/source"
)

const (
	smallestBuffer, largestBuffer = 8, 32 << 10
	// unseenBuffer is assumed of one that is declared elsewhere.
	unseenBuffer = 4096
	maxWords     = 6
	// overrun takes a write well past a buffer's end, and past any guard behind it.
	overrun = 64
)

func (p *plan) planMemory() {
	p.Oracle = oracle.CrashSanitizer
	sizes, separator, prefix := p.sizes(), "", ""
	for _, literal := range p.fn.Strings() {
		if len(literal) == 1 && strings.ContainsAny(literal, "=:,;/.@|- ") {
			separator = cmp.Or(separator, literal)
		}
	}
	for _, c := range p.trace.Calls {
		if c.Named("strncmp", "memcmp", "HasPrefix", "CutPrefix") && len(c.Args) > 1 && c.Args[0] == source.Input && pattern(`^[ -z]+$`).MatchString(c.Args[1]) {
			prefix = cmp.Or(prefix, c.Args[1])
		}
	}
	largest := slices.Max(append(sizes, 0))
	length := largest + overrun
	if largest < smallestBuffer && p.source.Language == source.C {
		length = unseenBuffer + overrun
	}
	long := strings.Repeat("A", length)
	p.Benign = "1"
	switch inGo := p.source.Language == source.Go; {
	case inGo && p.uses("json yaml"):
		p.Benign = p.ordinaryDocument()
	case separator != "" && inGo:
		p.Benign += strings.Repeat(separator+"1", max(1, p.lastIndex()))
	case separator != "":
		p.Benign += separator + "1"
	case inGo && !p.calls("Atoi ParseInt ParseUint"):
		p.Benign = strings.Repeat("1", max(1, p.lastIndex()))
	}
	p.Benign = prefix + p.Benign
	p.Attacks = []string{prefix + long, prefix, prefix + "!"}
	if length < unseenBuffer && p.hasUnseenBuffer() {
		p.Attacks = append(p.Attacks, prefix+strings.Repeat("A", unseenBuffer+overrun))
	}
	// One too many is a bug of its own, and what a mistaken check of the length leaves.
	for _, size := range sizes[max(0, len(sizes)-3):] {
		p.Attacks = append(p.Attacks, prefix+long[:size])
	}
	if separator != "" {
		p.Attacks = append(p.Attacks, prefix+long+separator+"1", prefix+"1"+separator+long, prefix+strings.Repeat("1"+separator, overrun))
	}
	if p.calls("atoi atol strtol strtoul sscanf Atoi ParseInt ParseUint") {
		p.Attacks = append(p.Attacks, prefix+"-1", prefix+"2147483647", prefix+strconv.Itoa(largest))
	}
	if p.calls("printf fprintf sprintf snprintf syslog") {
		p.Attacks = append(p.Attacks, prefix+strings.Repeat("%s%n", 8))
	}
	if slices.Contains(p.fn.Strings(), `\`) || slices.Contains(p.fn.Strings(), "%") {
		p.Attacks = append(p.Attacks, prefix+`1\`, prefix+"1%")
	}
	// A word that the function looks for may be what takes the branch with the bug.
	words := slices.DeleteFunc(p.fn.Strings(), func(word string) bool { return !pattern(`^[!-$&-z]{1,20}$`).MatchString(word) })
	for _, word := range words[:min(len(words), maxWords)] {
		if word != p.Benign && !slices.Contains(p.Attacks, word) {
			p.Attacks = append(p.Attacks, word)
		}
	}
	if p.failsOnEveryInput() {
		p.Benign = ""
	}
}

// failsOnEveryInput recognises C that leaves no input ordinary: a copy with no room for its end, or a use after free on the only path.
func (p *plan) failsOnEveryInput() bool {
	code := p.source.Code(p.fn)
	length := submatch(`(\w+)\s*=\s*strlen\(\w+\)\s*;`, code)
	freed := p.hasClass("415 416")
	return pattern(`malloc\(\s*(strlen\(\w+\)|`+length+`)\s*\)`).MatchString(code) ||
		freed && !pattern(`\b(if|case)\b`).MatchString(pattern(`if\s*\((!\w+|\w+\s*==\s*NULL)\)`).ReplaceAllString(code, ""))
}

// hasUnseenBuffer reports whether a C buffer's length is computed, or defined in another file.
func (p *plan) hasUnseenBuffer() bool {
	return slices.ContainsFunc(submatches(`(?:char\s+\w+\[|malloc\()([^\];]+)`, p.source.Text), func(length string) bool {
		_, err := strconv.Atoi(strings.TrimSuffix(length, ")"))
		return err != nil
	})
}

// sizes lists, in order, the numbers that may be the lengths of buffers.
func (p *plan) sizes() (sizes []int) {
	words := pattern(`\[(\w+)\];`).FindAllString(p.source.Text, -1)
	for _, fn := range p.source.Reach(p.fn) {
		words = append(words, fn.Words()...)
	}
	for _, word := range words {
		word = strings.Trim(word, "[];")
		if among(word, "PATH_MAX BUFSIZ") {
			word = "8192"
		}
		if size, err := strconv.ParseInt(cmp.Or(p.trace.Constants[word], word), 0, 32); err == nil && size > 1 && size <= largestBuffer {
			sizes = append(sizes, int(size))
		}
	}
	slices.Sort(sizes)
	return slices.Compact(sizes)
}

// lastIndex is the highest constant with which a Go function indexes or slices.
func (p *plan) lastIndex() (last int) {
	for _, match := range pattern(`\w\[(?:\w*:)?(\d{1,3}):?\]`).FindAllStringSubmatch(p.source.Code(p.fn), -1) {
		index, _ := strconv.Atoi(match[1])
		last = max(last, index)
	}
	return last
}
