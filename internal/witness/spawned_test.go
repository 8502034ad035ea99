package witness

import (
	"encoding/json"
	"testing"
)

var commandCases = []struct {
	script         string
	changes, reads reach
}{
	{"touch /o/canary", direct, unrelated},
	{"touch ../o/./canary", direct, unrelated},
	{"touch /o/canary2 /other/canary", mentioned, unrelated},
	{"echo $(touch${IFS}/o/canary)", direct, unrelated},
	{"echo 'x; touch /o/canary'", unrelated, unrelated},
	{"echo 'touch /o/canary' | sh", direct, unrelated},
	{`env A=1 timeout 5 bash -lc 'F=/o/canary; date >"$F"'`, direct, unrelated},
	{`sh -c 'mkdir "$1"' sh /o/canary`, direct, unrelated},
	{"dd if=/dev/null of=/o/canary", direct, unrelated},
	{"until test -e /o/canary; do ls /o/canary; done; rm -f /o/canary; cp /o/canary x", unrelated, unrelated},
	{`perl -e 'open F, ">/o/canary"'`, direct, unrelated},
	{`perl -e 'use Net; Net::ping("x; touch /o/canary")'`, handed, unrelated},
	{"./touch /o/canary", handed, unrelated},
	{"make OUT=/o/canary", handed, unrelated},
	{"curl 'http://localhost:80/?q=;touch+/o/canary'", mentioned, unrelated},
	{"touch '/o/canary", handed, unrelated},
	{"base64 /o/secret", unrelated, direct},
	{"ping 'x; cat /o/secret'", unrelated, mentioned},
	{"curl -s http://127.0.0.1:4000/n", unrelated, direct},
	{"echo n >/dev/tcp/127.0.0.1/4000", unrelated, direct},
	{"curl http://localhost:80/?url=http://127.0.0.1:4000/n", unrelated, mentioned},
	{"curl -d http://127.0.0.1:4000/n localhost:80", unrelated, handed},
}

func commandWatch() Watch {
	return Watch{Canaries: []string{"/o/canary"}, SecretFiles: []string{"/o/secret"}, CallbackPort: 4000}
}

func TestReachOfShellCommands(t *testing.T) {
	for _, test := range commandCases {
		changes, reads := command{Argv: []string{"/bin/sh", "-c", test.script}, Cwd: "/repo"}.reach(commandWatch(), false)
		if changes != test.changes || reads != test.reads {
			t.Errorf("%s: got %d, %d", test.script, changes, reads)
		}
	}
}

// The workload can write anything to the log.
func FuzzReadWitness(f *testing.F) {
	for _, test := range commandCases {
		f.Add(test.script, `{"op":"change","python":["/repo/a.py:1:f"]}`)
	}
	header, _ := json.Marshal(commandWatch())
	f.Fuzz(func(t *testing.T, script, last string) {
		spawn, _ := json.Marshal(oldEvent{Op: "spawn", Node: []string{"f (/repo/a.js:1:1)"}, command: command{Argv: []string{"sh", "-c", script}}})
		call, known := ReadWitness([]byte(string(header) + "\n" + `{"op":"start"}` + "\n" + string(spawn) + "\n" + last))
		if known == (len(call.Stack) == 0) || len(call.Stack) > 256+1 {
			t.Errorf("got %v, %+v", known, call)
		}
	})
}
