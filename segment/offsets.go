package segment

import (
	"errors"
	"math"

	"github.com/shardsmith/shardsmith/analysis"
	"github.com/shardsmith/shardsmith/internal/scratch"
)

// Offset locates an occurrence in its document's texts, in UTF-16 units, as its start and its length.
// In [Postings], the start counts from that of the previous occurrence in the same document.
type Offset [2]uint32

// offsetGap lies between the texts of one document.
const offsetGap = 1

var (
	errOffsetOrder = errors.New("the analyzer's offsets go backwards, which a field with indexed offsets does not allow")
	errOffsetRange = errors.New("a token's offset is above 2147483647")
)

// offsetLog holds the offset of each token of a [fieldLog].
type offsetLog struct {
	offsets []Offset
	doc     uint32
	base    int // in doc, of the next text
	last    int // the start of doc's last token
}

// add logs the offsets of a text's tokens. Even if it fails, it logs one for each.
func (l *offsetLog) add(doc uint32, t *analysis.Tokens) (err error) {
	if doc != l.doc {
		l.doc, l.base, l.last = doc, 0, 0
	}
	l.offsets = scratch.Grow(l.offsets, len(t.Offsets))
	for _, span := range t.Offsets {
		start, end := l.base+int(span.Start), l.base+int(span.End)
		if start < l.last || end < start {
			err = errOffsetOrder
		} else if end > math.MaxInt32 {
			err = errOffsetRange
		}
		l.offsets, l.last = append(l.offsets, Offset{uint32(start), uint32(end - start)}), start
	}
	l.base += int(t.EndOffset) + offsetGap
	return err
}

func (l *offsetLog) reset() { *l = offsetLog{offsets: recycle(l.offsets)} }

// sortOffsets returns a field's offsets in the order of its occurrences. ends has where those of each term id end.
func (s *sealer) sortOffsets(f *fieldLog, ends []uint32, mem *Arena) []Offset {
	s.offsets = resize(s.offsets, len(f.tokens))
	for i := len(f.tokens) - 1; i >= 0; i-- {
		ends[f.tokens[i]]--
		s.offsets[ends[f.tokens[i]]] = f.offsets.offsets[i]
	}
	return scratch.Keep(mem, s.offsets)
}

// appendOffsets appends those of some documents, whose starts count from 0.
func (p *Postings) appendOffsets(offsets []Offset, freqs []uint32) {
	p.Offsets = scratch.Grow(p.Offsets, len(offsets))
	for _, freq := range freqs {
		last := uint32(0)
		for _, o := range offsets[:freq] {
			p.Offsets, last = append(p.Offsets, Offset{o[0] - last, o[1]}), o[0]
		}
		offsets = offsets[freq:]
	}
}
