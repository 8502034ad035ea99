package search

import (
	"net/http"
	"net/url"
	"path"
	"regexp"
	"slices"
	"strings"
	"sync"

	"proofgate/internal/request"
	"proofgate/internal/search/probe"
)

// maxGuessedWays bounds the ways that come from links and from the code's literals.
const maxGuessedWays = 400

// atlas collects an application's ways in, from its framework, its description and its pages.
type atlas struct {
	ways    []*way
	byName  map[string]*way
	guessed int
	// followed holds the links that were looked at, and scripts the files that pages load.
	followed map[string]bool
	scripts  []string
	// tokenPage is the last page that held a token against request forgery, and tokens names such fields.
	tokenPage string
	tokens    map[string]bool
	// cookies holds the first value that the application gave each, and cookiePage is the first page that gave one.
	cookies    map[string]string
	cookiePage string
	// spoilers are the fields whose guessed value only gets a request refused, such as a framework's ?format=.
	spoilers map[field]bool
}

func newAtlas() *atlas {
	return &atlas{
		byName: map[string]*way{}, followed: map[string]bool{}, tokens: map[string]bool{}, cookies: map[string]string{},
		spoilers: map[field]bool{},
	}
}

// way finds or adds one. Past the limit on guesses, it is one that nothing lists.
func (a *atlas) way(method, pattern string, guessed bool) *way {
	path, fields, typical := readPattern(pattern)
	return a.wayAt(method, path, guessed, func(w *way) {
		for i, f := range fields {
			w.add(f, typical[i])
		}
	})
}

func (a *atlas) wayAt(method, path string, guessed bool, begin func(*way)) *way {
	if known := a.byName[method+" "+path]; known != nil {
		known.guessed = known.guessed && guessed
		return known
	}
	w := &way{method: method, path: path, guessed: guessed, choices: map[field][]any{}, unsent: map[field]bool{}}
	if begin(w); guessed {
		a.guessed++
	}
	if !guessed || a.guessed <= maxGuessedWays {
		a.ways, a.byName[w.String()] = append(a.ways, w), w
	}
	return w
}

// addRoute takes one whose handlers are relative to the repository.
func (a *atlas) addRoute(route probe.Route) {
	pattern, methods := route.Path, route.Methods
	if method, rest, has := strings.Cut(pattern, " "); has && !strings.Contains(method, "/") {
		pattern, methods = strings.TrimSpace(rest), []string{method}
	}
	if len(methods) == 0 {
		methods = []string{"GET", "POST"}
	}
	patterns := []string{pattern}
	// For net/http it is a prefix. A router that names its handlers has patterns for that.
	if route.Guessed && route.Function == "" && strings.HasSuffix(pattern, "/") {
		patterns = append(patterns, pattern+"*")
	}
	for _, pattern := range patterns {
		for _, method := range methods {
			if slices.Contains([]string{"GET", "POST", "PUT", "PATCH", "DELETE"}, method) {
				w := a.way(method, pattern, route.Guessed)
				w.handlers, w.installed = append(w.handlers, route.Handlers...), route.Installed
			}
		}
	}
}

// concrete finds the way of a link or of a form's action, and takes its values as choices.
func (a *atlas) concrete(method, link string) *way {
	route, query, _ := strings.Cut(link, "?")
	w := a.byName[method+" "+route]
	for i := 0; w == nil && i < len(a.ways); i++ {
		// A guessed pattern may be a prefix, under which the handler tells paths apart by itself.
		if other := a.ways[i]; other.method == method && !strings.Contains(other.path, "{rest") {
			if values, matches := other.match(route); matches {
				w = other
				for f, value := range values {
					value, _ = url.PathUnescape(value)
					w.add(f, value)
				}
			}
		}
	}
	if w == nil {
		w = a.wayOfLink(method, route)
	}
	values, _ := url.ParseQuery(query)
	for _, name := range sortedKeys(values) {
		w.add(field{inQuery, name}, values.Get(name))
	}
	return w
}

// wayOfLink takes a number in a path for a field, so that a list of rows is one way.
func (a *atlas) wayOfLink(method, route string) *way {
	segments, values := strings.Split(route, "/"), map[string]string{}
	for i, segment := range segments {
		if segment != "" && strings.Trim(segment, digits) == "" {
			name := "id" + strings.Repeat("_", len(values))
			segments[i], values[name] = "{"+name+"}", segment
		}
	}
	return a.wayAt(method, strings.Join(segments, "/"), true, func(w *way) {
		for _, name := range sortedKeys(values) {
			w.add(field{inPath, name}, values[name])
		}
	})
}

// addReply takes in the links and forms of each page in a reply. What echoes a marker is no way in.
func (a *atlas) addReply(reply *request.Reply) {
	for _, hop := range reply.Hops() {
		for _, line := range hop.Header.Values("Set-Cookie") {
			pair, _, _ := strings.Cut(line, ";")
			if name, value, _ := strings.Cut(pair, "="); a.cookies[name] == "" && !holdsMarker(value) {
				if a.cookies[name] = value; a.cookiePage == "" && hop.Status == http.StatusOK && !holdsMarker(hop.Path) {
					a.cookiePage = hop.Path
				}
			}
		}
		// An error page's links and forms are a debugger's.
		if holdsMarker(hop.Path) && hop.Page.Forms == nil || hop.Status >= http.StatusInternalServerError {
			continue
		}
		for _, link := range append(slices.Clip(hop.Page.Links), hop.Path) {
			isOwn := link == hop.Path && (hop == reply.First() || hop.Status == http.StatusNotFound)
			if !a.followed[link] && !isOwn && !holdsMarker(link) && !isAsset(link) && !loops(link) {
				a.followed[link] = true
				a.concrete("GET", link)
			}
		}
		for _, form := range hop.Page.Forms {
			if !holdsMarker(form.Action) {
				a.addForm(hop.Path, form)
			}
		}
		for _, script := range hop.Page.Scripts {
			if !slices.Contains(a.scripts, script) && !strings.Contains(script, ".min.") {
				a.scripts = append(a.scripts, script)
			}
		}
		for _, code := range hop.Page.Code {
			a.addScript(code)
		}
		if hop.Page.Token != "" && !holdsMarker(hop.Path) {
			a.tokenPage = hop.Path
		}
	}
}

func (a *atlas) addForm(page string, form request.Form) {
	if form.Method != http.MethodGet && !slices.Contains([]string{"PUT", "PATCH", "DELETE"}, form.Method) {
		form.Method = "POST"
	}
	w, in := a.concrete(form.Method, form.Action), inQuery
	if w.hasBody() {
		in = inBody
		w.accept(map[bool]encoding{false: asForm, true: asMultipart}[form.Multipart])
	}
	for _, control := range form.Controls {
		f, values := field{in, control.Name}, []any{}
		// What a page shows in a text field later is what was stored there, and no further choice.
		isStored := slices.Contains([]string{"", "text", "textarea"}, control.Type) && len(w.choices[f]) > 0
		for _, value := range control.Values {
			if !isStored && !holdsMarker(value) && strings.TrimSpace(value) != "" {
				values = append(values, value)
			}
		}
		switch isToken := looksLikeToken(control.Name); {
		case control.Type == "file":
			w.addUpload(control.Name)
		case control.Type == "hidden" && isToken && w.hasBody():
			if a.tokens[control.Name] = true; !holdsMarker(page) {
				a.tokenPage = page
				if route(page) != route(form.Action) && w.page == "" {
					w.page = page
				}
			}
		default:
			w.add(f, append(values, typicalOf(control.Type))...)
		}
	}
}

func looksLikeToken(name string) bool {
	return request.IsToken(name) || strings.Contains(name, "token") || strings.Contains(name, "nonce")
}

var scriptCall = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile("(?:fetch|\\.(?:get|post|put|patch|delete|getJSON|load)|url\\s*[:=]|\\.open\\([^,]*,)\\s*\\(?\\s*[\"'`](/[\\w/.?=&${}-]*)")
})

// addScript finds the paths that a page's script asks for.
func (a *atlas) addScript(code string) {
	for _, found := range scriptCall().FindAllStringSubmatch(code, 50) {
		if link := regexp.MustCompile(`\$\{[^}]*\}?`).ReplaceAllString(found[1], "1"); !a.followed[link] && !isAsset(link) {
			a.followed[link] = true
			a.concrete("GET", link)
			a.concrete("POST", link)
		}
	}
}

// loops picks a path that repeats a word. Where one handler serves every path, its links and redirects never end.
func loops(link string) bool {
	words := slices.DeleteFunc(strings.Split(route(link), "/"), func(word string) bool { return strings.Trim(word, digits) == "" })
	return len(words) > len(distinct(words))+1
}

func isAsset(link string) bool {
	return !strings.Contains(link, "?") && slices.Contains([]string{
		".css", ".js", ".map", ".png", ".jpg", ".jpeg", ".gif", ".svg", ".ico", ".webp", ".woff", ".woff2", ".ttf", ".mp4", ".pdf", ".zip",
	}, strings.ToLower(path.Ext(link)))
}

func route(link string) string {
	path, _, _ := strings.Cut(link, "?")
	return path
}

// addReads gives a way the fields that its handler asked for.
func (a *atlas) addReads(w *way, reads []probe.Read) {
	for _, read := range reads {
		name := strings.Join(read.Name, nesting)
		f, isPosted := field{inBody, name}, slices.Contains([]string{"form", "json", "posted", "file", "body"}, read.In)
		switch {
		case len(read.Name) > 6, request.IsToken(name), a.tokens[name], holdsMarker(name):
		case read.In == "header" && strings.EqualFold(name, "cookie"):
			for _, name := range sortedKeys(a.cookies) {
				w.add(field{inCookie, name})
			}
		case read.In == "header":
			if name = http.CanonicalHeaderKey(name); !isPlumbing(name) {
				w.add(field{inHeader, name}, read.Values...)
			}
		case read.In == "cookie" && name != "":
			w.add(field{inCookie, read.Name[0]}, read.Values...)
		case name != "" && (read.In == "query" || !w.hasBody() && (read.In == "field" || read.In == "posted")):
			w.add(field{inQuery, name}, read.Values...)
		case !w.hasBody():
		case read.In == "body":
			w.add(field{in: asBody})
			w.accept(asJSON)
			w.accept(asRaw)
		case read.In == "file" && name != "":
			w.addUpload(read.Name[0])
		case read.In == "file":
			w.accept(asMultipart)
		case read.In == "json" && name == "":
			w.accept(asJSON)
		case name != "":
			// It may be the query's, but a server that compares whole URLs knows no path with a query.
			if twin := (field{inQuery, name}); !isPosted && !slices.Contains(w.fields, f) && !slices.Contains(w.fields, twin) {
				w.unsent[twin] = true
				w.add(twin, read.Values...)
			}
			w.add(f, read.Values...)
			if read.In != "form" && (read.In != "posted" || len(w.encodings) == 0) {
				w.accept(map[bool]encoding{false: asForm, true: asJSON}[isPosted])
			}
		}
	}
}

// isPlumbing names the headers that say how a request is sent, and not what it asks.
func isPlumbing(header string) bool {
	return strings.HasPrefix(header, "Content-") || strings.HasPrefix(header, "If-") || strings.HasPrefix(header, "Sec-") ||
		strings.ContainsAny(header, " :"+nesting) || slices.Contains([]string{
		"", "Accept", "Accept-Encoding", "Cache-Control", "Connection", "Cookie", "Expect", "Host", "Range", "Transfer-Encoding", "Upgrade",
	}, header)
}
