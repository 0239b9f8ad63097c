package searching

import (
	"cmp"
	"context"
	"strconv"
	"time"

	"github.com/shardsmith/shardsmith/internal/jsonscan"
	"github.com/shardsmith/shardsmith/internal/node"
	"github.com/shardsmith/shardsmith/query/aggs"
	"github.com/shardsmith/shardsmith/query/hits"
	"github.com/shardsmith/shardsmith/query/search"
)

// Service carries out a node's searches. It is safe for concurrent use.
type Service struct {
	node    *node.Node
	scrolls contexts[*scroll]
	points  contexts[spelling]
	results cache
}

// New returns a service without open contexts.
func New(n *node.Node) *Service {
	s := &Service{
		node:    n,
		scrolls: contexts[*scroll]{node: n, kind: "scroll"},
		points:  contexts[spelling]{node: n, kind: "point in time"},
		results: cache{limit: n.Limits.ResultCacheBytes},
	}
	n.Meta.OnRemoval(s.scrolls.dropOutlived)
	n.Meta.OnRemoval(s.points.dropOutlived)
	return s
}

// Close ends all scrolls and points in time, and refuses new ones.
func (s *Service) Close() {
	s.scrolls.stop()
	s.points.stop()
}

// Result is the answer to a search.
type Result struct {
	// Response is nil if the result comes from the cache, which only that of a request that [Request.Summarises] may.
	*search.Response

	took                  time.Duration
	scrollID, pointInTime string
	style                 hits.Style
	aggs                  aggs.Set
	// findings, unless nil, is the response as it is written.
	findings []byte
}

// AppendJSON appends the result as the server writes it.
func (r *Result) AppendJSON(dst []byte) []byte {
	if dst = append(dst, '{'); r.scrollID != "" {
		dst = append(jsonscan.AppendQuoted(append(dst, `"_scroll_id":`...), r.scrollID), ',')
	}
	if r.pointInTime != "" {
		dst = append(jsonscan.AppendQuoted(append(dst, `"pit_id":`...), r.pointInTime), ',')
	}
	if dst = strconv.AppendInt(append(dst, `"took":`...), r.took.Milliseconds(), 10); r.findings != nil {
		return append(append(dst, r.findings...), '}')
	}
	return append(r.AppendFindings(dst, r.style, r.aggs), '}')
}

// Search answers a request, which may start a scroll or use a point in time.
func (s *Service) Search(ctx context.Context, r *Request) (result *Result, err error) {
	start := time.Now()
	if err := r.check(); err != nil {
		return nil, err
	}
	switch r.Style.Node = s.node.Info.ID; {
	case r.Scroll != nil:
		result, err = s.startScroll(ctx, r)
	case r.pointInTime != "":
		result, err = s.searchPoint(ctx, r)
	default:
		result, err = s.searchLatest(ctx, r)
	}
	if err == nil {
		result.took = time.Since(start)
	}
	return result, err
}

func (s *Service) searchLatest(ctx context.Context, r *Request) (*Result, error) {
	views, err := Open(ctx, s.node, r.Where)
	if err != nil {
		return nil, err
	}
	defer views.Close()
	h := newHost(s.node, node.MeterOf(ctx))
	if !r.Summarises() {
		return views.search(ctx, r, h)
	}
	key, repeatable := keyOf(r, views, h)
	if repeatable {
		if findings := s.results.get(key); findings != nil {
			return &Result{findings: findings}, cmp.Or(h.count(r.Held), h.Hold(len(findings)))
		}
	}
	result, err := views.search(ctx, r, h)
	if err == nil && repeatable && !result.TimedOut && !h.consulted.Load() {
		result.findings = result.AppendFindings(nil, result.style, result.aggs)
		s.results.put(key, result.findings)
	}
	return result, err
}

func (v *Views) search(ctx context.Context, r *Request, h *host) (*Result, error) {
	boosts, err := r.resolveBoosts(h.state)
	if err != nil {
		return nil, err
	}
	if err := h.count(r.Held); err != nil {
		return nil, err
	}
	indices, err := v.within(ctx, r.slice, boosts)
	if err != nil {
		return nil, v.failed(err)
	}
	r.Host = h
	response, err := search.Search(ctx, &r.Request, indices...)
	if err != nil {
		return nil, v.failed(err)
	}
	return &Result{Response: response, style: r.Style, aggs: r.Aggs}, nil
}
