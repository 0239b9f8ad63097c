package aggs

import (
	"bytes"
	"cmp"
	"runtime"
	"slices"
	"sort"
	"sync"
	"weak"

	"github.com/shardsmith/shardsmith/internal/automaton"
	"github.com/shardsmith/shardsmith/internal/plan"
	"github.com/shardsmith/shardsmith/segment/native"
)

// ordinals is the dictionary of a field's terms in a whole shard. Their codes are their places in
// order. Any other text that is asked for has a code after theirs.
type ordinals struct {
	shard    *plan.Shard
	field    string
	segments []segmentOrdinals
	count    int
	// merged is nil if only one segment has terms.
	merged *merged
	only   int
	others []other
	known  map[string]int64 // the codes of others
}

type segmentOrdinals struct {
	terms  *native.Terms  // or nil
	cursor *native.Cursor // nil until it is needed
}

// other is a text that the shard lacks, and the number of terms before it.
type other struct {
	term []byte
	rank int64
}

// newOrdinals returns nil if so few rows do not justify the work.
func newOrdinals(shard *plan.Shard, s *source, rows int) *ordinals {
	o := &ordinals{shard: shard, segments: make([]segmentOrdinals, len(shard.Segments))}
	holders := 0
	shard.Each(func(seg *plan.Segment) {
		if column := s.columnOf(seg); column != nil {
			o.segments[seg.Index].terms, o.only, o.field = column.Terms(), seg.Index, s.field.Path
			o.count += column.Terms().Len()
			holders++
		}
	})
	if holders > 1 {
		if o.merged = o.cachedMerge(); o.merged == nil {
			if rows < o.count/16 {
				return nil
			}
			o.merged = o.merge()
			o.cacheMerge()
		}
		o.count = len(o.merged.sources)
	}
	return o
}

// of returns the code of one of a segment's ordinals.
func (o *ordinals) of(seg *plan.Segment, ordinal int64) int64 {
	if o.merged == nil {
		return ordinal
	}
	return int64(o.merged.codes[seg.Index][ordinal])
}

// ordinalFrom returns the first of a segment's ordinals whose code is not below code.
func (o *ordinals) ordinalFrom(seg *plan.Segment, code int64) int64 {
	if o.merged == nil {
		return code
	}
	ordinal, _ := slices.BinarySearch(o.merged.codes[seg.Index], int32(code))
	return int64(ordinal)
}

func (o *ordinals) cursor(segment int) *native.Cursor {
	s := &o.segments[segment]
	if s.cursor == nil {
		s.cursor = s.terms.Cursor()
	}
	return s.cursor
}

func (o *ordinals) term(code int64) (term []byte) {
	if code >= int64(o.count) {
		return o.others[code-int64(o.count)].term
	}
	at := place{int32(o.only), int32(code)}
	if o.merged != nil {
		at = o.merged.sources[code]
	}
	o.shard.Segments[at.segment].Guard(func() {
		cursor := o.cursor(int(at.segment))
		cursor.SeekOrdinal(int(at.ordinal))
		term = cursor.Term()
	})
	return term
}

func (o *ordinals) code(term []byte) int64 {
	rank, found := sort.Find(o.count, func(i int) int { return bytes.Compare(term, o.term(int64(i))) })
	if found {
		return int64(rank)
	}
	if o.known == nil {
		o.known = map[string]int64{}
	}
	code, found := o.known[string(term)]
	if !found {
		code, o.others = int64(o.count+len(o.others)), append(o.others, other{term, int64(rank)})
		o.known[string(term)] = code
	}
	return code
}

// rank returns the number of terms before a code's text.
func (o *ordinals) rank(code int64) int64 {
	if code >= int64(o.count) {
		return o.others[code-int64(o.count)].rank
	}
	return code
}

func (o *ordinals) compare(a, b int64) int {
	switch count := int64(o.count); {
	case a < count && b < count:
		return cmp.Compare(a, b)
	case a >= count && b >= count:
		return bytes.Compare(o.term(a), o.term(b))
	}
	return cmp.Or(cmp.Compare(o.rank(a), o.rank(b)), cmp.Compare(b, a))
}

// accepted returns whether an automaton accepts each code.
func (o *ordinals) accepted(a *automaton.Automaton) []bool {
	accepted := make([]bool, o.count, o.count+len(o.others))
	o.shard.Each(func(seg *plan.Segment) {
		if terms := o.segments[seg.Index].terms; terms != nil {
			for cursor := range a.Terms(terms, o.shard.CheckContext) {
				accepted[o.of(seg, int64(cursor.Ordinal()))] = true
			}
		}
	})
	for _, other := range o.others {
		accepted = append(accepted, a.Accepts(other.term))
	}
	return accepted
}

// merged numbers the terms of several segments. It is immutable, and does not keep them alive.
type merged struct {
	segments []weak.Pointer[native.Segment]
	codes    [][]int32 // by segment and ordinal
	sources  []place   // by code
}

type place struct{ segment, ordinal int32 }

func (o *ordinals) merge() *merged {
	type head struct {
		seg    *plan.Segment
		cursor *native.Cursor
		term   []byte
	}
	m := &merged{segments: o.identity(), codes: make([][]int32, len(o.segments))}
	var heads []*head // in descending order
	advance := func(h *head) {
		more := false
		h.seg.Guard(func() {
			if more = h.cursor.Next(); more {
				h.term = h.cursor.Term()
			}
		})
		if more {
			at, _ := slices.BinarySearchFunc(heads, h, func(a, b *head) int { return bytes.Compare(b.term, a.term) })
			heads = slices.Insert(heads, at, h)
		}
	}
	o.shard.Each(func(seg *plan.Segment) {
		if terms := o.segments[seg.Index].terms; terms != nil {
			m.codes[seg.Index] = make([]int32, 0, terms.Len())
			advance(&head{seg: seg, cursor: terms.Cursor()})
		}
	})
	var last []byte
	for len(heads) > 0 {
		h := heads[len(heads)-1]
		heads = heads[:len(heads)-1]
		codes := &m.codes[h.seg.Index]
		if len(m.sources) == 0 || !bytes.Equal(h.term, last) {
			m.sources, last = append(m.sources, place{int32(h.seg.Index), int32(len(*codes))}), append(last[:0], h.term...)
			if len(m.sources)%4096 == 0 {
				o.shard.CheckContext()
			}
		}
		*codes = append(*codes, int32(len(m.sources)-1))
		advance(h)
	}
	return m
}

// merges keeps a field's latest *merged for as long as the first of its segments lives.
var merges sync.Map

type mergeKey struct {
	first weak.Pointer[native.Segment]
	field string
}

func (o *ordinals) identity() []weak.Pointer[native.Segment] {
	segments := make([]weak.Pointer[native.Segment], len(o.shard.Segments))
	for i := range segments {
		segments[i] = weak.Make(o.shard.Segments[i].Segment)
	}
	return segments
}

func (o *ordinals) cachedMerge() *merged {
	segments := o.identity()
	if m, found := merges.Load(mergeKey{segments[0], o.field}); found && slices.Equal(m.(*merged).segments, segments) {
		return m.(*merged)
	}
	return nil
}

func (o *ordinals) cacheMerge() {
	key := mergeKey{o.merged.segments[0], o.field}
	if _, replaced := merges.Swap(key, o.merged); !replaced {
		runtime.AddCleanup(o.shard.Segments[0].Segment, func(key mergeKey) { merges.Delete(key) }, key)
	}
}
