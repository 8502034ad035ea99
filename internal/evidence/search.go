package evidence

// Search is what the search for a proof of one finding came to. It never refutes.
type Search struct {
	Result SearchResult `json:"result"`
	// Entry is set for a hit, and where the input arrives.
	Entry Entry `json:"entry,omitempty"`
	// Reason is one sentence on how far the search got, with the remedy if there is one.
	Reason string `json:"reason"`
	// Way names the way in, such as "POST /tools/ping, form field host".
	Way string `json:"way,omitempty"`
	// Attacks counts those that were tried.
	Attacks int `json:"attacks,omitempty"`
	// Curl holds a hit's requests as one line of shell.
	Curl string `json:"curl,omitempty"`
	// Reproducer is a hit's file, relative to the report's folder.
	Reproducer string `json:"reproducer,omitempty"`
	// Keep is the command that adds that file to the repository's proofs.
	Keep string `json:"keep,omitempty"`
	// Unflagged marks a finding of Proofgate's own, which no scanner reported.
	Unflagged bool `json:"unflagged,omitempty"`
	// Unfinished says that the budget ran out, or the sandbox failed, before the finding's search had ended.
	Unfinished bool `json:"unfinished,omitempty"`
}

// SearchResult is a search's answer in a word.
type SearchResult string

// The results of a search.
const (
	SearchHit          SearchResult = "hit"
	SearchInputArrives SearchResult = "input-arrives"
	SearchLineRuns     SearchResult = "line-runs"
	SearchNotReached   SearchResult = "not-reached"
	SearchNotAttempted SearchResult = "not-attempted"
)

// SearchResults lists them in the order in which a reader should see them.
func SearchResults() []SearchResult {
	return []SearchResult{SearchHit, SearchInputArrives, SearchLineRuns, SearchNotReached, SearchNotAttempted}
}

// Entry is how a search's input gets in.
type Entry string

// The entries.
const (
	EntryHTTP     Entry = "http"
	EntryFunction Entry = "function"
)

// OriginSearch is a reproducer that this run's search wrote. Readers of the repository do not have it.
const OriginSearch Origin = "search"

// App is an application that a search started, or tried to.
type App struct {
	// Dir is its directory; "" is the repository's root.
	Dir string `json:"dir,omitempty"`
	// Block is the app: block that was used, as YAML, if any of it was worked out. Without a start, it is one to fill in.
	Block string `json:"block,omitempty"`
	// Routes counts the ways in that were found, and Requests what was sent to them.
	Routes   int `json:"routes,omitempty"`
	Requests int `json:"requests,omitempty"`
	// Error says why it did not start, or its login failed, and the remedy. Log is its last output.
	Error string `json:"error,omitempty"`
	Log   string `json:"log,omitempty"`
	// Undecided says that the Error leaves the gate undecided: the policy gives the application, or it starts on the base.
	Undecided bool `json:"undecided,omitempty"`
}
