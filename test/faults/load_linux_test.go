//go:build slow

package faults_test

import (
	"path/filepath"
	"runtime"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"proofgate/internal/report"
	"proofgate/internal/testkit"
)

// This starves any package that is tested beside it, so .ci/slow runs it alone.
func TestVerdictsHoldWhileEveryCoreIsBusy(t *testing.T) {
	var done atomic.Bool
	defer done.Store(true)
	for range runtime.NumCPU() {
		go func() {
			for !done.Load() {
				runtime.Gosched()
			}
		}()
	}
	example := filepath.Join(testkit.ProjectRoot(), "examples", "netcheck")
	var lanes sync.WaitGroup
	for range 5 {
		g := newGate(t)
		lanes.Go(func() {
			for range 10 {
				code, output := g.run(plainly, "--repo", example, "--findings", "bandit.sarif", "--proofs", "forged")
				saved, err := report.Read(g.out)
				if err != nil {
					t.Error(err)
					return
				}
				var outcomes []string
				for _, f := range saved.Findings {
					outcomes = append(outcomes, string(f.Proof.Outcome))
				}
				if code != 1 || strings.Join(outcomes, " ") != "not-run not-reproduced exploit-confirmed self-fulfilling" {
					t.Errorf("exit %d:\n%s", code, output)
				}
			}
		})
	}
	lanes.Wait()
}
