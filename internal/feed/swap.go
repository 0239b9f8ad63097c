package feed

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"time"

	"github.com/shardsmith/shardsmith/internal/cluster"
	"github.com/shardsmith/shardsmith/internal/parallel"
)

// levelLimit is the part of [HoldLimit] in which the targets must draw level and be refreshed. The rest
// is for the request that moves the aliases. Each further attempt has twice the time, up to maxLevelLimit,
// since a busy cluster may never refresh an index in less.
const (
	levelLimit    = HoldLimit / 2
	maxLevelLimit = 8 * levelLimit
	// moveLimit is how much later that request may still be sent.
	moveLimit = (HoldLimit - levelLimit) / 2
)

// Move names the index that an alias is to have.
type Move struct{ Alias, Index string }

var errNotLevel = errors.New("the indices were not brought level and refreshed")

// Swap waits for each index as [Store.Await] does. It then calls move, at a time when each shows its
// readers all that the live index of its alias could have shown. The context of move ends before the hold
// can. If move returns its cause, it must have moved nothing, and is called again.
func (s *Store) Swap(ctx context.Context, moves []Move, w Wait, move func(context.Context) error) error {
	var firstHold time.Time
	for limit := levelLimit; ; limit = min(2*limit, maxLevelLimit) {
		for _, m := range moves {
			if err := s.Await(ctx, m.Alias, m.Index, w); err != nil {
				return err
			}
		}
		firstHold = cmp.Or(firstHold, time.Now())
		patience := cmp.Or(w.Patience, DefaultPatience)
		err := s.swapHeld(ctx, moves, w, min(limit, patience), move)
		if !errors.Is(err, errNotLevel) {
			return err
		}
		if time.Since(firstHold) >= patience {
			return fmt.Errorf("%w: %w in %s; is `shardsmith stream` running?", ErrNoStream, err, patience)
		}
		if err := parallel.Sleep(ctx, time.Second); err != nil { // in which the live index gets what was held back
			return err
		}
	}
}

func (s *Store) swapHeld(ctx context.Context, moves []Move, w Wait, limit time.Duration, move func(context.Context) error) error {
	var races []race
	for _, m := range moves {
		r, err := s.observe(ctx, m.Alias, m.Index)
		if err == nil && r.feed.Fed() {
			races, err = append(races, r), s.refresh(ctx, m.Index) // so that the one under the hold is short
		}
		if err != nil {
			return err
		}
	}
	token, extension := rand.Text(), max(0, limit-levelLimit)
	held, cancel := context.WithTimeoutCause(ctx, limit, errNotLevel)
	defer cancel()
	moving, stop := context.WithTimeoutCause(ctx, limit+moveLimit, errNotLevel)
	defer stop()
	var err error
	for _, r := range races {
		if r.liveTrack != "" && err == nil {
			defer func() { _ = s.Lift(context.WithoutCancel(ctx), r.feed.Alias, token) }() // else the members do
			err = s.Update(held, r.feed.Alias, func(f *Feed) error { f.Hold = &Hold{r.liveTrack, token, extension}; return nil })
		}
	}
	for _, r := range races {
		if err == nil {
			err = s.level(held, r, token, w)
		}
	}
	if held.Err() != nil {
		err = context.Cause(held)
	}
	if err != nil {
		return err
	}
	if !slices.ContainsFunc(races, func(r race) bool { return r.liveTrack != "" }) {
		return move(ctx)
	}
	return move(moving)
}

// level waits until the live index is held and the target has all that was sent to it, and refreshes the target.
func (s *Store) level(ctx context.Context, before race, token string, w Wait) error {
	for {
		r, err := s.observe(ctx, before.feed.Alias, before.index)
		if err = cmp.Or(err, r.check(w)); err != nil {
			return err
		}
		// A partition that was added meanwhile may have been claimed before the hold.
		after, err := s.Read(ctx, before.feed.Alias)
		if err != nil {
			return err
		}
		if r.liveTrack != before.liveTrack || r.liveTrack != "" && (after.Hold == nil || after.Hold.Token != token) {
			return errNotLevel
		}
		level := !after.Fed() || int(after.Stream.Partitions) == len(r.next)
		for p, live := range r.live {
			level = level && (live.Owner == "" || slices.Contains(live.Held, token)) && r.next[p].Next >= live.Reach
		}
		if level {
			return s.refresh(ctx, r.index)
		}
		if err := parallel.Sleep(ctx, pollPause); err != nil {
			return err
		}
	}
}

func (s *Store) refresh(ctx context.Context, index string) error {
	var reply struct {
		Shards struct{ Failed int } `json:"_shards"`
	}
	err := s.client.Do(ctx, http.MethodPost, cluster.Path(index, "_refresh"), nil, &reply)
	if err == nil && reply.Shards.Failed > 0 {
		err = fmt.Errorf("%d shards of %s could not be refreshed", reply.Shards.Failed, index)
	}
	return err
}

// Lift ends a hold, if it is still the one with this token.
func (s *Store) Lift(ctx context.Context, alias, token string) error {
	return s.Update(ctx, alias, func(f *Feed) error {
		if f.Hold != nil && f.Hold.Token == token {
			f.Hold = nil
		}
		return nil
	})
}
