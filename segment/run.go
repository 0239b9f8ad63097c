package segment

import (
	"bytes"
	"cmp"
	"slices"
	"sort"
)

// run is a sealed builder: plain sorted arrays, which cost next to nothing to write or to read.
type run struct {
	docs   int
	fields []*Field
	byID   map[int]*runField
	storedBatches
}

// occurrence is a token's place, as doc<<positionBits | position.
type occurrence interface{ uint32 | uint64 }

type runField struct {
	terms Dictionary
	// Term i has the occurrences from starts[i] to starts[i+1], in narrow if they fit, or else in wide.
	starts       []uint32
	narrow       []uint32
	wide         []uint64
	positionBits uint
	offsets      []Offset // of each occurrence, or nil

	column, norms Column
}

var absentField runField

func sortFields(fields []*Field) {
	slices.SortFunc(fields, func(a, b *Field) int { return cmp.Compare(a.Name, b.Name) })
}

func (r *run) field(f *Field) *runField { return cmp.Or(r.byID[f.ID], &absentField) }

func (r *run) Docs() int        { return r.docs }
func (r *run) Fields() []*Field { return r.fields }

func (r *run) Norms(f *Field, _ *Arena) (Column, error)  { return r.field(f).norms, nil }
func (r *run) Column(f *Field, _ *Arena) (Column, error) { return r.field(f).column, nil }

func (r *run) Terms(f *Field, from, to []byte) TermCursor {
	field := r.field(f)
	n := max(len(field.starts)-1, 0)
	search := func(bound []byte, low, high int) int {
		return low + sort.Search(high-low, func(i int) bool { return bytes.Compare(field.terms.Term(low+i), bound) >= 0 })
	}
	if n == 0 {
		return &runCursor{}
	}
	first, end := search(from, 0, n), n
	if to != nil {
		reach := 8 // a range is mostly short, and so its end is sought nearby
		for first+reach < n && bytes.Compare(field.terms.Term(first+reach), to) < 0 {
			reach *= 4
		}
		end = search(to, first, min(first+reach, n))
	}
	return &runCursor{
		bytes: field.terms.Bytes, offsets: field.terms.Offsets[first:], starts: field.starts[first : end+1],
		narrow: field.narrow, wide: field.wide, field: field, positionBits: uint8(field.positionBits), detail: f.Postings,
	}
}

func (r *run) Sample(f *Field, first, step int) (terms [][]byte) {
	field := r.field(f)
	n := max(len(field.starts)-1, 0)
	for count := first; ; count += step {
		i := sort.Search(n, func(i int) bool { return int(field.starts[i+1])+TermWeight*(i+1) > count })
		if i == n {
			return terms
		}
		terms = append(terms, field.terms.Term(i))
	}
}
