package stream

import (
	"context"
	"errors"
	"slices"
	"testing"
	"time"

	"github.com/shardsmith/shardsmith/internal/expect"
	"github.com/shardsmith/shardsmith/internal/feed"
)

func TestAHoldStopsAnnouncementsUntilItsLimit(t *testing.T) {
	x, ctx := newNode(t), t.Context()
	expect.Success(t, x.store.Update(ctx, x.name, func(f *feed.Feed) error { f.Hold = &feed.Hold{Track: "t", Token: "dead"}; return nil }))
	w := &watch{store: x.store, index: x.name, roster: func(context.Context) (feed.Roster, error) { return feed.Roster{}, nil }}
	expect.Success(t, w.refresh(ctx))
	l := newLedger(x.store, []feed.Cursor{{Track: "t", Reach: 5}}, func() []string { return w.holds("t") })
	stored := func() feed.Cursor {
		cursors, err := x.store.Cursors(ctx, "t", []int32{0})
		expect.Success(t, err)
		return cursors[0]
	}
	impatient, cancel := context.WithCancel(ctx)
	cancel()

	expect.Success(t, l.announce(ctx, impatient, map[int32]int64{0: 5})) // a replay
	err := l.announce(ctx, impatient, map[int32]int64{0: 6})
	expect.Success(t, l.save(ctx, beat))
	if c := stored(); !errors.Is(err, context.Canceled) || c.Reach != 5 || !slices.Equal(c.Held, []string{"dead"}) {
		t.Fatalf("got %v, and %+v", err, c)
	}

	w.holdsSeen["dead"] = time.Now().Add(-feed.HoldLimit - time.Second)
	expect.Success(t, errors.Join(w.refresh(ctx), w.refresh(ctx), l.announce(ctx, impatient, map[int32]int64{0: 6})))
	if c := stored(); c.Reach != 6 || c.Held != nil {
		t.Errorf("got %+v", c)
	}
}
