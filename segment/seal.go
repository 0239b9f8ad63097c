package segment

import (
	"math/bits"
	"slices"

	"github.com/shardsmith/shardsmith/internal/scratch"
)

// sealer sorts field logs. Its buffers serve one field after another.
type sealer struct {
	sorter  termSorter
	terms   Dictionary
	byID    []uint32 // a number for each term id
	starts  []uint32
	narrow  []uint32
	wide    []uint64
	offsets []Offset
	ordinal intLog
}

func (s *sealer) seal(f *fieldLog, docs int, mem *Arena) *runField {
	r := &runField{}
	order := s.sorter.sort(&f.table)
	if len(order) > 0 {
		r.terms = s.dictionary(&f.table, order, mem)
		if f.Postings != NoPostings {
			s.invert(r, f, order, docs, mem)
		}
	}
	switch f.Column {
	case TermsColumn, BinaryColumn:
		r.column = s.ordinals(f, order).seal(docs, mem)
		r.column.Terms = r.terms
	default:
		r.column = f.ints.seal(docs, mem)
	}
	if f.Norms {
		if f.Postings == Docs {
			s.countDistinctTerms(f)
		}
		for i, length := range f.lengths.values {
			f.lengths.values[i] = int64(encodeLength(uint32(length)))
		}
		r.norms = f.lengths.seal(docs, mem)
	}
	return r
}

func (s *sealer) dictionary(table *termTable, order []sortItem, mem *Arena) Dictionary {
	bytes, offsets := resize(s.terms.Bytes, len(table.bytes))[:0], resize(s.terms.Offsets, len(order)+1)
	offsets[0] = 0
	for i, item := range order {
		bytes = append(bytes, table.term(item.id)...)
		offsets[i+1] = uint64(len(bytes))
	}
	s.terms = Dictionary{bytes, offsets}
	return Dictionary{scratch.Keep(mem, bytes), scratch.Keep(mem, offsets)}
}

// invert groups the field's tokens by term, with a counting sort.
func (s *sealer) invert(r *runField, f *fieldLog, order []sortItem, docs int, mem *Arena) {
	s.byID, s.starts = resize(s.byID, len(order)), resize(s.starts, len(order)+1)
	next := s.byID
	clear(next)
	for _, id := range f.tokens {
		next[id]++
	}
	sum := uint32(0)
	for i, item := range order {
		s.starts[i] = sum
		sum, next[item.id] = sum+next[item.id], sum
	}
	s.starts[len(order)] = sum
	r.starts = scratch.Keep(mem, s.starts)

	if f.Postings == Positions {
		r.positionBits = uint(bits.Len32(f.topPosition))
	}
	if bits.Len(uint(docs))+int(r.positionBits) <= 32 {
		s.narrow = resize(s.narrow, len(f.tokens))
		scatter(s.narrow, next, f, r.positionBits)
		r.narrow = scratch.Keep(mem, s.narrow)
	} else {
		s.wide = resize(s.wide, len(f.tokens))
		scatter(s.wide, next, f, r.positionBits)
		r.wide = scratch.Keep(mem, s.wide)
	}
	if f.Offsets {
		r.offsets = s.sortOffsets(f, next, mem)
	}
}

// scatter puts each token's occurrence at the next place for its term.
func scatter[T occurrence](dst []T, next []uint32, f *fieldLog, positionBits uint) {
	tokens, step := f.tokens, T(0)
	if f.Postings == Positions {
		step = 1
	}
	for _, s := range f.stretches {
		at := T(s.doc)<<positionBits + step*T(s.position)
		for _, id := range tokens[:s.tokens] {
			place := next[id]
			next[id] = place + 1
			dst[place] = at
			at += step
		}
		tokens = tokens[s.tokens:]
	}
}

// ordinals returns the field's terms as their indexes in its dictionary.
func (s *sealer) ordinals(f *fieldLog, order []sortItem) *intLog {
	s.byID = resize(s.byID, len(order))
	for i, item := range order {
		s.byID[item.id] = uint32(i)
	}
	docs, values := resize(s.ordinal.docs, len(f.tokens)), resize(s.ordinal.values, len(f.tokens))
	i := 0
	for _, stretch := range f.stretches {
		for range stretch.tokens {
			docs[i], values[i] = stretch.doc, int64(s.byID[f.tokens[i]])
			i++
		}
	}
	s.ordinal = intLog{docs, values}
	return &s.ordinal
}

// countDistinctTerms makes that number each document's length, as it is in a field without frequencies.
func (s *sealer) countDistinctTerms(f *fieldLog) {
	s.byID = resize(s.byID, f.table.len())
	seenIn := s.byID // the last document, plus one
	clear(seenIn)
	clear(f.lengths.values)
	tokens, i := f.tokens, 0
	for _, stretch := range f.stretches {
		for f.lengths.docs[i] != stretch.doc {
			i++
		}
		for _, id := range tokens[:stretch.tokens] {
			if seenIn[id] != stretch.doc+1 {
				seenIn[id] = stretch.doc + 1
				f.lengths.values[i]++
			}
		}
		tokens = tokens[stretch.tokens:]
	}
}

// seal sorts each document's values, and returns them as a column of a segment of docs documents.
func (l *intLog) seal(docs int, mem *Arena) Column {
	single := true
	for i := 1; i < len(l.docs); i++ {
		if start := i - 1; l.docs[start] == l.docs[i] {
			for i < len(l.docs) && l.docs[i] == l.docs[start] {
				i++
			}
			slices.Sort(l.values[start:i])
			single = false
		}
	}
	column := Column{Values: scratch.Keep(mem, l.values)}
	if !single || len(l.docs) < docs {
		column.Docs = scratch.Keep(mem, l.docs)
	}
	return column
}
