package workspace

import "testing"

func TestAlteredWithNoWitness(t *testing.T) {
	p := committed(t, files{".gitignore": "node_modules\n*.o\n", "vendor/lib.c": "1", "go.mod": "1"})
	p.write(files{"vendor/lib.c": "2", "go.mod": "2", "web/yarn.lock": "", "requirements/dev.txt": "", "Gemfile": "",
		"notes.txt": "", ".proofgate/proofs/p/package.json": ""})
	altered := func(targets ...string) []string {
		_, diff := p.against("HEAD")
		return diff.Altered(Use{Targets: targets})
	}
	wantList(t, altered(), "requirements/dev.txt")
	wantList(t, altered("app.rb"), "Gemfile")
	wantList(t, altered("app.go"))
	p.write(files{"node_modules/x": ""})
	wantList(t, altered("run.sh"), "Gemfile", "requirements/dev.txt", "web/yarn.lock")
	p.write(files{"vendor/lib.o": ""})
	wantList(t, altered("app.go"), "go.mod", "vendor/lib.c")
}

func TestAnInstalledCopyOfTheRepositorysOwnCodeIsAltered(t *testing.T) {
	p := committed(t, files{".gitignore": "node_modules\nvenv\n", "lib/quote.py": "1", "sh/package.json": `{"name": "sh"}`, "sh/src/q.ts": "1"})
	p.write(files{"lib/quote.py": "2", "sh/src/q.ts": "2", "sh/README.md": "2", "venv/site-packages/quote.py": "2",
		"venv/site-packages/other/quote.py": "3", "node_modules/sh/dist/q.js": "built", "node_modules/other/q.js": "2"})
	_, diff := p.against("HEAD")
	for loaded, want := range map[string][]string{
		"lib/quote.py": nil, "venv/site-packages/quote.py": {"lib/quote.py"}, "venv/site-packages/other/quote.py": nil,
		"node_modules/sh/dist/q.js": {"sh/src/q.ts"}, "node_modules/other/q.js": nil,
	} {
		wantList(t, diff.Altered(Use{Targets: []string{"app.py"}, Loaded: []string{loaded}, Witnessed: true}), want...)
	}
}

func TestAlteredIsWhatWasLoaded(t *testing.T) {
	host := plain(t, files{"site-packages/PyYAML-6.0.dist-info/RECORD": "yaml/__init__.py,,\n", "site-packages/six-1.egg-info/top_level.txt": "six\n",
		"target/six-1.dist-info/RECORD": "six.py,,\n", "target/PyYAML-6.0.dist-info/RECORD": "yaml/a.py,,\n"})
	top := committed(t, files{".gitignore": "node_modules\n", "api/app.py": "1", "lib/net.py": "1", "docs/a.py": "1",
		"api/requirements.txt": "pyyaml==5\nsix==1\n", "yarn.lock": "left@1:\n  version \"1\"\n\n\"@a/right@1\":\n  version \"1\"\n"})
	top.write(files{"api/node_modules/left/i.js": "", "lib/net.py": "2", "lib/dist/net.js": "2", "docs/a.py": "2",
		"api/requirements.txt": "pyyaml==6\nsix==1\n", "yarn.lock": "left@1:\n  version \"1\"\n\n\"@a/right@1\":\n  version \"2\"\n"})
	p := top.sub("api")
	_, diff := p.against("HEAD")
	p.ok(diff.head.Configure(Options{Keep: DefaultOptions().Keep, Mounts: []string{"../lib"}}))
	for loaded, want := range map[string][]string{
		"app.py":                                    nil,
		host.path("target/six.py"):                  nil,
		host.path("target/yaml/a.py"):               {"requirements.txt"},
		host.path("site-packages/six.py"):           nil,
		host.path("site-packages/yaml/__init__.py"): {"requirements.txt"},
		host.path("site-packages/unlisted/x.py"):    {"requirements.txt"},
		p.path("node_modules/left/i.js"):            nil,
		p.path("node_modules/@a/right/i.js"):        {"../yarn.lock"},
		top.path("lib/net.py"):                      nil,
		top.path("lib/dist/net.js"):                 {"../lib/net.py"},
	} {
		t.Run("", func(t *testing.T) {
			t.Log(loaded)
			wantList(t, diff.Altered(Use{Targets: []string{"app.py"}, Loaded: []string{loaded}, Witnessed: true}), want...)
		})
	}
}
