package search

import (
	"context"
	"slices"

	"github.com/shardsmith/shardsmith/internal/fault"
	"github.com/shardsmith/shardsmith/query/hits"
)

// Spread leads one request through its steps, wherever its shards lie. It serves one goroutine at a time.
type Spread struct {
	Request *Request
	Worker  Worker
	// Origins are the shards, in order, less those that have failed. Neither list is changed in place.
	Origins  []hits.Origin
	Failures []Failure
	// Tolerant has the search go on without the shards that fail, while there are others.
	Tolerant bool
	// Batch, unless it is 0, is how many lists of hits are merged at a time.
	Batch int

	known Statistics
}

// ShardsError is the error of a [Spread] that cannot go on after some shards have failed.
type ShardsError struct {
	// Failures are in order of origin.
	Failures []Failure
	// All says that no shard is left.
	All    bool
	Action Action
}

func (e *ShardsError) Error() string { return e.Failures[0].Err.Error() }

// Search answers the request.
func (s *Spread) Search(ctx context.Context) (*Response, error) { return s.answer(ctx, Variant{}) }

// Summarise returns the exact total of a scan, with the request's aggregations and suggestions.
func (s *Spread) Summarise(ctx context.Context) (*Response, error) {
	return s.answer(ctx, Variant{Summary: true})
}

func (s *Spread) answer(ctx context.Context, v Variant) (response *Response, err error) {
	defer fault.Catch(&err)
	response = s.gather(ctx, v)
	response.Shards, response.Failed = len(s.Origins)+len(s.Failures), len(s.Failures)
	return response, nil
}

func (s *Spread) gather(ctx context.Context, v Variant) *Response {
	r := s.Request.as(v)
	expands := r.Collapse != nil && len(r.Collapse.InnerHits) > 0
	last := v == Variant{} && !expands && !r.SharedStatistics
	response := r.reduce(s.do(ctx, &Step{Action: Finding, Variant: v, Origins: s.Origins, Last: last}).Partials, s.Batch)
	// Fetching has a time of its own, or one slow shard would cost the others their hits.
	if page := &response.Hits; len(page.Hits) > 0 && r.timesOut(ctx, func(ctx context.Context) {
		if page.Hits = s.fetch(ctx, &Step{Action: Fetching, Variant: v, Last: last}, r, page.Hits); expands {
			s.expand(ctx, page.Hits)
		}
	}) {
		page.Hits, response.TimedOut = nil, true
	}
	return response
}

// do has the shards do a step, and again once the statistics that they want have been counted.
func (s *Spread) do(ctx context.Context, step *Step) *Outcome {
	for page := step.Hits; ; {
		if step.Statistics = s.known; s.Request.SharedStatistics {
			step.Hits = cloneHits(page)
		}
		out, err := s.Worker.Do(ctx, step)
		if fault.Check(err); len(out.Statistics) == 0 {
			s.lose(out.Failures, step.Action)
			s.hold(out.Held)
			return out
		}
		counted, err := s.Worker.Do(ctx, &Step{Action: Counting, Variant: step.Variant, Origins: s.Origins, Statistics: out.Statistics})
		fault.Check(err)
		s.lose(counted.Failures, Counting)
		s.known.add(counted.Statistics)
	}
}

func (s *Spread) hold(bytes int) {
	if bytes > 0 && s.Request.Host != nil {
		fault.Check(s.Request.Host.Hold(bytes))
	}
}

// lose goes on without the shards that have failed, or else raises a [*ShardsError] and changes nothing.
func (s *Spread) lose(failures []Failure, action Action) {
	if len(failures) == 0 {
		return
	}
	failures = slices.Concat(s.Failures, failures)
	slices.SortStableFunc(failures, func(a, b Failure) int { return a.Compare(b.Origin) })
	failures = slices.CompactFunc(failures, func(a, b Failure) bool { return a.Origin == b.Origin })
	left := slices.DeleteFunc(slices.Clone(s.Origins), func(origin hits.Origin) bool { return IsAmong(origin, failures) })
	if !s.Tolerant || len(left) == 0 {
		fault.Raise(&ShardsError{failures, len(left) == 0, action})
	}
	s.Origins, s.Failures = left, failures
}

// IsAmong reports whether a shard has one of some failures, which are in order.
func IsAmong(origin hits.Origin, failures []Failure) bool {
	_, found := slices.BinarySearchFunc(failures, origin, func(f Failure, o hits.Origin) int { return f.Compare(o) })
	return found
}

// fetch fills in those hits of a page that have not been fetched ahead, and leaves out those of the shards that fail.
func (s *Spread) fetch(ctx context.Context, step *Step, r *Request, page []hits.Hit) []hits.Hit {
	isFetched := func(hit hits.Hit) bool { return hit.Content != nil && hit.Index != "" }
	if step.Hits = page; slices.ContainsFunc(page, isFetched) {
		step.Hits = nil
		for _, hit := range page {
			if !isFetched(hit) {
				step.Hits = append(step.Hits, hit)
			} else if !r.IsBare() {
				s.hold(hit.Bytes())
			}
		}
	}
	if len(step.Hits) == 0 {
		return page
	}
	if len(step.Hits) == len(page) {
		copy(page, s.do(ctx, step).Hits)
	} else {
		var places []int
		for i, hit := range page {
			if !isFetched(hit) {
				places = append(places, i)
			}
		}
		for i, hit := range s.do(ctx, step).Hits {
			page[places[i]] = hit
		}
	}
	if len(s.Failures) == 0 {
		return page
	}
	return slices.DeleteFunc(page, func(hit hits.Hit) bool { return IsAmong(hit.Origin, s.Failures) })
}

// expand gives each hit the inner hits of the request's collapse, by a search for each.
func (s *Spread) expand(ctx context.Context, page []hits.Hit) {
	for _, hit := range page {
		for i, inner := range s.Request.Collapse.InnerHits {
			found := s.gather(ctx, Variant{Inner: i + 1, Group: hit.Group})
			hit.InnerHits = append(hit.InnerHits, hits.InnerPage{Name: inner.Name, Page: found.Hits})
		}
	}
}
