package output

import "testing"

func TestLastErrorSkipsWhatEveryErrorEndsWith(t *testing.T) {
	for _, c := range []struct{ stderr, stdout, want string }{
		{"Traceback:\n  File x\nValueError: bad\n", "", "ValueError: bad"},
		{"TypeError: bad\n    at f (a.js:1:1) {\n  code: 1\n}\n\nNode.js v22.1.0\n", "", "TypeError: bad"},
		{"AssertionError: no\n\n------\nRan 2 tests in 0.001s\n\nFAILED (failures=1)\n", "", "AssertionError: no"},
		{"", "FAILED t.py::test_a - assert 1\n1 failed in 0.02s\n", "FAILED t.py::test_a - assert 1"},
		{"  indented only\n", "", "indented only"},
		{"", "anything else\n", ""},
	} {
		if got := LastError(c.stderr, c.stdout); got != c.want {
			t.Errorf("LastError(%q, %q) = %q, want %q", c.stderr, c.stdout, got, c.want)
		}
	}
}

func TestAPathIsNamedAsAPath(t *testing.T) {
	for line, want := range map[string]bool{
		"No module named 'dist'":          true,
		"Cannot find module './dist/a'":   true,
		"No module named 'distutils'":     false,
		"the dist you want was not found": false,
	} {
		if got := namesPath(line, "dist"); got != want {
			t.Errorf("namesPath(%q) = %v", line, got)
		}
	}
}
