package request

import (
	"bytes"
	"cmp"
	"net"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"golang.org/x/net/html"
)

// Page is what an HTML reply offers a visitor. Its paths are those within the application.
type Page struct {
	Links []string
	Forms []Form
	// Scripts are the paths of its script files, and Code is its inline scripts.
	Scripts []string
	Code    []string
	// Token is the content of a meta element for a CSRF token.
	Token string
	// Text is the start of what it shows.
	Text string
}

// Form is one form of a page.
type Form struct {
	Method string
	// Action is a path, with its query.
	Action    string
	Multipart bool
	Controls  []Control
}

// Control is a named field of a form. Type is an input's, or select, textarea or submit.
type Control struct {
	Name, Type string
	// Values holds the field's own value, or its choices.
	Values []string
}

// AsksPassword reports whether the form has a password field.
func (f Form) AsksPassword() bool {
	return slices.ContainsFunc(f.Controls, func(c Control) bool { return c.Type == "password" })
}

// Within resolves a link on the page at base, and reports whether it stays in the application at address.
func Within(address, base, link string) (path string, within bool) {
	from, err := url.Parse("http://" + address + base)
	if err != nil {
		return "", false
	}
	// A browser takes a backslash for a slash, so /\example.org leaves the application.
	to, err := from.Parse(strings.ReplaceAll(strings.TrimSpace(link), `\`, "/"))
	if err != nil || to.Scheme != "http" && to.Scheme != "https" || strings.HasPrefix(strings.TrimSpace(link), "///") {
		return "", false
	}
	ip := net.ParseIP(to.Hostname())
	local := to.Hostname() == "localhost" || ip.IsLoopback() || ip.IsUnspecified()
	return to.RequestURI(), local && to.Port() == from.Port()
}

type pageReader struct {
	address, path string
	page          Page
	// inForm says that the last of the page's forms is open, and inside is the element whose text comes next.
	inForm bool
	inside string
}

func readPage(address string, reply *Reply) Page {
	if !strings.Contains(cmp.Or(reply.Header.Get("Content-Type"), http.DetectContentType(reply.Body)), "html") {
		return Page{}
	}
	r := pageReader{address: address, path: reply.Path}
	tokens := html.NewTokenizer(bytes.NewReader(reply.Body))
	for tokens.Next() != html.ErrorToken {
		switch token := tokens.Token(); token.Type {
		case html.StartTagToken, html.SelfClosingTagToken:
			r.open(token)
		case html.EndTagToken:
			r.inForm, r.inside = r.inForm && token.Data != "form", ""
		case html.TextToken:
			r.text(token.Data)
		default:
		}
	}
	return r.page
}

func (r *pageReader) open(token html.Token) {
	attributes := map[string]string{}
	for _, attribute := range token.Attr {
		attributes[attribute.Key] = attribute.Val
	}
	link := func(links *[]string, key string) {
		if path, within := Within(r.address, r.path, attributes[key]); within && attributes[key] != "" {
			*links = append(*links, path)
		}
	}
	switch r.inside = token.Data; token.Data {
	case "a", "area":
		link(&r.page.Links, "href")
	case "iframe", "img":
		link(&r.page.Links, "src")
	case "script":
		link(&r.page.Scripts, "src")
	case "meta":
		if IsToken(attributes["name"]) && !strings.Contains(attributes["name"], "param") {
			r.page.Token = attributes["content"]
		}
	case "form":
		r.openForm(attributes)
	case "input", "textarea", "select", "button":
		r.addControl(token.Data, attributes)
	case "option":
		if value, given := attributes["value"]; given {
			r.addValue("select", value)
			r.inside = ""
		}
	}
}

func (r *pageReader) openForm(attributes map[string]string) {
	var action string
	if action, r.inForm = Within(r.address, r.path, attributes["action"]); r.inForm {
		r.page.Forms = append(r.page.Forms, Form{
			Method: cmp.Or(strings.ToUpper(attributes["method"]), "GET"), Action: action,
			Multipart: strings.HasPrefix(strings.ToLower(attributes["enctype"]), "multipart"),
		})
	}
}

func (r *pageReader) addControl(element string, attributes map[string]string) {
	if !r.inForm || attributes["name"] == "" {
		r.inside = ""
		return
	}
	control := Control{Name: attributes["name"], Type: element}
	switch element {
	case "input":
		control.Type = cmp.Or(strings.ToLower(attributes["type"]), "text")
	case "button":
		control.Type = "submit"
	}
	if value, given := attributes["value"]; given {
		control.Values = []string{value}
	}
	form := &r.page.Forms[len(r.page.Forms)-1]
	if i := slices.IndexFunc(form.Controls, func(c Control) bool { return c.Name == control.Name }); i >= 0 {
		form.Controls[i].Values = append(form.Controls[i].Values, control.Values...)
		return
	}
	form.Controls = append(form.Controls, control)
}

// addValue gives a value to the open form's last control, if that is of this type.
func (r *pageReader) addValue(kind, value string) {
	if !r.inForm {
		return
	}
	if controls := r.page.Forms[len(r.page.Forms)-1].Controls; len(controls) > 0 && controls[len(controls)-1].Type == kind {
		last := &controls[len(controls)-1]
		last.Values = append(last.Values, value)
	}
}

func (r *pageReader) text(text string) {
	const enough = 200
	switch r.inside {
	case "script":
		r.page.Code = append(r.page.Code, text)
	case "option":
		r.addValue("select", strings.TrimSpace(text))
	case "textarea":
		r.addValue("textarea", text)
	case "style":
	default:
		if len(r.page.Text) < enough {
			r.page.Text = strings.Join(strings.Fields(r.page.Text+" "+text), " ")
		}
	}
}
