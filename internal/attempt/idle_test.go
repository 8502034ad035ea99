package attempt

import (
	"testing"

	"proofgate/internal/finding"
	"proofgate/internal/oracle"
	"proofgate/internal/place"
)

func TestWhichCallsMustShowInTheLog(t *testing.T) {
	for _, c := range []struct{ file, head, line, want string }{
		{"a.py", "import os", "x = y if dry else os.system(c)", "os.system"},
		{"a.py", "from subprocess import run", "run(c, shell=True)", "run"},
		{"a.py", "import os", "run(c)", ""},
		{"a.py", "import os", "eval(c)", "eval"},
		{"a.py", "from calc import eval", "eval(c)", ""},
		{"a.py", "import ast", "ast.literal_eval(c), model.eval(), 'eval(c)'", ""},
		{"a.js", `const { exec } = require("child_process")`, "if (live) exec(c)", "exec"},
		{"a.js", `const cp = require("child_process")`, "/a+/.exec(c), pattern.exec(c)", ""},
		{"a.js", "", `require("child_process").execSync(c)`, ".execSync"},
		{"a.go", "package a", `var c = exec.Command("sh")`, "exec.Command"},
	} {
		file := place.Parse(c.file, []byte(c.head+"\n"+c.line+"\n"))
		if got := sinkNamed(oracle.Spec{Type: oracle.CommandExecution}, file, finding.Span{First: 2, Last: 2}); got != c.want {
			t.Errorf("%s: got %q, want %q", c.line, got, c.want)
		}
	}
}

func TestAHelperMayMakeTheStatementsCall(t *testing.T) {
	const source = "import os\nclass A:\n    def sh(self, c):\n        return c if DRY else os.system(c)\n    def ping(self, h):\n        return self.sh('ping ' + h)\n"
	file := place.Parse("a.py", []byte(source))
	if got := askedAt(oracle.Spec{Type: oracle.CommandExecution}, file, file.At(6)).sinks; got != (IdleSink{InFunction: "os.system"}) {
		t.Errorf("got %+v", got)
	}
}
