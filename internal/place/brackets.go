package place

// Formatters add and remove parentheses that change nothing. These are the strengths with which operators bind.
const (
	bindsNot = iota
	bindsComma
	bindsAssignment
	bindsChoice
	bindsOr
	bindsAnd
	bindsNegation
	bindsComparison
	bindsSum
	bindsProduct
	bindsPrefix
	bindsSuffix
	bindsWhole
)

// binding is the least and the most that a token may bind by, which differ where the languages do.
func (f *File) binding(i int) (least, most int) {
	switch t := f.at(i); {
	case t.is("|", "^", "&"), t.is("<", ">") && (f.at(i-1).text == t.text || f.at(i+1).text == t.text):
		return bindsChoice, bindsProduct
	case t.is("==", "!=", "===", "!==", "<", ">", "<=", "in", "is", "instanceof"), t.is("=") && f.at(i-1).is(">"):
		return bindsComparison, bindsComparison
	case t.is(","):
		return bindsComma, bindsComma
	case t.is("for", "assert", "except", "..."):
		return bindsNot, bindsComma
	case t.is("=", "+=", ":=", "=>", "yield", "lambda"):
		return bindsAssignment, bindsComma
	case t.is("?", ":", "if", "else", "as"):
		return bindsChoice, bindsChoice
	case t.is("||", "??", "or"):
		return bindsOr, bindsOr
	case t.is("&&", "and"):
		return bindsAnd, bindsAnd
	case t.is("not"):
		return bindsNegation, bindsComparison
	case t.is("+", "-"):
		return bindsSum, bindsSum
	case t.is("*", "/", "%", "@"):
		return bindsProduct, bindsProduct
	case t.is("**", "!", "~", "typeof", "void", "delete", "await", "new", "++", "--", "function", "class"):
		return bindsPrefix, bindsPrefix
	}
	return bindsWhole, bindsSuffix
}

// onlyWraps reports whether the code means the same without a pair of parentheses.
func (f *File) onlyWraps(open int, in statement) bool {
	end := f.at(open).pair
	switch {
	case end <= open+1:
		return f.Language == JavaScript && f.at(open-2).is("new")
	case end == open+2 && f.at(end+1).is("=>"):
		return true
	case !f.groups(open, in):
		return false
	}
	inner, left, right := f.loosestIn(open), f.holdOf(f.beside(open, -1), open, in), f.holdOf(f.beside(end, 1), open, in)
	fromTheLeft := inner == bindsOr || inner == bindsAnd || inner == bindsSum || inner == bindsProduct
	if f.Language == CLike && max(left, right) > bindsComma {
		return false // It may be a cast.
	}
	return inner > left && (inner > right || inner == right && fromTheLeft)
}

// beside is the next token in one direction, past a backslash that continues a line.
func (f *File) beside(i, step int) int {
	if f.at(i + step).is(`\`) {
		i += step
	}
	return i + step
}

// groups is false for the parentheses of a call, and for those that a statement's syntax asks for.
func (f *File) groups(open int, in statement) bool {
	before := f.at(f.beside(open, -1))
	switch {
	case f.Language == Python && before.is("and", "or", "not", "is", "assert", "with", "for", "except", "import", "del", "raise"):
		return true
	case f.Language == Python || f.Language == Go:
		return open == in.from || !before.endsOperand() || before.is("if", "elif", "while", "switch")
	}
	return !before.endsOperand() && !before.is("?.") || open == in.from && before.is(")")
}

// loosestIn is the weakest binding that parentheses keep together.
func (f *File) loosestIn(open int) int {
	end, loosest := f.at(open).pair, bindsWhole
	if f.at(open+1).is("(") && f.at(open+1).pair == end-1 {
		return f.loosestIn(open + 1)
	}
	for i := open + 1; i < end; i = max(i, f.at(i).pair) + 1 {
		least, _ := f.binding(i)
		loosest = min(loosest, least)
	}
	return loosest
}

// holdOf is how strongly the token beside a pair of parentheses could bind what they hold.
func (f *File) holdOf(i, open int, in statement) int {
	t, outermost := f.at(i), f.at(open).within == f.at(in.from).within
	switch {
	case !in.holds(i) || t.is(";", "return", "throw", "raise", "import", "del", "with", "elif", "while", "switch"):
		return bindsNot
	case outermost && (t.is("=") && f.Language == Python && !f.at(i-1).is(">") || t.is("if") && i == in.from || t.is(":") && i == in.to-1):
		return bindsNot
	case outermost && f.Language == Python && f.at(in.from).is("for") && t.is("for", "in"):
		return bindsNot
	case i < open && t.opens() || t.closes() || t.is("{") && f.Language == Go || t.is(":") && f.at(t.within).is("{") && i < open:
		return bindsComma
	}
	_, most := f.binding(i)
	return most
}
