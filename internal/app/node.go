package app

import (
	"encoding/json"
	"path"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"proofgate/internal/place"
)

const node = "{{NODE}}"

func (p project) scripts(dir string) map[string]string {
	var manifest struct{ Scripts map[string]string }
	_ = json.Unmarshal([]byte(p.text(path.Join(".", dir, "package.json"))), &manifest) // A broken one has no scripts.
	return manifest.Scripts
}

func nodeStarts(p project) (starts []start) {
	listens := regexp.MustCompile(`(?m)^[ \t]*(?:[^/*\s].*)?\.listen\(`)
	isServer := regexp.MustCompile(`express|createServer|[fF]astify|[kK]oa|NestFactory|hapi|\bapp\b`)
	exportsApp := regexp.MustCompile(`(?m)^(?:module\.exports\s*=|export default)\s*app\b`)
	// unserved are applications that a host is meant to serve.
	var unserved []start
	served := map[string]bool{}
	for _, file := range p.files {
		if place.LanguageOf(file) != place.JavaScript && path.Base(file) != "www" || place.IsTest(file) || within(file, "public", "static") != "" {
			continue
		}
		text := p.text(file)
		if strings.Contains(text, "express()") && !strings.Contains(text, ".listen(") && exportsApp.MatchString(text) {
			dir := p.nearest(path.Dir(file), "package.json")
			listen := "import(" + strconv.Quote("./"+relative(dir, file)) + ").then((app) => app.default.listen(0))"
			unserved = append(unserved, start{entry: file, dir: dir, run: []string{node, "-e", listen}, language: place.JavaScript, rank: 50})
		}
		if !strings.Contains(text, ".listen(") || !listens.MatchString(text) || !isServer.MatchString(text) {
			continue
		}
		dir := p.nearest(path.Dir(file), "package.json")
		s := start{entry: file, dir: dir, run: []string{node, relative(dir, file)}, language: place.JavaScript, rank: 10 + usualName(file)}
		s.sure = regexp.MustCompile(`(?m)^[\w(].*\.listen\(`).MatchString(text)
		served[dir] = served[dir] || len(likeliest([]start{s}, "", "")) > 0 || dir == path.Dir(file)
		starts = append(starts, s)
	}
	for _, file := range p.files {
		if dir := path.Dir(file); path.Base(file) == "package.json" && served[dir] {
			for rank, name := range []string{"start", "dev"} {
				if script := p.scripts(dir)[name]; script != "" {
					s := scriptStart(name, script)
					s.entry, s.dir, s.rank, s.sure = file, dir, 30*rank, rank == 0
					starts = slices.DeleteFunc(starts, func(other start) bool {
						return other.dir == dir && other.rank > s.rank && slices.Equal(other.run, s.run)
					})
					starts = append(starts, s)
				}
			}
		}
	}
	return append(starts, slices.DeleteFunc(unserved, func(s start) bool { return served[s.dir] })...)
}

// scriptStart does without npm and the file watchers where it can, since each is a Node process more in every attempt.
func scriptStart(name, script string) start {
	s := start{language: place.JavaScript, run: []string{"npm", "run", name}}
	// Output that goes to a file could not say why a start failed.
	toFiles, variables := regexp.MustCompile(`(\s+[12&]?>>?\s*(&\d|[\w./-]+))+\s*$`), regexp.MustCompile(`^(\w+=[\w:*,-]*\s+)+`)
	script = toFiles.ReplaceAllString(script, "")
	if strings.ContainsAny(variables.ReplaceAllString(script, ""), "\"'\\$&|;<>*`(") {
		return s
	}
	words, env := slices.DeleteFunc(strings.Fields(script), func(word string) bool { return word == "cross-env" || word == "--watch" }), map[string]string{}
	for len(words) > 0 && strings.Contains(words[0], "=") {
		name, value, _ := strings.Cut(words[0], "=")
		env[name], words = value, words[1:]
	}
	if len(words) > 1 && words[0] == "node" || len(words) == 2 && words[0] == "nodemon" && path.Ext(words[1]) != ".ts" {
		words[len(words)-1] = strings.TrimPrefix(words[len(words)-1], "./")
		s.run, s.env = append([]string{node}, words[1:]...), env
	}
	return s
}

// nodeSetup finds the scripts that build what starts, and that make and fill the database.
func nodeSetup(p project, o Options) (commands [][]string) {
	scripts := p.scripts(o.Dir)
	built := regexp.MustCompile(`\b(?:dist|build|out|lib)/[\w./-]+`).FindString(strings.Join(o.Run, " ") + " " + scripts["start"])
	names := []string{"db:create", "db:init", "init-db", "initdb", "db:setup", "migrate", "db:migrate", "seed", "db:seed"}
	if entry := path.Join(o.Dir, built); built != "" && !p.has(entry) && !p.has(entry+".js") {
		names = slices.Insert(names, 0, "build")
	}
	if o.Run[0] == node {
		names = append(names, "prestart")
	}
	for _, name := range names {
		if scripts[name] != "" {
			commands = append(commands, []string{"npm", "run", name})
		}
	}
	return commands
}
