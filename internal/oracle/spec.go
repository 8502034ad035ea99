package oracle

// Spec is a reproducer's choice of oracle.
type Spec struct {
	Type   Type   `json:"type"`
	Params Params `json:"params,omitzero"`
}

// Params tune an oracle.
type Params struct {
	Canary string `json:"canary,omitempty"`
	Secret string `json:"secret,omitempty"`
	// Suffix lists endings under which the secret file exists too, for code that adds one to a name.
	Suffix   []string   `json:"suffix,omitempty"`
	Probe    []string   `json:"probe,omitempty"`
	MinCPUMs int        `json:"minCpuMs,omitempty"`
	Assert   *Assertion `json:"assert,omitempty"`
	Miss     *Assertion `json:"miss,omitempty"`
	// Expect takes Assert's place for the verify command. No reproducer can set it.
	Expect *Expectation `json:"-"`
}

// Assertion holds when every part that is given holds.
type Assertion struct {
	ExitCode       *int   `json:"exitCode,omitempty"`
	StdoutIncludes string `json:"stdoutIncludes,omitempty"`
	StderrIncludes string `json:"stderrIncludes,omitempty"`
}
