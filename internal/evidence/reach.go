package evidence

// Reach says how far the decisive attack got, as the witness saw it.
type Reach struct {
	// Entered says that the input was passed into the repository's code, Ran that the place ran,
	// and Arrived that the input was in a value that the statement uses.
	Entered bool `json:"entered"`
	Ran     bool `json:"ran"`
	Arrived bool `json:"arrived"`
	// LastLine is the last line of the place's function that ran, where the statement did not.
	LastLine int `json:"lastLine,omitempty"`
	// Summary says it in a sentence: "the attack entered `ping`, and stopped at line 6, before line 8".
	Summary string `json:"summary"`
}

// Access says who can make an attack.
type Access string

// The kinds of access.
const (
	// AccessStranger needs no login, AccessUser needs one, and AccessCaller calls a function directly.
	AccessStranger Access = "stranger"
	AccessUser     Access = "user"
	AccessCaller   Access = "caller"
)

// Variants are the further attacks that were tried after the reproducer's own had missed.
type Variants struct {
	Tried int `json:"tried"`
	// Hit is one that worked, ready to paste under attacks, and Stopped one of the reproducer's own.
	Hit     string `json:"hit,omitempty"`
	Stopped string `json:"stopped,omitempty"`
	// InPlaceOf is the fixed value in the requests where Hit must stand, if not at {{INPUT}}.
	InPlaceOf string `json:"inPlaceOf,omitempty"`
	// Oracle is the one that Hit needs, if the reproducer has another.
	Oracle string `json:"oracle,omitempty"`
}
