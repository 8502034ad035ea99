package report

// publicFields lists, for a type in the report, the fields that strangers may read. Any other is left empty,
// so a new field is private until it is named here. A star marks prose that may quote a program's output.
//
// Left out on purpose: source lines, which bring back what a scanner redacted; the streams and logs of
// what ran, which may hold any file of the job; and the policy's text, which need not be committed.
func publicFields(typeName string) string {
	switch typeName {
	case "Report":
		return "Schema Version ToolVersion Revision BaseRevision Tree StartedAt DurationMs Gate Findings NotChecked* " +
			"Inputs Shard Scans UnchangedScans Audit Apps Reproducers"
	case "Decision":
		return "Result ReportOnly Violations Warnings Waivers Error*"
	case "Violation":
		return "Rule FindingID Message* Waiver"
	case "Warning":
		return "FindingID Message*"
	case "WaiverUse":
		return "Waiver Status"
	case "Waiver":
		return "ID Reason Expires Introduced"
	case "Inputs":
		return "Digest Command Only Policy Files Proofs PathPrefix"
	case "ProofsFolder":
		return "Path Count"
	case "PolicySource":
		return "From Path HeadDiffers"
	case "FindingsFile":
		return "Path Format Active Suppressed Passed Absent Incomplete"
	case "Shard":
		return "Index Count Total Positions"
	case "Scan":
		return "Path Profile Verdict Origin Findings"
	case "ScanFinding":
		return "Rule Severity Category File Line OnHead Match Description"
	case "Audit":
		return "Qualified Classification Blockers Receipt"
	case "App":
		return "Dir Block* Routes Requests Error* Undecided"
	case "Assessment":
		return "Finding OriginalSeverity Verdict State Tier Ladder Change ChangeReason* Access Proof BaseProof OtherProofs " +
			"Search Reported Untouched Touch ReportedSeverity KeepPlace AlwaysMatters Retired Unsettled* " +
			"OnlyBlocks Withheld OnHead"
	case "Finding":
		return "ID Title Tool Rule Severity Classes File Unplaced Line EndLine Description Remediation Related Corroborated"
	case "Lines":
		return "Line EndLine"
	case "Frame":
		return "File Line Function Owner"
	case "Search":
		return "Result Entry Reason* Way Attacks Curl Reproducer Keep Unflagged Unfinished"
	case "Proof":
		return "Outcome Completeness Degradation Reasons* ReasonCodes Next* Path Origin Oracle ReproducerDigest Targets Attacks " +
			"Decisive Attempts IndependentReplay Controls Witness Place Reach Access Variants ArtifactHashes Environment"
	case "Attack":
		return "Input Outcome Run Hits Effect*"
	case "Attempts":
		return "Required Run Successes Incomplete Rate Confidence Detail"
	case "Attempt":
		return "Role Attack Status Answer Reason* ExitCode Signal TimedOut DurationMs CPUMs"
	case "Replay":
		return "Status"
	case "Controls":
		return "Knockout Benign Witness"
	case "Control":
		return "Status Detail*"
	case "Witness":
		return "Call* Stack"
	case "Place":
		return "File Function Lines Statement"
	case "Span":
		return "First Last"
	case "Reach":
		return "Entered Ran Arrived LastLine Summary*"
	case "Variants":
		return "Tried Hit Stopped InPlaceOf Oracle"
	case "Environment":
		return "Backend Assurance Enforced"
	}
	return ""
}
