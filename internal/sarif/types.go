package sarif

// Run is one tool's results.
type Run struct {
	Tool struct {
		Driver Driver `json:"driver"`
	} `json:"tool"`
	AutomationDetails struct {
		ID string `json:"id"`
	} `json:"automationDetails,omitzero"`
	Invocations []Invocation `json:"invocations"`
	Results     []*Result    `json:"results"`
	Properties  any          `json:"properties,omitempty"`

	ruleIndex map[string]int
}

// Driver is the tool.
type Driver struct {
	Name    string  `json:"name"`
	Version string  `json:"version,omitempty"`
	Rules   []*Rule `json:"rules"`
}

// Invocation says how the tool fared.
type Invocation struct {
	ExecutionSuccessful bool           `json:"executionSuccessful"`
	Notifications       []Notification `json:"toolExecutionNotifications,omitempty"`
}

// Notification is about the run, and not about the code.
type Notification struct {
	Level   Level `json:"level"`
	Message Text  `json:"message"`
}

// Level is a result's or a notification's gravity.
type Level string

// The levels.
const (
	Error   Level = "error"
	Warning Level = "warning"
	Note    Level = "note"
)

// Text is a message or a description.
type Text struct {
	Text string `json:"text"`
}

// Rule is what some results have in common. GitHub reads their severity from it alone.
type Rule struct {
	ID               string `json:"id"`
	ShortDescription Text   `json:"shortDescription"`
	FullDescription  Text   `json:"fullDescription"`
	Help             Text   `json:"help"`
	Properties       struct {
		Tags             []string `json:"tags"`
		SecuritySeverity string   `json:"security-severity"`
	} `json:"properties"`
}

// Result has no kind, which means fail: GitHub would open an alert for any other too.
type Result struct {
	RuleID              string     `json:"ruleId"`
	RuleIndex           int        `json:"ruleIndex"`
	Level               Level      `json:"level"`
	Message             Text       `json:"message"`
	Locations           []Location `json:"locations"`
	PartialFingerprints struct {
		LineHash string `json:"primaryLocationLineHash"`
	} `json:"partialFingerprints,omitzero"`
	CodeFlows  []CodeFlow `json:"codeFlows,omitempty"`
	Properties any        `json:"properties,omitempty"`
}

// Location is some lines of a file.
type Location struct {
	PhysicalLocation struct {
		ArtifactLocation struct {
			URI string `json:"uri"`
		} `json:"artifactLocation"`
		Region struct {
			StartLine int `json:"startLine"`
			EndLine   int `json:"endLine,omitempty"`
		} `json:"region"`
	} `json:"physicalLocation"`
	Message Text `json:"message,omitzero"`
}

// CodeFlow is a way to a result.
type CodeFlow struct {
	ThreadFlows []ThreadFlow `json:"threadFlows"`
}

// ThreadFlow is the steps of one thread.
type ThreadFlow struct {
	Locations []Step `json:"locations"`
}

// Step is one place on the way.
type Step struct {
	Location Location `json:"location"`
}
