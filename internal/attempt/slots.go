package attempt

// slots bounds how many of something are under way. Waiters are served in turn.
type slots chan struct{}

func (s slots) take() (giveBack func()) {
	s <- struct{}{}
	return func() { <-s }
}

// turn is one attempt's hold on a slot. It is for one goroutine.
type turn struct {
	slots    slots
	giveBack func()
}

func (t *turn) begin() {
	if t.giveBack == nil {
		t.giveBack = t.slots.take()
	}
}

func (t *turn) end() {
	if t.giveBack != nil {
		t.giveBack()
		t.giveBack = nil
	}
}
