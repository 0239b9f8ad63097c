package searching

import (
	"cmp"
	"context"
	"encoding/json"
	"strconv"
	"time"

	"github.com/shardsmith/shardsmith/internal/jsonscan"
	"github.com/shardsmith/shardsmith/internal/node"
	"github.com/shardsmith/shardsmith/internal/node/remotes"
	"github.com/shardsmith/shardsmith/query/aggs"
	"github.com/shardsmith/shardsmith/query/hits"
	"github.com/shardsmith/shardsmith/query/search"
)

// Service carries out a node's searches. It is safe for concurrent use.
type Service struct {
	node     *node.Node
	scrolls  contexts[*scroll]
	points   contexts[spelling]
	results  cache
	guests   guests
	calendar calendar
	stays    contexts[*stay]
	remotes  *remotes.Clients
}

// New returns the one service of a node, which has not started yet.
func New(n *node.Node) *Service {
	s := &Service{
		node:     n,
		scrolls:  contexts[*scroll]{node: n, kind: "scroll"},
		points:   contexts[spelling]{node: n, kind: "point in time"},
		results:  cache{limit: n.Limits.ResultCacheBytes},
		guests:   guests{node: n},
		calendar: calendar{node: n},
		stays:    contexts[*stay]{node: n, kind: "cross-cluster search"},
		remotes:  remotes.NewClients(n.Meta),
	}
	n.Meta.OnRemoval(s.scrolls.dropOutlived)
	n.Meta.OnRemoval(s.points.dropOutlived)
	n.Meta.OnRemoval(s.stays.dropOutlived)
	n.Meta.OnRemoval(s.calendar.forget)
	if n.Cluster != nil {
		s.calendar.serve()
		s.serveRelays()
		s.guests.serve()
		s.serveContexts()
	}
	return s
}

// Close ends all scrolls and points in time, and refuses new ones.
func (s *Service) Close() {
	s.scrolls.stop()
	s.points.stop()
	s.stays.stop()
	s.guests.stop()
	s.remotes.Close()
}

// Result is the answer to a search.
type Result struct {
	// Response may be nil for a request that [Request.Summarises], or that goes on with a scroll or a point in time.
	*search.Response
	// Clusters is the "_clusters" of a search that spans some.
	Clusters json.RawMessage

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
	switch {
	case r.Scroll != nil:
		result, err = s.startScroll(ctx, r)
	case r.pointInTime != "":
		result, err = s.searchPoint(ctx, r)
	case SpansClusters(r.Where.Indices):
		result, err = s.searchAcross(ctx, r)
	default:
		result, err = s.searchLatest(ctx, r)
	}
	if err == nil {
		result.took = time.Since(start)
	}
	return result, err
}

// Once answers a request without a scroll or a point in time, and without the cache.
func Once(ctx context.Context, n *node.Node, r *Request) (*Result, error) {
	return once(ctx, n, r, func(v *Views) (*Result, error) { return v.search(ctx, r, newHost(n, node.MeterOf(ctx))) })
}

func once(ctx context.Context, n *node.Node, r *Request, answer func(*Views) (*Result, error)) (result *Result, err error) {
	views, err := withViews(ctx, n, r.Where, func(v *Views) (err error) {
		result, err = answer(v)
		return err
	})
	if err != nil {
		return nil, err
	}
	views.Close()
	return result, nil
}

func (s *Service) searchLatest(ctx context.Context, r *Request) (*Result, error) {
	if r.Where.skipping = s.calendar.skipping(r); !r.Summarises() {
		return Once(ctx, s.node, r)
	}
	return once(ctx, s.node, r, func(v *Views) (*Result, error) { return s.summarise(ctx, r, v) })
}

// summarise uses the cache. A result is kept under the versions that its search has met, which may be later than those surveyed.
func (s *Service) summarise(ctx context.Context, r *Request, v *Views) (*Result, error) {
	h := newHost(s.node, node.MeterOf(ctx))
	if !isRepeatable(r, v) {
		return v.search(ctx, r, h)
	}
	if err := v.survey(ctx, false); err != nil {
		return nil, err
	}
	key := keyOf(r, v, h)
	if findings := s.results.get(key); findings != nil {
		return &Result{findings: findings}, cmp.Or(h.count(r.Held), h.Hold(len(findings)))
	}
	result, err := v.search(ctx, r, h)
	if err == nil && !result.TimedOut && result.Failed == 0 && !h.consulted.Load() {
		if v.others != nil {
			key = keyOf(r, v, h)
		}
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
	response, err := v.answer(ctx, r, narrowing{Slice: r.slice, Boosts: boosts}, h)
	if err != nil {
		return nil, err
	}
	response.Shards, response.Skipped = response.Shards+v.skipped, v.skipped
	return v.result(response, r.Style, r.Aggs), nil
}

func (v *Views) result(response *search.Response, style hits.Style, of aggs.Set) *Result {
	style.Nodes = v
	return &Result{Response: response, style: style, aggs: of}
}
