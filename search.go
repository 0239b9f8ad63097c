package shardsmith

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/shardsmith/shardsmith/internal/fault"
	"github.com/shardsmith/shardsmith/query"
	"github.com/shardsmith/shardsmith/query/search"
)

// Get returns the latest version of a document, refreshed or not, or else [ErrNotFound]. It takes [Routing].
// The function [Get] also decodes it.
func (ix *Index) Get(ctx context.Context, id string, opts ...Option) (_ Document, err error) {
	defer fault.Contain(&err, "the get")
	if err := ix.check(ctx); err != nil {
		return Document{}, err
	}
	c, err := choose("Get", anyRouting, opts)
	if err != nil {
		return Document{}, err
	}
	number, _, err := ix.place(id, c.routing, c.has(routingKey))
	if err != nil {
		return Document{}, err
	}
	if err := ix.follower.hold(ctx, ix); err != nil {
		return Document{}, err
	}
	defer ix.follower.release()
	return ix.shards[number].Get(id)
}

// Search searches the index as of its last refresh. The function [Search] also decodes the hits. A request is:
//
//   - a string in query-string syntax, such as `title:dune AND year:>1960`, which is never taken for JSON;
//   - a query of package query;
//   - a [Request], or a pointer to one;
//   - the body of a search request, as [JSON] or a []byte;
//   - nil, for all documents.
//
// It takes any number of [Routing] options. The error is a [*RequestError] if the request is at fault.
func (ix *Index) Search(ctx context.Context, request any, opts ...Option) (*Response, error) {
	return respond(ctx, ix, request, opts, nil)
}

// Count returns the exact number of hits that [Index.Search] would have.
func (ix *Index) Count(ctx context.Context, request any, opts ...Option) (int, error) {
	return count(ctx, ix, request, opts)
}

func count(ctx context.Context, s Searcher, request any, opts []Option) (int, error) {
	if q, isQuery := request.(query.Query); isQuery && len(opts) == 0 {
		return withView(ctx, s, func(v *view) (int, error) { return v.index.Count(ctx, q) })
	}
	response, err := respond(ctx, s, request, opts, func(r *Request) {
		*r = Request{
			Query: r.Query, PostFilter: r.PostFilter, MinScore: r.MinScore, TerminateAfter: r.TerminateAfter,
			Routing: r.Routing, Now: r.Now, TrackTotalHits: new(search.TrackAll),
		}
		r.Size = new(0)
	})
	if err != nil {
		return 0, err
	}
	return response.Hits.Total.Value, nil
}

// withView calls use while a searcher is held at one point in time.
func withView[T any](ctx context.Context, s Searcher, use func(*view) (T, error)) (none T, err error) {
	defer fault.Contain(&err, "the search")
	if s == nil {
		return none, ErrClosed
	}
	v, err := s.acquire(ctx)
	if err != nil {
		return none, err
	}
	defer s.relinquish(v)
	return use(v)
}

// respond answers a request. adjust, unless nil, first changes a copy of it.
func respond(ctx context.Context, s Searcher, request any, opts []Option, adjust func(*Request)) (*Response, error) {
	return withView(ctx, s, func(v *view) (*Response, error) { return v.respond(ctx, request, opts, adjust) })
}

func (v *view) respond(ctx context.Context, request any, opts []Option, adjust func(*Request)) (*Response, error) {
	r, err := v.request(request, opts)
	if err != nil {
		return nil, err
	}
	if adjust != nil {
		r = new(*r)
		adjust(r)
	}
	response, err := v.index.Search(ctx, r)
	if text, _ := request.(string); err != nil && strings.HasPrefix(strings.TrimSpace(text), "{") {
		err = fmt.Errorf("%w (a string is a query string: give JSON as shardsmith.JSON)", err)
	}
	return response, err
}

// request returns what a caller asks for. It may be the caller's own.
func (v *view) request(given any, opts []Option) (*Request, error) {
	r, err := readRequest(given)
	if err != nil || len(opts) == 0 {
		return r, err
	}
	values, anywhere := slices.Clone(r.Routing), false
	for i := range opts {
		o, before := &opts[i], len(values)
		if err := o.check("search", anyRouting); err != nil {
			return nil, err
		}
		if o.kind == routingKey {
			values = append(values, v.strategy.SearchRouting(o.text)...)
		} else if o.text != "" {
			values = append(values, o.text)
		}
		anywhere = anywhere || o.kind != 0 && len(values) == before // documents without a routing are on any shard
	}
	r = new(*r)
	if r.Routing = values; anywhere {
		r.Routing = nil
	}
	return r, nil
}

func readRequest(given any) (*Request, error) {
	switch given := given.(type) {
	case nil:
		return new(Request), nil
	case *Request:
		if given == nil {
			return new(Request), nil
		}
		return given, nil
	case Request:
		return &given, nil
	case string:
		return &Request{Query: query.QueryString{Text: given}}, nil
	case JSON:
		return search.Parse(given)
	case []byte:
		return search.Parse(given)
	case query.Query:
		return &Request{Query: given}, nil
	}
	return nil, &RequestError{Type: fault.IllegalArgument, Reason: fmt.Sprintf("a request is a query string, a query, a Request or JSON, and not a %T", given)}
}
