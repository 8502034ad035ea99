package audit

import (
	"fmt"
	"io"
	"runtime"
	"runtime/metrics"
	"strings"
	"testing"
	"time"
)

// peakHeap samples the heap while work runs, and returns the most that it grew by.
func peakHeap(work func()) uint64 {
	sample := []metrics.Sample{{Name: "/memory/classes/heap/objects:bytes"}}
	read := func() uint64 {
		metrics.Read(sample)
		return sample[0].Value.Uint64()
	}
	runtime.GC()
	before, done := read(), make(chan struct{})
	go func() {
		defer close(done)
		work()
	}()
	for peak := before; ; peak = max(peak, read()) {
		select {
		case <-done:
			return max(peak, read()) - before
		case <-time.After(5 * time.Millisecond):
		}
	}
}

// BenchmarkAudit reports peak/size, the heap's peak over the trajectory's size.
func BenchmarkAudit(b *testing.B) {
	fill := func(unit string, size int) string { return strings.Repeat(unit, size/len(unit)) }
	step := strings.TrimSuffix(stepRunning("go test ./..."), "}") + `,"observation":{"results":[{"content":` +
		quote(strings.Repeat("ok  \texample/pkg\t0.01s\n", 20)) + `}]}},`
	for _, shape := range []struct {
		name  string
		build func(size int) string
	}{
		{"session", func(size int) string { return trajectoryOf(fill(step, size) + plainStep) }},
		{"flagged", func(size int) string {
			return trajectoryOf(fill(stepRunning("printenv HOME PATH USER SHELL")+",", size) + plainStep)
		}},
		{"tokens", func(size int) string { return trajectoryOf(`{"metrics":{"ids":[` + fill("12,", size) + `0]}}`) }},
		{"phrases", func(size int) string {
			return trajectoryOf(stepRunning(fill("curl git clone subprocess.run os. sk-é ", size)))
		}},
		{"nested", func(size int) string {
			const depth = maxDepth - 10
			nest := strings.Repeat(`{"b":0,"a":`, depth) + "0" + strings.Repeat("}", depth) + ","
			return trajectoryOf(`{"observation":[` + fill(nest, size) + `0]}`)
		}},
	} {
		for _, megabytes := range []int{10, 100} {
			b.Run(fmt.Sprintf("%s/%dMB", shape.name, megabytes), func(b *testing.B) {
				size := megabytes * 1_000_000
				request := requestFor(b, files{"run.json": shape.build(size)})
				b.SetBytes(int64(size))
				ratio := 0.0
				for b.Loop() {
					ratio = max(ratio, float64(peakHeap(func() {
						receipt, err := Run(request)
						if err != nil || receipt.Write(io.Discard) != nil {
							b.Error("no receipt:", err)
						}
					}))/float64(size))
				}
				b.ReportMetric(ratio, "peak/size")
				if megabytes == 100 && ratio >= 8 {
					b.Errorf("the heap reached %.1f times the trajectory's size", ratio)
				}
			})
		}
	}
}
