//go:build linux

package toolchain

import (
	"fmt"
	"testing"
	"time"

	"proofgate/internal/sandbox"
	"proofgate/internal/testkit"
)

// BenchmarkWitness gives the CPU time of a process without the witness, and what the witness adds.
func BenchmarkWitness(b *testing.B) {
	for _, test := range []struct{ name, program, script string }{
		{"start", "python3", "pass"},
		{"spawn", "python3", "import os; os.system('')"},
		{"start", "node", ""},
		{"spawn", "node", "require('child_process').execSync(':')"},
	} {
		b.Run(fmt.Sprint(test.program, "/", test.name), func(b *testing.B) {
			p, s, program := newProject(b, nil), newScene(b, "canary"), installed(b, test.program)
			p.warm(nil, Request{Lang: "python", Limits: sandbox.DefaultOptions().Limits})
			files := map[string]string{s.root + "/script": test.script}
			for _, file := range p.finder.WitnessBytecode(s.watch) {
				files[file.Path] = string(file.Data)
			}
			testkit.WriteFiles(b, "/", files)
			// The least of many runs is the one that other work disturbed least.
			least := map[bool]time.Duration{false: time.Hour, true: time.Hour}
			for b.Loop() {
				for watched := range least {
					command := s.command(b, nil, program, "script")
					if !watched {
						command.Env = command.Env[:len(command.Env)-2]
					}
					p.check(command.Run())
					least[watched] = min(least[watched], command.ProcessState.UserTime()+command.ProcessState.SystemTime())
				}
			}
			b.ReportMetric(least[false].Seconds()*1000, "bare-ms")
			b.ReportMetric((least[true]-least[false]).Seconds()*1000, "added-ms")
		})
	}
}
