//go:build ignore

package proofgatewitness

import (
	"os"
	"reflect"
)

// Each place has a counter for each of these.
const (
	calls = iota
	loggedCalls
	lines
	runs
	loggedRuns
	uses
	withInput
	counters
)

// running marks the places whose statement has begun and not ended, in whichever goroutine.
var running [len(spent) / 2 / counters]bool

// dormant stands for a place that this run does not watch.
const dormant = -1

// At gives the index, in this run's watch, of a place that was compiled in.
func At(key uint64) int {
	for i, watched := range watch.places {
		if watched == key {
			return i
		}
	}
	return dormant
}

// MayCall says whether this run's reproducer has the name of a function.
func MayCall(name string) bool { return watch.calls[name] }

func affordAt(place, counter int, share int32) bool {
	return place != dormant && afford(place%len(running)*counters+counter, share)
}

//go:norace
func setRunning(place int, now bool) (was bool) {
	if was = running[place%len(running)]; was != now {
		running[place%len(running)] = now
	}
	return was
}

//go:norace
func anyRunning() bool { return running != [len(running)]bool{} }

// Seen runs when the place's package starts.
func Seen(place int) {
	if place != dormant {
		log("seen", number("place", place))
	}
}

// Called reports a call of a place's function, and says whether its arguments are wanted.
func Called(place int) bool {
	return affordAt(place, calls, 2000)
}

// Arguments follows Called.
func Arguments(place int, arguments ...any) {
	values := describeAll(arguments...)
	if affordAt(place, loggedCalls, 24) || holdsInput(values) && affordAt(place, withInput, 16) {
		logState("call", number("place", place), texts(values))
	}
}

// Line comes before each other statement of a place's function.
func Line(place, line int) {
	if Ended(place) {
		Made(place)
	}
	if affordAt(place, lines, 200) {
		log("line", number("place", place), number("line", line))
	}
}

// Reached comes before a place's statement, and says whether its variables are wanted.
func Reached(place int) bool {
	return affordAt(place, runs, 2000)
}

// Uses follows Reached.
func Uses(place int, variables ...any) {
	values := chains(variables)
	if affordAt(place, loggedRuns, 24) || holdsInput(values) && affordAt(place, withInput, 16) {
		setRunning(place, true)
		logState("statement", number("place", place), texts(values), list("stack", stack()))
	}
}

// Use passes on a result that a place's statement uses.
func Use[T any](place int, value T) T {
	if affordAt(place, uses, 200) {
		log("uses", number("place", place), texts(describeAll(value)))
	}
	return value
}

// Ended says whether a place's statement was running until now.
func Ended(place int) bool { return place != dormant && setRunning(place, false) }

// Made follows Ended.
func Made(place int, variables ...any) {
	logState("done", number("place", place), texts(chains(variables)))
}

// Result passes on what a place's statement returns.
func Result[T any](place int, value T) T {
	if Ended(place) {
		Made(place, "", value)
	}
	return value
}

// Leave is deferred by a place's function.
func Leave(place int) {
	if Ended(place) {
		Made(place)
	}
}

// Wanted says whether a function that the reproducer may call, or has put in another's place, should report.
func Wanted(function int) bool { return afford(len(spent)/2+function%(len(spent)/2), 2000) }

// Entered follows Wanted.
func Entered(arguments ...any) {
	values := describeAll(arguments...)
	for _, value := range values[:min(len(values), 16)] {
		values = append(values, fileText(value)...)
	}
	logEntry("call", values)
}

func logEntry(via string, values []string) {
	frames := stack()
	if afford(keyOf(via), 64) || holdsInput(values) && afford(keyOf("entry with input"), 16) {
		log("entry", text("kind", via), texts(values), list("stack", frames[:min(len(frames), 1)]))
	} else if via == "call" && afford(keyOf("partial"), 1) {
		log("partial")
	}
}

// Program begins a main function of the repository.
func Program() { logEntry("program", os.Args[1:]) }

// Served begins a function that has a request, or a framework's context with one in it.
func Served(request any) {
	if watch.log == "" {
		return
	}
	if watch.explore {
		renew()
	}
	if afford(keyOf("serving"), 1) {
		log("serving")
	}
	value := follow(reflect.ValueOf(request), []string{".Request"})
	logEntry("socket", describe([]reflect.Value{follow(value, []string{".URL"}), follow(value, []string{".ContentLength"})}))
}

// StandIn follows Wanted, in a function that the reproducer put in another's place or may have passed in.
func StandIn(op, name string, arguments ...any) {
	if frames := stack(); len(frames) > 1 && !startsInScript(frames[1:]) && afford(keyOf("stand-in "+name), 8) {
		log(op, text("call", name), list("stack", frames[1:]), texts(describeAll(arguments...)))
	}
}
