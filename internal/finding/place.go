package finding

import "fmt"

// Place is where a finding lies on one revision: a statement, else its function, else its file.
type Place struct {
	File string `json:"file"`
	// Function is dotted where it is nested, as in Cart.add. An anonymous one may have Lines and no name.
	Function string `json:"function,omitempty"`
	// Lines are the function's, and zero where the file is the place.
	Lines Span `json:"lines,omitzero"`
	// Statement is zero where the function or the file is the place. Of a compound statement, it is the header.
	Statement Span `json:"statement,omitzero"`
}

// HasFunction reports whether the place is narrower than its file.
func (p Place) HasFunction() bool { return p.Lines != Span{} }

// HasStatement reports whether the place is narrower than its function.
func (p Place) HasStatement() bool { return p.Statement != Span{} }

// String names the place in a sentence.
func (p Place) String() string {
	switch {
	case p.HasStatement():
		return fmt.Sprintf("%s:%d", p.File, p.Statement.First)
	case p.Function != "":
		return fmt.Sprintf("%s in %s", p.Function, p.File)
	case p.HasFunction():
		return fmt.Sprintf("the function at %s:%d", p.File, p.Lines.First)
	}
	return p.File
}

// Span is a range of lines, counted from 1, with both ends in it.
type Span struct {
	First int `json:"first"`
	Last  int `json:"last"`
}

// Holds reports whether the line is in the span.
func (s Span) Holds(line int) bool { return s.First <= line && line <= s.Last && line > 0 }
