package searching

import (
	"context"
	"slices"
	"sync"
	"time"

	"github.com/shardsmith/shardsmith/internal/fault"
	"github.com/shardsmith/shardsmith/internal/member"
	"github.com/shardsmith/shardsmith/internal/node"
	"github.com/shardsmith/shardsmith/internal/parallel"
	"github.com/shardsmith/shardsmith/internal/peer"
	"github.com/shardsmith/shardsmith/internal/wire"
	"github.com/shardsmith/shardsmith/query/search"
)

// guests does the steps of the requests that other nodes lead, and keeps their views from one step to the next.
// Those go when their leader says so, or its lease has lapsed, or one of their indices is deleted or closed.
type guests struct {
	node *node.Node

	mu      sync.Mutex
	staying map[member.Lease]*guest
	stopped bool
}

// guest is the views of one lease. The guests' lock guards all but those.
type guest struct {
	holding
	since time.Time
	// users counts the visits, and its place among those that stay.
	users int
	// latest, unless nil, saves the next step of the same inquiry from reading and planning it again.
	latest *prepared
}

// prepared is an inquiry that is ready for its steps.
type prepared struct {
	number uint64
	share  *search.Share
	host   *host
}

// serve answers other nodes, until the node leaves its cluster.
func (gs *guests) serve() {
	m := gs.node.Cluster
	gs.staying = map[member.Lease]*guest{}
	visiting.Serve(m, func(ctx context.Context, v *wire.Plain[visit], r *wire.Plain[report]) error {
		return gs.visit(ctx, &v.Value, &r.Value)
	})
	leaving.Serve(m, func(_ context.Context, lease *wire.Plain[member.Lease], _ *peer.None) error {
		gs.dismiss(lease.Value)
		return nil
	})
	gs.node.Meta.OnRemoval(gs.dismissOutlived)
	go func() {
		for ctx := m.Context(); ctx.Err() == nil; parallel.Sleep(ctx, sweepEvery) {
			gs.sweep(ctx)
		}
	}()
}

func (gs *guests) visit(ctx context.Context, v *visit, r *report) error {
	g, last := gs.enter(v)
	if g == nil {
		return viewsGone(gs.node)
	}
	var work *prepared
	defer func() { gs.leave(v.Lease, g, work, r.Kept) }()
	if v.Open != nil {
		failures, err := g.open(ctx, gs.node)
		if r.fail(failures); err != nil || failures != nil {
			r.Error = flatten(err)
			return context.Cause(ctx)
		}
		r.Versions = g.versions(gs.node)
	}
	if r.Kept = v.Keep; v.Inquiry == nil {
		return nil
	}
	r.Error = flatten(fault.Try(func() {
		if work = last; work == nil {
			work = gs.prepare(ctx, g, v.Inquiry)
		}
		out, err := work.share.Do(ctx, &v.Step)
		fault.Check(err)
		r.fail(out.Failures)
		r.Findings, r.Consulted, r.Kept = out.Findings, work.host.consulted.Load(), v.Keep || !v.Step.Last || !out.Fetched
	}))
	return context.Cause(ctx)
}

// prepare raises what is wrong.
func (gs *guests) prepare(ctx context.Context, g *guest, q *inquiry) *prepared {
	r, h := q.Request.request(), newHost(gs.node, node.Unmetered{})
	r.Host, h.depth, h.found = h, q.Depth, q.Found
	share, err := g.share(ctx, &r.Request, q.Narrowing, q.Shards)
	fault.Check(err)
	share.Distant = true
	return &prepared{q.Number, share, h}
}

// enter returns a visit's guest, which is nil if that has gone, and takes what is prepared for its inquiry.
func (gs *guests) enter(v *visit) (g *guest, last *prepared) {
	if v.Open != nil {
		return &guest{holding: holding{portions: v.Open}, users: 1}, nil
	}
	gs.mu.Lock()
	defer gs.mu.Unlock()
	if g = gs.staying[v.Lease]; g == nil {
		return nil, nil
	}
	if g.users++; g.latest != nil && v.Inquiry != nil && g.latest.number == v.Inquiry.Number {
		last, g.latest = g.latest, nil
	}
	return g, last
}

func (gs *guests) leave(lease member.Lease, g *guest, work *prepared, stays bool) {
	gs.mu.Lock()
	defer gs.mu.Unlock()
	switch g.latest = work; {
	case !stays:
		gs.remove(lease)
	case g.since.IsZero() && !gs.stopped:
		gs.remove(lease)
		gs.staying[lease], g.since, g.users = g, time.Now(), g.users+1
	}
	g.release()
}

func (g *guest) release() {
	if g.users--; g.users == 0 {
		g.close()
	}
}

// remove needs the lock.
func (gs *guests) remove(lease member.Lease) {
	if g := gs.staying[lease]; g != nil {
		delete(gs.staying, lease)
		g.release()
	}
}

func (gs *guests) dismiss(leases ...member.Lease) {
	gs.mu.Lock()
	defer gs.mu.Unlock()
	for _, lease := range leases {
		gs.remove(lease)
	}
}

func (gs *guests) dismissOutlived() {
	gs.mu.Lock()
	defer gs.mu.Unlock()
	state := gs.node.Meta.State()
	for lease, g := range gs.staying {
		if gs.stopped || slices.ContainsFunc(g.portions, func(p portion) bool { return isGone(state, p.Name, p.UUID) }) {
			gs.remove(lease)
		}
	}
}

// sweepEvery is how often leaders are asked about the views that have been kept for that long.
const sweepEvery = time.Second

func (gs *guests) sweep(ctx context.Context) {
	byNode := map[string][]member.Lease{}
	gs.mu.Lock()
	for lease, g := range gs.staying {
		if time.Since(g.since) >= sweepEvery {
			byNode[lease.Node] = append(byNode[lease.Node], lease)
		}
	}
	gs.mu.Unlock()
	for id, leases := range byNode {
		gs.dismiss(gs.node.Cluster.Lapsed(ctx, id, leases)...)
	}
}

func (gs *guests) stop() {
	gs.mu.Lock()
	gs.stopped = true
	gs.mu.Unlock()
	gs.dismissOutlived()
}
