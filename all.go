package shardsmith

import (
	"context"
	"iter"
	"math"
	"slices"
	"time"

	"github.com/shardsmith/shardsmith/internal/fault"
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
			page, err := sc.next(ctx, source)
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

// scan pages through all hits of a request. Each shard ranks ever more of its matches, after the last one
// so far; the document's number breaks ties. The scan merges those, and fetches a few at a time.
type scan struct {
	given any
	opts  []Option

	request *Request
	// order is that of the caller's request, and left how many more hits it may have.
	order   hits.Options
	left    int
	cursors []*cursor
	// pageSize is how many hits it fetches next.
	pageSize int
}

// cursor is a shard's place in a scan.
type cursor struct {
	origin hits.Origin
	ranked []hits.Hit
	after  []any
	// size is how many hits it has last ranked, and total how many in all.
	size, total int
	ended       bool
}

const (
	// A scan's pages grow to fetchedAtOnce hits, or to about fetchedBytes of source.
	fetchedAtOnce, fetchedBytes = 256, 8 << 20
	// A shard's rankings grow to usuallyRanked hits. Unless they are by _doc, each visits all matches, so
	// a long scan takes a quarter of its hits so far, up to maxRanked for all shards.
	usuallyRanked, maxRanked = 10_000, 1 << 18
)

// next returns the next hits, or none at the end.
func (sc *scan) next(ctx context.Context, s Searcher) (page []hits.Hit, err error) {
	defer fault.Contain(&err, "the search")
	if s == nil {
		return nil, ErrClosed
	}
	v, err := s.acquire(ctx)
	if err != nil {
		return nil, err
	}
	defer s.relinquish(v)
	if sc.request == nil {
		sc.start(v)
	}
	for ; len(page) < sc.pageSize && sc.left > 0; sc.left-- {
		var first *cursor
		for _, c := range sc.cursors {
			if len(c.ranked) == 0 && !c.ended {
				sc.rank(ctx, v, c)
			}
			if len(c.ranked) > 0 && (first == nil || sc.order.Compare(&c.ranked[0], &first.ranked[0]) < 0) {
				first = c
			}
		}
		if first == nil {
			break
		}
		page, first.ranked = append(page, first.ranked[0]), first.ranked[1:]
	}
	sc.fetch(ctx, v, page)
	bytes := 1
	for _, hit := range page {
		bytes += len(hit.Source)
	}
	sc.pageSize = max(min(4*len(page), fetchedAtOnce, len(page)*fetchedBytes/bytes), 1)
	return page, nil
}

func (sc *scan) start(v *view) {
	given, err := v.request(sc.given, sc.opts)
	fault.Check(err)
	r := *given
	for _, part := range []struct {
		name string
		used bool
	}{
		{"from", r.From != 0}, {"search_after", len(r.SearchAfter) > 0}, {"rescore", len(r.Rescore) > 0}, {"collapse", r.Collapse != nil},
		{"aggs", len(r.Aggs) > 0}, {"suggest", r.Suggest != nil}, {"timeout", r.Timeout > 0}, {"terminate_after", r.TerminateAfter > 0},
	} {
		if part.used {
			fault.Refuse(fault.IllegalArgument, "[%s] cannot be used with All", part.name)
		}
	}
	if sc.order, sc.left = r.Options, r.SizeOr(math.MaxInt); sc.left < 0 {
		fault.Refuse(fault.IllegalArgument, "[size] must not be negative")
	}
	if r.Now.IsZero() {
		r.Now = time.Now()
	}
	if r.ByScore() {
		r.Sort = []hits.Sort{{Field: hits.ByScore}}
	}
	if r.Sort[len(r.Sort)-1].Field != hits.ByDoc {
		r.Sort = append(slices.Clip(r.Sort), hits.Sort{Field: hits.ByDoc})
	}
	r.TrackTotalHits, r.AnyWindow, sc.pageSize = new(search.TrackNone), true, 1
	askForRevisions(&r)
	sc.request = &r
	for number := range v.index.Shards {
		if r.Visits(v.index.Config.Routing, number) {
			sc.cursors = append(sc.cursors, &cursor{origin: hits.Origin{Shard: uint16(number)}})
		}
	}
}

// rank finds a shard's next matches.
func (sc *scan) rank(ctx context.Context, v *view, c *cursor) {
	c.size = min(max(4*c.size, fetchedAtOnce), usuallyRanked, v.index.Config.Mapping.SearchSettings().MaxResultWindow)
	if sc.request.Sort[0].Field != hits.ByDoc {
		c.size = max(c.size, min(c.total/4, maxRanked/len(sc.cursors)))
	}
	c.size = min(c.size, sc.left)
	c.total += c.size
	sc.request.Size, sc.request.SearchAfter = new(c.size), c.after
	partial, err := v.index.Query(ctx, sc.request, c.origin, len(sc.cursors))
	fault.Check(err)
	c.ranked, c.after = partial.Hits.Hits, nil
	if c.ended = len(c.ranked) < c.size; !c.ended {
		for _, value := range c.ranked[len(c.ranked)-1].Sort {
			c.after = append(c.after, value.Any())
		}
	}
}

// fetch fills in the hits of a page, and leaves them only the sort values that were asked for.
func (sc *scan) fetch(ctx context.Context, v *view, page []hits.Hit) {
	sc.request.SearchAfter = nil
	byShard := map[hits.Origin][]hits.Hit{}
	contents := make([]hits.Content, len(page)) // so that a ranking does not keep the sources of its past hits
	for i := range page {
		hit := &page[i]
		contents[i], hit.Content = *hit.Content, &contents[i]
		byShard[hit.Origin] = append(byShard[hit.Origin], *hit)
	}
	for _, own := range byShard {
		fault.Check(v.index.Fetch(ctx, sc.request, own)) // into the content that they share with the page
	}
	for _, hit := range page {
		if hit.Sort = hit.Sort[:len(sc.order.Sort)]; sc.order.ByScore() {
			hit.Sort = nil
		}
	}
}
