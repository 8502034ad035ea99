package decode

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"iter"
	"slices"
)

// Unmarshal fills target, with encoding/json, from a list or map of a JSON document.
func (v Value) Unmarshal(target any) {
	if v.Given() {
		v.Check(v.node.unmarshal(target))
	}
}

// UnmarshalEach yields items as Unmarshal fills them, and stops at the first mistake. It decodes the next few
// while the caller works, since that is half of reading a large file.
func UnmarshalEach[T any](items []Value) iter.Seq[*T] {
	type decoded struct {
		value T
		err   error
	}
	return func(yield func(*T) bool) {
		batches, stop := make(chan []decoded, 1), make(chan struct{})
		defer close(stop)
		go func() {
			defer close(batches)
			for some := range slices.Chunk(items, 256) {
				batch := make([]decoded, len(some))
				for i, item := range some {
					batch[i].err = item.node.unmarshal(&batch[i].value)
				}
				select {
				case batches <- batch:
				case <-stop:
					return
				}
			}
		}()
		at := 0
		for batch := range batches {
			for i := range batch {
				if !items[at].Check(batch[i].err) || !yield(&batch[i].value) {
					return
				}
				at++
			}
		}
	}
}

func (n *node) unmarshal(target any) error {
	if n.source == nil {
		return Problem("expected a JSON object or array", rewriteJSON)
	}
	if len(n.source) > MaxValues && bytes.Count(n.source, []byte{','}) > MaxValues {
		return tooManyValues(0)
	}
	err := json.Unmarshal(n.source, target)
	if wrong, ok := errors.AsType[*json.UnmarshalTypeError](err); ok {
		field := "this"
		if wrong.Field != "" {
			field = Quote(wrong.Field)
		}
		return Problem(fmt.Sprintf("%s cannot be a JSON %s", field, wrong.Value), rewriteJSON)
	}
	return err
}
