package shardsmith

import (
	"context"
	"iter"

	"github.com/shardsmith/shardsmith/query/hits"
	"github.com/shardsmith/shardsmith/query/search"
)

// All yields every hit of a request, in the order and the form of [Search], as of one point in time, so the loop
// may write to the index. A request's size is a limit, and there is none by default. Sorting by _doc is fastest.
// An error is the last that it yields. Whatever needs a single page is refused, such as aggregations and from.
func All[T any](ctx context.Context, s Searcher, request any, opts ...Option) iter.Seq2[Hit[T], error] {
	return func(yield func(Hit[T], error) bool) {
		source := s
		if ix, ok := s.(*Index); ok {
			reader, err := ix.Reader(ctx)
			if err != nil {
				yield(Hit[T]{}, err)
				return
			}
			defer reader.Close() //nolint:errcheck // it is always nil
			source = reader
		}
		for sc := (scan{given: request, opts: opts}); ; {
			page, err := withView(ctx, source, func(v *view) ([]hits.Hit, error) { return sc.next(ctx, v) })
			for i := 0; i < len(page) && err == nil; i++ {
				var hit Hit[T]
				if err = hit.read(&page[i]); err == nil && !yield(hit, nil) {
					return
				}
			}
			if err != nil {
				yield(Hit[T]{}, err)
			}
			if err != nil || len(page) == 0 {
				return
			}
		}
	}
}

// scan is a [search.Scan] that starts with its first page.
type scan struct {
	given any
	opts  []Option
	hits  *search.Scan
}

// next returns the next hits, or none at the end. Each call has a view of the same point in time.
func (sc *scan) next(ctx context.Context, v *view) ([]hits.Hit, error) {
	if sc.hits == nil {
		given, err := v.request(sc.given, sc.opts)
		if err != nil {
			return nil, err
		}
		r := *given
		askForRevisions(&r)
		if sc.hits, err = search.NewScan(&r, &v.index); err != nil {
			return nil, err
		}
	}
	return sc.hits.Some(ctx)
}
