package index

import (
	"errors"
	"slices"

	"github.com/shardsmith/shardsmith/index/mapping"
	"github.com/shardsmith/shardsmith/internal/fault"
	"github.com/shardsmith/shardsmith/segment"
)

// lane is the part of a buffer that one writer at a time parses and analyses documents into.
// They get their stamps only afterwards, and so those are kept apart until the lane is sealed.
type lane struct {
	mapping *mapping.Mapping
	parser  *mapping.Parser
	doc     segment.Document
	builder segment.Builder
	stamps  []stamp         // by document
	room    segment.Batch   // what is left of the latest block for entries
	blocks  []segment.Batch // of the largest size, which are used again
	filled  int             // so many of them have entries
	entries int             // their bytes
	base    int             // the documents in the lanes before it, once it is sealed
	text    []byte
}

// The sizes of a block for entries.
const leastBlock, mostBlock = 8 << 10, 1 << 20

func (l *lane) start(m *mapping.Mapping) {
	if l.mapping != m {
		l.mapping, l.parser = m, m.NewParser()
	}
	l.builder.Reset(m.Schema())
	if l.filled > 0 {
		l.room = nil
	}
	clear(l.blocks[l.filled:])
	l.stamps, l.entries, l.blocks, l.filled = l.stamps[:0], 0, l.blocks[:l.filled], 0
}

func (l *lane) size() int { return l.builder.Size() + l.entries + 24*len(l.stamps) }

// add adds a document, unless it needs a mapping with more fields, which it then returns.
// Even a document that it refuses may have a place.
func (l *lane) add(op *Operation, numbers mapping.NumberTypes) (p place, grown *mapping.Mapping, err error) {
	if grown, err = l.parse(op, numbers); grown != nil || err != nil {
		return place{}, grown, err
	}
	if need := 2*len(op.Source) + 256; cap(l.room) < need && need <= mostBlock/4 {
		l.room = l.newBlock(max(need, leastBlock+l.entries))
	}
	entry := l.room.Append(&l.doc, nil)
	l.room, l.entries = entry[len(entry):], l.entries+len(entry)
	p = place{lane: l, from: int32(l.builder.Docs()), source: segment.Entry(entry).Source()}
	if refused := l.builder.Add(entry, nil); refused != nil {
		if err = refused[0].Err; !errors.As(err, new(*fault.Panic)) {
			err = &fault.Error{Type: fault.IllegalArgument, Reason: err.Error()}
		}
	}
	p.to = int32(l.builder.Docs())
	l.stamps = slices.Grow(l.stamps, int(p.to-p.from))[:p.to]
	return p, nil, err
}

func (l *lane) newBlock(size int) segment.Batch {
	if size < mostBlock {
		return make(segment.Batch, 0, size)
	}
	if l.filled++; l.filled > len(l.blocks) {
		l.blocks = append(l.blocks, make(segment.Batch, 0, mostBlock))
	}
	return l.blocks[l.filled-1]
}

func (l *lane) parse(op *Operation, numbers mapping.NumberTypes) (grown *mapping.Mapping, err error) {
	defer fault.Contain(&err, "a normalizer")
	if err := l.parser.Scan(op.Source); err != nil {
		return nil, err
	}
	l.text = append(append(l.text[:0], op.ID...), op.Routing...)
	return l.parser.ParseAlone(metaOf(op, l.text), numbers, &l.doc)
}

// metaOf returns an operation's metadata, in text that holds its id and then its routing.
func metaOf(op *Operation, text []byte) mapping.Meta {
	return mapping.Meta{ID: text[:len(op.ID)], Routing: text[len(op.ID):], Accepted: op.PrimaryTerm > 0}
}

func (p *place) setStamp(s stamp) {
	for doc := p.from; doc < p.to; doc++ {
		p.lane.stamps[doc] = s
	}
}

// seal returns the lane's documents, which are valid until it starts again.
func (l *lane) seal() segment.Source { return &stamped{l.builder.Seal(nil), l.stamps} }

// stamped is documents with their stamps in their columns.
type stamped struct {
	segment.Source
	stamps []stamp
}

func (s *stamped) Column(f *segment.Field, mem *segment.Arena) (segment.Column, error) {
	column, err := s.Source.Column(f, mem)
	if f.ID != mapping.FieldVersion && f.ID != mapping.FieldSeqNo && f.ID != mapping.FieldPrimaryTerm {
		return column, err
	}
	column.Values = make([]int64, len(column.Values))
	for i := range column.Values {
		switch stamp := &s.stamps[column.Doc(i)]; f.ID {
		case mapping.FieldVersion:
			column.Values[i] = stamp.version
		case mapping.FieldSeqNo:
			column.Values[i] = stamp.SeqNo
		default:
			column.Values[i] = stamp.PrimaryTerm
		}
	}
	return column, err
}
