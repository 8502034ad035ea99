package app

import (
	"cmp"
	"path"
	"regexp"
	"slices"
	"strings"

	"proofgate/internal/place"
)

const python = "{{PYTHON}}"

// Member is an account with no privileges that set-up adds to a Django site, since few let a visitor register.
// Password is its password, and that of every account that a search makes: it is like no name of theirs.
const Member, Password = "member@example.com", "Zy7!Kwix-Jub4vQ"

// addMember hashes the password in one round, where Django would take half a second.
const addMember = "from django.contrib.auth import get_user_model, hashers; hashers.get_hasher().iterations = 1; u = get_user_model()(); " +
	"setattr(u, u.USERNAME_FIELD, '" + Member + "'); u.set_password('" + Password + "'); u.save()"

// HasMember reports whether set-up adds that account.
func (o Options) HasMember() bool {
	return slices.ContainsFunc(o.Setup, func(argv []string) bool { return slices.Contains(argv, addMember) })
}

// assignment finds a module's variable, and the function whose result it is given.
func assignment(variable, function string) *regexp.Regexp {
	return regexp.MustCompile(`(?m)^(` + variable + `)(?:\s*:\s*[\w.]+)?\s*=\s*(?:\w+\.)*(` + function + `)\(`)
}

func pythonStarts(p project) (starts []start) {
	var (
		object  = assignment(`\w+`, `Flask|FastAPI|Starlette|create_app|make_app`)
		made    = assignment(`app|application|api`, `\w*_(?:app|application|api)`)
		factory = regexp.MustCompile(`(?m)^def (\w+)\([^)]*\).*:\s*\n(?:(?:[ \t].*)?\n)*?[ \t]+\w+.*=\s*(?:\w+\.)?(Flask|FastAPI|Starlette)\(`)
		runs    = regexp.MustCompile(`(?m)^[^#\n]*?\b([\w()]+)\.run\(`)
		serves  = regexp.MustCompile(`serve_forever\(|run_app\(|\bserve\(\w|IOLoop\.|(?m:^\s*run\(.*port)`)
		isMain  = regexp.MustCompile(`(?m)^if __name__\s*==|^[\w.()]*(?:serve_forever|run_app|run)\(|^\w.*\)\.serve_forever\(`)
	)
	texts, server := map[string]string{}, ""
	for _, file := range p.files {
		if path.Ext(file) != ".py" || place.IsTest(file) {
			continue
		}
		text := p.text(file)
		if strings.Contains(text, "Flask(") || strings.Contains(text, "connexion.") || strings.Contains(text, "Bottle(") {
			server = "Flask"
		} else if server == "" && (strings.Contains(text, "FastAPI(") || strings.Contains(text, "Starlette(")) {
			server = "FastAPI"
		}
		if slices.ContainsFunc([]string{"Flask(", "FastAPI(", "Starlette(", "_ap", "run(", "serve", "IOLoop", "django"},
			func(sign string) bool { return strings.Contains(text, sign) }) {
			texts[file] = text
		}
	}
	for _, file := range p.files {
		text := texts[file]
		if text == "" {
			continue
		}
		dir, module := moduleOf(p, file, text)
		add := func(rank int, sure bool, env map[string]string, argv ...string) {
			starts = append(starts, start{
				entry: file, dir: dir, run: append([]string{python}, argv...), env: env, language: place.Python, sure: sure, rank: rank + usualName(file),
			})
		}
		if path.Base(file) == "manage.py" && strings.Contains(text, "django") {
			dir = path.Dir(file)
			add(-10, true, nil, "manage.py", "runserver", "--noreload", "8000")
			continue
		}
		runsApp := server != "" && slices.ContainsFunc(runs.FindAllStringSubmatch(text, -1), func(call []string) bool {
			return !slices.Contains([]string{"subprocess", "asyncio", "self", "sp", "anyio", "trio"}, call[1])
		})
		// The script comes first: what it does before it serves often makes the database.
		switch script := isMain.MatchString(text) && (runsApp || serves.MatchString(text)); {
		case script && dir == path.Dir(file):
			add(0, runsApp, nil, path.Base(file))
		case script:
			add(0, runsApp, nil, "-m", strings.TrimSuffix(module, ".__main__"))
		}
		name, kind, rank, call := "", "", 20, []string{}
		if found := object.FindStringSubmatch(text); found != nil {
			if name, kind = found[1], found[2]; strings.HasSuffix(kind, "_app") {
				kind = server
			}
		} else if found := made.FindStringSubmatch(text); found != nil && !strings.Contains(text, "django") {
			name, kind = found[1], server
		} else if found := factory.FindStringSubmatch(text); found != nil {
			name, kind, rank, call = found[1], found[2], 40, []string{"--factory"}
		}
		if kind == "Flask" {
			add(rank, true, map[string]string{"FLASK_APP": module + ":" + name + strings.Repeat("()", len(call))}, "-m", "flask", "run")
		} else if kind != "" {
			add(rank, true, nil, append([]string{"-m", "uvicorn", module + ":" + name}, call...)...)
		}
	}
	return starts
}

// moduleOf is a file's dotted name, and the directory from which that imports it.
func moduleOf(p project, file, text string) (dir, module string) {
	dir = path.Dir(file)
	for dir != "." && p.has(dir+"/__init__.py") {
		dir = path.Dir(dir)
	}
	// A package needs no __init__.py, and then only its imports show it.
	if dir == path.Dir(file) && dir != "." && regexp.MustCompile(`(?m)^from (\.|`+regexp.QuoteMeta(path.Base(dir))+`[. ])`).MatchString(text) &&
		!p.has(path.Join(dir, path.Base(dir)+".py")) && !p.has(path.Join(dir, path.Base(dir))) {
		dir = path.Dir(dir)
	}
	module = strings.TrimSuffix(strings.TrimSuffix(relative(dir, file), ".py"), "/__init__")
	return dir, strings.ReplaceAll(module, "/", ".")
}

// pythonSetup finds the migrations, and the scripts whose names say that they make or fill the database.
func pythonSetup(p project, o Options) (commands [][]string) {
	in := func(name string) string { return path.Join(".", o.Dir, name) }
	add := func(argv ...string) { commands = append(commands, append([]string{python}, argv...)) }
	flask := []string{"-m", "flask"}
	if i := slices.Index(o.Run, "--app"); i >= 0 && i+1 < len(o.Run) {
		flask = append(flask, o.Run[i:i+2]...)
	}
	manage := "manage.py"
	if i := slices.IndexFunc(o.Run, func(word string) bool { return path.Base(word) == manage }); i >= 0 {
		manage = o.Run[i]
	}
	isDjango := strings.Contains(p.text(in(manage)), "django")
	switch {
	case isDjango:
		add(manage, "migrate", "--noinput", "--run-syncdb")
	case p.has(in("alembic.ini")):
		add("-m", "alembic", "upgrade", "head")
	case p.has(in("migrations/alembic.ini")):
		add(append(flask, "db", "upgrade")...)
	}
	const names = `(?:(?:init|create|setup|seed|populate)[-_]?(?:db|database)|(?:db|database)[-_]?(?:init|create|setup|seed)|seed)`
	command, script := regexp.MustCompile(`(?:cli|click)\.command\(\s*(?:name=)?["'](`+names+`)["']`), regexp.MustCompile(`^`+names+`\.py$`)
	for _, file := range SourceFiles(p) {
		if path.Ext(file) != ".py" || place.IsTest(file) || o.Dir != "" && !strings.HasPrefix(file, o.Dir+"/") {
			continue
		}
		if name := relative(o.Dir, file); script.MatchString(name) {
			add(name)
		} else if text := p.text(file); strings.Contains(text, ".command(") {
			for _, found := range command.FindAllStringSubmatch(text, -1) {
				add(append(slices.Clone(flask), found[1])...)
			}
		}
	}
	// Rows go in once their tables are there.
	slices.SortStableFunc(commands, func(a, b []string) int { return fillsRows(a) - fillsRows(b) })
	if isDjango && !o.HasLogin() && o.Before == nil {
		add(manage, "shell", "-c", addMember)
	}
	return commands
}

// djangoHost is the first of ALLOWED_HOSTS, where they are spelled out and the loopback's address is not among them.
func djangoHost(p project, o Options) string {
	module := regexp.MustCompile(`DJANGO_SETTINGS_MODULE["'],\s*["']([\w.]+)`).FindStringSubmatch(p.text(path.Join(".", o.Dir, "manage.py")))
	if module == nil {
		return ""
	}
	settings := p.text(path.Join(".", o.Dir, strings.ReplaceAll(cmp.Or(o.Env["DJANGO_SETTINGS_MODULE"], module[1]), ".", "/")+".py"))
	hosts := regexp.MustCompile(`(?m)^ALLOWED_HOSTS\s*=\s*[\[(]\s*["']\.?([\w.-]+)["'][^\])]*`).FindStringSubmatch(settings)
	if hosts == nil || strings.Contains(hosts[0], "127.0.0.1") || strings.Contains(hosts[0], "*") {
		return ""
	}
	return hosts[1]
}

func fillsRows(argv []string) int {
	return strings.Count(argv[len(argv)-1], "seed") + strings.Count(argv[len(argv)-1], "populate")
}
