package shell

import (
	"slices"
	"strings"
)

// Unknown stands for text that only a run could tell. It is a private-use character, so that it
// survives being parsed again as part of a nested script.
const Unknown = "\uE000"

// Word is an argument after expansion, or the text on a stream.
type Word struct {
	Text string
	// Glob says that the shell would match Text against file names. A "**" part comes from find.
	Glob bool
	// From holds the commands whose output went into it.
	From []*Command
	// Variables names the environment variables whose values went into it.
	Variables []string
}

// Texts returns the words' texts.
func Texts(words []Word) []string {
	texts := make([]string, len(words))
	for i, word := range words {
		texts[i] = word.Text
	}
	return texts
}

// ComesFrom reports whether the output of a matching command reaches the word, directly or through others.
func (w Word) ComesFrom(matches func(*Command) bool) bool {
	seen := map[*Command]bool{}
	pending := append([]*Command(nil), w.From...)
	for i := 0; i < len(pending); i++ {
		command := pending[i]
		if seen[command] {
			continue
		}
		seen[command] = true
		if matches(command) {
			return true
		}
		pending = append(pending, command.Stdin.From...)
		for _, arg := range command.Args {
			pending = append(pending, arg.From...)
		}
	}
	return false
}

func (w Word) withText(text string) Word {
	w.Text = text
	return w
}

// join makes one word of several. Text past maxWordBytes becomes Unknown.
func join(words []Word, separator string) Word {
	if len(words) == 1 {
		return words[0]
	}
	var joined Word
	var text strings.Builder
	for i, word := range words {
		if i > 0 {
			text.WriteString(separator)
		}
		if text.Len()+len(word.Text) > maxWordBytes {
			word.Text = Unknown
		}
		text.WriteString(word.Text)
		joined.Glob = joined.Glob || word.Glob
		joined.From = append(joined.From, word.From...)
		joined.Variables = append(joined.Variables, word.Variables...)
	}
	joined.Text, joined.From, joined.Variables = text.String(), unique(joined.From), unique(joined.Variables)
	return joined
}

// drawingOn returns the word with another's origins as well.
func (w Word) drawingOn(other Word) Word { return join([]Word{w, other.withText("")}, "") }

// unique keeps x="$x$x" from doubling a list each time. A short one is not worth the map.
func unique[T comparable](items []T) []T {
	if len(items) <= 8 {
		return items
	}
	seen := map[T]bool{}
	return slices.DeleteFunc(items, func(item T) bool {
		repeated := seen[item]
		seen[item] = true
		return repeated
	})
}

func orUnknown(word Word) Word {
	if word.Text == "" {
		word.Text = Unknown
	}
	return word
}
