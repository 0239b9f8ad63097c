package writing

import (
	"context"
	"maps"
	"net/http"
	"slices"
	"strconv"

	"github.com/shardsmith/shardsmith/index"
	"github.com/shardsmith/shardsmith/internal/failure"
	"github.com/shardsmith/shardsmith/internal/fault"
	"github.com/shardsmith/shardsmith/internal/meta"
	"github.com/shardsmith/shardsmith/internal/node"
	"github.com/shardsmith/shardsmith/internal/shards"
)

// These bound one call to a shard: its actions, and its updates, whose results hold whole documents.
const actionsAtOnce, updatesAtOnce = pooledItems, 256

// write hands a share to its shard, and gives each of its items a result.
func (w *writer) write(s *share) (err error) {
	rest := s.places
	defer func() {
		for _, place := range rest {
			w.items[place].Result = index.Result{Err: failure.Of(err)}
		}
	}()
	defer fault.Contain(&err, "a shard")
	if err := w.awaitCopies(s); err != nil {
		return err
	}
	for len(rest) > 0 {
		if err := w.checkReturned(s); err != nil {
			_ = w.node.Shards.Write(w.patient(), s.id, nil, nil, w.opts.Refresh) // for the items so far
			return err
		}
		places, refresh := w.load(s, rest), shards.RefreshLater
		if len(places) == len(rest) {
			refresh = w.opts.Refresh
		}
		before := w.node.Meta.State()
		err := w.node.Shards.Write(w.patient(), s.id, s.actions, s.results, refresh)
		w.unload(s, places, s.copiesAfter(before, w.node.Meta.State()), err)
		rest = rest[len(places):]
	}
	return nil
}

// checkReturned fails if the response has no room for more sources.
func (w *writer) checkReturned(s *share) error {
	if limit := w.node.Limits.RequestBytes; w.returned.Load() > limit {
		return failure.Invalid("the updates so far return more than the %d bytes that a response may have", limit)
	}
	if s.uncharged == 0 {
		return nil
	}
	return node.MeterOf(w.ctx).Charge(s.uncharged)
}

// load fills the share with the actions of the first of some places, and returns those.
func (w *writer) load(s *share, places []int32) []int32 {
	s.actions = s.actions[:0]
	for updates := 0; len(s.actions) < min(len(places), actionsAtOnce) && updates < updatesAtOnce; {
		it := &w.items[places[len(s.actions)]]
		if s.actions = append(s.actions, it.Action); it.Verb == index.Update {
			updates++
			s.actions[len(s.actions)-1].OmitSource = it.Returns == nil
		}
	}
	s.results = slices.Grow(s.results[:0], len(s.actions))[:len(s.actions)]
	clear(s.results)
	return places[:len(s.actions)]
}

// unload gives items their results.
func (w *writer) unload(s *share, places []int32, copies Copies, callErr error) {
	s.uncharged = 0
	for i, place := range places {
		it, result := &w.items[place], s.results[i]
		if result.Outcome == index.Failed && result.Err == nil {
			result.Err = callErr
		}
		if result.Source != nil {
			result.Source = w.returnedSource(it, result.Source)
			s.uncharged += len(result.Source)
		}
		if result.Err != nil {
			result.Err = s.describe(result.Err, it.Target)
		}
		it.Result, it.Copies = result, copies
	}
	clear(s.actions)
	clear(s.results)
}

// returnedSource returns what is wanted of an updated document.
func (w *writer) returnedSource(it *Item, source []byte) []byte {
	if it.Returns == nil {
		return nil
	}
	source, _ = it.Returns.Apply(context.WithoutCancel(w.ctx), source) // the shard has taken it, so it is sound
	w.returned.Add(int64(len(source)))
	return source
}

// Describe returns an error about one document as a client sees it.
func Describe(err error, x *meta.Index, shard int) *failure.Error {
	return (&share{id: shards.ID{Shard: shard}}).describe(err, x)
}

func (s *share) describe(err error, x *meta.Index) *failure.Error {
	e := failure.Of(err)
	switch {
	case e.Type == fault.Script:
		outer := failure.Invalid("failed to execute script")
		outer.Cause = e
		return outer
	case e.Status == http.StatusConflict || e.Type == "document_missing_exception" || e.Type == "document_source_missing_exception":
		if s.details == nil {
			s.details = map[string]any{"index": x.Name, "shard": strconv.Itoa(s.id.Shard), "index_uuid": x.UUID}
		}
		placed := *e
		if placed.Details = s.details; e.Details != nil {
			placed.Details = maps.Clone(e.Details)
			maps.Copy(placed.Details, s.details)
		}
		return &placed
	}
	return e
}
