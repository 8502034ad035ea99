package search

import (
	"io/fs"
	"path"
	"regexp"
	"slices"
	"strings"
	"sync"
	"unicode"

	"proofgate/internal/app"
	"proofgate/internal/concurrent"
	"proofgate/internal/finding"
	"proofgate/internal/place"
	"proofgate/internal/search/probe"
)

// code is the application's source, as hints: which functions a handler may call, and which words they hold.
type code struct {
	sources *place.Sources
	files   []string
	// folders has some files of each directory, under its last name.
	folders map[string][]string
	// paths has the lines that spell out each path.
	paths map[string][]finding.Frame
	// byName has the functions under the last part of their names.
	byName map[string][]finding.Place
	// named remembers the names in each function.
	named       map[finding.Place][]string
	definitions concurrent.Memo[[2]string, finding.Span]
}

func readCode(tree fs.FS, sources *place.Sources, languages []place.Language) *code {
	const maxFiles, maxBytes = 2000, 256 << 10
	c := &code{
		sources: sources, byName: map[string][]finding.Place{}, folders: map[string][]string{},
		paths: map[string][]finding.Frame{}, named: map[finding.Place][]string{},
	}
	for _, name := range app.SourceFiles(tree) {
		if folder := path.Base(path.Dir(name)); len(c.folders[folder]) < 2 && place.LanguageOf(name) == "" && path.Base(name)[0] != '.' {
			c.folders[folder] = append(c.folders[folder], path.Base(name))
		}
		if len(c.files) == maxFiles || !slices.Contains(languages, place.LanguageOf(name)) || place.IsTest(name) ||
			mentions("/"+name, "/static/", "/public/", "/migrations/", ".min.") {
			continue
		}
		if info, err := fs.Stat(tree, name); err != nil || info.Size() > maxBytes || sources.File(name) == nil {
			continue
		}
		c.files = append(c.files, name)
		c.addPaths(sources.File(name))
		for _, function := range sources.File(name).Functions() {
			short := function.Function[strings.LastIndex(function.Function, ".")+1:]
			c.byName[short] = append(c.byName[short], function)
		}
	}
	return c
}

func (c *code) addPaths(file *place.File) {
	const maxLines = 4
	for line := 1; line <= file.Whole().Last; line++ {
		for _, text := range file.Strings(finding.Span{First: line, Last: line}) {
			if text = text[strings.LastIndex(text, " ")+1:]; strings.HasPrefix(text, "/") && len(text) < 200 {
				if path, _, _ := readPattern(text); len(c.paths[path]) < maxLines {
					c.paths[path] = append(c.paths[path], finding.Frame{File: file.Path, Line: line})
				}
			}
		}
	}
}

func compares(line string) bool {
	return mentions(line, "==", "!=", " in ", "case ", "with(", "prefix(", "suffix(", "includes(", "contains(", "match")
}

// serving lists the code that may serve a way. A statement that registers a route stands for the handler that it names.
func (c *code) serving(w *way) []finding.Place {
	lines := w.handlers
	// The end of its path may be all that the code spells out.
	for rest := w.path; lines == nil && len(rest) > 1; rest = rest[1+max(0, strings.Index(rest[1:]+"/", "/")):] {
		lines = c.paths[rest]
	}
	var starts []finding.Place
	for _, line := range lines {
		at, file := c.sources.At(line.File, line.Line), c.sources.File(line.File)
		registers := at.HasStatement() && at.Lines.First != line.Line && !compares(file.Text(at.Statement))
		if file != nil && (registers || !at.HasFunction()) {
			at.Lines = file.Statement(line.Line)
		}
		starts = append(starts, at)
	}
	return c.reachedFrom(starts)
}

// maxNamesakes is how many functions of one name a word may stand for.
const maxNamesakes = 4

// reachedFrom lists some functions, and then those that they may call, by name alone.
func (c *code) reachedFrom(starts []finding.Place) (functions []finding.Place) {
	const maxFunctions = 40
	add := func(function finding.Place) {
		if function.Statement = (finding.Span{}); len(functions) < maxFunctions && !slices.Contains(functions, function) {
			functions = append(functions, function)
		}
	}
	for _, at := range starts {
		if at.HasFunction() {
			add(at)
		}
	}
	for i := 0; i < len(functions); i++ {
		file := c.sources.File(functions[i].File)
		for _, word := range file.Words(functions[i].Lines) {
			// res.redirect is the framework's, whatever else has that name.
			if c.byName[word] == nil || mentions(file.Text(functions[i].Lines), " res."+word+"(", "\tres."+word+"(") {
				continue
			}
			if namesakes := nearest(c.byName[word], functions[i].File); len(namesakes) <= maxNamesakes {
				for _, function := range namesakes {
					add(function)
				}
			}
		}
	}
	return functions
}

// nearest keeps, of functions with one name, those in a file, or else those under its top directory, or else all.
func nearest(namesakes []finding.Place, file string) []finding.Place {
	top, _, _ := strings.Cut(file, "/")
	for _, prefix := range []string{file, top + "/"} {
		near := slices.DeleteFunc(slices.Clone(namesakes), func(f finding.Place) bool { return !strings.HasPrefix(f.File, prefix) })
		// A handler often calls a function of its own name in another file.
		if len(near) > 0 && (prefix != file || len(namesakes) > maxNamesakes) {
			return near
		}
	}
	return namesakes
}

// literals lists the short texts of some functions, and of the constants that they name: those on a line that
// compares or looks up, and the others.
func (c *code) literals(functions []finding.Place) (compared, others []string) {
	const maxLength = 32
	take := func(file *place.File, lines finding.Span) {
		for line := lines.First; line <= lines.Last && line > 0; line++ {
			one := finding.Span{First: line, Last: line}
			to := &others
			if text := file.Text(one); compares(text) || mentions(text, `":`, "':") {
				to = &compared
			}
			for _, text := range file.Strings(one) {
				if text != "" && len(text) <= maxLength && !strings.ContainsAny(text, "\n{}%<") && (to == &compared || !strings.Contains(text, " ")) {
					*to = append(*to, text)
				}
			}
		}
	}
	for _, function := range functions {
		file := c.sources.File(function.File)
		take(file, function.Lines)
		for _, word := range file.Words(function.Lines) {
			if defined := c.definition(file, word); len(word) > 2 && !function.Lines.Holds(defined.First) && !file.At(defined.First).HasFunction() {
				take(file, finding.Span{First: defined.First, Last: min(defined.Last, defined.First+20)})
			}
		}
	}
	return distinct(compared), distinct(others)
}

// definition remembers, since every handler of a large file names much the same.
func (c *code) definition(file *place.File, word string) finding.Span {
	lines, _ := c.definitions.Get([2]string{file.Path, word}, func() (finding.Span, error) { return file.Definition(word), nil })
	return lines
}

// fileNames lists files of the directories that some functions name, with their endings and without.
func (c *code) fileNames(functions []finding.Place) (names []string) {
	const maxNames = 8
	for _, function := range functions {
		text := strings.ToLower(c.sources.File(function.File).Text(function.Lines))
		for word := range strings.FieldsFuncSeq(text, func(r rune) bool { return !unicode.IsLetter(r) }) {
			for _, name := range slices.Concat(c.folders[word], c.folders[word+"s"]) {
				names = append(names, name, strings.TrimSuffix(name, path.Ext(name)))
			}
		}
	}
	names = distinct(names)
	return names[:min(len(names), maxNames)]
}

// endings lists the file endings with which a function's texts end.
func (c *code) endings(function finding.Place) (endings []string) {
	const maxEndings = 3
	text := c.sources.File(function.File).Text(function.Lines)
	for _, found := range regexp.MustCompile("[\"'`}s](\\.[a-z]\\w{0,7})[\"'`]").FindAllStringSubmatch(text, maxEndings) {
		endings = append(endings, found[1])
	}
	return distinct(endings)
}

// names lists the words of some functions that may name a request's fields.
func (c *code) names(functions []finding.Place) (names []string) {
	const maxNames = 64
	for _, function := range functions {
		if _, known := c.named[function]; !known {
			c.named[function] = namesIn(c.sources.File(function.File), function.Lines)
		}
		names = append(names, c.named[function]...)
	}
	names = distinct(names)
	return names[:min(len(names), maxNames)]
}

var memberName = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`\b(?:query|body|params|data|payload|input|fields|cookies|args|form)\??\.(\w+)|\{([\w\s,]+)\}\s*=`)
})

func namesIn(file *place.File, lines finding.Span) (names []string) {
	for _, found := range memberName().FindAllStringSubmatch(file.Text(lines), -1) {
		names = append(names, strings.Fields(strings.ReplaceAll(found[1]+found[2], ",", " "))...)
	}
	for _, text := range file.Strings(lines) {
		if text != "" && len(text) <= 31 && wordPattern().FindString(text) == text && !strings.Contains(digits, text[:1]) {
			names = append(names, text)
		}
	}
	return names
}

// routes guesses them from the literals that look like paths, for a server that has no list of them.
func (c *code) routes() (routes []probe.Route) {
	isPath := regexp.MustCompile(`^(?:[A-Z]{3,6} )?/[\w/.:{}<>*$-]*$`)
	group := regexp.MustCompile(`\((?:[^()]|\([^()]*\))*\)[?*+]?`)
	for _, name := range c.files {
		file := c.sources.File(name)
		texts := file.Strings(file.Whole())
		for _, pattern := range slices.Concat(file.Patterns(file.Whole()), texts) {
			if plain := strings.ReplaceAll(pattern, `\/`, "/"); strings.HasPrefix(plain, "^/") {
				texts = append(texts, strings.Trim(group.ReplaceAllString(plain, "*"), "^$?"))
			}
		}
		var methods []string
		for _, method := range []string{"GET", "POST", "PUT", "PATCH", "DELETE"} {
			if words := file.Words(file.Whole()); len(methods) < 2 || slices.Contains(texts, method) ||
				slices.ContainsFunc(words, func(word string) bool {
					return word == "do_"+method || strings.EqualFold(word, "Method"+method) || strings.EqualFold(word, method)
				}) {
				methods = append(methods, method)
			}
		}
		for _, text := range texts {
			isSystem := slices.ContainsFunc([]string{"/tmp", "/etc/", "/bin/", "/usr/", "/dev/", "/var/", "//"}, func(start string) bool {
				return strings.HasPrefix(text, start)
			})
			if isPath.MatchString(text) && !isSystem && !isAsset(text) {
				routes = append(routes, probe.Route{Methods: methods, Path: text, Guessed: true})
			}
		}
	}
	return routes
}

// descriptions lists the files that may be OpenAPI documents.
func descriptions(tree fs.FS) []string {
	return slices.DeleteFunc(app.SourceFiles(tree), func(name string) bool {
		return !slices.Contains([]string{".json", ".yml", ".yaml"}, path.Ext(name)) || !mentions(name, "openapi", "swagger", "api.", "spec")
	})
}

func distinct[T comparable](items []T) (kept []T) {
	seen := map[T]bool{}
	for _, item := range items {
		if !seen[item] {
			seen[item], kept = true, append(kept, item)
		}
	}
	return kept
}
