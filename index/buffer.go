package index

import (
	"golang.org/x/sync/errgroup"

	"github.com/shardsmith/shardsmith/index/mapping"
	"github.com/shardsmith/shardsmith/internal/fault"
	"github.com/shardsmith/shardsmith/segment"
)

// buffer is the writes that are in no segment yet. All its documents are parsed with one mapping.
type buffer struct {
	mapping *mapping.Mapping // nil until it has a lane
	lanes   []*lane
	idle    []*lane // those that no writer has at present
	bytes   int
	deletes int
	written bool

	records records
	dropped []place // of the documents that were refused, or have been replaced
}

// place is where a document and those nested in it lie in a buffer.
type place struct {
	lane     *lane
	from, to int32
	source   []byte
}

func (b *buffer) empty() bool { return !b.written && len(b.lanes) == 0 }

// find returns the record of an id, or nil. So does a nil buffer.
func (b *buffer) find(id string, probe idProbe) *record {
	if b == nil {
		return nil
	}
	return b.records.find(id, uint32(probe))
}

// put notes a write, in place of old unless that is nil.
func (b *buffer) put(old *record, probe idProbe, r record) {
	if old == nil {
		*b.records.add(uint32(probe)) = r
		return
	}
	b.drop(old.place)
	r.shadows = old.shadows
	*old = r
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
	for _, l := range b.lanes {
		l.base, docs = docs, docs+l.builder.Docs()
	}
	b.sealLanes(sources)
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

// sealSorted is seal, in the order of the index sort.
func (b *buffer) sealSorted() (src segment.Source, err error) {
	if src = b.seal(); src != nil {
		src, _, err = segment.Sort(src, b.mapping.Order(), mapping.RootMark(), nil)
	}
	return src, err
}

func (b *buffer) sealLanes(sources []segment.Source) {
	if len(b.lanes) == 1 || b.bytes < heapBytes {
		for i, l := range b.lanes {
			sources[i] = l.seal()
		}
		return
	}
	var group errgroup.Group
	for i, l := range b.lanes {
		group.Go(func() (err error) {
			defer fault.Contain(&err, "sealing the buffer")
			sources[i] = l.seal()
			return nil
		})
	}
	fault.Check(group.Wait())
}

// spares is memory from sealed buffers, for those to come.
type spares struct {
	buffer *buffer
	lanes  []*lane
}

func (s *spares) takeBuffer() *buffer {
	b := s.buffer
	if s.buffer = nil; b == nil {
		return new(buffer)
	}
	return b
}

// emptied returns what can be used again of a buffer that has been sealed.
func (b *buffer) emptied() spares {
	lanes := b.lanes
	b.records.reset()
	clear(b.dropped)
	clear(b.idle)
	*b = buffer{records: b.records, dropped: b.dropped[:0], idle: b.idle[:0]}
	return spares{b, lanes}
}
