// Package finding is the vocabulary that every other package shares.
package finding

// Finding is one claim that the code has a bug. Nothing in it is evidence.
type Finding struct {
	ID       string   `json:"id"`
	Title    string   `json:"title"`
	Tool     string   `json:"tool,omitempty"`
	Rule     string   `json:"rule,omitempty"`
	Severity Severity `json:"severity"`
	Classes  []string `json:"classes"`
	// File has forward slashes, and is relative to the repository whenever it resolves there.
	File string `json:"file,omitempty"`
	// Unplaced says that File is as the scanner wrote it, and means no one file of the checkout.
	Unplaced bool `json:"unplaced,omitempty"`
	// Line is 1-based; 0 means that none was given.
	Line        int    `json:"line,omitempty"`
	EndLine     int    `json:"endLine,omitempty"`
	Description string `json:"description,omitempty"`
	Remediation string `json:"remediation,omitempty"`
	// Related holds further places that the scanner named, the steps of its data flow among them.
	Related []Frame `json:"related,omitempty"`
	// Corroborated says that a scanner traced a data flow, or claims a proof of its own.
	Corroborated bool `json:"corroborated,omitempty"`
	// MadeID says that the id was made from the flagged code, and so passes to an identical line when one above it goes.
	MadeID bool `json:"-"`
}

// Frame is one place in a stack or a data flow.
type Frame struct {
	File     string `json:"file"`
	Line     int    `json:"line,omitempty"`
	Function string `json:"function,omitempty"`
	// Owner is set on the stacks in evidence. File is relative to the repository unless it is OwnerOther.
	Owner Owner `json:"owner,omitempty"`
}

// Owner says whose code a frame is.
type Owner string

// The owners of a frame.
const (
	OwnerRepository Owner = "repository"
	OwnerDependency Owner = "dependency"
	OwnerReproducer Owner = "reproducer"
	OwnerOther      Owner = "other"
)
