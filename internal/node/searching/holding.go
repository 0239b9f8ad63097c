package searching

import (
	"context"
	"encoding/json"
	"net/http"
	"slices"

	"github.com/shardsmith/shardsmith/internal/failure"
	"github.com/shardsmith/shardsmith/internal/meta"
	"github.com/shardsmith/shardsmith/internal/node"
	"github.com/shardsmith/shardsmith/internal/shards"
	"github.com/shardsmith/shardsmith/query"
	"github.com/shardsmith/shardsmith/query/hits"
	"github.com/shardsmith/shardsmith/query/search"
)

// portion is what one node searches of an index. It is plain data.
type portion struct {
	Name, UUID string
	// Rank and Place are those of [search.Ranked].
	Rank, Place int
	// Filters are those of the aliases, of which a hit must match one.
	Filters []json.RawMessage
	// Searched has the shards of all nodes, and is nil for the whole index. Own has this node's, and Whole says that it has all.
	Searched, Own []int
	Whole         bool
}

func (p *portion) origin(shard int) hits.Origin {
	return hits.Origin{Shard: uint16(shard), IndexRank: uint16(p.Rank)}
}

// originsOf returns the shards of some portions, in order.
func originsOf(portions []portion) []hits.Origin {
	n := 0
	for i := range portions {
		n += len(portions[i].Own)
	}
	origins := make([]hits.Origin, 0, n)
	for i := range portions {
		for _, shard := range portions[i].Own {
			origins = append(origins, portions[i].origin(shard))
		}
	}
	slices.SortFunc(origins, hits.Origin.Compare)
	return origins
}

// holding is a node's own views of some portions. It is safe for concurrent use.
type holding struct {
	portions []portion
	views    []heldView
}

type heldView struct {
	shards.View
	filter query.Query
}

// open views the portions. If the copies of some shards cannot serve, it returns their failures, and holds nothing.
func (h *holding) open(ctx context.Context, n *node.Node) (failures []search.Failure, err error) {
	for i := 0; i < len(h.portions) && err == nil; i++ {
		p, numbers := &h.portions[i], h.portions[i].Own
		var v heldView
		if v.filter, err = anyOf(p.Filters); err != nil {
			break
		}
		if p.Whole {
			numbers = nil
		}
		if v.View, err = n.Shards.ViewOf(ctx, p.UUID, numbers); err == nil {
			h.views = append(h.views, v)
		} else if ctx.Err() == nil && failure.Of(err).Status >= http.StatusInternalServerError {
			failures, err = append(failures, blame(ctx, n, p, err)...), nil
		}
	}
	if err != nil || failures != nil {
		h.close()
	}
	return failures, err
}

// blame finds the shards that have kept a portion from being viewed.
func blame(ctx context.Context, n *node.Node, p *portion, cause error) (failures []search.Failure) {
	for _, shard := range p.Own {
		if view, err := n.Shards.ViewOf(ctx, p.UUID, []int{shard}); err != nil {
			failures = append(failures, search.Failure{Origin: p.origin(shard), Err: err})
		} else {
			view.Close()
		}
	}
	if failures == nil { // as it has mended meanwhile
		return []search.Failure{{Origin: p.origin(p.Own[0]), Err: shards.Elsewhere("%v", cause)}}
	}
	return failures
}

// anyOf returns the query that matches what one of some filters does, or nil if there are none.
func anyOf(filters []json.RawMessage) (_ query.Query, err error) {
	switch len(filters) {
	case 0:
		return nil, nil
	case 1:
		return query.Parse(filters[0])
	}
	should := make([]query.Query, len(filters))
	for i := 0; i < len(filters) && err == nil; i++ {
		should[i], err = query.Parse(filters[i])
	}
	return query.Bool{Should: should}, err
}

func (h *holding) close() {
	for _, v := range h.views {
		v.Close()
	}
	h.views = nil
}

// narrowing is what a request changes about its views. It is plain data.
type narrowing struct {
	// Slice may be nil. Boosts is by an index's name.
	Slice  *search.Slice
	Boosts map[string]*float32
	// Abroad says that other clusters have a part in the search, whose leader knows the indices with a Prefix.
	Abroad bool
	Prefix string
}

// within returns what is searched of one of the portions.
func (h *holding) within(ctx context.Context, i int, by narrowing) (*search.Index, error) {
	p, v := &h.portions[i], h.views[i]
	return v.Index().Within(ctx, search.Scope{Filter: v.filter, Shards: p.Searched, Slice: by.Slice, Boost: by.Boosts[p.Name], Prefix: by.Prefix})
}

// share returns the node's part in a search of so many shards.
func (h *holding) share(ctx context.Context, r *search.Request, by narrowing, shards int) (*search.Share, error) {
	indices := make([]search.Ranked, len(h.portions))
	for i := range h.portions {
		ix, err := h.within(ctx, i, by)
		if err != nil {
			return nil, err
		}
		indices[i] = search.Ranked{Index: ix, Rank: h.portions[i].Rank, Place: h.portions[i].Place}
	}
	if by.Abroad {
		shards++ // for those of the others
	}
	share := search.NewShare(r, indices, originsOf(h.portions), shards)
	share.Distant = by.Abroad
	return share, nil
}

// versions returns numbers that differ, also from those of the node's other runs, once a shard's documents have changed.
func (h *holding) versions(n *node.Node) []int64 {
	versions := []int64{n.Info.Started.UnixNano()}
	for i, v := range h.views {
		for _, shard := range h.portions[i].Own {
			versions = append(versions, int64(h.portions[i].origin(shard).Number()), v.Version(shard))
		}
	}
	return versions
}

// isGone reports whether an index has been deleted or closed.
func isGone(state *meta.State, name, uuid string) bool {
	now := state.Indices[name]
	return now == nil || now.UUID != uuid || now.Closed
}
