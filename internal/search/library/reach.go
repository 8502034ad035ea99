package library

import (
	"path"
	"regexp"
	"slices"
	"strings"

	"proofgate/internal/finding"
	"proofgate/internal/place"
)

const (
	// far is the distance of a function that names nothing on the way to the place.
	far = 7
	// maxWaypoints bounds the functions that are watched beside the place.
	maxWaypoints = 10
	maxKeys      = 40
	maxLiterals  = 24
	// maxLineBytes is the average from which a file is taken for minified, and left out.
	maxLineBytes = 400
)

// route is what the sources say about getting to a place. It goes by names alone, and only orders the tries.
type route struct {
	// aim is the place, or for a constant at module level the first statement that uses it.
	aim finding.Place
	// waypoints are the functions that lead to the aim, the nearest first.
	waypoints []finding.Place
	distances map[string]int
	// keys are what the code on the way reads from objects, and literals the strings that it holds.
	keys, literals []string
	// schema is SQL that makes the tables which the aim queries.
	schema string
	// serves and unpacks say that the code speaks of HTTP requests, and of archives.
	serves, unpacks bool
}

func findRoute(p *project, target finding.Place, line int) route {
	file := p.sources.File(target.File)
	r := route{aim: aimAt(file, target, line), distances: map[string]int{}}
	type function struct {
		finding.Place
		words []string
	}
	var unreached []function
	for _, name := range distinct(append([]string{target.File}, p.code()...)) {
		f := p.sources.File(name)
		if f == nil || len(f.Text(f.Whole())) > maxLineBytes*f.Whole().Last {
			continue
		}
		for _, fn := range f.Functions() {
			if fn.File != r.aim.File || fn.Lines != r.aim.Lines {
				unreached = append(unreached, function{fn, f.Words(fn.Lines)})
			}
		}
	}
	r.note(r.aim, 0)
	for distance := 1; distance < far; distance++ {
		unreached = slices.DeleteFunc(unreached, func(fn function) bool {
			calls := slices.ContainsFunc(fn.words, func(word string) bool { return r.distance(word) < distance })
			if calls {
				r.note(fn.Place, distance)
				r.waypoints = append(r.waypoints, fn.Place)
			}
			return calls
		})
	}
	for _, fn := range atMost(1+maxWaypoints, r.functions()) {
		r.learnFrom(p.sources.File(fn.File), fn.Lines)
	}
	words := file.Words(file.Whole())
	r.serves = slices.Contains(words, "req") && slices.Contains(words, "res")
	r.unpacks = regexp.MustCompile(`(?i)zip|\btar|tar\b|archive|extract|unpack`).MatchString(file.Text(file.Whole()))
	r.schema = schemaFor(file.Strings(r.aim.Lines))
	r.keys, r.literals = atMost(maxKeys, distinct(r.keys)), atMost(maxLiterals, distinct(r.literals))
	return r
}

// functions are the aim and then the waypoints.
func (r route) functions() []finding.Place { return append([]finding.Place{r.aim}, r.waypoints...) }

func aimAt(file *place.File, target finding.Place, line int) finding.Place {
	if target.HasFunction() {
		return target
	}
	definition := file.Statement(line)
	for _, name := range file.Words(definition) {
		if file.Definition(name) != definition {
			continue
		}
		for _, fn := range file.Functions() {
			for at := fn.Lines.First; at <= fn.Lines.Last; at++ {
				if slices.Contains(file.Words(finding.Span{First: at, Last: at}), name) {
					return file.At(at)
				}
			}
		}
	}
	return target
}

// note gives a function its distance, and the class or function around it one more.
func (r route) note(fn finding.Place, distance int) {
	for _, name := range slices.Backward(strings.Split(fn.Function, ".")) {
		if name == "default" {
			name = strings.TrimSuffix(path.Base(fn.File), path.Ext(fn.File))
		}
		if name != "" && name != "constructor" && name != "__init__" && name != "func" {
			r.distances[name] = min(r.distance(name), distance)
			distance++
		}
	}
}

func (r route) distance(name string) int {
	if distance, known := r.distances[name]; known {
		return distance
	}
	return far
}

// distanceOf takes a module or a result that is itself a function, or a stream, for near, since that is its main use.
func (r route) distanceOf(m member) int {
	distance := min(r.distance(m.callName()), r.distance(m.Name))
	if len(m.Path) == 0 || m.Path[0] == "end" || m.Path[0] == "default" && len(m.Path) == 1 {
		return min(distance, 2)
	}
	return distance
}

func (r *route) learnFrom(file *place.File, lines finding.Span) {
	builtIn := strings.Fields("length prototype exports constructor __proto__ platform env stdout stderr message")
	for _, key := range file.Members(lines) {
		if isIdentifier(key) && key[0] != '_' && !slices.Contains(builtIn, key) {
			r.keys = append(r.keys, key)
		}
	}
	literals := file.Strings(lines)
	for _, name := range file.Words(lines) {
		if name == strings.ToUpper(name) && len(name) > 2 && name[0] > '9' {
			literals = append(literals, atMost(2, file.Strings(file.Definition(name)))...)
		}
	}
	for _, literal := range literals {
		if literal != "" && len(literal) <= 24 && !strings.ContainsAny(literal, " \x00") {
			r.literals = append(r.literals, strings.ToValidUTF8(literal, ""))
		}
	}
}

func isWordRune(r rune) bool {
	return r == '_' || '0' <= r && r <= '9' || 'a' <= r && r <= 'z' || 'A' <= r && r <= 'Z'
}

func isIdentifier(name string) bool {
	return name != "" && name[0] > '9' && !strings.ContainsFunc(name, func(r rune) bool { return !isWordRune(r) })
}
