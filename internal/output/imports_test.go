package output

import "testing"

func TestImports(t *testing.T) {
	for _, c := range []struct {
		file, source, laid string
		want               bool
	}{
		{"app.py", "import os, shlex as s\n", "shlex.py", true},
		{"app.py", "def f():\n    from urllib.parse import quote\n", "urllib/__init__.py", true},
		{"app/net.py", "from .util import quote\n", "util.py", false},
		{"app/net.py", "from app.util import quote\n", "util.py", false},
		{"app.py", "import os  # not shlex, shlex\n", "shlex.py", false},
		{"lib/app.js", `const q = require("./esc")`, "lib/esc.js", true},
		{"lib/app.js", `const q = require("./esc")`, "esc.js", false},
		{"lib/app.mjs", `import q from 'quote'`, "lib/node_modules/quote/index.js", true},
	} {
		if got := Imports(c.file, c.source, ModuleOf(c.laid)); got != c.want {
			t.Errorf("%+v: got %v", c, got)
		}
	}
}
