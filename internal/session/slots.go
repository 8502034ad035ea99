package session

// slots bounds how many of something are under way. Waiters are served in turn.
type slots chan struct{}

func (s slots) take() (giveBack func()) {
	s <- struct{}{}
	return func() { <-s }
}

// Turn is one attempt's hold on a slot. It is for one goroutine. A nil Turn waits for nothing.
type Turn struct {
	slots    slots
	giveBack func()
}

func (t *Turn) begin() {
	if t != nil && t.giveBack == nil {
		t.giveBack = t.slots.take()
	}
}

// End lets another attempt have the slot.
func (t *Turn) End() {
	if t != nil && t.giveBack != nil {
		t.giveBack()
		t.giveBack = nil
	}
}
