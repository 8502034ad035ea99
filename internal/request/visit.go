package request

import (
	"maps"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"time"
)

// visit is what a browser would remember of the application.
type visit struct {
	// cookies are as the server wrote them. Their paths and Secure are ignored: there is one application, on plain HTTP.
	cookies map[string]string
	// tokens holds the last value of each hidden field that is a CSRF token, and token the last of any.
	tokens map[string]string
	token  string
	// formPages has, for the path that a form is sent to, the page that showed it. "" marks a form with nothing hidden.
	formPages map[string]string
	last      *Reply
	python    bool
}

func newVisit() *visit {
	return &visit{cookies: map[string]string{}, tokens: map[string]string{}, formPages: map[string]string{}}
}

// IsToken reports whether a field, cookie or header of this name holds a token against request forgery.
func IsToken(name string) bool {
	name = strings.ToLower(name)
	return strings.Contains(name, "csrf") || strings.Contains(name, "xsrf") ||
		slices.Contains([]string{"_token", "authenticity_token", "__requestverificationtoken"}, name)
}

func (v *visit) learn(reply *Reply) {
	v.last = reply
	server := strings.ToLower(reply.Header.Get("Server"))
	v.python = strings.Contains(server, "python") || strings.Contains(server, "corn") || strings.Contains(server, "waitress")
	for _, line := range reply.Header.Values("Set-Cookie") {
		v.setCookie(line)
	}
	if reply.Page.Token != "" {
		v.token = reply.Page.Token
	}
	for _, form := range reply.Page.Forms {
		for name, value := range form.hidden() {
			v.formPages[route(form.Action)] = reply.Path
			if IsToken(name) || strings.Contains(name, "token") || strings.Contains(name, "nonce") {
				v.tokens[name], v.token = value, value
			}
		}
	}
}

func (v *visit) setCookie(line string) {
	pair, attributes, _ := strings.Cut(line, ";")
	name, value, _ := strings.Cut(pair, "=")
	name = strings.TrimSpace(name)
	// net/http refuses values that frameworks do send, so it reads only the attributes.
	cookie, err := http.ParseSetCookie("a=b;" + attributes)
	if err == nil && (cookie.MaxAge < 0 || cookie.MaxAge == 0 && !cookie.Expires.IsZero() && cookie.Expires.Before(time.Now())) {
		delete(v.cookies, name)
	} else if name != "" {
		v.cookies[name] = strings.TrimSpace(value)
	}
}

func (v *visit) cookieHeader(own map[string]string) string {
	all := maps.Clone(v.cookies)
	for name, value := range own {
		all[name] = encodeCookie(value, v.python)
	}
	var pairs []string
	for _, name := range sortedKeys(all) {
		pairs = append(pairs, name+"="+all[name])
	}
	return strings.Join(pairs, "; ")
}

func (f Form) hidden() map[string]string {
	fields := map[string]string{}
	for _, control := range f.Controls {
		if control.Type == "hidden" && len(control.Values) > 0 {
			fields[control.Name] = control.Values[0]
		}
	}
	return fields
}

// formFor picks, among the last page's forms that are sent to the request's path, the one with most of its fields.
func (v *visit) formFor(r Request) (best Form, found bool) {
	if v.last == nil {
		return Form{}, false
	}
	most := -1
	for _, form := range v.last.Page.Forms {
		shared := 0
		for _, control := range form.Controls {
			if _, isPart := r.Multipart[control.Name]; isPart || r.Form[control.Name] != nil {
				shared++
			}
		}
		if changes(form.Method) && route(form.Action) == route(r.Path) && shared > most {
			best, found, most = form, true, shared
		}
	}
	return best, found
}

// pageOf is the page from which a browser would send a request: the one that shows its form, or else the front page.
func (v *visit) pageOf(r Request) string {
	if _, shown := v.formFor(r); shown {
		return route(v.last.Path)
	}
	return "/"
}

// withTokens adds to a filled request what a page would: its form's hidden fields, or else the last tokens seen.
func (v *visit) withTokens(r Request) Request {
	r = r.Map(verbatim)
	hidden := v.tokens
	if form, found := v.formFor(r); found {
		hidden = form.hidden()
	}
	for name, value := range hidden {
		if r.Form != nil && r.Form[name] == nil {
			r.Form[name] = []string{value}
		}
		if _, given := r.Multipart[name]; r.Multipart != nil && !given {
			r.Multipart[name] = Part{Content: value}
		}
	}
	token := v.token
	for _, name := range sortedKeys(v.cookies) {
		if value, err := url.PathUnescape(v.cookies[name]); err == nil && IsToken(name) && strings.Contains(strings.ToLower(name), "token") {
			token = value
		}
	}
	if token != "" {
		r.Headers = withDefaults(r.Headers, map[string]string{"X-CSRFToken": token, "X-CSRF-Token": token, "X-XSRF-Token": token})
	}
	return r
}

// withDefaults adds the headers that own lacks, in any letter case.
func withDefaults(own, defaults map[string]string) map[string]string {
	all := map[string]string{}
	for _, headers := range []map[string]string{defaults, own} {
		for name, value := range headers {
			all[http.CanonicalHeaderKey(name)] = value
		}
	}
	return all
}
