package searching

import (
	"context"
	"sync"
	"time"

	"github.com/shardsmith/shardsmith/internal/failure"
	"github.com/shardsmith/shardsmith/internal/node"
	"github.com/shardsmith/shardsmith/internal/node/settings"
	"github.com/shardsmith/shardsmith/query/hits"
	"github.com/shardsmith/shardsmith/query/search"
)

// scroll is a scan that is read a page a request.
type scroll struct {
	mu   sync.Mutex
	scan *Scan
	size int
	// shards has what each page says about the shards.
	shards search.Response
}

func (s *Service) startScroll(ctx context.Context, r *Request) (result *Result, err error) {
	boosts, err := r.resolveBoosts(s.node.Meta.State())
	if err != nil {
		return nil, err
	}
	partial := r.allowsPartial(s.node.Meta.State())
	views, err := open(ctx, s.node, r.Where, partial)
	if err != nil {
		return nil, err
	}
	sc := &scroll{size: r.SizeOr(hits.DefaultSize)}
	h, err := s.scrolls.add(r.Caller, views, sc, *r.Scroll)
	if err != nil {
		return nil, err
	}
	defer func() {
		if s.scrolls.leave(h); result == nil {
			s.scrolls.remove(r.Caller, h.id)
		}
	}()
	for _, p := range views.parts {
		if limit := p.Config.Mapping.SearchSettings().MaxResultWindow; sc.size > limit {
			return nil, failure.Invalid("Batch size is too large: [size] is %d, and may be at most %d (index.max_result_window)", sc.size, limit)
		}
	}
	r.Size = nil
	var summary *search.Response
	if sc.scan, summary, err = views.scan(ctx, r.Portable, narrowing{Slice: r.slice, Boosts: boosts}, partial); err != nil {
		return nil, err
	}
	sc.shards = search.Response{Shards: summary.Shards, Failed: summary.Failed, Failures: summary.Failures}
	if summary.TimedOut {
		return nil, failure.Invalid("the scroll has not counted its hits within the [timeout]")
	}
	if summary.Hits, err = sc.next(ctx); err != nil {
		return nil, err
	}
	result = views.result(summary, r.Style, r.Aggs)
	result.scrollID = h.id
	return result, nil
}

func (sc *scroll) next(ctx context.Context) (hits.Page, error) {
	sc.mu.Lock()
	defer sc.mu.Unlock()
	sc.scan.host.meter = node.MeterOf(ctx)
	defer func() { sc.scan.host.meter = node.Unmetered{} }()
	page, err := sc.scan.Next(ctx, sc.size)
	return hits.Page{Total: hits.Total{Value: sc.scan.Total}, MaxScore: sc.scan.hits.MaxScore(), Hits: page}, err
}

// Scroll returns a scroll's next page. If it fails, the next call returns that page.
// A keep-alive of 0 stands for the cluster's default.
func (s *Service) Scroll(ctx context.Context, by node.Caller, id string, keepAlive time.Duration, style hits.Style) (result *Result, err error) {
	start := time.Now()
	if s.isElsewhere(id) {
		result = new(Result)
		result.findings, err = s.resume(ctx, id, resumption{Caller: by, PlainTotal: style.PlainTotal, Scroll: id, KeepAlive: keepAlive})
	} else {
		result, err = s.scrollHere(ctx, by, id, keepAlive, style)
	}
	if err != nil {
		return nil, err
	}
	result.took, result.scrollID = time.Since(start), id
	return result, nil
}

func (s *Service) scrollHere(ctx context.Context, by node.Caller, id string, keepAlive time.Duration, style hits.Style) (*Result, error) {
	if keepAlive == 0 {
		keepAlive, _ = settings.KeepAlives(s.node.Meta.State())
	}
	h, err := s.scrolls.use(by, id, keepAlive)
	if err != nil {
		return nil, err
	}
	defer s.scrolls.leave(h)
	response := h.state.shards
	if response.Hits, err = h.state.next(ctx); err != nil {
		return nil, err
	}
	return h.views.result(&response, style, nil), nil
}

// ClearScrolls ends some scrolls, or [All], and returns how many were open.
func (s *Service) ClearScrolls(ctx context.Context, by node.Caller, ids []string) int {
	return len(s.end(ctx, &ends{by, false, ids}))
}
