package stream

import (
	"context"
	"slices"
	"sync"
	"time"

	"github.com/shardsmith/shardsmith/internal/feed"
	"github.com/shardsmith/shardsmith/internal/parallel"
)

const (
	// tick is how often cursors that have changed are saved, and beat how often all are.
	tick = 50 * time.Millisecond
	beat = 3 * time.Second
	// lease is how long after a beat a member may start a write. It is well within gc_deletes.
	lease = 3 * beat
)

// ledger keeps the cursors that a pass owns.
type ledger struct {
	store *feed.Store
	holds func() []string // the tokens of the track's holds

	saving sync.Mutex // is held from a decision until it is saved

	mu       sync.Mutex
	cursors  map[int32]*feed.Cursor
	changed  map[int32]bool
	saved    map[int32]int64 // each Next, as of the last save that succeeded
	held     []string
	lastBeat time.Time // when the last save of all cursors began
}

func newLedger(store *feed.Store, cursors []feed.Cursor, holds func() []string) *ledger {
	l := &ledger{store: store, holds: holds, cursors: map[int32]*feed.Cursor{}, changed: map[int32]bool{}, saved: map[int32]int64{}}
	for i := range cursors {
		l.cursors[cursors[i].Partition] = &cursors[i]
	}
	return l
}

func (l *ledger) edit(partition int32, change func(*feed.Cursor)) {
	l.mu.Lock()
	defer l.mu.Unlock()
	change(l.cursors[partition])
	l.changed[partition] = true
}

func (l *ledger) cursor(partition int32) feed.Cursor {
	l.mu.Lock()
	defer l.mu.Unlock()
	return *l.cursors[partition]
}

// save writes the cursors that have changed, or all if the last beat is older than age.
func (l *ledger) save(ctx context.Context, age time.Duration) error {
	l.saving.Lock()
	defer l.saving.Unlock()
	return l.write(ctx, age, l.holds())
}

func (l *ledger) write(ctx context.Context, age time.Duration, held []string) error {
	l.mu.Lock()
	began := time.Now()
	all := began.Sub(l.lastBeat) >= age || !slices.Equal(held, l.held)
	var copies []*feed.Cursor
	for partition, c := range l.cursors {
		if c.Held = held; all || l.changed[partition] {
			copies = append(copies, new(*c))
		}
	}
	clear(l.changed)
	l.mu.Unlock()

	err := l.store.Save(ctx, copies...)

	l.mu.Lock()
	defer l.mu.Unlock()
	for _, saved := range copies {
		if l.cursors[saved.Partition].Follow(saved); err == nil {
			l.saved[saved.Partition] = saved.Next
		}
	}
	if all && err == nil {
		l.lastBeat, l.held = began, held
	}
	return err
}

// confirm makes sure that the partitions were still this member's a short while ago.
func (l *ledger) confirm(ctx context.Context) error {
	l.mu.Lock()
	fresh := time.Since(l.lastBeat) < lease
	l.mu.Unlock()
	if fresh {
		return nil
	}
	return l.save(ctx, lease)
}

// announce raises the reach of some partitions, once no hold forbids it. It gives up when waiting ends.
func (l *ledger) announce(ctx, waiting context.Context, ends map[int32]int64) error {
	raises := false
	for partition, end := range ends {
		raises = raises || end > l.cursor(partition).Reach
	}
	for raises {
		l.saving.Lock()
		if len(l.holds()) == 0 {
			defer l.saving.Unlock()
			for partition, end := range ends {
				l.edit(partition, func(c *feed.Cursor) { c.Reach = max(c.Reach, end) })
			}
			return l.write(ctx, beat, nil)
		}
		l.saving.Unlock()
		if err := parallel.Sleep(waiting, tick); err != nil {
			return err
		}
	}
	return nil
}

// release lets go of the partitions. One that another has taken is replayed from before the writes since
// the last save, which may have landed on later ones.
func (l *ledger) release(ctx context.Context, fault string) error {
	for partition := range l.cursors {
		l.edit(partition, func(c *feed.Cursor) { c.Owner, c.Fault = "", fault })
	}
	err := l.save(ctx, 0)
	for partition, c := range l.cursors {
		if next, claimed := l.saved[partition]; err != nil && claimed && next < c.Reach {
			if err := l.store.Rewind(ctx, c.Track, partition, next); err != nil {
				return err
			}
		}
	}
	return err
}
