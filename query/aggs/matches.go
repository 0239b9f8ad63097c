package aggs

import (
	"slices"
	"sort"
	"sync"

	"github.com/shardsmith/shardsmith/internal/filter"
	"github.com/shardsmith/shardsmith/internal/plan"
	"github.com/shardsmith/shardsmith/internal/window"
)

// batchSize is the most documents in a batch of matches. Their values then stay in the processor's cache.
const batchSize = 4096

// matches is the documents that a shard's aggregations start from.
type matches struct {
	segments []segmentMatches
	count    int
	mem      window.Scratch // holds the copies
	all      rows
}

type segmentMatches struct {
	sets  []scoredSet // in order
	count int
}

type scoredSet struct {
	window.Set
	scores []float32 // if there are any, the set has a List
}

var recordings = sync.Pool{New: func() any { return new(matches) }}

// newRecording is newMatches with the memory of an earlier search. [matches.release] passes it on.
func newRecording(shard *plan.Shard) *matches {
	m := recordings.Get().(*matches)
	m.segments = slices.Grow(m.segments[:0], len(shard.Segments))[:len(shard.Segments)]
	return m
}

func newMatches(shard *plan.Shard) *matches {
	return &matches{segments: make([]segmentMatches, len(shard.Segments))}
}

// record adds a copy of a set.
func (m *matches) record(seg *plan.Segment, set window.Set, scores []float32) {
	switch {
	case scores == nil && set.IsAll():
		set = set.All()
	case scores == nil && set.N > set.Len()/16:
		copied := m.mem.NewBits(set.Span)
		copied.AddAll(set)
		set = set.OfCounted(copied, set.N)
	default:
		set = set.OfList(clone(&m.mem, seg.Scratch().List(set)))
	}
	if scores != nil {
		scores = clone(&m.mem, scores)
	}
	m.add(seg, set, scores)
}

func clone[T uint16 | float32](mem *window.Scratch, numbers []T) []T {
	return append(window.Make[T](mem, len(numbers))[:0], numbers...)
}

func (m *matches) add(seg *plan.Segment, set window.Set, scores []float32) {
	if s := &m.segments[seg.Index]; set.N > 0 {
		s.sets, s.count, m.count = append(s.sets, scoredSet{set, scores}), s.count+set.N, m.count+set.N
	}
}

func (m *matches) release() {
	for i := range m.segments {
		s := &m.segments[i]
		s.sets, s.count = s.sets[:0], 0
	}
	m.count = 0
	m.mem.Release(window.Mark{})
	recordings.Put(m)
}

func (m *matches) rows() *rows {
	m.all = rows{origin: m, owners: 1, size: m.count}
	return &m.all
}

// each visits a segment's matches in batches.
func (m *matches) each(seg *plan.Segment, visit func(*batch)) {
	for _, set := range m.segments[seg.Index].sets {
		eachBatch(seg, set.Set, visit)
	}
}

func eachBatch(seg *plan.Segment, set window.Set, visit func(*batch)) {
	seg.Shard.CheckContext()
	step := int32(window.Size)
	for step > batchSize && int(step)*(set.N/16) > batchSize/16*set.Len() {
		step /= 2
	}
	b, mem := &batch{seg: seg}, seg.Scratch()
	for from := set.From; from < set.To; from += step {
		if b.Set = set.Part(window.Span{Window: set.Window, From: from, To: min(from+step, set.To)}); b.N > 0 {
			mark := mem.Mark()
			visit(b)
			mem.Release(mark)
		}
	}
}

// others returns the number of a segment's documents that do not match.
func (m *matches) others(seg *plan.Segment) int { return seg.Docs() - m.segments[seg.Index].count }

// eachOther visits those documents in batches.
func (m *matches) eachOther(seg *plan.Segment, visit func(*batch)) {
	sets, mem := m.segments[seg.Index].sets, seg.Scratch()
	for w := 0; m.others(seg) > 0 && w < window.Count(seg.Docs()); w++ {
		mark, span := mem.Mark(), seg.Span(w)
		matched := mem.NewBits(span)
		for ; len(sets) > 0 && sets[0].Window == span.Window; sets = sets[1:] {
			matched.AddAll(sets[0].Set)
		}
		eachBatch(seg, mem.AndNot(span.All(), span.OfBits(matched)), visit)
		mem.Release(mark)
	}
}

// find returns the set whose span holds a document of a segment, or nil.
func (m *matches) find(seg *plan.Segment, doc int) *scoredSet {
	sets := m.segments[seg.Index].sets
	at := sort.Search(len(sets), func(i int) bool { return doc < sets[i].Base()+int(sets[i].To) })
	if at == len(sets) || doc < sets[at].Base()+int(sets[at].From) {
		return nil
	}
	return &sets[at]
}

func (m *matches) has(seg *plan.Segment, doc int) bool {
	set := m.find(seg, doc)
	return set != nil && set.Has(uint16(doc))
}

// scores returns the score of each of a batch's documents. That of a nested one is its root's.
func (m *matches) scores(b *batch, nested bool) []float32 {
	mem := b.seg.Scratch()
	var docs []int32
	if nested {
		docs = filter.LevelOf(b.seg, "").Parents(b.Set, mem)
	} else {
		docs = window.Make[int32](mem, b.N)
		for i, doc := range mem.List(b.Set) {
			docs[i] = int32(b.Base()) + int32(doc)
		}
	}
	scores := window.Make[float32](mem, b.N)
	for i := 0; i < len(docs); {
		set := m.find(b.seg, int(docs[i]))
		for at, end := window.Search(set.List(), uint16(docs[i])), int32(set.Base())+set.To; i < len(docs) && docs[i] < end; i++ {
			if scores[i] = 1; set.scores != nil { // there are none under global
				for set.List()[at] != uint16(docs[i]) {
					at++
				}
				scores[i] = set.scores[at]
			}
		}
	}
	return scores
}
