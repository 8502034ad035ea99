package place

import "strings"

// pythonBlock is an open def, class or other compound statement.
type pythonBlock struct {
	indent int
	// name is the dotted name of the innermost def or class, and function the innermost def.
	name     string
	function *function
}

func (f *File) outlinePython() {
	blocks := []pythonBlock{{indent: -1}}
	decorators := -1
	for _, line := range f.logicalLines() {
		indent := f.indentOf(line.from)
		for blocks[len(blocks)-1].indent >= indent {
			blocks = blocks[:len(blocks)-1]
		}
		block := blocks[len(blocks)-1]
		block.indent = indent
		if decorators < 0 {
			decorators = line.from
		}
		keyword, colon := line.from, f.headerEnd(line)
		if f.at(keyword).is("async") {
			keyword++
		}
		switch first := f.at(keyword); {
		case first.is("class"):
			block.name = dotted(block.name, f.at(keyword+1).text)
		case first.is("def") && colon > line.from:
			block = f.openPythonFunction(block, f.at(keyword+1).text, decorators, colon)
		case block.function == nil && f.at(keyword+1).is("=") && f.at(keyword+2).is("lambda") && colon > line.from:
			block = f.openPythonFunction(block, first.text, line.from, colon)
		}
		for fn := block.function; fn != nil; fn = fn.parent {
			fn.to = line.to
		}
		f.addPythonStatement(extent{line.from, colon}, len(blocks))
		depth := len(blocks)
		if colon > line.from {
			depth++
		}
		for from, i := colon, colon; i <= line.to; i++ {
			if i == line.to || f.at(i).is(";") {
				f.addPythonStatement(extent{from, i}, depth)
				from = i + 1
			}
		}
		if !f.at(line.from).is("@") {
			blocks, decorators = append(blocks, block), -1
		}
	}
}

func (f *File) openPythonFunction(block pythonBlock, name string, from, body int) pythonBlock {
	block.name = dotted(block.name, name)
	block.function = &function{extent: extent{from: from}, name: block.name, body: body, parent: block.function}
	f.functions = append(f.functions, block.function)
	return block
}

func (f *File) addPythonStatement(e extent, depth int) {
	if e.from < e.to {
		idle := f.isDocstring(e) || f.at(e.from).is("else", "try", "finally", "except", "global", "nonlocal", "pass")
		f.statements = append(f.statements, statement{extent: e, depth: depth, idle: idle})
	}
}

func (f *File) isDocstring(e extent) bool {
	first := f.at(e.from)
	return f.Language == Python && e.to == e.from+1 && first.kind == stringToken &&
		!strings.ContainsAny(first.text[:wordLength(first.text)], "fF")
}

func (f *File) logicalLines() (lines []extent) {
	from := 0
	for i, t := range f.tokens {
		next := f.at(i + 1)
		inBrackets := next.within >= 0 || next.closes()
		if next.kind == noToken || next.line > t.endLine && !inBrackets && !t.is(`\`) {
			lines, from = append(lines, extent{from, i + 1}), i+1
		}
	}
	return lines
}

func (f *File) indentOf(token int) int {
	line := f.lines[f.at(token).line-1]
	return len(line) - len(strings.TrimLeft(line, " \t\f"))
}

// headerEnd is the token after the colon of a compound statement or a named lambda, or else the line's first.
func (f *File) headerEnd(line extent) int {
	first := f.at(line.from)
	if first.is("def", "async", "class", "if", "elif", "else", "for", "while", "with", "try", "except", "finally") ||
		f.at(line.to-1).is(":") || f.at(line.from+1).is("=") && f.at(line.from+2).is("lambda") {
		for i := line.from; i < line.to; i++ {
			if t := f.at(i); t.is(":") && t.within < 0 {
				return i + 1
			}
		}
	}
	return line.from
}
