package scan

import (
	"iter"
	"math/bits"
	"regexp"
	"strings"
	"sync"
	"sync/atomic"
)

const maxRules = 192

// ruleSet holds rules by their index.
type ruleSet [maxRules / 64]uint64

func (s *ruleSet) add(index int)    { s[index/64] |= 1 << (index % 64) }
func (s *ruleSet) remove(index int) { s[index/64] &^= 1 << (index % 64) }

func (s *ruleSet) addAll(other *ruleSet) {
	for i := range s {
		s[i] |= other[i]
	}
}

func (s ruleSet) common(other *ruleSet) ruleSet {
	for i := range s {
		s[i] &= other[i]
	}
	return s
}

func (s ruleSet) all() iter.Seq[int] {
	return func(yield func(int) bool) {
		for i, rest := range s {
			for ; rest != 0; rest &= rest - 1 {
				if !yield(i*64 + bits.TrailingZeros64(rest)) {
					return
				}
			}
		}
	}
}

// word is a literal, with the rules that start with it and those that need it.
type word struct {
	length           int
	starts, neededBy ruleSet
	// suffix is the longest other word that ends this one, or 0.
	suffix uint16
}

// alphabet bounds the number of distinct bytes in all words, once case and spaces are folded.
const alphabet = 88

// prefilter is an Aho-Corasick automaton over every rule's words.
type prefilter struct {
	rules    []rule
	patterns []atomic.Pointer[regexp.Regexp]
	// needNothing are the rules without needs.
	needNothing ruleSet
	letter      [256]uint8
	next        [][alphabet]uint16
	// ending gives, by state, the longest word that ends there. Word 0 is none.
	ending []uint16
	words  []word
}

var sharedPrefilter = sync.OnceValue(func() *prefilter { return newPrefilter(allRules()) })

func newPrefilter(rules []rule) *prefilter {
	const roomForStates, roomForWords = 1900, 450
	p := &prefilter{
		rules:    rules,
		patterns: make([]atomic.Pointer[regexp.Regexp], len(rules)),
		next:     make([][alphabet]uint16, 1, roomForStates),
		ending:   make([]uint16, 1, roomForStates),
		words:    make([]word, 1, roomForWords),
	}
	p.assignLetters()
	for index := range rules {
		for text := range strings.SplitSeq(rules[index].words, ",") {
			p.insert(text).starts.add(index)
		}
		if rules[index].needs == "" {
			p.needNothing.add(index)
			continue
		}
		for text := range strings.SplitSeq(rules[index].needs, ",") {
			p.insert(text).neededBy.add(index)
		}
	}
	p.link()
	return p
}

func (p *prefilter) assignLetters() {
	// The first bytes of Unicode's other spaces count as a space; patterns tell them apart.
	for _, b := range []byte(" \t\v\f\r\xc2\xe1\xe2\xe3") {
		p.letter[b] = 1
	}
	count := uint8(1)
	for index := range p.rules {
		for _, b := range []byte(p.rules[index].words + p.rules[index].needs) {
			if p.letter[b] == 0 && b != ',' {
				count++
				p.letter[b] = count
			}
		}
	}
	copy(p.letter['A':'Z'+1], p.letter['a':'z'+1])
}

func (p *prefilter) insert(text string) *word {
	var state uint16
	for i := range len(text) {
		letter := p.letter[text[i]]
		if p.next[state][letter] == 0 {
			p.next[state][letter] = uint16(len(p.next))
			p.next = append(p.next, [alphabet]uint16{})
			p.ending = append(p.ending, 0)
		}
		state = p.next[state][letter]
	}
	if p.ending[state] == 0 {
		p.ending[state] = uint16(len(p.words))
		p.words = append(p.words, word{length: len(text)})
	}
	return &p.words[p.ending[state]]
}

// link turns the trie into an automaton that never steps back.
func (p *prefilter) link() {
	fallback := make([]uint16, len(p.next))
	queue := make([]uint16, 1, len(p.next))
	for i := 0; i < len(queue); i++ {
		state := queue[i]
		row, inherited := &p.next[state], &p.next[fallback[state]]
		for letter, child := range row {
			if child == 0 {
				row[letter] = inherited[letter]
				continue
			}
			queue = append(queue, child)
			if state == 0 {
				continue
			}
			fallback[child] = inherited[letter]
			if shorter := p.ending[fallback[child]]; p.ending[child] == 0 {
				p.ending[child] = shorter
			} else {
				p.words[p.ending[child]].suffix = shorter
			}
		}
	}
}

// each visits every word in text, in the order of their ends, until visit returns false.
func (p *prefilter) each(text string, visit func(found *word, start int) bool) {
	next, ending := p.next, p.ending
	var state uint16
	for i := range len(text) {
		state = next[state][p.letter[text[i]]]
		for id := ending[state]; id != 0; id = p.words[id].suffix {
			if found := &p.words[id]; !visit(found, i+1-found.length) {
				return
			}
		}
	}
}

// candidates are the rules whose literals are on the line.
func (p *prefilter) candidates(text string) ruleSet {
	var started ruleSet
	satisfied := p.needNothing
	p.each(text, func(found *word, _ int) bool {
		started.addAll(&found.starts)
		satisfied.addAll(&found.neededBy)
		return true
	})
	return started.common(&satisfied)
}

// pattern compiles a rule's pattern when one of its words is first seen.
func (p *prefilter) pattern(index int) *regexp.Regexp {
	compiled := p.patterns[index].Load()
	if compiled == nil {
		compiled = regexp.MustCompile(`^(?:` + p.rules[index].pattern + `)`)
		p.patterns[index].Store(compiled)
	}
	return compiled
}
