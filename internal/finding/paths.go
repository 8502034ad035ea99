package finding

// What a repository keeps, from its root.
const (
	ProjectDir = ".proofgate"
	PolicyFile = ProjectDir + "/policy.yml"
	ProofsDir  = ProjectDir + "/proofs"
	// DefaultOut is where reports go unless told otherwise.
	DefaultOut = "proofgate-out"
)

// The files of an output directory.
const (
	JSONFile     = "report.json"
	SARIFFile    = "report.sarif"
	MarkdownFile = "summary.md"
	HTMLFile     = "report.html"
	ReceiptFile  = "audit-receipt.json"
	// PublicFile is the report without what is withheld, which is safe as an artifact.
	PublicFile = "public.json"
)

// ReportFiles lists the files that a report can have.
func ReportFiles() []string {
	return []string{JSONFile, SARIFFile, MarkdownFile, HTMLFile, ReceiptFile, PublicFile}
}
