package schedule

import (
	"context"
	"errors"
	"maps"
	"slices"
	"time"

	"github.com/shardsmith/shardsmith/internal/cron"
	"github.com/shardsmith/shardsmith/internal/datetime"
	"github.com/shardsmith/shardsmith/internal/dsl"
	"github.com/shardsmith/shardsmith/internal/meta"
	"github.com/shardsmith/shardsmith/internal/node"
	"github.com/shardsmith/shardsmith/internal/node/backup"
	"github.com/shardsmith/shardsmith/internal/node/settings"
	"github.com/shardsmith/shardsmith/internal/parallel"
)

// retention says which of a policy's snapshots to keep. Its zero keeps all.
type retention struct {
	expires     bool
	maxAge      int64 // in milliseconds
	least, most int
}

func readRetention(v dsl.Value) (r retention) {
	count := func(v dsl.Value) int {
		if v.Int() < 1 {
			v.Fail("must be at least 1")
		}
		return v.Int()
	}
	for key, member := range v.Members() {
		switch key {
		case "expire_after":
			var err error
			if r.maxAge, err = datetime.ParseMillis(member.Text()); err != nil {
				member.Fail("is wrong: %v", err)
			}
			r.expires = true
		case "min_count":
			r.least = count(member)
		case "max_count":
			r.most = count(member)
		default:
			member.Unknown()
		}
	}
	if r.most > 0 && r.least > r.most {
		v.Fail("has a min_count of %d, which is above its max_count of %d", r.least, r.most)
	}
	return r
}

// surplus returns how many are to go of the snapshots that were started at some times, the oldest first. The newest never is.
func (r retention) surplus(started []time.Time, now time.Time) (count int) {
	if r.most > 0 {
		count = max(len(started)-r.most, 0)
	}
	for r.expires && count < len(started)-max(r.least, 1) && now.UnixMilli()-started[count].UnixMilli() > r.maxAge {
		count++
	}
	return count
}

// nextSweep returns when expired snapshots are next to be deleted, or zero.
func nextSweep(state *meta.State) time.Time {
	when, err := cron.Parse(settings.Value(state, settings.RetentionSchedule))
	if err != nil { // it was checked when it was set
		return time.Time{}
	}
	return when.Next(state.Lifecycle.Retention.Last)
}

// beginSweep applies every policy's retention in the background, unless that is under way.
// It stays due until it has ended, so another node repeats one that is cut short.
func (s *Service) beginSweep(state *meta.State) {
	if !s.sweeping.CompareAndSwap(false, true) {
		return
	}
	s.tender.Go(func(ctx context.Context) {
		defer s.sweeping.Store(false)
		was, now, began := state.Lifecycle.Retention, s.node.Now(), time.Now()
		if current := s.node.Meta.State().Lifecycle.Retention; current.Runs != was.Runs {
			return // the pass has seen a state from before the last one ended
		}
		var failed error
		for _, id := range slices.Sorted(maps.Keys(state.Lifecycle.Schedules)) {
			failed = errors.Join(failed, s.sweep(ctx, id, now))
		}
		if failed != nil && ctx.Err() == nil {
			s.node.Log.Error("expired snapshots could not be deleted", "error", failed)
		}
		_, err := s.node.Meta.Update(ctx, func(state *meta.State) error {
			r := &state.Lifecycle.Retention
			r.Last, r.Answered, r.Runs, r.Took = now, max(r.Answered, was.Asked), r.Runs+1, r.Took+time.Since(began)
			if failed != nil {
				r.Failures++
			}
			return nil
		})
		if err != nil {
			_ = parallel.Sleep(ctx, node.RetryAfter)
		}
	})
}

// sweep deletes a policy's surplus. It stops if the policy changes meanwhile.
func (s *Service) sweep(ctx context.Context, id string, now time.Time) error {
	// An update reads the latest state, and fails on a node that is cut off from the others.
	state, err := s.node.Meta.Update(ctx, func(*meta.State) error { return nil })
	if err != nil || state.Lifecycle.Schedules[id] == nil {
		return err
	}
	stored := state.Lifecycle.Schedules[id]
	p, err := parse(stored.Definition)
	if err != nil || p.retention == (retention{}) {
		return err
	}
	all, err := s.backups.List(ctx, p.request.Repository, nil, true)
	if err != nil {
		return err
	}
	all = slices.DeleteFunc(all, func(x *backup.Snapshot) bool {
		return x.State != backup.Success || x.Origin != nil || x.Cluster != state.ClusterUUID || ownerOf(x) != id
	})
	slices.SortStableFunc(all, func(a, b *backup.Snapshot) int { return a.Started.Compare(b.Started) })
	started := make([]time.Time, len(all))
	for i, x := range all {
		started[i] = x.Started
	}
	var failed error
	for _, x := range all[:p.retention.surplus(started, now)] {
		refusal := s.backups.Delete(ctx, x.Repository, []string{x.Snapshot})
		failed = errors.Join(failed, refusal)
		state, err := s.node.Meta.Update(ctx, func(state *meta.State) error {
			edit(&state.Lifecycle, id, func(one *meta.Schedule) {
				if refusal != nil {
					one.Counts.DeletionFailures++
				} else {
					one.Counts.Deleted++
				}
			})
			return nil
		})
		if err != nil {
			return err
		}
		if current := state.Lifecycle.Schedules[id]; current == nil || current.Version != stored.Version {
			break
		}
	}
	return failed
}
