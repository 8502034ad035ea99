package draft

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"net/url"
	"path"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"proofgate/internal/decode"
	"proofgate/internal/payload"
	"proofgate/internal/place"
	"proofgate/internal/repro"
	"proofgate/internal/request"
	"proofgate/internal/search/library"
	"proofgate/internal/setup/dependency"
	"proofgate/internal/setup/project"
)

const inputPlaceholder = "{{INPUT}}"

// forServer sends the author's request to the author's server. It runs nothing.
func forServer(repository *project.Project, s Subject, class payload.Class, e entry) (d repro.Draft, err error) {
	given := s.Given
	asTargets := given.Attacks != nil && !slices.ContainsFunc(given.Attacks, func(attack string) bool { return !strings.HasPrefix(attack, "/") })
	if given.Request == "" && !asTargets && (e.Path != "" || class.Name != payload.Traversal || given.Attacks != nil) {
		return d, errors.New("say where the server takes the input\nadd --request 'GET /files?name={{INPUT}}' or --request 'POST /import {{INPUT}}', with your own route")
	}
	r, err := parseRequest(cmp.Or(given.Request, inputPlaceholder), given.Benign)
	if err != nil {
		return d, err
	}
	d.Lang, d.Service = string(cmp.Or(dependency.LanguageOf(s.File), e.Language)), &repro.DraftService{}
	if d.Lang == string(place.CLike) {
		d.Lang = ""
	}
	d.Build, d.Service.Run = serverCommand(given.Serve)
	if d.Service.Port = cmp.Or(given.Port, findPort(repository, s, e)); d.Service.Port == 0 {
		return d, errors.New("the server's port could not be worked out\ngive it with --port")
	}
	if r.Path == inputPlaceholder {
		given.Benign = cmp.Or(given.Benign, "/")
	} else if given.Benign == "" {
		d.Comments = append(d.Comments, gap("give a benign input that takes the same way through the server as the attacks"))
	}
	d.Requests = []request.Request{r}
	d = withInputs(d, class, e, given)
	// A traversal's slashes must reach the server as they are, which they do only in a whole target.
	if before, after, found := strings.Cut(r.Path, inputPlaceholder); found && class.Name == payload.Traversal && !strings.Contains(before, "?") {
		for i, attack := range d.Attacks {
			d.Attacks[i] = repro.DraftInput(before) + attack + repro.DraftInput(after)
		}
		d.Benign.Input, d.Requests[0].Path = repro.DraftInput(before)+d.Benign.Input+repro.DraftInput(after), inputPlaceholder
	}
	return d, nil
}

func parseRequest(text, benign string) (r request.Request, err error) {
	match := regexp.MustCompile(`(?s)^\s*(?:([A-Z]+)\s+)?(/\S*|\{\{INPUT\}\})(?:\s+(.*))?$`).FindStringSubmatch(text)
	if match == nil || strings.Count(text, inputPlaceholder) != 1 {
		return r, fmt.Errorf("--request %s is not METHOD TARGET [BODY] with %s in one place\nwrite it as 'GET /files?name=%[2]s' or 'POST /import %[2]s'", decode.Quote(text), inputPlaceholder)
	}
	body := match[3]
	r = request.Request{Method: cmp.Or(match[1], map[bool]string{true: "GET", false: "POST"}[body == ""]), Path: match[2]}
	decoder := json.NewDecoder(strings.NewReader(body))
	decoder.UseNumber()
	form, notForm := url.ParseQuery(body)
	switch isJSON := body != inputPlaceholder && strings.IndexAny(body, "{[") == 0; {
	case body == "", isJSON && decoder.Decode(&r.JSON) == nil:
	case isJSON, body == inputPlaceholder && json.Valid([]byte(benign)):
		r.Body, r.Headers = body, map[string]string{"Content-Type": "application/json"}
	case notForm == nil && strings.Contains(body, "="):
		r.Form = request.Fields(form)
	default:
		r.Body = body
	}
	return r, nil
}

// serverCommand builds a Go server once, since go run would compile it for each attempt, and hide how it ends.
func serverCommand(line string) (build, run []string) {
	words := strings.Fields(line)
	switch {
	case strings.ContainsAny(line, "\"'\\$&|;<>*~") || strings.Contains(words[0], "="):
		return nil, []string{"sh", "-c", line}
	case len(words) > 2 && words[0] == "go" && words[1] == "run" && !strings.HasPrefix(words[2], "-"):
		end := 3
		for end < len(words) && strings.HasSuffix(words[end], ".go") {
			end++
		}
		return library.GoCommand("build", ".", append([]string{"-o", program}, words[2:end]...)...), append([]string{"./" + program}, words[end:]...)
	}
	return nil, words
}

// findPort looks in the command, the start script, the files that those name and the flagged file, and else is 0.
// A wrong guess cannot refute anything: the server is then never ready.
func findPort(repository *project.Project, s Subject, e entry) int {
	command := s.Given.Serve
	if strings.HasPrefix(command, "npm ") {
		dir, _ := repository.Nearest(path.Dir(s.File), "package.json")
		command += " " + submatch(`"start"\s*:\s*"(.*)`, repository.Text(path.Join(dir, "package.json")))
	}
	texts := []string{command}
	for _, word := range regexp.MustCompile(`[\w./-]+`).FindAllString(command, -1) {
		for _, name := range []string{path.Clean(word), path.Join(word, "main.go")} {
			if place.LanguageOf(name) != "" {
				texts = append(texts, repository.Text(name))
			}
		}
	}
	const port = `(?i)(?:\s-p|(?:\b|_)port\b[^\d\n]{0,30}|listen\w*\([^\d\n]{0,30}|(?:"|localhost|\.\d):|\.\d", )\s*([1-9]\d{3,4})\b`
	for _, text := range append(texts, e.Text(e.Whole())) {
		if number, err := strconv.Atoi(submatch(port, text)); err == nil {
			return number
		}
	}
	return 0
}
