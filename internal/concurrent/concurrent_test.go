package concurrent

import (
	"context"
	"errors"
	"slices"
	"sync/atomic"
	"testing"
)

func TestEachVisitsEveryIndexOnce(t *testing.T) {
	visits := make([]int, 100)
	if err := Each(t.Context(), len(visits), 7, func(i int) { visits[i]++ }); err != nil {
		t.Fatal(err)
	}
	if slices.Min(visits) != 1 || slices.Max(visits) != 1 {
		t.Errorf("visits = %v", visits)
	}
}

func TestEachSaysWhenItLeftWorkUndone(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	calls := 0
	err := Each(ctx, 100, 1, func(int) { calls++; cancel() })
	if calls != 1 || !errors.Is(err, context.Canceled) {
		t.Errorf("%d calls, error %v", calls, err)
	}
}

func TestMemoComputesEachKeyOnceAndDrainsTheGoodOnes(t *testing.T) {
	var memo Memo[int, int]
	var computed atomic.Int64
	odd := errors.New("odd")
	_ = Each(t.Context(), 100, 8, func(i int) {
		key := i % 2
		_, err := memo.Get(key, func() (int, error) {
			computed.Add(1)
			return 10 + key, []error{nil, odd}[key]
		})
		if errors.Is(err, odd) != (key == 1) {
			t.Errorf("key %d gave %v", key, err)
		}
	})
	if got := memo.Drain(); computed.Load() != 2 || !slices.Equal(got, []int{10}) {
		t.Errorf("computed %d times, drained %v", computed.Load(), got)
	}
	if left := memo.Drain(); len(left) > 0 {
		t.Errorf("%v is left", left)
	}
}
