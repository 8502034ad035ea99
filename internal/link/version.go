package link

import (
	"bytes"
	"fmt"
	"maps"
	"slices"
	"strconv"

	"proofgate/internal/evidence"
	"proofgate/internal/repro"
	"proofgate/internal/workspace"
)

// Proof is a reproducer's file, and where it came from.
type Proof struct {
	repro.Entry
	Origin evidence.Origin
}

// Version is a proof as one revision has it, with all that it needs to run.
type Version struct {
	Proof
	// Item is the finding that its result goes to.
	Item    *Item
	Targets []string
	// Pins holds the content of the pinned files, which goes with the proof to every revision.
	Pins map[string][]byte
	// Invalid says why it cannot run.
	Invalid error
	claim   claim
}

// NewVersion readies a proof whose targets are known. Its pinned files come from the tree.
func NewVersion(p Proof, targets []string, from Tree) *Version {
	return newVersion(p, claim{targets: targets}, from)
}

func newVersion(p Proof, c claim, from Tree) *Version {
	v := &Version{Proof: p, Targets: c.targets, Invalid: c.err, claim: c}
	if v.Invalid == nil {
		v.Pins, v.Invalid = readPins(p, c.targets, from)
	}
	return v
}

func readPins(p Proof, targets []string, from Tree) (map[string][]byte, error) {
	pins := map[string][]byte{}
	for _, name := range p.Reproducer.Pin {
		if slices.Contains(targets, name) {
			return nil, fmt.Errorf("%s: %s is both pinned and the target, so every revision would run the same code: "+
				"name the file with the bug under targets", p.Path, name)
		}
		data, err := from.Pinned(name)
		if err != nil {
			return nil, fmt.Errorf("%s: %w", p.Path, err)
		}
		pins[name] = data
	}
	return pins, nil
}

// Linked reports whether the proof parsed and its finding is known, whatever became of its pinned files.
func (v *Version) Linked() bool { return v.claim.err == nil }

// Unsure reports whether its match may have passed to this finding from one that was fixed beside it.
func (v *Version) Unsure() bool { return v.claim.unsure }

// Inherited reports whether its finding's statement took the place of the one that it was written for.
func (v *Version) Inherited() bool { return v.claim.heir }

// Pasts are the commit that wrote the proof and the one before, as far as they are known and are not the change's.
func (v *Version) Pasts() []*workspace.Past { return v.claim.pasts }

func sameReproducer(a, b *Version) bool {
	if a.Reproducer == nil || b.Reproducer == nil {
		return a.Reproducer == b.Reproducer && a.Checksum == b.Checksum
	}
	return a.Reproducer.Digest == b.Reproducer.Digest
}

// runAlike reports whether the head's version a would do there what the base's b does, and be held to its place.
func runAlike(a, b *Version) bool {
	if !sameReproducer(a, b) || a.Linked() != b.Linked() {
		return false
	}
	x, y := a.OnHead(), b.OnHead()
	return !a.Linked() || maps.EqualFunc(a.Pins, b.Pins, bytes.Equal) &&
		slices.Equal(a.TargetsAt(x), b.TargetsAt(y)) && (x.Place.Lines == y.Place.Lines || !y.Place.HasFunction())
}

// OnHead is where the proof's finding lies on the head, and OnBase on the base.
func (v *Version) OnHead() Site { return v.claim.at.head }

// OnBase is zero without a base.
func (v *Version) OnBase() Site { return v.claim.at.base }

// TargetsAt gives the targets with the finding's file followed to a site.
func (v *Version) TargetsAt(site Site) []string {
	targets := slices.Clone(v.Targets)
	i := slices.Index(targets, v.claim.namedFile)
	if i >= 0 && site.Place.File != "" && !slices.Contains(targets, site.Place.File) {
		targets[i] = site.Place.File
	}
	return targets
}

// KeepPlace is the line that would free the reproducer's place from git's history, or "".
func (v *Version) KeepPlace() string {
	if !v.claim.at.inferred {
		return ""
	}
	return "function: " + strconv.Quote(v.OnHead().Place.Function)
}

func (p Proof) inPullRequest() bool { return p.Origin == evidence.OriginPullRequest }
