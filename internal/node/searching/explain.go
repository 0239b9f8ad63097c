package searching

import (
	"context"
	"errors"

	"github.com/shardsmith/shardsmith/internal/failure"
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
func (s *Service) Explain(ctx context.Context, r *search.Request, name, id, routing string) (e Explained, err error) {
	x, shard, err := s.node.Meta.State().Locate(name, id, routing)
	if err != nil {
		return e, err
	}
	views, err := Open(ctx, s.node, Where{Indices: []string{name}, Selection: Defaults})
	if err != nil {
		return e, err
	}
	defer views.Close()
	indices, err := views.within(ctx, nil, nil)
	if err != nil {
		return e, err
	}
	if len(indices) != 1 || views.parts[0].UUID != x.UUID { // as it has changed meanwhile
		return e, failure.IndexNotFound(name)
	}
	r.Host, e.Index = newHost(s.node, node.Unmetered{}), x.Name
	e.Hit, e.Matches, err = indices[0].Explain(ctx, r, shard, id)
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

// Validate resolves a request's query against each index.
func (s *Service) Validate(ctx context.Context, r *search.Request, where Where) ([]Verdict, error) {
	views, err := Open(ctx, s.node, where)
	if err != nil {
		return nil, err
	}
	defer views.Close()
	indices, err := views.within(ctx, nil, nil)
	if err != nil {
		return nil, err
	}
	r.Host = newHost(s.node, node.Unmetered{})
	verdicts := make([]Verdict, len(indices))
	for i, ix := range indices {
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
