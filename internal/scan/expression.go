package scan

import (
	"regexp"
	"sync"
)

// expression is a regular expression that is compiled when it is first used.
type expression string

var compiledExpressions sync.Map

func (e expression) compiled() *regexp.Regexp {
	known, ok := compiledExpressions.Load(e)
	if !ok {
		known, _ = compiledExpressions.LoadOrStore(e, regexp.MustCompile(string(e)))
	}
	return known.(*regexp.Regexp)
}

func (e expression) in(text string) bool { return e.compiled().MatchString(text) }
