package plan

import "github.com/shardsmith/shardsmith/internal/postings"

// recycled is memory that a [Shard] keeps from search to search, so that small ones allocate little.
type recycled struct {
	fields        []*field
	lists         slab[postings.List]
	termWeights   slab[termWeight]
	termScorers   slab[termScorer]
	weights       slab[Weight]
	boolWeights   slab[boolWeight]
	phraseWeights slab[phraseWeight]
	phraseTerms   slab[phraseTerm]
	phraseWords   slab[phraseWord]
	phraseScorers slab[phraseScorer]
	clauses       slab[clause]
	sums          slab[sum]

	constantWeights slab[constantWeight]
	constantScorers slab[constantScorer]

	bitmaps  bitmaps
	encoder  postings.Encoder
	expanded []byte   // short lists
	keys     []uint64 // of leaders
}

func (r *recycled) recycle() {
	for _, f := range r.fields {
		clear(f.parts)
	}
	r.fields, r.expanded = r.fields[:0], r.expanded[:0]
	r.bitmaps = r.bitmaps[:0]
	r.lists.reset()
	r.termWeights.reset()
	r.termScorers.reset()
	r.weights.reset()
	r.boolWeights.reset()
	r.phraseWeights.reset()
	r.phraseTerms.reset()
	r.phraseWords.reset()
	r.phraseScorers.reset()
	r.clauses.reset()
	r.sums.reset()
	r.constantWeights.reset()
	r.constantScorers.reset()
}

// slab hands out zeroed values. It grows up to a limit, and leaves what it outgrows to the collector.
type slab[T any] []T

func (s *slab[T]) take(n int) []T {
	const limit = 512
	at := len(*s)
	if at+n > cap(*s) {
		*s, at = make([]T, 0, max(n, min(2*cap(*s)+4, limit))), 0
	}
	*s = (*s)[:at+n]
	return (*s)[at : at+n : at+n]
}

func (s *slab[T]) one() *T { return &s.take(1)[0] }

func (s *slab[T]) reset() {
	if len(*s) > 0 {
		clear(*s)
		*s = (*s)[:0]
	}
}

// extend lengthens a list by the value that was last there, or else by a new one.
func extend[T any](list *[]*T) *T {
	if n := len(*list); n < cap(*list) && (*list)[:n+1][n] != nil {
		*list = (*list)[:n+1]
	} else {
		*list = append(*list, new(T))
	}
	return (*list)[len(*list)-1]
}
