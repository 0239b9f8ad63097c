package native

import (
	"sync"

	"github.com/shardsmith/shardsmith/internal/fault"
	"github.com/shardsmith/shardsmith/internal/postings"
	"github.com/shardsmith/shardsmith/internal/scratch"
	"github.com/shardsmith/shardsmith/segment"
)

// fieldWriter is what the tasks of one field share.
type fieldWriter struct {
	*segment.Field
	src segment.Source
	mem *scratch.Arena

	// The column's task fills these.
	column      layout
	columnTerms segment.Dictionary

	// The first range of terms to start fills these.
	load       sync.Once
	loadErr    error
	lengths    layout
	norms      []byte
	meanLength float32
	seen       segment.DocSet // the documents with a term, unless norms tell

	// The [writer] keeps these.
	started      bool
	stats        Stats
	postingsSize int
	sharedTerms  int // that the column has at the same ordinal
}

func (f *fieldWriter) release() {
	f.mem.Release()
	f.column, f.columnTerms, f.lengths, f.norms, f.seen = layout{}, segment.Dictionary{}, layout{}, nil, nil
}

func (f *fieldWriter) encodeColumn() {
	column, err := f.src.Column(f.Field, f.mem)
	fault.Check(err)
	f.columnTerms = column.Terms
	f.column.column(f.Field, &column, f.src.Docs(), f.mem)
}

func (f *fieldWriter) loadNorms() {
	if f.Norms {
		var norms segment.Column
		if norms, f.loadErr = f.src.Norms(f.Field, f.mem); f.loadErr != nil {
			return
		}
		f.norms = f.lengths.lengths(&norms, f.src.Docs(), f.mem)
		for _, norm := range norms.Values {
			f.stats.Docs += int(min(norm, 1)) // a document has terms exactly if its norm is not 0
		}
	} else if f.Postings != segment.NoPostings {
		f.seen = segment.NewDocSet(f.src.Docs(), f.mem)
	}
	f.meanLength = postings.MeanLength(f.norms)
}

// piece is some of a field's encoded postings, and the terms whose postings end in them.
type piece struct {
	field          *fieldWriter
	postings, text []byte
	terms          []pieceTerm
	endsField      bool
}

type pieceTerm struct {
	length int // in the piece's text
	termCounts
}

// A piece is full when it has this many bytes or terms.
const pieceBytes, pieceTerms = 256 << 10, 4 << 10

var (
	pieces   = sync.Pool{New: func() any { return new(piece) }}
	encoders = sync.Pool{New: func() any { return new(postings.Encoder) }}
)

func (f *fieldWriter) newPiece() *piece {
	p := pieces.Get().(*piece)
	p.field = f
	return p
}

func (p *piece) recycle() {
	*p = piece{postings: p.postings[:0], text: p.text[:0], terms: p.terms[:0]}
	pieces.Put(p)
}

// encodeTerms emits the terms t with from <= t < to.
func (f *fieldWriter) encodeTerms(from, to []byte, emit func(*piece) error) {
	f.load.Do(f.loadNorms)
	fault.Check(f.loadErr)
	p := f.newPiece()
	if f.Postings == segment.NoPostings {
		p.endsField = true
		fault.Check(emit(p))
		return
	}
	terms := f.src.Terms(f.Field, from, to)
	if f.seen != nil {
		terms = &markingCursor{terms, f.seen}
	}
	e := encoders.Get().(*postings.Encoder)
	defer func() {
		e.Reset(f.Postings, nil, f.meanLength) // lets go of the norms
		encoders.Put(e)
	}()
	e.Reset(f.Postings, f.norms, f.meanLength)
	for terms.Next() {
		var counts termCounts
		for more := true; more; {
			if len(p.postings)+len(p.text) >= pieceBytes || len(p.terms) >= pieceTerms {
				fault.Check(emit(p))
				p = f.newPiece()
			}
			before := len(p.postings)
			p.postings, more = e.Append(p.postings, terms)
			counts.size += len(p.postings) - before
		}
		if counts.docs, counts.tokens = e.Counts(); counts.docs > 0 {
			term := terms.Term()
			p.text, p.terms = append(p.text, term...), append(p.terms, pieceTerm{len(term), counts})
		}
	}
	fault.Check(terms.Err())
	p.endsField = to == nil
	fault.Check(emit(p))
}

// markingCursor notes the documents that are read through it.
type markingCursor struct {
	segment.TermCursor
	seen segment.DocSet
}

func (c *markingCursor) Read(p *segment.Postings) bool {
	before := len(p.Docs)
	more := c.TermCursor.Read(p)
	c.seen.AddAscending(p.Docs[before:])
	return more
}
