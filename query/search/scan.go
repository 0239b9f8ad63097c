package search

import (
	"context"
	"math"
	"slices"
	"time"

	"github.com/shardsmith/shardsmith/internal/fault"
	"github.com/shardsmith/shardsmith/query/hits"
	"github.com/shardsmith/shardsmith/query/internal/queue"
)

// Scan pages through all hits of a request, in its order. It serves one goroutine at a time, and needs no closing,
// but its indices must stay open. A call that fails loses no hit: the next one starts at the same place.
//
// Each shard ranks ever more of its matches, after the last one so far; the document's number breaks ties.
// The scan merges those, and fetches a page at a time.
type Scan struct {
	spread *Spread
	// order is that of the caller's request, and left how many more hits it may have.
	order   hits.Options
	left    int
	cursors []*cursor
	// queue has the cursors that have a hit, and that of the next hit first, if it is filled.
	queue  queue.Heap[*cursor]
	filled bool
	// taken has the hits that have left their cursors, but have not been returned.
	taken    []hits.Hit
	maxScore float32
	// pageSize is how many hits [Scan.Some] fetches next.
	pageSize int
}

// Cursor asks a shard for so many of its matches after some sort values, or else for its first.
type Cursor struct {
	Size  int
	After []hits.Value
}

const (
	// The pages of [Scan.Some] grow to fetchedAtOnce hits, or to about fetchedBytes of source.
	fetchedAtOnce, fetchedBytes = 256, 8 << 20
	// A shard's rankings grow to usuallyRanked hits. Unless they are by _doc, each visits all matches, so
	// a long scan takes a quarter of its hits so far, up to maxRanked for all shards.
	usuallyRanked, maxRanked = 10_000, 1 << 18
)

// NewScan starts a scan. The request's size is a limit, and there is none by default. Sorting by _doc is fastest.
// Whatever needs a single page is refused, such as aggregations and from.
func NewScan(r *Request, indices ...*Index) (_ *Scan, err error) {
	defer fault.Catch(&err)
	r.checkScan()
	for _, ix := range indices {
		ix.enter()
		ix.leave()
	}
	now := r.Now
	if now.IsZero() {
		now = time.Now()
	}
	spread, _ := spreadOver(new(*r), now, indices)
	return spread.Scan(), nil
}

// CheckScan returns what [NewScan] would refuse, but for what only [Spread.Summarise] heeds.
func (r *Request) CheckScan() error {
	pages := *r
	pages.Aggs, pages.Suggest, pages.Timeout = nil, nil, 0
	return fault.Try(pages.checkScan)
}

// Scan starts a scan of the shards that have not failed, for a request that [Request.CheckScan] accepts.
// From then on, no failure is tolerated.
func (s *Spread) Scan() *Scan {
	s.Tolerant = false
	scan := &Scan{spread: s, order: s.Request.Options, left: s.Request.SizeOr(math.MaxInt), maxScore: hits.NoScore, pageSize: 1}
	scan.queue.Less = func(a, b *cursor) bool { return scan.order.Compare(&a.ranked[0], &b.ranked[0]) < 0 }
	for _, origin := range s.Origins {
		scan.cursors = append(scan.cursors, &cursor{origin: origin})
	}
	return scan
}

func (r *Request) checkScan() {
	for _, part := range []struct {
		name string
		used bool
	}{
		{"from", r.From != 0}, {"search_after", len(r.SearchAfter) > 0}, {"rescore", len(r.Rescore) > 0}, {"collapse", r.Collapse != nil},
		{"aggs", len(r.Aggs) > 0}, {"suggest", r.Suggest != nil}, {"timeout", r.Timeout > 0}, {"terminate_after", r.TerminateAfter > 0},
		{hits.ByShardDoc, slices.ContainsFunc(r.Sort, func(s hits.Sort) bool { return s.Field == hits.ByShardDoc })},
	} {
		if part.used {
			fault.Refuse(fault.IllegalArgument, "[%s] cannot be used in a scan of all hits", part.name)
		}
	}
	if r.SizeOr(0) < 0 {
		fault.Refuse(fault.IllegalArgument, "[size] must not be negative")
	}
}

// MaxScore returns the best score of any match, as the first page has found it, or [hits.NoScore].
func (s *Scan) MaxScore() float32 { return s.maxScore }

// Next returns the next n hits. There are fewer only at the end. Its errors are those of [Search].
func (s *Scan) Next(ctx context.Context, n int) (_ []hits.Hit, err error) {
	defer fault.Catch(&err)
	for ; len(s.taken) < n && s.left > 0; s.left-- {
		if !s.filled {
			s.refill(ctx, n)
		}
		if len(s.queue.Items) == 0 {
			break
		}
		s.taken = append(s.taken, s.take())
	}
	n = min(max(n, 0), len(s.taken))
	page := s.fetch(ctx, s.taken[:n])
	s.taken = slices.Delete(s.taken, 0, n)
	return page, nil
}

// Some is [Scan.Next] for a page of a few megabytes at most, or of one larger hit. It is empty only at the end.
func (s *Scan) Some(ctx context.Context) ([]hits.Hit, error) {
	page, err := s.Next(ctx, s.pageSize)
	bytes := 1
	for _, hit := range page {
		bytes += len(hit.Source)
	}
	s.pageSize = max(min(4*len(page), fetchedAtOnce, len(page)*fetchedBytes/bytes), 1)
	return page, err
}

// refill ranks what is needed to know the next hit, of a page of n.
func (s *Scan) refill(ctx context.Context, n int) {
	if slices.ContainsFunc(s.cursors, (*cursor).isDry) {
		s.rank(ctx, n)
	}
	s.queue.Items = slices.DeleteFunc(append(s.queue.Items[:0], s.cursors...), func(c *cursor) bool { return len(c.ranked) == 0 })
	s.queue.Arrange()
	s.filled = true
}

// take removes the next hit, of which there is one.
func (s *Scan) take() hits.Hit {
	first := s.queue.Items[0]
	hit := first.take()
	if len(first.ranked) > 0 {
		s.queue.Sink()
	} else {
		s.queue.Drop()
		s.filled = first.ended
	}
	return hit
}

// rank finds the next matches of the shards that have none left.
func (s *Scan) rank(ctx context.Context, pageSize int) {
	step := &Step{Action: Finding, Variant: Variant{Scan: true}}
	for _, c := range s.cursors {
		if !c.isDry() {
			continue
		}
		size := min(max(4*c.size, fetchedAtOnce, pageSize/len(s.cursors)), usuallyRanked)
		if s.order.ByScore() || s.order.Sort[0].Field != hits.ByDoc {
			size = max(size, min(c.total/4, maxRanked/len(s.cursors)))
		}
		step.Origins, step.Cursors = append(step.Origins, c.origin), append(step.Cursors, Cursor{min(size, s.left), c.after})
	}
	for _, partial := range s.spread.do(ctx, step).Partials {
		at, _ := slices.BinarySearchFunc(s.cursors, partial.Origin, func(c *cursor, o hits.Origin) int { return c.origin.Compare(o) })
		s.maxScore = max(s.maxScore, partial.Hits.MaxScore)
		s.cursors[at].fill(partial, len(s.order.Sort))
	}
}

// fetch returns some hits with their content.
func (s *Scan) fetch(ctx context.Context, taken []hits.Hit) []hits.Hit {
	page, contents := slices.Clone(taken), make([]hits.Content, len(taken))
	for i := range page {
		if !s.order.ByScore() {
			contents[i].Sort = page[i].Sort
		}
		page[i].Content = &contents[i]
	}
	if len(page) == 0 {
		return page
	}
	return s.spread.do(ctx, &Step{Action: Fetching, Variant: Variant{Scan: true}, Hits: page}).Hits
}
