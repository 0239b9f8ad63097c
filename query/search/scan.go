package search

import (
	"context"
	"math"
	"slices"
	"time"

	"github.com/shardsmith/shardsmith/internal/fault"
	"github.com/shardsmith/shardsmith/query/hits"
)

// Scan pages through all hits of a request, in its order. It serves one goroutine at a time, and needs no closing,
// but its indices must stay open. A call that fails loses no hit: the next one starts at the same place.
//
// Each shard ranks ever more of its matches, after the last one so far; the document's number breaks ties.
// The scan merges those, and fetches a page at a time.
type Scan struct {
	request Request
	// order is that of the caller's request, and left how many more hits it may have.
	order   hits.Options
	left    int
	cursors []*cursor
	corpus  [][]View
	// taken has the hits that have left their cursors, but have not been returned.
	taken    []hits.Hit
	maxScore float32
	// pageSize is how many hits [Scan.Some] fetches next.
	pageSize int
}

// cursor is a shard's place in a scan.
type cursor struct {
	index  *Index
	origin hits.Origin
	// ranked has the next matches, without content, and values has the sort values of them all.
	ranked []hits.Hit
	values []hits.Value
	// head is the content of the first of ranked.
	head  hits.Content
	after []any
	// size is how many hits it has last ranked, and total how many in all.
	size, total int
	ended       bool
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
func NewScan(given *Request, indices ...*Index) (_ *Scan, err error) {
	defer fault.Catch(&err)
	given.checkScan()
	s := &Scan{request: *given, order: given.Options, left: given.SizeOr(math.MaxInt), maxScore: hits.NoScore, pageSize: 1}
	r := &s.request
	if r.Now.IsZero() {
		r.Now = time.Now()
	}
	if r.ByScore() {
		r.Sort = []hits.Sort{{Field: hits.ByScore}}
	}
	if r.Sort[len(r.Sort)-1].Field != hits.ByDoc {
		r.Sort = append(slices.Clip(r.Sort), hits.Sort{Field: hits.ByDoc})
	}
	r.TrackTotalHits, r.AnyWindow, r.Size = new(TrackNone), true, nil
	for _, ix := range indices {
		ix.enter()
		ix.leave()
	}
	indices = inOrder(indices)
	for rank, ix := range indices {
		for number := range ix.Shards {
			if ix.visits(r, number) {
				s.cursors = append(s.cursors, &cursor{index: ix, origin: hits.Origin{Shard: uint16(number), IndexRank: uint16(rank)}})
			}
		}
	}
	s.corpus = r.corpus(indices)
	return s, nil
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
		first := s.first(ctx, n)
		if first == nil {
			break
		}
		s.taken = append(s.taken, first.take())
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

// first returns the cursor that has the next hit, of a page of n, or nil at the end.
func (s *Scan) first(ctx context.Context, n int) (first *cursor) {
	for _, c := range s.cursors {
		if len(c.ranked) == 0 && !c.ended {
			s.rank(ctx, c, n)
		}
		if len(c.ranked) > 0 && (first == nil || s.order.Compare(&c.ranked[0], &first.ranked[0]) < 0) {
			first = c
		}
	}
	return first
}

// rank finds a shard's next matches.
func (s *Scan) rank(ctx context.Context, c *cursor, pageSize int) {
	size := min(max(4*c.size, fetchedAtOnce, pageSize/len(s.cursors)), usuallyRanked, c.index.Config.Mapping.SearchSettings().MaxResultWindow)
	if s.request.Sort[0].Field != hits.ByDoc {
		size = max(size, min(c.total/4, maxRanked/len(s.cursors)))
	}
	size = min(size, s.left)
	r := s.request
	r.Size, r.SearchAfter = &size, c.after
	c.index.enter()
	defer c.index.leave()
	page := s.lower(ctx, &r, c).query(ctx, c.origin).Hits
	s.maxScore = max(s.maxScore, page.MaxScore)
	c.size, c.total, c.ended, c.after = size, c.total+size, len(page.Hits) < size, nil
	if c.ranked = page.Hits; len(c.ranked) == 0 {
		return
	}
	for _, value := range c.ranked[len(c.ranked)-1].Sort {
		c.after = append(c.after, value.Any())
	}
	// The contents are most of a ranking's memory, and only their sort values are needed.
	width := len(s.order.Sort)
	c.values = make([]hits.Value, 0, width*len(c.ranked))
	for i := range c.ranked {
		c.values, c.ranked[i].Content = append(c.values, c.ranked[i].Sort[:width]...), &c.head
	}
	c.head.Sort = c.values[:width:width]
}

func (s *Scan) lower(ctx context.Context, r *Request, c *cursor) *indexPlan {
	p := c.index.lower(ctx, r, r.Now, len(s.cursors))
	p.corpus = s.corpus
	return p
}

// take removes the first hit. Its content has only its sort values.
func (c *cursor) take() hits.Hit {
	hit, width := c.ranked[0], len(c.head.Sort)
	hit.Content = &hits.Content{Sort: c.head.Sort}
	if c.ranked, c.values = c.ranked[1:], c.values[width:]; len(c.ranked) > 0 {
		c.head.Sort = c.values[:width:width]
	}
	return hit
}

// fetch returns some hits with their content.
func (s *Scan) fetch(ctx context.Context, taken []hits.Hit) []hits.Hit {
	page, contents, byShard := slices.Clone(taken), make([]hits.Content, len(taken)), map[hits.Origin][]hits.Hit{}
	for i := range page {
		if !s.order.ByScore() {
			contents[i].Sort = page[i].Sort
		}
		page[i].Content = &contents[i]
		byShard[page[i].Origin] = append(byShard[page[i].Origin], page[i])
	}
	for _, c := range s.cursors {
		if own := byShard[c.origin]; own != nil {
			s.fetchFrom(ctx, c, own) // into the content that they share with the page
		}
	}
	return page
}

func (s *Scan) fetchFrom(ctx context.Context, c *cursor, own []hits.Hit) {
	c.index.enter()
	defer c.index.leave()
	s.lower(ctx, &s.request, c).fetch(ctx, own)
}
