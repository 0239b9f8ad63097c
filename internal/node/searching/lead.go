package searching

import (
	"context"
	"errors"
	"math/rand/v2"
	"time"

	"github.com/shardsmith/shardsmith/index"
	"github.com/shardsmith/shardsmith/internal/member"
	"github.com/shardsmith/shardsmith/internal/parallel"
	"github.com/shardsmith/shardsmith/internal/peer"
	"github.com/shardsmith/shardsmith/internal/shards"
	"github.com/shardsmith/shardsmith/internal/wire"
	"github.com/shardsmith/shardsmith/query/hits"
	"github.com/shardsmith/shardsmith/query/search"
)

// site is another node that has some of a request's views. It no longer changes once those are pinned.
type site struct {
	node     string
	number   int // among the others
	portions []portion
	// opened says that it has been asked for its views, and kept that it may still hold them.
	opened, kept bool
	versions     []int64
}

// call returns what a site makes of a visit. If it cannot be asked, all of some shards have failed.
func (v *Views) call(ctx context.Context, s *site, request *wire.Plain[visit], asked func() []hits.Origin) (*report, []search.Failure, error) {
	visit, answer := &request.Value, new(wire.Plain[report])
	if visit.Lease, visit.Keep = v.lease, visit.Keep || v.pinned; !s.opened {
		visit.Open = s.portions
	}
	err := visiting.On(ctx, v.node.Cluster, s.node, request, answer)
	if !v.pinned {
		s.opened, s.kept = s.opened || visit.Keep || visit.Step.Action != 0, err != nil || answer.Value.Kept
		if visit.Open != nil {
			s.versions = answer.Value.Versions
		}
	}
	if err == nil {
		return &answer.Value, answer.Value.failures(), answer.Value.Error.restore()
	} else if ctx.Err() != nil {
		return nil, nil, context.Cause(ctx)
	}
	if !v.pinned {
		err = shards.Elsewhere("%v", err)
	} else if errors.Is(err, peer.ErrBroken) || shards.IsElsewhere(err) {
		err = notConnected(v.node, s.node, err)
	}
	var failures []search.Failure
	for _, origin := range asked() {
		failures = append(failures, search.Failure{Origin: origin, Err: err})
	}
	return new(report), failures, nil
}

// survey has the other nodes view their copies and tell their versions, and keep those views if asked to.
func (v *Views) survey(ctx context.Context, keep bool) error {
	if v.others == nil {
		return nil
	}
	failures := make([][]search.Failure, len(v.others))
	err := parallel.SideBySide(len(v.others), func(i int) (err error) {
		s := v.others[i]
		_, failures[i], err = v.call(ctx, s, &wire.Plain[visit]{Value: visit{Keep: keep}}, func() []hits.Origin { return originsOf(s.portions) })
		return err
	})
	for _, some := range failures {
		if lost := v.noteLost(some); lost != nil {
			err = lost
		}
	}
	return err
}

// dismiss has a site release its views. One that does not hear this finds out that the lease has lapsed.
func (s *site) dismiss(m *member.Member, lease member.Lease) {
	ctx, cancel := context.WithTimeout(m.Context(), time.Second)
	defer cancel()
	_ = leaving.On(ctx, m, s.node, &wire.Plain[member.Lease]{Value: lease}, &peer.None{})
}

// team is the [search.Worker] of one request, for the shards of all nodes.
type team struct {
	views *Views
	// workers has one for each of the other nodes, and then this node's, so that the calls go out before it starts.
	workers []search.Worker
}

func (t *team) Do(ctx context.Context, step *search.Step) (*search.Outcome, error) {
	out, err := search.Divide(ctx, step, t.workers, func(origin hits.Origin) int {
		if s := t.views.siteOf(origin); s != nil {
			return s.number
		}
		return len(t.views.others)
	})
	if err != nil {
		return nil, err
	}
	return out, t.views.noteLost(out.Failures)
}

// envoy is the [search.Worker] for one other node.
type envoy struct {
	views   *Views
	site    *site
	host    *host
	inquiry *inquiry
}

func (e *envoy) Do(ctx context.Context, step *search.Step) (*search.Outcome, error) {
	r, failures, err := e.views.call(ctx, e.site, &wire.Plain[visit]{Value: visit{Inquiry: e.inquiry, Step: *step}}, step.Shards)
	if err != nil {
		return nil, err
	}
	if r.Consulted {
		e.host.consulted.Store(true)
	}
	if r.Hits == nil {
		r.Hits = step.Hits // as its shards have failed
	}
	return &search.Outcome{Findings: r.Findings, Failures: failures}, nil
}

// spread returns the search of the shards that are not missing.
func (v *Views) spread(ctx context.Context, r *Portable, by narrowing, h *host) (*search.Spread, error) {
	if r.Host = h; r.Now.IsZero() {
		r.Now = time.Now()
	}
	t := &team{views: v}
	if v.others != nil {
		q := &inquiry{Number: rand.Uint64(), Request: r.word(), Narrowing: by, Found: h.lookAhead(ctx, r, v.parts), Shards: len(v.origins), Depth: h.depth}
		for _, s := range v.others {
			t.workers = append(t.workers, &envoy{v, s, h, q})
		}
	}
	if v.own.portions != nil {
		share, err := v.own.share(ctx, &r.Request, by, len(v.origins))
		if err != nil {
			return nil, v.failed(err)
		}
		t.workers = append(t.workers, share)
	}
	return &search.Spread{Request: &r.Request, Worker: t, Origins: v.origins, Failures: v.missing}, nil
}

// answer searches the views.
func (v *Views) answer(ctx context.Context, r *Request, by narrowing, h *host) (*search.Response, error) {
	partial := r.allowsPartial(h.state)
	if err := v.checkMissing(partial); err != nil {
		return nil, err
	}
	if len(v.parts) == 1 && v.Shards() == 1 && v.own.portions != nil { // which needs no steps
		r.Host = h
		ix, err := v.own.within(ctx, 0, by)
		if err != nil {
			return nil, v.failed(err)
		}
		if response, err := ix.Search(ctx, &r.Request); !errors.Is(err, index.ErrCorrupt) {
			return response, v.failed(err)
		}
	}
	s, err := v.spread(ctx, &r.Portable, by, h)
	if err != nil {
		return nil, err
	}
	s.Tolerant, s.Batch = partial, r.Batch
	response, err := s.Search(ctx)
	if err != nil {
		return nil, v.failed(err)
	}
	response.Failures = v.report(s.Failures)
	return response, nil
}
