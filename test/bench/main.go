// Bench measures whole commands beside their baselines, and prints the table in docs/performance.md.
//
//	go run ./test/bench [-rounds N] [-only NAME,...] [-binary PATH] [-keep]
package main

import (
	"cmp"
	"flag"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"time"
)

// comparison is one row: some work, and what it is measured against.
type comparison struct {
	name, work, baseline, goal string
	// rounds is set for work that takes minutes. It gets no warm-up, and both sides are sampled for memory.
	rounds int
	// baselineRuns is set for a baseline that is much shorter than the work.
	baselineRuns int
	prepare      func(*bench) (work, baseline job)
}

// job is one command, and the exit code that shows it did its work.
type job struct {
	dir      string
	argv     []string
	exitCode int
	// says is text that its output must hold.
	says string
	// until, if set, is text of the output at which the clock stops.
	until string
	// do, if set, takes the command's place.
	do func()
}

type bench struct{ dir, binary string }

func main() {
	rounds := flag.Int("rounds", 11, "times to run the work of each row, at most")
	only := flag.String("only", "", "run the rows of these names, which commas separate")
	binary := flag.String("binary", "", "measure this Proofgate, and build none")
	keep := flag.Bool("keep", false, "leave the repositories, for a profiler")
	flag.Parse()
	dir := must(os.MkdirTemp("", "proofgate-bench-"))
	if *keep {
		fmt.Println("The repositories are in", dir)
	} else {
		defer os.RemoveAll(dir)
	}
	b := &bench{dir: dir, binary: must(filepath.Abs(cmp.Or(*binary, dir+"/proofgate")))}
	if *binary == "" {
		job{argv: []string{"env", "CGO_ENABLED=0", "go", "build", "-o", b.binary, "./cmd/proofgate"}}.run("")
	}
	fmt.Printf("%d cores, %s, %s\n\n", runtime.NumCPU(), runtime.Version(), strings.TrimSpace(string(must(exec.Command("uname", "-sr").Output()))))
	fmt.Println("| Work | Median | Baseline | Median | Ratio | Goal | Our memory |\n|---|---|---|---|---|---|---|")
	for _, c := range comparisons() {
		if *only == "" || slices.Contains(strings.Split(*only, ","), c.name) {
			b.compare(c, max(1, *rounds))
		}
	}
}

// compare has the baseline run on both sides of the work, since a machine's speed drifts.
func (b *bench) compare(c comparison, rounds int) {
	work, baseline := c.prepare(b)
	sampled, peakKB := "", 0
	if c.rounds == 0 {
		// Sampling costs processor time, so it is left to the pass that warms the caches.
		baseline.run("")
		_, peakKB = work.run(b.binary)
	} else {
		sampled, rounds = b.binary, min(rounds, c.rounds)
	}
	var ours, theirs []time.Duration
	timeBaseline := func() {
		for range max(1, c.baselineRuns) {
			took, _ := baseline.run(sampled)
			theirs = append(theirs, took)
		}
	}
	timeBaseline()
	for range rounds {
		took, kb := work.run(sampled)
		ours, peakKB = append(ours, took), max(peakKB, kb)
		timeBaseline()
	}
	fmt.Printf("| %s | %.2f s | %s | %.2f s | %.2f× | %s | %d MB |\n",
		c.work, median(ours), c.baseline, median(theirs), median(ours)/median(theirs), c.goal, peakKB>>10)
}

func median(times []time.Duration) float64 {
	slices.Sort(times)
	return (times[len(times)/2] + times[(len(times)-1)/2]).Seconds() / 2
}

// run samples the memory of the processes that run the binary, if one is given.
func (j job) run(binary string) (took time.Duration, peakKB int) {
	if started := time.Now(); j.do != nil {
		j.do()
		return time.Since(started), 0
	}
	command := exec.Command(j.argv[0], j.argv[1:]...)
	output := &transcript{awaited: j.until}
	command.Dir, command.Stdout, command.Stderr = j.dir, output, output
	started := time.Now()
	check(command.Start())
	stopSampling := sampleMemory(command.Process.Pid, binary)
	err := command.Wait()
	took, peakKB = time.Since(started), stopSampling()
	if j.until != "" {
		took = output.came.Sub(started)
	}
	if command.ProcessState.ExitCode() != j.exitCode || !strings.Contains(output.String(), j.says) || took < 0 {
		panic(fmt.Sprintf("%v: %v, want exit %d and %q\n%s", j.argv, err, j.exitCode, j.says, output))
	}
	return took, peakKB
}

// transcript is a command's output, and when some text first came in it.
type transcript struct {
	strings.Builder
	awaited string
	came    time.Time
}

func (t *transcript) Write(data []byte) (int, error) {
	n, err := t.Builder.Write(data)
	if t.came.IsZero() && strings.Contains(t.String(), t.awaited) {
		t.came = time.Now()
	}
	return n, err
}

func check(err error) {
	if err != nil {
		panic(err)
	}
}

func must[T any](value T, err error) T {
	check(err)
	return value
}
