package feed

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/shardsmith/shardsmith/internal/parallel"
)

const (
	// DefaultPatience outlasts the restart of a stream and a rebalance.
	DefaultPatience = 2 * time.Minute
	pollPause       = 50 * time.Millisecond
)

// Wait says how to wait for a target.
type Wait struct {
	// Patience is how long the target may come no further. The default is [DefaultPatience].
	Patience time.Duration
	// AllowRejects lets a target pass that has rejected records which the live index took.
	AllowRejects bool
	// Progress, if not nil, is told how many offsets the target is behind.
	Progress func(behind int64)
}

// race is where a target and the live index stand. The cursors are in order of partition.
type race struct {
	feed       *Feed
	index      string
	liveTrack  string // empty if the live index is not fed, or is the target
	live, next []Cursor
}

// observe reads the live cursors first, so that the target is never compared with a later state. The race
// has no cursors if the alias is not fed.
func (s *Store) observe(ctx context.Context, alias, index string) (r race, err error) {
	if r.feed, err = s.Read(ctx, alias); err != nil || !r.feed.Fed() {
		return r, err
	}
	r.index = index
	wanted, err := s.Resolve(ctx, index)
	if err != nil {
		return r, err
	}
	target := r.feed.Target(wanted.UUID)
	if target == nil || target.Track == "" {
		return r, fmt.Errorf("%w: %s is not among the indices that the stream into %s keeps fresh", ErrNoPosition, index, alias)
	}
	current, err := s.Resolve(ctx, alias)
	if err != nil {
		return r, err
	}
	partitions := Partitions(r.feed.Stream.Partitions)
	r.live = make([]Cursor, len(partitions))
	if live := r.feed.Target(current.UUID); live != nil && live != target && live.Track != "" {
		r.liveTrack = live.Track
		if r.live, err = s.Cursors(ctx, live.Track, partitions); err != nil {
			return r, err
		}
	}
	r.next, err = s.Cursors(ctx, target.Track, partitions)
	return r, err
}

// check says why the target will not, or must not, take the live index's place.
func (r *race) check(w Wait) error {
	for p, c := range r.next {
		if c.Fault != "" {
			return fmt.Errorf("%w %s: %s", ErrFault, r.index, c.Fault)
		}
		if r.liveTrack == "" || w.AllowRejects {
			continue
		}
		live := r.live[p]
		for _, offset := range c.Rejects {
			// A full list of the live index says nothing of earlier records.
			known := len(live.Rejects) < maxRejects || offset >= live.Rejects[0]
			if known && live.First <= offset && offset < live.Next && !slices.Contains(live.Rejects, offset) {
				return fmt.Errorf("%w: %s rejected offset %d of partition %d, and %d records of it in all; the last cause: %s",
					ErrRejected, r.index, offset, p, c.Rejected, c.LastReject)
			}
		}
	}
	return nil
}

// Await waits until an index has all that the topic held when its replay began, and all that the live index
// had a moment ago. It returns at once if no stream feeds the alias.
func (s *Store) Await(ctx context.Context, alias, index string, w Wait) error {
	var marks []int64 // where the live index was when the target had reached its goals
	furthest, progressed := int64(-1), time.Now()
	for pause := pollPause; ; pause = min(pause+pollPause, time.Second) {
		r, err := s.observe(ctx, alias, index)
		if err = cmp.Or(err, r.check(w)); err != nil {
			return err
		}
		var behind, sum int64
		waiting := -1
		for p, c := range r.next {
			if p == len(marks) && c.Placed && c.Next >= c.Goal {
				marks = append(marks, r.live[p].Next)
			}
			if p >= len(marks) || c.Next < marks[p] {
				waiting = p
			}
			if behind += max(0, max(c.Goal, r.live[p].Next)-c.Next); c.Next < c.Goal || p < len(marks) && c.Next < marks[p] {
				sum += c.Next + 1
			}
		}
		if w.Progress != nil {
			w.Progress(behind)
		}
		if waiting < 0 {
			return nil
		}
		if sum != furthest {
			furthest, progressed = sum, time.Now()
		}
		if patience := cmp.Or(w.Patience, DefaultPatience); time.Since(progressed) > patience {
			return fmt.Errorf("%w: for %s, %s has come no further in partition %d of %s; is `shardsmith stream` running in the group %s?",
				ErrNoStream, patience, index, waiting, r.feed.Stream.Topic, r.feed.Stream.Group)
		}
		if err := parallel.Sleep(ctx, pause); err != nil {
			return err
		}
	}
}

// LastSeen returns when a member that has not let go last saved a cursor of the feed, by that member's
// clock. A running one does so every few seconds. The time is zero if there is none.
func (s *Store) LastSeen(ctx context.Context, f *Feed) (last time.Time, err error) {
	for _, t := range f.Targets {
		if !f.Fed() || t.Track == "" {
			continue
		}
		cursors, err := s.Cursors(ctx, t.Track, Partitions(f.Stream.Partitions))
		if err != nil {
			return last, err
		}
		for _, c := range cursors {
			if c.Owner != "" && c.Updated.After(last) {
				last = c.Updated
			}
		}
	}
	return last, nil
}
