package shards

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strconv"
	"time"

	"github.com/shardsmith/shardsmith/index"
	"github.com/shardsmith/shardsmith/index/merge"
	"github.com/shardsmith/shardsmith/internal/failure"
	"github.com/shardsmith/shardsmith/internal/meta"
)

var _ Service = (*Host)(nil)

func (h *Host) findIndex(uuid string) (*hostedIndex, error) {
	if x := (*h.hosted.Load())[uuid]; x != nil {
		return x, nil
	}
	return nil, h.deleted.notFound(uuid)
}

func (h *Host) find(id ID) (*hostedIndex, error) {
	x, err := h.findIndex(id.Index)
	if err == nil && (id.Shard < 0 || id.Shard >= len(x.shards)) {
		return nil, failure.Invalid("index [%s] has no shard [%d]", x.name, id.Shard)
	}
	return x, err
}

// shard returns an open shard. It waits for a lone one that is being opened.
func (x *hostedIndex) shard(number int) (none openShard, err error) {
	s := x.shards[number]
	if shard := s.open.Load().adopted(); shard.Shard != nil {
		return shard, nil
	}
	x.mu.Lock()
	defer x.mu.Unlock()
	switch {
	case x.ended:
		return none, x.gone()
	case x.described.Load().Closed:
		return none, x.described.Load().ClosedError()
	case x.host.clustered():
		return none, x.noCopy(number)
	case s.open.Load() == nil && s.err == nil: // the state has only just opened the index
		_ = x.open(s, false) // which keeps its error
	}
	if shard := s.open.Load().current(); shard.Shard != nil {
		return shard, nil
	}
	return none, x.unavailable(number, s.err)
}

// use calls work with a shard, and again if that has closed meanwhile.
func (x *hostedIndex) use(number int, work func(openShard) error) error {
	for {
		shard, err := x.shard(number)
		if err != nil {
			return err
		}
		switch err := work(shard); {
		case err == nil:
			return nil
		case errors.Is(err, index.ErrFailed):
			return x.unavailable(number, err)
		case !errors.Is(err, index.ErrClosed):
			return err
		}
	}
}

func (h *Host) use(id ID, work func(openShard) error) error {
	x, err := h.find(id)
	if err != nil {
		return err
	}
	return x.use(id.Shard, work)
}

// Write implements [Service]. If it fails, each result has an error, or is that of a durable action.
func (h *Host) Write(ctx context.Context, id ID, actions []index.Action, results []index.Result, refresh Refresh) error {
	results = results[:len(actions)]
	clear(results)
	x, err := h.find(id)
	if err == nil {
		err = x.write(ctx, id.Shard, actions, results)
	}
	if err != nil {
		for i := range results {
			if r := &results[i]; r.Outcome == index.Failed && (r.Err == nil || errors.Is(r.Err, index.ErrClosed) || errors.Is(r.Err, index.ErrFailed)) {
				r.Err = err
			}
		}
		return err
	}
	// The writes are durable, even if the index is closed or fails before they show.
	_ = h.Show(ctx, id, refresh)
	bytes := 0
	for i := range actions {
		bytes += len(actions[i].Source) + len(results[i].Source)
	}
	h.keepBudget(ctx, len(actions), bytes)
	return nil
}

// Show has searches see the writes so far, as a write's parameter asks.
func (h *Host) Show(ctx context.Context, id ID, refresh Refresh) error {
	switch refresh {
	case RefreshNow:
		return h.Refresh(ctx, id)
	case RefreshWait:
		return h.use(id, func(s openShard) error { return s.AwaitRefresh(ctx) })
	}
	return nil
}

// admit says why the index takes no writes at present, if so. It needs the gate.
func (x *hostedIndex) admit() error {
	if err := x.described.Load().Allows(meta.Write); err != nil {
		return err
	}
	if admit := x.host.opts.Admit; admit != nil {
		if err := admit(x.described.Load()); err != nil {
			return err
		}
	}
	if err := x.host.checkSpace(x.name); err != nil {
		return err
	}
	return x.host.settle()
}

func (x *hostedIndex) write(ctx context.Context, number int, actions []index.Action, results []index.Result) error {
	x.gate.RLock()
	defer x.gate.RUnlock()
	if err := cmp.Or(x.described.Load().RefuseIfFollowing("a write"), x.admit()); err != nil {
		return err
	}
	return x.use(number, func(s openShard) error {
		start := time.Now()
		err := x.writeTo(ctx, s, actions, results)
		s.writeNanos.Add(int64(time.Since(start)))
		s.count(actions, results)
		if errors.Is(err, index.ErrClosed) && slices.ContainsFunc(results, func(r index.Result) bool { return r.Outcome != index.Failed }) {
			return x.unavailable(number, err) // what has been done must not be repeated
		}
		return err
	})
}

func (s openShard) count(actions []index.Action, results []index.Result) {
	var outcomes [index.Unchanged + 1]int64
	for i := range results {
		if outcome := results[i].Outcome; outcome != index.Failed || actions[i].Verb != index.Delete {
			outcomes[outcome]++
		}
	}
	s.indexed.Add(outcomes[index.Created] + outcomes[index.Updated])
	s.indexFailed.Add(outcomes[index.Failed])
	s.removed.Add(outcomes[index.Deleted] + outcomes[index.NotFound])
	s.unchanged.Add(outcomes[index.Unchanged])
}

// Get returns a document, or else [index.ErrNotFound]. A realtime one is for a primary; any other is as of the last refresh.
func (h *Host) Get(ctx context.Context, id ID, doc string, realtime bool) (found index.Document, err error) {
	err = h.use(id, func(s openShard) (err error) {
		found, err = s.get(ctx, doc, realtime)
		if s.gets.Add(1); errors.Is(err, index.ErrNotFound) {
			s.getsMissing.Add(1)
		}
		return err
	})
	return found, err
}

func (s openShard) get(ctx context.Context, doc string, realtime bool) (found index.Document, err error) {
	if realtime {
		err = s.read(ctx, func(shard *index.Shard) (err error) {
			found, err = shard.Get(doc)
			return err
		})
		return found, err
	}
	r, err := s.reader(ctx)
	if err != nil {
		return index.Document{}, err
	}
	defer r.Close()
	return r.Get(doc)
}

// Refresh implements [Service].
func (h *Host) Refresh(ctx context.Context, id ID) error {
	return h.use(id, func(s openShard) error {
		s.refreshes.Add(1)
		return s.Refresh(ctx)
	})
}

// Commit commits a shard.
func (h *Host) Commit(ctx context.Context, id ID) error {
	return h.use(id, func(s openShard) error {
		s.commits.Add(1)
		return s.Commit(ctx)
	})
}

// ForceMerge merges a shard, as an [Upkeep] describes.
func (h *Host) ForceMerge(ctx context.Context, id ID, segments int, onlyDeletes bool) error {
	x, err := h.find(id)
	if err == nil {
		err = h.checkSpace(x.name)
	}
	if err != nil {
		return err
	}
	policy := x.settings().MergePolicy
	if segments > 0 {
		policy = merge.Down(segments)
	} else if onlyDeletes {
		text, _ := x.described.Load().Config.Settings["index.merge.policy.expunge_deletes_allowed"].(string)
		percent, err := strconv.ParseFloat(text, 64)
		if err != nil {
			percent = 10
		}
		policy = merge.Expunge(percent / 100)
	}
	return x.use(id.Shard, func(s openShard) error { return s.ForceMerge(ctx, policy) })
}

// Stats describes a shard.
func (h *Host) Stats(_ context.Context, id ID) (stats Stats, err error) {
	x, err := h.find(id)
	if err != nil {
		return stats, err
	}
	err = x.use(id.Shard, func(s openShard) error {
		r, err := s.Reader()
		if err != nil {
			return err
		}
		defer r.Close()
		stats = Stats{
			Stats: s.Stats(), Segments: s.Segments(r), Opened: s.since, Fresh: s.fresh, Searches: x.views.Load(),
			Indexed: s.indexed.Load(), IndexFailed: s.indexFailed.Load(), Removed: s.removed.Load(), Unchanged: s.unchanged.Load(),
			Gets: s.gets.Load(), GetsMissing: s.getsMissing.Load(), Refreshes: s.refreshes.Load(), Commits: s.commits.Load(),
			WriteTime: time.Duration(s.writeNanos.Load()), OpenViews: x.openViews.Load(),
		}
		if _, stats.Nested = r.Documents(); s.Failure() != nil {
			stats.Failure = s.Failure().Error()
		}
		return nil
	})
	if err != nil {
		stats.Failure, err = asFailure(err)
	}
	return stats, err
}

// Failures returns the [Stats.Failure] of each shard of an index.
func (h *Host) Failures(uuid string) ([]string, error) {
	x, err := h.findIndex(uuid)
	if err != nil {
		return nil, err
	}
	failures := make([]string, len(x.shards))
	for number := range failures {
		if s, err := x.shard(number); err != nil {
			if failures[number], err = asFailure(err); err != nil {
				return nil, err
			}
		} else if err := s.Failure(); err != nil {
			failures[number] = err.Error()
		}
	}
	return failures, nil
}

// asFailure returns what an error says of a shard that is not in use, or else that error. To be closed is no failure.
func asFailure(err error) (string, error) {
	if e, ok := errors.AsType[*failure.Error](err); ok && (e.Type == typeUnavailable || e.Type == typeElsewhere) {
		return e.Reason, nil
	} else if ok && e.Type == typeClosed {
		return "", nil
	}
	return "", err
}
