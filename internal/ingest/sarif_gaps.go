package ingest

import (
	"cmp"
	"path"
	"slices"
	"strings"

	"proofgate/internal/decode"
)

// account records in file every sign that a run's results are not the whole truth.
func (r *run) account(v decode.Value, file *File) {
	tool, before := r.name(), len(file.Gaps)
	whole := func(text string) { file.Gaps = append(file.Gaps, Gap{Text: tool + " " + text}) }
	for _, invoked := range r.invocations {
		earlier := len(file.Gaps)
		for _, note := range invoked.ToolExecutionNotifications {
			r.accountForNote(note, false, file)
		}
		for _, note := range invoked.ToolConfigurationNotifications {
			r.accountForNote(note, true, file)
		}
		// ESLint also says that it failed when it only could not parse a file.
		if explained := r.isTool("eslint") && len(file.Gaps) > earlier; invoked.ExecutionSuccessful.is("false") && !explained {
			whole("reports that it failed")
		}
	}
	var external struct{ Results []struct{} }
	v.Get("externalPropertyFileReferences").Unmarshal(&external)
	var properties any
	v.Get("properties").Unmarshal(&properties)
	switch {
	case len(external.Results) > 0:
		whole("keeps results in external files, which are not read")
	case !v.Get("results").Given() && len(file.Gaps) == before:
		whole("wrote no list of results, so its analysis may not have run (a clean one writes [])")
	case property(property(property(properties, "metrics"), "_totals"), "loc") == 0.0:
		whole("read no line of code (for a directory, Bandit needs -r)")
	}
	coverage, _ := property(properties, "coverage").([]any)
	if slices.ContainsFunc(coverage, func(part any) bool { return property(part, "type") == "FAILED_PARSING" }) {
		whole("could not parse some files, and does not say which")
	}
	var sources []struct{ RevisionID looseText }
	v.Get("versionControlProvenance").Unmarshal(&sources)
	var commits []string
	for _, source := range sources {
		if id := strings.ToLower(string(source.RevisionID)); isCommitID(id) {
			commits = append(commits, id)
		}
	}
	if commits != nil {
		file.Commits = append(file.Commits, commits)
	}
}

func (r *run) name() string { return cmp.Or(headline(string(r.tool.Driver.Name)), "the scanner") }

func (r *run) isTool(name string) bool { return strings.Contains(strings.ToLower(r.name()), name) }

// accountForNote takes an error as a gap. So it does a warning that is about a file or speaks of a failure:
// that is the level of Semgrep's timeouts and parse errors.
func (r *run) accountForNote(note notification, ofConfiguration bool, file *File) {
	text := headline(cmp.Or(messageText(note.Message), string(note.Descriptor.ID)))
	says := func(words ...string) bool {
		said := strings.ToLower(string(note.Descriptor.ID) + " " + text)
		return slices.ContainsFunc(words, func(word string) bool { return strings.Contains(said, word) })
	}
	isError := note.Level.is("error")
	isWarning := (note.Level == "" || note.Level.is("warning")) && text != ""
	if !isError && (!isWarning || says("eslint-disable", "deprecat")) {
		return
	}
	text = r.name() + " reports: " + strings.TrimRight(cmp.Or(text, "an error"), ".:")
	names := r.filesOf(note, text)
	// Bandit and ESLint file their parse errors under configuration too. A fault in the scanner's own settings is everywhere.
	inRules := says("rule parse", "pattern parse", "invalid rule", "invalid yaml")
	if inRules || ofConfiguration && slices.ContainsFunc(names, isSettings) {
		names, isError = nil, true
	}
	for _, name := range names {
		file.Gaps = append(file.Gaps, Gap{Text: text, File: name})
	}
	switch {
	case names != nil:
	case isError, says("timeout", "timed out", "memory", "overflow", "error", "pars", "fail", "could not", "couldn't",
		"cannot", "unable", "incomplete", "partial", "abort", "truncat", "too many", "too large", "no files"):
		file.Gaps = append(file.Gaps, Gap{Text: text})
	default:
		file.Remarks = append(file.Remarks, text)
	}
}

func isSettings(name string) bool {
	base := path.Base(name)
	return base[0] == '.' || strings.Contains(base, ".config.") ||
		slices.Contains(strings.Fields(".yml .yaml .toml .json .ini .cfg .xml .ruleset"), path.Ext(base))
}

// filesOf gives the files that a notification is about: its locations, or else the one that its text names.
// It is nil unless they can all be told.
func (r *run) filesOf(note notification, text string) (names []string) {
	for _, place := range note.Locations {
		name, placed := r.locate(place)
		if name == "" || !placed && !isInstalled(name) {
			return nil
		}
		names = append(names, name)
	}
	const wordsInAPath = 4
	words := strings.Fields(text)
	for end := len(words); end > 0 && names == nil; end-- {
		for start := max(0, end-wordsInAPath); start < end && strings.Contains(words[end-1], "."); start++ {
			written := strings.TrimRight(strings.Join(words[start:end], " "), ".,:;")
			if name, placed := r.tree.locate(r.tree.resolve(written), snippet{}); placed && r.tree.has(name) && name != "" {
				return []string{name}
			}
		}
	}
	return names
}

// isFailure recognises a result with which a scanner says that it could not read a file, and so applied no rule to it.
func (r *run) isFailure(rule, text string) bool {
	switch rule {
	case "":
		return strings.HasPrefix(text, "SyntaxError") || strings.HasPrefix(text, "Parsing error")
	case "E902", "E999":
		return r.isTool("ruff") || r.isTool("flake8")
	case "typecheck", "compile", "parse":
		return r.isTool("golangci") || r.isTool("staticcheck") || r.isTool("biome")
	}
	return slices.ContainsFunc([]string{
		"invalid-syntax", "syntax-error", "parse-error", "io-error", "Lint/Syntax", "SC1072", "SC1073", "DL1000",
		"internalError", "internalAstError", "cppcheckError", "unknownMacro", "preprocessorErrorDirective",
	}, func(known string) bool { return decode.SameWord(rule, known) })
}
