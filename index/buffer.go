package index

import (
	"github.com/shardsmith/shardsmith/index/mapping"
	"github.com/shardsmith/shardsmith/segment"
)

// buffer is the writes that are in no segment yet. All its documents are parsed with one mapping.
type buffer struct {
	mapping *mapping.Mapping // nil until it has a lane
	lanes   []*lane
	idle    []*lane // those that no writer has at present
	bytes   int
	written bool

	byID    map[string]int32
	records []record
	dropped []place // of the documents that were refused, or have been replaced
}

// record is the latest write to an id.
type record struct {
	id string
	stamp
	deleted bool
	// shadows says that a document from before the buffer has the id, and goes when the buffer is sealed.
	shadows bool
	routing string
	place
}

// recordBytes estimates what a record takes, with its share of the table.
const recordBytes = 192

// place is where a document and those nested in it lie in a buffer.
type place struct {
	lane     *lane
	from, to int32
	source   []byte
}

func newBuffer() *buffer { return &buffer{byID: map[string]int32{}} }

func (b *buffer) empty() bool { return !b.written && len(b.lanes) == 0 }

// find returns the record of an id, or nil. So does a nil buffer.
func (b *buffer) find(id string) *record {
	if b != nil {
		if i, ok := b.byID[id]; ok {
			return &b.records[i]
		}
	}
	return nil
}

// put notes a write, in place of old unless that is nil.
func (b *buffer) put(old *record, r record) {
	if old != nil {
		b.drop(old.place)
		r.shadows = old.shadows
		*old = r
		return
	}
	b.byID[r.id] = int32(len(b.records))
	b.records = append(b.records, r)
}

func (b *buffer) drop(p place) {
	if p.lane != nil {
		b.dropped = append(b.dropped, p)
	}
}

// takeLane returns a lane for one writer, who hands it back to idle.
func (b *buffer) takeLane(spare *spares, current *mapping.Mapping) *lane {
	if l := pop(&b.idle); l != nil {
		return l
	}
	if b.mapping == nil {
		b.mapping = current
	}
	l := pop(&spare.lanes)
	if l == nil {
		l = new(lane)
	}
	l.start(b.mapping)
	b.lanes = append(b.lanes, l)
	return l
}

func pop[T any](stack *[]*T) (top *T) {
	if n := len(*stack) - 1; n >= 0 {
		top, (*stack)[n], *stack = (*stack)[n], nil, (*stack)[:n]
	}
	return top
}

// seal returns the buffer's documents that still count, or nil if it has no lane.
func (b *buffer) seal() segment.Source {
	if len(b.lanes) == 0 {
		return nil
	}
	sources, docs := make([]segment.Source, len(b.lanes)), 0
	for i, l := range b.lanes {
		l.base, sources[i] = docs, l.seal()
		docs += sources[i].Docs()
	}
	var dropped segment.DocSet
	if len(b.dropped) > 0 {
		dropped = segment.NewDocSet(docs, nil)
	}
	for _, p := range b.dropped {
		for doc := p.from; doc < p.to; doc++ {
			dropped.Add(p.lane.base + int(doc))
		}
	}
	return segment.Merge(sources, dropped, nil)
}

// spares is memory from sealed buffers, for those to come.
type spares struct {
	buffer *buffer
	lanes  []*lane
}

func (s *spares) takeBuffer() *buffer {
	b := s.buffer
	if s.buffer = nil; b == nil {
		return newBuffer()
	}
	return b
}

// emptied returns what can be used again of a buffer that has been sealed.
func (b *buffer) emptied() spares {
	lanes := b.lanes
	if cap(b.records) > 8*len(b.records)+64 { // a large table is slow to clear
		return spares{lanes: lanes}
	}
	clear(b.byID)
	clear(b.records)
	clear(b.dropped)
	clear(b.idle)
	*b = buffer{byID: b.byID, records: b.records[:0], dropped: b.dropped[:0], idle: b.idle[:0]}
	return spares{b, lanes}
}
