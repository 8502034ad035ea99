package attempt

import (
	"regexp"
	"slices"
	"strings"

	"proofgate/internal/finding"
	"proofgate/internal/oracle"
	"proofgate/internal/place"
	"proofgate/internal/repro"
	"proofgate/internal/witness"
)

// IdleSink names a call in the place, or in a helper of its statement, that could have had the effect, in a run that made no such call at all.
type IdleSink struct{ InStatement, InFunction string }

// asked is what the source of a place calls for, against which a miss is held.
type asked struct {
	sinks IdleSink
	// fields are those of the statement that a caller may leave out.
	fields []string
}

func askedAt(spec oracle.Spec, file *place.File, p finding.Place) asked {
	sinks := IdleSink{sinkNamed(spec, file, p.Statement), sinkNamed(spec, file, p.Lines)}
	// The statement may leave the call to a helper.
	for _, name := range file.Callees(p.Statement) {
		name = strings.TrimPrefix(strings.TrimPrefix(name, "self."), "this.")
		if helper, found := file.Named(name, 0); found && sinks.InFunction == "" {
			sinks.InFunction = sinkNamed(spec, file, helper.Lines)
		}
	}
	return asked{sinks, file.Fields(p)}
}

// unsent names a field that the statement takes from its caller, and that neither the run nor the reproducer has.
func (s Scene) unsent(t Trace) string {
	if !t.Reach.Ran || t.Partial || !t.place.HasStatement() {
		return ""
	}
	written := string(s.reproducer.Record()) + scriptText(s.reproducer) + strings.Join(repro.TextsOf(s.stage.Pins), "\n")
	field, _ := find(s.stage.asked().fields, func(name string) bool {
		return !slices.Contains(t.Reach.Given, name) && !regexp.MustCompile(`\b`+regexp.QuoteMeta(name)+`(\\?["'])?\s*[:=,\]]`).MatchString(written)
	})
	return field
}

func (s Scene) idleSink(t Trace) (idle IdleSink) {
	isSink := func(sink witness.Sink) bool {
		// A script that calls the code wrongly leaves a hole where the input belongs.
		hasHole := slices.ContainsFunc([]string{"undefined", "[object Object]", "None"}, witness.Values{sink.Text}.Hold)
		return sink.ByRepository() && !sink.Unstarted && (t.inSink(sink) && sink.Kind != witness.Regexp || actsAtPlace(sink) && !hasHole)
	}
	if !t.Reach.Seen || t.Partial || !t.place.HasFunction() || slices.ContainsFunc(t.Sinks, isSink) {
		return idle
	}
	return s.stage.asked().sinks
}

// sinkNamed gives the first call in some lines of a file that could have the oracle's effect, or "".
// A line that ran need not have made its call: a condition, a loop or an error in an argument may come first.
func sinkNamed(spec oracle.Spec, file *place.File, lines finding.Span) string {
	builtIn, others := sinkCalls(spec)
	source := strings.Join(file.Lines(), "\n")
	if spec.Type.Row().Creates && regexp.MustCompile(`subprocess|os\.system|child_process`).MatchString(source) {
		others += "|run|call|exec|execAsync|spawn"
	}
	isOther := regexp.MustCompile(`^(` + others + `)$`).MatchString
	call, _ := find(file.Callees(lines), func(name string) bool {
		isDefined := slices.ContainsFunc(file.Functions(), func(f finding.Place) bool { return f.Function == name })
		return slices.Contains(strings.Fields(builtIn), name) && !file.Binds(name) || isOther(name) && !isDefined
	})
	return call
}

// sinkCalls gives the built-in functions, and a pattern for the others, that every witness would see. A database's
// driver may run unseen, so its absence from the log shows nothing.
func sinkCalls(spec oracle.Spec) (builtIn, others string) {
	const eval, vm = "eval exec Function", `vm\.run\w+`
	switch row := spec.Type.Row(); {
	case row.Creates:
		return eval, vm + `|os\.(system|popen)|subprocess\.(run|call)|exec\.Command(Context)?|(cp|child_?[pP]rocess)\.(exec|spawn)|` +
			`(\w*\.)?(create_subprocess_\w+|Popen|check_(output|call)|get(status)?output|(exec|execFile|spawn)Sync|execFile)`
	case row.Mechanism == oracle.ByExpression:
		return eval, vm
	case row.Mechanism == oracle.ByFile && !row.Database, slices.Contains(row.Params, "suffix"): // Only a file has one.
		return "open", `(fs|fsp|promises)\.((read|write|append)File|create(Read|Write)Stream)|(\w*\.)?(read|write)FileSync|` +
			`os\.(Open|OpenFile|ReadFile|WriteFile|Create)`
	case row.Mechanism == oracle.ByCallback:
		return "fetch", `(\w*\.)?urlopen|requests\.(get|post)|http\.(Get|Post)`
	}
	return "", ""
}
