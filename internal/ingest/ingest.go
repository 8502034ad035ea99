// Package ingest reads scanners' and review agents' findings files.
//
// It takes claims and nothing else: a verdict in a file is passed over. Where a file leaves
// something out, the reading is the one that cannot make the gate pass more easily.
package ingest

import (
	"fmt"

	"proofgate/internal/decode"
	"proofgate/internal/finding"
)

// The limits on one findings file.
const (
	MaxFileBytes = 256 << 20
	MaxFindings  = 500_000
)

// MaxSourceBytes is the largest source file whose lines are looked at.
const MaxSourceBytes = 4 << 20

// Longer texts are cut, and further places left out.
const (
	maxIDBytes    = 200
	maxTitleBytes = 200
	maxTextBytes  = 4096
	maxRelated    = 500
)

// The formats.
const (
	SARIF           = "sarif"
	Native          = "proofgate"
	Hermaguard      = "hermaguard"
	AgenticSecurity = "agentic-security"
)

// File is what one findings file holds.
type File struct {
	Path, Format string
	// Findings are the live ones, in the file's order. Merge makes their ids unique.
	Findings   []finding.Finding
	Suppressed []finding.Finding
	// Passed and Absent count results that are no findings: checks that held, and findings that have gone.
	Passed, Absent int
	// Tools names the scanners whose runs the file holds.
	Tools []string
	// Gaps are what the scanner, by its own word, did not get through. Remarks are its other warnings.
	Gaps    []Gap
	Remarks []string
	// Commits has, for each run that says what it scanned, the commits of its repositories.
	Commits [][]string
}

// Gap is a part of the code that a scan says nothing about.
type Gap struct {
	Text string
	// File is "" where the gap may be anywhere.
	File string
}

// Read reads one findings file about the checkout at root.
func Read(name string, data []byte, root string) (File, error) {
	tree := Open(root, nil)
	defer tree.Close()
	return tree.Read(name, data)
}

// Read reads a findings file, whose format it tells from the content.
func (c *Checkout) Read(name string, data []byte) (File, error) {
	// A SARIF result lies this deep, and each is decoded on its own, so memory follows the findings and not the JSON.
	// A listed finding may keep its classes a little deeper.
	const resultDepth, listDepth = 4, 6
	if len(data) > MaxFileBytes {
		return File{}, decode.TooLarge(name, MaxFileBytes)
	}
	text := decode.Text(data)
	if err := decode.CheckText(name, text); err != nil {
		return File{}, err
	}
	document, err := decode.Outline(name, text, resultDepth)
	if err != nil {
		return File{}, err
	}
	file := File{Path: name}
	switch {
	case document.Get("runs").IsList() && document.Get("findings").Given():
		document.Fail("the file has both runs and findings, so its format is unclear", "give each list a file of its own")
	case document.Get("runs").Present() && !document.Get("findings").Given():
		readSARIF(document, c, &file)
	case document.Get("findings").Present():
		if document, err = decode.Outline(name, text, listDepth); err != nil {
			return File{}, err
		}
		readList(document, c, &file)
	case !document.Given():
		document.Fail("the file is empty", `check that the scanner ran; a file with no findings is {"findings": []}`)
	default:
		document.Fail("this is no findings file: it has neither runs nor findings", `have the scanner write SARIF 2.1.0, or write {"findings": [...]}`)
	}
	if err := document.Err(); err != nil {
		return File{}, err
	}
	return file, nil
}

// LooksLikeFindings tells a findings file, even one with a mistake, from another kind of document.
func LooksLikeFindings(name string, data []byte) bool {
	document, err := decode.Outline(name, decode.Text(data), 1)
	return err == nil && (document.Get("findings").Present() || document.Get("runs").Present())
}

// withinLimit is a list's items, unless they would bring the file past MaxFindings.
func withinLimit(list decode.Value, already int) []decode.Value {
	items := list.Items()
	if already+len(items) > MaxFindings {
		list.Fail(fmt.Sprintf("the file holds more than the limit of %d findings", MaxFindings), "narrow the scan, or split the file")
		return nil
	}
	return items
}
