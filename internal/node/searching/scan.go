package searching

import (
	"context"
	"time"

	"github.com/shardsmith/shardsmith/internal/failure"
	"github.com/shardsmith/shardsmith/internal/node"
	"github.com/shardsmith/shardsmith/query"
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
	// summary has the total, the aggregations and the suggestions.
	summary *search.Response
}

// Scan starts a scan of the views, or of a slice of them unless that is nil. The request's size is a limit, and
// there is none by default. Sorting by _doc is fastest. It refuses what [search.NewScan] does, but for a timeout,
// aggregations and suggestions, which are for the pass that counts the matches.
func (v *Views) Scan(ctx context.Context, r *search.Request, slice *search.Slice) (*Scan, error) {
	return v.scan(ctx, *r, slice, nil)
}

func (v *Views) scan(ctx context.Context, r search.Request, slice *search.Slice, boosts map[string]*float32) (*Scan, error) {
	if err := v.checkSlices(slice, "index.max_slices_per_scroll"); err != nil {
		return nil, err
	}
	indices, err := v.within(ctx, slice, boosts)
	if err != nil {
		return nil, v.failed(err)
	}
	s := &Scan{views: v, host: newHost(v.node, node.Unmetered{})}
	if r.Host = s.host; r.Now.IsZero() {
		r.Now = time.Now()
	}
	summary := r
	summary.Size, summary.TrackTotalHits = new(0), new(search.TrackAll)
	if r.Suggest != nil && r.Query == nil {
		summary.Query = query.MatchAll{} // or it would only suggest
	}
	r.Aggs, r.Suggest, r.Timeout = nil, nil, 0
	if s.hits, err = search.NewScan(&r, indices...); err != nil {
		return nil, err
	}
	if s.summary, err = search.Search(ctx, &summary, indices...); err != nil {
		return nil, v.failed(err)
	}
	s.Total = s.summary.Hits.Total.Value
	return s, nil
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
