package searching

import (
	"context"
	"errors"

	"github.com/shardsmith/shardsmith/internal/failure"
	"github.com/shardsmith/shardsmith/internal/meta"
	"github.com/shardsmith/shardsmith/internal/node"
	"github.com/shardsmith/shardsmith/query/hits"
	"github.com/shardsmith/shardsmith/query/search"
)

// Explained says why a query does or does not match a document.
type Explained struct {
	Index string
	// Hit is nil if there is no such document.
	Hit     *hits.Hit
	Matches bool
}

// Explain judges one document, of an index or of an alias, as of the last refresh.
func (s *Service) Explain(ctx context.Context, r *Portable, name, id, routing, preference string) (e Explained, err error) {
	x, shard, err := s.node.Meta.State().Locate(name, id, routing)
	if err != nil {
		return e, err
	}
	where := Where{Indices: []string{name}, Selection: Defaults, Preference: preference, only: []int{shard}}
	views, err := withViews(ctx, s.node, where, func(v *Views) error {
		if len(v.parts) != 1 || v.parts[0].UUID != x.UUID { // as it has changed meanwhile
			return failure.IndexNotFound(name)
		} else if v.missing != nil {
			return v.missing[0].Err
		}
		spread, err := v.spread(ctx, r, narrowing{}, newHost(s.node, node.Unmetered{}))
		if err != nil {
			return err
		}
		out, err := spread.Worker.Do(ctx, &search.Step{Action: search.Explaining, Origins: v.origins, ID: id, Last: true})
		if err != nil {
			return err
		}
		if e.Index, e.Matches = x.Name, out.Matches; len(out.Hits) > 0 {
			e.Hit = &out.Hits[0]
		}
		return nil
	})
	if err == nil {
		views.Close()
	}
	return e, err
}

// Verdict says whether a query can be run on an index.
type Verdict struct {
	Index string `json:"index"`
	Valid bool   `json:"valid"`
	// Explanation is the query in Lucene's syntax.
	Explanation string `json:"explanation,omitempty"`
	Error       string `json:"error,omitempty"`
}

// Validate resolves a request's query against the mapping of each index, which takes no shard.
func (s *Service) Validate(ctx context.Context, r *search.Request, where Where) ([]Verdict, error) {
	if err := RefuseRemotes(where.Indices); err != nil {
		return nil, err
	}
	h := newHost(s.node, node.Unmetered{})
	targets, err := h.state.ResolveSearch(where.Indices, where.Routing, where.Selection)
	if err != nil {
		return nil, err
	}
	r.Host = h
	verdicts := make([]Verdict, len(targets))
	for i, target := range targets {
		ix, err := withoutShards(ctx, target)
		if err != nil {
			return nil, err
		}
		text, err := ix.Describe(ctx, r)
		verdicts[i] = Verdict{Index: ix.Name, Valid: err == nil, Explanation: text}
		if wrong, isRequests := errors.AsType[*search.Error](err); isRequests {
			verdicts[i].Error = wrong.Reason
		} else if err != nil {
			return nil, err
		}
	}
	return verdicts, nil
}

func withoutShards(ctx context.Context, target meta.Target) (*search.Index, error) {
	if err := target.Allows(meta.Read); err != nil {
		return nil, err
	}
	filter, err := anyOf(target.Filters)
	if err != nil {
		return nil, err
	}
	return (&search.Index{Name: target.Name, Config: target.Config}).Within(ctx, search.Scope{Filter: filter})
}
