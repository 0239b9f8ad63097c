package indices

import (
	"context"
	"math"
	"net/http"
	"slices"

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

// broadcast does work for each shard, and reports those that fail. The total counts replicas, as the server's does.
func broadcast(r *rest.Request, indices []*meta.Index, work func(context.Context, shards.ID) error) (any, error) {
	var (
		counts   shardCounts
		ids      []shards.ID
		outcomes []shardFailure
	)
	for _, x := range indices {
		for shard := range x.Shards() {
			ids, outcomes = append(ids, shards.ID{Index: x.UUID, Shard: shard}), append(outcomes, shardFailure{Shard: shard, Index: x.Name})
		}
		if counts.Total += x.Shards(); !r.Bool("primary_only", false) {
			counts.Total += x.Shards() * x.Replicas()
		}
	}
	err := parallel.SideBySide(len(ids), func(i int) error {
		if err := work(r.Context, ids[i]); err != nil {
			outcomes[i].Reason = failure.Of(err)
		}
		return nil
	})
	counts.Failures = slices.DeleteFunc(outcomes, func(f shardFailure) bool { return f.Reason == nil })
	counts.Successful, counts.Failed = len(ids)-len(counts.Failures), len(counts.Failures)
	status := http.StatusOK
	if counts.Failed > 0 {
		status = counts.Failures[0].Reason.Status
	}
	return rest.Reply{Status: status, Body: map[string]shardCounts{"_shards": counts}}, err
}

func (h *handlers) refresh(r *rest.Request) (any, error) {
	indices, err := h.Meta.State().Resolve(r.List("index"), r.Selection(activeIndices))
	if err != nil {
		return nil, err
	}
	return broadcast(r, indices, h.Shards.Refresh)
}

func (h *handlers) flush(r *rest.Request) (any, error) {
	if force, waits := r.Bool("force", false), r.Bool("wait_if_ongoing", true); force && !waits {
		return nil, failure.Validation("wait_if_ongoing must be true for a force flush")
	}
	indices, err := h.Meta.State().Resolve(r.List("index"), r.Selection(activeIndices))
	if err != nil {
		return nil, err
	}
	return broadcast(r, indices, h.Shards.Commit)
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
	return broadcast(r, indices, func(ctx context.Context, id shards.ID) error {
		select {
		case h.merging <- struct{}{}:
			defer func() { <-h.merging }()
		case <-ctx.Done():
			return context.Cause(ctx)
		}
		if err := h.Shards.ForceMerge(ctx, id, int(max(segments, 0)), onlyDeletes); err != nil || !commits {
			return err
		}
		return h.Shards.Commit(ctx, id)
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
	return broadcast(r, indices, h.dropFilters)
}

func (h *handlers) dropFilters(ctx context.Context, id shards.ID) error {
	view, err := h.Shards.ViewOf(ctx, id.Index, []int{id.Shard})
	if err != nil {
		return err
	}
	defer view.Close()
	for _, v := range view.Index().Shards[id.Shard] {
		view.Index().Cache.Drop(v.Segment)
	}
	return nil
}
