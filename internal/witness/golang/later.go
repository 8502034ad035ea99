//go:build ignore

package proofgatewitness

import (
	"runtime"
	"strings"
	"sync/atomic"
	"time"
)

// lastDue is the latest time, within the linger, of a timer that was set once a place had been called.
var lastDue atomic.Int64

// Timer passes on a delay that the repository's code is about to wait for.
func Timer(delay time.Duration) time.Duration {
	if Racing || watch.explore || watch.log == "" {
		return delay
	}
	frames, due := stack(), time.Now().Add(delay).UnixMilli()
	if frames = frames[:min(len(frames), 1)]; afford(keyOf("timer "+strings.Join(frames, "")), 32) {
		log("timer", number("due", int(due)), list("stack", frames))
		if delay < watch.linger && spent[calls] > 0 && due > lastDue.Load() {
			lastDue.Store(due)
		}
	}
	return delay
}

// Linger waits for the repository's goroutines, which a program that goes on, as the script does not, would let finish.
func Linger() {
	const grace = 20
	if Racing || watch.explore || watch.log == "" {
		return
	}
	for end := time.Now().Add(watch.linger); isAtWork() || time.Now().UnixMilli() < lastDue.Load()+grace; {
		if time.Now().After(end) {
			log("abandoned")
			return
		}
		time.Sleep(5 * time.Millisecond)
	}
}

// isAtWork reports whether a goroutine that the repository's code started is neither blocked nor asleep.
func isAtWork() bool {
	if runtime.NumGoroutine() == 1 {
		return false
	}
	dump := make([]byte, 1<<18)
	for _, one := range strings.Split(string(dump[:runtime.Stack(dump, true)]), "\n\n")[1:] {
		state, _, _ := strings.Cut(one, "\n")
		_, creator, _ := strings.Cut(one, "\ncreated by ")
		_, creator, _ = strings.Cut(creator, "\t")
		file, _, _ := strings.Cut(creator, ".go:")
		byRepository := file != "" && strings.HasPrefix(sourcePath(file+".go"), watch.root+"/")
		if byRepository && (strings.Contains(state, "[runn") || strings.Contains(state, "[syscall")) {
			return true
		}
	}
	return false
}
