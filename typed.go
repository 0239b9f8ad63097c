package shardsmith

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/shardsmith/shardsmith/query/aggs"
	"github.com/shardsmith/shardsmith/query/highlight"
	"github.com/shardsmith/shardsmith/query/hits"
	"github.com/shardsmith/shardsmith/query/suggest"
)

// Get is [Index.Get] with the source decoded into a T. The revision is for [IfRevision].
func Get[T any](ctx context.Context, ix *Index, id string, opts ...Option) (doc T, r Revision, err error) {
	found, err := ix.Get(ctx, id, opts...)
	if err != nil {
		return doc, r, err
	}
	if found.Source == nil {
		return doc, r, fmt.Errorf("[%s]: there is nothing to decode, as the mapping disables _source", id)
	}
	err = decode(id, found.Source, &doc)
	return doc, found.Revision, err
}

// Results is a [Response] whose hits are decoded.
type Results[T any] struct {
	Hits []Hit[T]
	// Total is the number of matches, or at least so many if MoreMayMatch. By default it is exact up to 10,000.
	Total        int
	MoreMayMatch bool
	// TimedOut says that a shard has passed the request's timeout, and so is missing.
	TimedOut     bool
	Aggregations aggs.Results
	Suggest      suggest.Result
}

// Hit is a document that matches.
type Hit[T any] struct {
	ID string
	// Doc is the decoded source, or zero if the search returns none.
	Doc T
	// Score is 0 if the hits are not scored.
	Score float32
	// Revision is for [IfRevision].
	Revision Revision
	// Content has the rest, such as Version, Routing, Sort, Fields and Highlight.
	*hits.Content
}

// Search is [Index.Search] with each hit's source decoded into a T, and with its version and revision.
// As with [Get], a number that goes into an interface is a json.Number, and so stays exact.
func Search[T any](ctx context.Context, s Searcher, request any, opts ...Option) (*Results[T], error) {
	response, err := respond(ctx, s, request, opts, askForRevisions)
	if err != nil {
		return nil, err
	}
	page := &response.Hits
	results := &Results[T]{
		Hits: make([]Hit[T], len(page.Hits)), Total: page.Total.Value, TimedOut: response.TimedOut,
		MoreMayMatch: page.Total.Relation != hits.Exact || response.TimedOut || response.TerminatedEarly != nil && *response.TerminatedEarly,
		Aggregations: response.Aggregations, Suggest: response.Suggest,
	}
	for i := range page.Hits {
		if err := results.Hits[i].read(&page.Hits[i]); err != nil {
			return nil, err
		}
	}
	return results, nil
}

func askForRevisions(r *Request) {
	if !slices.Contains(r.StoredFields, hits.NoFields) {
		r.Version, r.SeqNoPrimaryTerm = true, true
	}
}

func (h *Hit[T]) read(hit *hits.Hit) error {
	h.ID, h.Content, h.Revision = hit.ID, hit.Content, Revision{SeqNo: hit.SeqNo, PrimaryTerm: hit.PrimaryTerm}
	if hit.Score != hits.NoScore {
		h.Score = hit.Score
	}
	return decode(hit.ID, hit.Source, &h.Doc)
}

// Fragments returns the passages of a field that the request has had highlighted, with the offsets of their matches.
func (h Hit[T]) Fragments(field string) []highlight.Fragment {
	if h.Content != nil {
		for _, r := range h.Highlight {
			if r.Field == field {
				return r.Fragments
			}
		}
	}
	return nil
}

// HTML returns a field's [Hit.Fragments], joined by " … ", with <mark> around the matches. The text is always escaped.
func (h Hit[T]) HTML(field string) string {
	var parts []string
	for _, f := range h.Fragments(field) {
		parts = append(parts, f.HTML())
	}
	return strings.Join(parts, " … ")
}
