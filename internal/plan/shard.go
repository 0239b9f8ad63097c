package plan

import (
	"context"
	"iter"
	"sync"

	"github.com/shardsmith/shardsmith/index/mapping"
	"github.com/shardsmith/shardsmith/internal/fault"
	"github.com/shardsmith/shardsmith/internal/window"
	"github.com/shardsmith/shardsmith/segment/native"
)

// View is a segment as one point in time sees it.
type View struct {
	*native.Segment
	// Live has a bitmap for each window, of the documents that can be hits: those that are neither
	// deleted nor nested. It is nil if all can. Views may share bitmaps.
	Live []*window.Bits
	// DeadEnds may be nil. Otherwise Deleted is the number of deleted documents.
	DeadEnds *DeadEnds
	Deleted  int
}

// Shard is one search's pass over the segments of a shard. It serves one goroutine.
type Shard struct {
	Segments []Segment
	Scratch  window.Scratch
	// Number is the shard's number in its index, on which random scores depend.
	Number int
	// Place is its number among the shards of all indices of the search.
	Place int
	// Corpus, unless nil, is all shards of the search, whose statistics then replace its own.
	Corpus Corpus
	// Cache may be nil.
	Cache Cache
	// Mapping, unless nil, has the similarities of the fields.
	Mapping *mapping.Mapping

	ctx   context.Context
	depth int // the compounds around the node that is being weighed
	recycled
}

// Cache remembers the matches of filters, for many searches at once.
type Cache interface {
	// Matches returns the matcher of the filter that key names. If the cache lacks it, it calls open.
	// Either may return nil, if nothing matches.
	Matches(seg *Segment, key string, open func() Matcher) Matcher
}

// Segment is one segment of a [Shard].
type Segment struct {
	View
	Shard *Shard
	Index int // in the shard's Segments
	Base  int // the number, in the shard, of its first document
}

var shards = sync.Pool{New: func() any { return new(Shard) }}

// NewShard starts a pass, which ends early with ctx. [Shard.Close] ends it.
func NewShard(ctx context.Context, views []View, cache Cache) *Shard {
	s := shards.Get().(*Shard)
	s.ctx, s.Cache, s.Number, s.Place, s.depth = ctx, cache, 0, 0, 0
	base := 0
	for i, view := range views {
		s.Segments = append(s.Segments, Segment{view, s, i, base})
		base += view.Docs()
	}
	return s
}

// Close recycles the shard. None of its weights, scorers and sets may be used afterwards.
func (s *Shard) Close() {
	clear(s.Segments)
	s.Segments, s.ctx, s.Cache, s.Corpus, s.Mapping = s.Segments[:0], nil, nil, nil, nil
	s.Scratch.Release(window.Mark{})
	s.recycle()
	shards.Put(s)
}

// Context returns that of the pass.
func (s *Shard) Context() context.Context { return s.ctx }

// CheckContext raises the cause if the search has been cancelled. Long loops call it now and then.
func (s *Shard) CheckContext() {
	if s.ctx.Err() != nil {
		fault.Raise(context.Cause(s.ctx))
	}
}

// Each calls visit with every segment, under its guard.
func (s *Shard) Each(visit func(*Segment)) {
	for i := range s.Segments {
		seg := &s.Segments[i]
		seg.Guard(func() { visit(seg) })
	}
}

// Find returns the segment that holds a document of the shard.
func (s *Shard) Find(doc int) *Segment {
	i := len(s.Segments) - 1
	for s.Segments[i].Base > doc {
		i--
	}
	return &s.Segments[i]
}

// Scratch returns the shard's scratch.
func (seg *Segment) Scratch() *window.Scratch { return &seg.Shard.Scratch }

// Span returns the whole of a window.
func (seg *Segment) Span(w int) window.Span { return window.SpanOf(w, seg.Docs()) }

// Alive returns the documents of a span that can be hits.
func (seg *Segment) Alive(span window.Span) window.Set {
	if seg.Live == nil {
		return span.All()
	}
	return span.OfBits(seg.Live[span.Window])
}

// Only returns the set of one of the segment's documents.
func (seg *Segment) Only(doc int) window.Set {
	list := window.Make[uint16](seg.Scratch(), 1)
	list[0] = uint16(doc)
	return seg.Span(doc / window.Size).OfList(list)
}

// Candidates yields the documents that can be hits, for each window in which m may match.
// After each it releases the scratch that was taken meanwhile.
func (seg *Segment) Candidates(m Matcher) iter.Seq[window.Set] {
	return func(yield func(window.Set) bool) {
		mem, windows := seg.Scratch(), window.Count(seg.Docs())
		for w, mark, more := m.Next(0), mem.Mark(), true; more && w < windows; w = m.Next(w + 1) {
			seg.Shard.CheckContext()
			if in := seg.Alive(seg.Span(w)); in.N > 0 {
				more = yield(in)
			}
			mem.Release(mark)
		}
	}
}
