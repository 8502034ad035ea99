package generate

import (
	"cmp"
	"encoding/json"
	"errors"
	"path"
	"slices"
	"strconv"
	"strings"

	"proofgate/internal/oracle"
	"proofgate/internal/repro"
	"proofgate/internal/setup/source"
)

// service is the server that a reproducer starts.
type service struct {
	Run  []string
	Port int
	// NodeOptions is its NODE_OPTIONS.
	NodeOptions string
}

// planService attacks a running server. A class's own plan does not apply, since it plants what it needs from inside the process.
func (p *plan) planService() error {
	request, err := p.chooseRequest()
	if err != nil {
		return err
	}
	p.Service = &service{Run: p.serverCommand()}
	if p.Service.Port, err = p.findPort(); err != nil {
		return err
	}
	p.Lang, p.Benign = string(p.language()), p.Given.Benign
	if request.target == inputPlaceholder {
		p.Benign = cmp.Or(p.Benign, "/")
	}
	if p.Benign == "" {
		p.gap("give an ordinary input that takes the same way through the server as the attacks, and is answered with a status of 2xx")
		p.Benign = ordinary
	}
	p.attackService(request)
	for i, attack := range p.Attacks {
		p.Attacks[i] = request.encode(attack)
	}
	p.Benign = request.encode(p.Benign)
	p.takeGivenInputs(request.encode)
	p.Served = "proofgate: status 2"
	p.Run = request.command(p.Service.Port, json.Valid([]byte(p.Benign)))
	return nil
}

// chooseRequest has the input be the whole target where nothing else is needed to reach the bug.
func (p *plan) chooseRequest() (httpRequest, error) {
	givenAsTargets := p.Given.HasAttacks() && !slices.ContainsFunc(p.Given.Attacks, func(attack string) bool { return !strings.HasPrefix(attack, "/") })
	if p.Given.Request == "" && !givenAsTargets && (p.dependency == nil || !p.Is(pathTraversal) || p.Given.HasAttacks()) {
		return httpRequest{}, errors.New("say where the server takes the input\nadd --request 'GET /files?name={{INPUT}}' or --request 'POST /import {{INPUT}}', with your own route")
	}
	return parseRequest(cmp.Or(p.Given.Request, inputPlaceholder))
}

// serverCommand builds a Go server once, since go run would compile it for each attempt, and hide how it ends.
func (p *plan) serverCommand() []string {
	words := strings.Fields(p.Given.Serve)
	switch {
	case strings.ContainsAny(p.Given.Serve, "\"'\\$&|;<>*~") || strings.Contains(words[0], "="):
		return []string{"sh", "-c", p.Given.Serve}
	case len(words) > 2 && words[0] == "go" && words[1] == "run" && !strings.HasPrefix(words[2], "-"):
		end := 3
		for end < len(words) && strings.HasSuffix(words[end], ".go") {
			end++
		}
		p.Build = goCommand("build", ".", append([]string{"-o", program}, words[2:end]...)...)
		return append([]string{"./" + program}, words[end:]...)
	}
	return words
}

// findPort looks in the command, the start script, the files that those name and the flagged file.
// A wrong guess cannot refute anything: the server is then never ready.
func (p *plan) findPort() (int, error) {
	if p.Given.Port != 0 {
		return p.Given.Port, nil
	}
	command := p.Given.Serve
	if strings.HasPrefix(command, "npm ") {
		dir, _ := p.project.Nearest(path.Dir(p.File), "package.json")
		command += " " + submatch(`"start"\s*:\s*"(.*)`, p.project.Text(path.Join(dir, "package.json")))
	}
	texts := []string{command}
	for _, word := range pattern(`[\w./-]+`).FindAllString(command, -1) {
		for _, name := range []string{path.Clean(word), path.Join(word, "main.go")} {
			if source.LanguageOf(name) != "" {
				texts = append(texts, p.project.Text(name))
			}
		}
	}
	for _, text := range append(texts, p.source.Text) {
		if port, err := strconv.Atoi(submatch(`(?i)(?:\s-p|(?:\b|_)port\b[^\d\n]{0,30}|listen\w*\([^\d\n]{0,30}|(?:"|localhost|\.\d):|\.\d", )\s*([1-9]\d{3,4})\b`, text)); err == nil {
			return port, nil
		}
	}
	return 0, errors.New("the server's port could not be worked out\ngive it with --port")
}

func (p *plan) attackService(request httpRequest) {
	switch p.Kind {
	case pathTraversal:
		p.attackServedFiles(request)
	case commandInjection:
		p.Oracle, p.Attacks = oracle.CommandExecution, shellAttacks(p.Benign, "")
	case codeInjection:
		if p.Oracle, p.Attacks = oracle.CommandExecution, pythonCodeAttacks(); p.language() == source.JavaScript {
			p.Attacks = javaScriptCodeAttacks()
		}
	case requestForgery:
		p.Oracle, p.Attacks = oracle.OutboundCallback, loopbackURLs("http://", "")
	case sqlInjection:
		p.gap("start any database under service, and have setup plant {{SECRET}} in a row that the ordinary input cannot reach")
		p.askForAttacks(oracle.UnauthorizedDBRead)
	case deserialisation:
		p.askForAttacks(oracle.CommandExecution)
	case slowPattern:
		p.askForAttacks(oracle.ResourceExhaustion)
	case crash, memoryError:
		if p.askForAttacks(oracle.CrashSanitizer); p.language() == source.JavaScript {
			const name = "proofgate_abort.cjs"
			p.addScript(name, "abort.cjs.tmpl")
			p.Service.NodeOptions = `--require "{{ROOT}}/` + name + `"`
		}
	default:
		p.planOther()
	}
}

func (p *plan) askForAttacks(judge oracle.Type) {
	p.Oracle, p.Attacks = judge, []string{repro.FillInMarker}
}

func (p *plan) attackServedFiles(request httpRequest) {
	p.Oracle = oracle.FileDisclosure
	if request.method != "" && request.method != "GET" {
		p.gap("these attacks read a file: if the request writes one, aim them at {{CANARY}}, and judge by filesystem_mutation")
	}
	start, steps := "", []string{"../", "....//"}
	if request.target == inputPlaceholder {
		start = "/"
	}
	if request.inPath() {
		steps = append(steps, "%2e%2e/", "..%2f")
	}
	for _, step := range steps {
		p.Attacks = append(p.Attacks, start+strings.Repeat(step, climbs)+".{{SECRET_FILE}}")
	}
	p.Attacks = append(p.Attacks, start+"{{SECRET_FILE}}")
}
