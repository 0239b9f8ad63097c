package indices

import (
	"context"
	"math"
	"net/http"

	"github.com/shardsmith/shardsmith/internal/allocation"
	"github.com/shardsmith/shardsmith/internal/failure"
	"github.com/shardsmith/shardsmith/internal/meta"
	"github.com/shardsmith/shardsmith/internal/parallel"
	"github.com/shardsmith/shardsmith/internal/rest"
	"github.com/shardsmith/shardsmith/internal/shards"
)

// This file has the APIs that do one thing to every shard of some indices.

type shardCounts struct {
	Total      int            `json:"total"`
	Successful int            `json:"successful"`
	Failed     int            `json:"failed"`
	Failures   []shardFailure `json:"failures,omitempty"`
}

type shardFailure struct {
	Shard  int            `json:"shard"`
	Index  string         `json:"index"`
	Reason *failure.Error `json:"reason"`
}

// broadcast does work for each shard, and counts the copies that have done it. The total also counts those that are unassigned.
func (h *handlers) broadcast(r *rest.Request, indices []*meta.Index, work shards.Upkeep) (any, error) {
	type outcome struct {
		shardFailure
		id           shards.ID
		wanted, done int
	}
	var outcomes []outcome
	for _, x := range indices {
		wanted := 1
		if !work.OnlyPrimary {
			wanted = allocation.Wanted(h.Meta.State(), x)
		}
		for shard := range x.Shards() {
			outcomes = append(outcomes, outcome{shardFailure{Shard: shard, Index: x.Name}, shards.ID{Index: x.UUID, Shard: shard}, wanted, 0})
		}
	}
	err := parallel.SideBySide(len(outcomes), func(i int) (err error) {
		o := &outcomes[i]
		if o.done, err = h.maintain(r.Context, o.id, work); err != nil {
			o.Reason = failure.Of(err)
		}
		return nil
	})
	var counts shardCounts
	for _, o := range outcomes {
		if counts.Total, counts.Successful = counts.Total+o.wanted, counts.Successful+min(o.done, o.wanted); o.Reason != nil {
			counts.Failed, counts.Failures = counts.Failed+1, append(counts.Failures, o.shardFailure)
		}
	}
	status := http.StatusOK
	if counts.Failed > 0 {
		status = counts.Failures[0].Reason.Status
	}
	return rest.Reply{Status: status, Body: map[string]shardCounts{"_shards": counts}}, err
}

// maintain merges one shard at a time.
func (h *handlers) maintain(ctx context.Context, id shards.ID, work shards.Upkeep) (copies int, err error) {
	if work.Merge {
		select {
		case h.merging <- struct{}{}:
			defer func() { <-h.merging }()
		case <-ctx.Done():
			return 0, context.Cause(ctx)
		}
	}
	return h.Shards.Maintain(ctx, id, work)
}

func (h *handlers) refresh(r *rest.Request) (any, error) {
	indices, err := h.Meta.State().Resolve(r.List("index"), r.Selection(activeIndices))
	if err != nil {
		return nil, err
	}
	return h.broadcast(r, indices, shards.Upkeep{Refresh: shards.RefreshNow})
}

func (h *handlers) flush(r *rest.Request) (any, error) {
	if force, waits := r.Bool("force", false), r.Bool("wait_if_ongoing", true); force && !waits {
		return nil, failure.Validation("wait_if_ongoing must be true for a force flush")
	}
	indices, err := h.Meta.State().Resolve(r.List("index"), r.Selection(activeIndices))
	if err != nil {
		return nil, err
	}
	return h.broadcast(r, indices, shards.Upkeep{Commit: true})
}

func (h *handlers) forceMerge(r *rest.Request) (any, error) {
	mustWait(r)
	segments, onlyDeletes, commits := r.Int("max_num_segments", -1), r.Bool("only_expunge_deletes", false), r.Bool("flush", true)
	switch {
	case segments == 0 || segments < -1 || segments > math.MaxInt32:
		return nil, failure.Invalid("[max_num_segments] must be from 1 to %d, not [%d]", math.MaxInt32, segments)
	case onlyDeletes && segments > 0:
		r.Warn("setting only_expunge_deletes and max_num_segments at the same time is deprecated and will be rejected in a future version")
		segments = -1
	}
	indices, err := h.Meta.State().ResolveFor(meta.WriteMetadata, r.List("index"), r.Selection(activeIndices))
	if err != nil {
		return nil, err
	}
	r.Yield()
	return h.broadcast(r, indices, shards.Upkeep{
		Merge: true, Segments: int(max(segments, 0)), OnlyDeletes: onlyDeletes, Commit: commits, OnlyPrimary: r.Bool("primary_only", false),
	})
}

func (h *handlers) clearCache(r *rest.Request) (any, error) {
	for _, kind := range []string{"query", "request", "fielddata", "file"} {
		r.Bool(kind, false) // only checked, as all are cleared together
	}
	var indices []*meta.Index
	_, err := h.Meta.Update(r.Context, func(s *meta.State) (err error) {
		indices, err = s.ResolveFor(meta.ReadMetadata, r.List("index"), r.Selection(activeIndices))
		for _, x := range indices {
			s.Edit(x) // a cached result holds for one version of the index
		}
		return err
	})
	if err != nil {
		return nil, err
	}
	return h.broadcast(r, indices, shards.Upkeep{DropFilters: true})
}
