package policy

import (
	"fmt"
	"slices"
	"strconv"
	"time"

	"proofgate/internal/evidence"
)

const suggestedWaiverDays = 30

// The statuses of a waiver in a run.
const (
	WaiverApplied = "applied"
	WaiverUnused  = "unused"
	WaiverExpired = "expired"
)

// Waives reports whether a waiver for the id holds on that day.
func (p Policy) Waives(id string, today time.Time) bool {
	return slices.ContainsFunc(p.Waivers, func(w evidence.Waiver) bool { return w.ID == id && !expired(w, today) })
}

// WaivesNew is Waives for a waiver that also covers what a change introduces.
func (p Policy) WaivesNew(id string, today time.Time) bool {
	p.Waivers = slices.DeleteFunc(slices.Clone(p.Waivers), func(w evidence.Waiver) bool { return !w.Introduced })
	return p.Waives(id, today)
}

func expired(w evidence.Waiver, today time.Time) bool {
	return today.UTC().Format(time.DateOnly) > w.Expires
}

// waiverBook applies waivers, and notes which were used.
type waiverBook struct {
	uses  []evidence.WaiverUse
	today time.Time
}

func newWaiverBook(waivers []evidence.Waiver, today time.Time) *waiverBook {
	book := &waiverBook{today: today}
	for _, waiver := range waivers {
		use := evidence.WaiverUse{Waiver: waiver, Status: WaiverUnused}
		if expired(waiver, today) {
			use.Status = WaiverExpired
		}
		book.uses = append(book.uses, use)
	}
	return book
}

func (b *waiverBook) lift(objection Objection) bool {
	for i, use := range b.uses {
		if !objection.Firm && use.ID == objection.ID && use.Status != WaiverExpired && (use.Introduced || !objection.Introduced) {
			b.uses[i].Status = WaiverApplied
			return true
		}
	}
	return false
}

// template is the waiver that would lift an objection.
func (b *waiverBook) template(objection Objection) string {
	if objection.Firm {
		return ""
	}
	introduced := ""
	if objection.Introduced {
		introduced = ", introduced: true"
	}
	expires := b.today.UTC().AddDate(0, 0, suggestedWaiverDays).Format(time.DateOnly)
	return fmt.Sprintf(`- {id: %s, reason: "say why", expires: %s%s}`, strconv.Quote(objection.ID), expires, introduced)
}

func (b *waiverBook) warnings() (warnings []evidence.Warning) {
	for _, use := range b.uses {
		if use.Status == WaiverExpired {
			message := "its waiver expired on " + use.Expires + " and lifts nothing: renew or remove it"
			warnings = append(warnings, evidence.Warning{FindingID: use.ID, Message: message})
		}
	}
	return warnings
}
