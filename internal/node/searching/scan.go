package searching

import (
	"bytes"
	"context"

	"github.com/shardsmith/shardsmith/internal/failure"
	"github.com/shardsmith/shardsmith/internal/node"
	"github.com/shardsmith/shardsmith/query/hits"
	"github.com/shardsmith/shardsmith/query/search"
)

// Scan pages through all hits of a search. It serves one goroutine at a time, while its views are open.
type Scan struct {
	// Total is the exact number of matches, whatever the request's size.
	Total int

	views *Views
	host  *host
	hits  *search.Scan
}

// Scan starts a scan of the views, or of a slice of them unless that is nil. The request's size is a limit, and
// there is none by default. Sorting by _doc is fastest. It refuses what [search.Request.CheckScan] does.
func (v *Views) Scan(ctx context.Context, r *Portable, slice *search.Slice) (*Scan, error) {
	s, _, err := v.scan(ctx, *r, narrowing{Slice: slice}, false)
	return s, err
}

// scan also returns the total, the aggregations and the suggestions. If it may be partial, it leaves out the shards that fail at these.
func (v *Views) scan(ctx context.Context, r Portable, by narrowing, partial bool) (*Scan, *search.Response, error) {
	if err := v.checkSlices(by.Slice, "index.max_slices_per_scroll"); err != nil {
		return nil, nil, err
	}
	if err := r.CheckScan(); err != nil {
		return nil, nil, err
	}
	r.body = bytes.Clone(r.body) // as the scan outlasts the request
	h := newHost(v.node, node.Unmetered{})
	spread, err := v.spread(ctx, &r, by, h)
	if err != nil {
		return nil, nil, err
	}
	spread.Tolerant = partial
	summary, err := spread.Summarise(ctx)
	if err != nil {
		return nil, nil, v.failed(err)
	}
	summary.Failures = v.report(spread.Failures)
	return &Scan{summary.Hits.Total.Value, v, h, spread.Scan()}, summary, nil
}

// Next returns the next n hits, and fewer only at the end. It fails if they take more than a request may.
// A call that fails loses no hit.
func (s *Scan) Next(ctx context.Context, n int) ([]hits.Hit, error) {
	s.host.held.Store(0)
	page, err := s.hits.Next(ctx, n)
	return page, s.views.failed(err)
}

// checkSlices holds a slice, unless it is nil, to a setting of each index.
func (v *Views) checkSlices(slice *search.Slice, key string) error {
	const defaultSlices = 1024
	for i := 0; slice != nil && i < len(v.parts); i++ {
		if limit := number(setting(v.parts[i].Index, key, ""), defaultSlices); slice.Max > limit {
			return failure.Invalid("The number of slices [%d] is too large: the limit is %d (%s)", slice.Max, limit, key)
		}
	}
	return nil
}
