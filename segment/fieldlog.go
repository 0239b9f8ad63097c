package segment

import (
	"fmt"

	"github.com/shardsmith/shardsmith/analysis"
	"github.com/shardsmith/shardsmith/internal/scratch"
)

var (
	errTermTooLong = fmt.Errorf("a term is longer than %d bytes", MaxTermBytes)
	errPosition    = fmt.Errorf("a token's position is above %d", maxPosition)
)

// fieldLog holds what a builder has been given for one field, in document order.
type fieldLog struct {
	*Field // nil while the field is unused

	table     termTable
	tokens    []uint32  // a term id for each token
	stretches []stretch // cover tokens, in order
	offsets   offsetLog
	ints      intLog
	lengths   intLog // for norms

	lastDoc      uint32
	nextPosition int    // in lastDoc, of the next text's start
	topPosition  uint32 // at least as high as any token's
}

// stretch is a number of tokens at successive positions of one document.
type stretch struct{ doc, position, tokens uint32 }

// intLog holds integers in document order.
type intLog struct {
	docs   []uint32
	values []int64
}

func (l *intLog) add(doc uint32, n int64) {
	l.docs, l.values = append(scratch.Grow(l.docs, 1), doc), append(scratch.Grow(l.values, 1), n)
}

// addUp adds n to the single value of doc.
func (l *intLog) addUp(doc uint32, n int64) {
	if last := len(l.docs) - 1; last >= 0 && l.docs[last] == doc {
		l.values[last] += n
	} else {
		l.add(doc, n)
	}
}

func (l *intLog) reset() { l.docs, l.values = recycle(l.docs), recycle(l.values) }

func (f *fieldLog) addTerm(doc uint32, term []byte) error {
	if len(term) > MaxTermBytes && f.Column != BinaryColumn && !f.LongTerms {
		return errTermTooLong
	}
	position := uint32(0)
	if f.Postings == Positions {
		var err error
		if position, err = f.advance(doc, 1, 0); err != nil {
			return err
		}
	}
	f.tokens = append(scratch.Grow(f.tokens, 1), f.table.id(term))
	f.stretches = append(scratch.Grow(f.stretches, 1), stretch{doc, position, 1})
	if f.Norms {
		f.lengths.addUp(doc, 1)
	}
	return nil
}

func (f *fieldLog) addTokens(doc uint32, t *analysis.Tokens, spec *SchemaField) error {
	start, err := f.advance(doc, t.End, spec.PositionGap)
	if err != nil {
		return err
	}
	logged, n := len(f.tokens), len(t.Terms)
	f.tokens = scratch.Grow(f.tokens, n)
	if !f.table.tokenIDs(f.tokens[logged:logged+n], t) {
		return errTermTooLong
	}
	f.tokens = f.tokens[:logged+n]

	length := n
	if len(t.Positions) == 0 && n > 0 {
		f.stretches = append(scratch.Grow(f.stretches, 1), stretch{doc, start, uint32(n)})
	}
	for i, position := range t.Positions {
		if i > 0 && position == t.Positions[i-1]+1 {
			f.stretches[len(f.stretches)-1].tokens++
			continue
		}
		if i > 0 && position == t.Positions[i-1] && !spec.CountsOverlaps {
			length-- // tokens that share a position count once
		}
		f.stretches = append(scratch.Grow(f.stretches, 1), stretch{doc, start + position, 1})
	}
	if f.Norms {
		f.lengths.addUp(doc, int64(length))
	}
	return nil
}

// advance claims the next n positions of doc and a gap after them, and returns the first.
func (f *fieldLog) advance(doc, n uint32, gap int) (uint32, error) {
	if doc != f.lastDoc {
		f.lastDoc, f.nextPosition = doc, 0
	}
	start := f.nextPosition
	if start+int(n)-1 > maxPosition {
		return 0, errPosition
	}
	f.nextPosition += int(n) + gap
	f.topPosition = max(f.topPosition, uint32(start)+n)
	return uint32(start), nil
}

// size estimates the bytes that the log holds, and that sealing it needs.
func (f *fieldLog) size() int {
	const perToken, perStretch, perTerm, perInt, perOffset = 4 + 4, 12, 48 + 48, 12, 8 + 8
	return perToken*len(f.tokens) + perStretch*len(f.stretches) + perTerm*f.table.len() + 2*len(f.table.bytes) +
		perInt*(len(f.ints.docs)+len(f.lengths.docs)) + perOffset*len(f.offsets.offsets)
}

func (f *fieldLog) reset() {
	f.table.reset()
	f.offsets.reset()
	f.ints.reset()
	f.lengths.reset()
	f.tokens, f.stretches = recycle(f.tokens), recycle(f.stretches)
	f.Field, f.lastDoc, f.nextPosition, f.topPosition = nil, 0, 0, 0
}
