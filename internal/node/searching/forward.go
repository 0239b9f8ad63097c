package searching

import (
	"context"
	"errors"
	"slices"
	"sync"
	"time"

	"github.com/shardsmith/shardsmith/internal/fault"
	"github.com/shardsmith/shardsmith/internal/member"
	"github.com/shardsmith/shardsmith/internal/meta"
	"github.com/shardsmith/shardsmith/internal/node"
	"github.com/shardsmith/shardsmith/internal/parallel"
	"github.com/shardsmith/shardsmith/internal/peer"
	"github.com/shardsmith/shardsmith/internal/shards"
	"github.com/shardsmith/shardsmith/internal/wire"
	"github.com/shardsmith/shardsmith/query/hits"
)

// A scroll or a point in time lives on the node that has opened it, which its id names. Other nodes send its requests there.
var (
	resuming member.Call[wire.Plain[resumption], wire.Plain[[]byte]] = "search/resume"
	ending   member.Call[ends, []string]                             = "search/end"
	listing  member.Call[node.Caller, []Point]                       = "search/points"
)

// resumption asks for a scroll's next page, or else for a search in a point in time. The answer is the written findings.
type resumption struct {
	Caller                node.Caller
	PlainTotal, TypedKeys bool

	Scroll    string
	KeepAlive time.Duration

	Search       wording
	Selection    meta.Selection
	AllowPartial *bool
	Held, Batch  int
}

// ends asks for the end of some scrolls, or points in time. The answer has the ids of those that were open.
type ends struct {
	Caller node.Caller
	Points bool
	IDs    []string
}

func (s *Service) serveContexts() {
	m := s.node.Cluster
	resuming.Serve(m, func(ctx context.Context, r *wire.Plain[resumption], findings *wire.Plain[[]byte]) error {
		result, err := s.resumeHere(ctx, &r.Value)
		if err == nil {
			findings.Value = result.AppendFindings(nil, result.style, result.aggs)
		}
		return err
	})
	ending.Serve(m, func(_ context.Context, e *ends, ended *[]string) error {
		*ended = s.endHere(e)
		return nil
	})
	listing.Serve(m, func(_ context.Context, by *node.Caller, points *[]Point) error {
		*points = s.pointsHere(*by)
		return nil
	})
}

func (s *Service) resumeHere(ctx context.Context, r *resumption) (_ *Result, err error) {
	defer fault.Catch(&err)
	style := hits.Style{PlainTotal: r.PlainTotal, TypedKeys: r.TypedKeys}
	if r.Scroll != "" {
		return s.scrollHere(ctx, r.Caller, r.Scroll, r.KeepAlive, style)
	}
	request := r.Search.request()
	request.Caller, request.Style, request.Where.Selection = r.Caller, style, r.Selection
	request.AllowPartial, request.Held, request.Batch = r.AllowPartial, r.Held, r.Batch
	return s.searchPointHere(ctx, request)
}

// isElsewhere reports whether a context is one of another node that is up.
func (s *Service) isElsewhere(id string) bool {
	return s.node.Cluster != nil && homeOf(id) != s.node.Info.ID && s.node.Meta.State().Members[homeOf(id)].Up()
}

// resume has the node of a context answer a request to it.
func (s *Service) resume(ctx context.Context, id string, r resumption) ([]byte, error) {
	var findings wire.Plain[[]byte]
	switch err := resuming.On(ctx, s.node.Cluster, homeOf(id), &wire.Plain[resumption]{Value: r}, &findings); {
	case err != nil && ctx.Err() != nil:
		return nil, context.Cause(ctx)
	case errors.Is(err, peer.ErrBroken) && r.Scroll != "": // It may have made a page, and to go on would skip that.
		s.end(ctx, &ends{Caller: r.Caller, IDs: []string{id}})
		return nil, contextMissing(id)
	case errors.Is(err, peer.ErrBroken) || shards.IsElsewhere(err):
		return nil, notConnected(s.node, homeOf(id), err)
	default:
		return findings.Value, err
	}
}

func (s *Service) endHere(e *ends) []string {
	if e.Points {
		return s.points.remove(e.Caller, e.IDs...)
	}
	return s.scrolls.remove(e.Caller, e.IDs...)
}

// end ends contexts on all nodes, and returns the ids of those that were open.
func (s *Service) end(ctx context.Context, e *ends) []string {
	return append(s.endHere(e), fromOthers(s.node, func(id string) (ended []string) {
		if slices.ContainsFunc(e.IDs, func(context string) bool { return context == All || homeOf(context) == id }) {
			_ = ending.On(ctx, s.node.Cluster, id, e, &ended) // what it does not reach expires
		}
		return ended
	})...)
}

// fromOthers joins what it gets for each of the other nodes that are up.
func fromOthers[T any](n *node.Node, ask func(node string) []T) (all []T) {
	if n.Cluster == nil {
		return nil
	}
	var mu sync.Mutex
	members := n.Meta.State().UpMembers()
	_ = parallel.SideBySide(len(members), func(i int) error {
		if id := members[i].ID; id != n.Info.ID {
			some := ask(id)
			mu.Lock()
			defer mu.Unlock()
			all = append(all, some...)
		}
		return nil
	})
	return all
}
