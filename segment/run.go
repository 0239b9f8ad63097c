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
	search := func(bound []byte) int {
		return sort.Search(n, func(i int) bool { return bytes.Compare(field.terms.Term(i), bound) >= 0 })
	}
	c := &runCursor{runField: field, detail: f.Postings, term: search(from) - 1, endTerm: n}
	if to != nil {
		c.endTerm = search(to)
	}
	return c
}

func (r *run) Sample(f *Field, first, step int) (terms [][]byte) {
	field := r.field(f)
	n := max(len(field.starts)-1, 0)
	for count := first; ; count += step {
		i := sort.Search(n, func(i int) bool { return int(field.starts[i+1])+termWeight*(i+1) > count })
		if i == n {
			return terms
		}
		terms = append(terms, field.terms.Term(i))
	}
}

type runCursor struct {
	*runField
	detail        Detail
	term, endTerm int
	next, end     uint32 // the current term's unread occurrences
}

func (c *runCursor) Next() bool {
	if c.term+1 >= c.endTerm {
		return false
	}
	c.term++
	c.next, c.end = c.starts[c.term], c.starts[c.term+1]
	return true
}

func (c *runCursor) Term() []byte { return c.terms.Term(c.term) }
func (c *runCursor) Err() error   { return nil }

func (c *runCursor) Read(p *Postings) bool {
	if c.narrow != nil {
		c.next += readOccurrences(p, c.narrow[c.next:c.end], c.positionBits, c.detail)
	} else {
		c.next += readOccurrences(p, c.wide[c.next:c.end], c.positionBits, c.detail)
	}
	return c.next < c.end
}

// readOccurrences appends the first documents of list to p, and returns how many occurrences they hold.
func readOccurrences[T occurrence](p *Postings, list []T, positionBits uint, detail Detail) uint32 {
	positionBits &= 63
	n := min(len(list), readBatch)
	for n < len(list) && list[n]>>positionBits == list[n-1]>>positionBits {
		n++
	}
	list = list[:n]
	p.Docs, p.Freqs, p.Positions = grow(p.Docs, n), grow(p.Freqs, n), grow(p.Positions, n)
	docs := splitOccurrences(list, positionBits, spare(p.Docs, n), spare(p.Freqs, n), spare(p.Positions, n))
	p.Docs = p.Docs[:len(p.Docs)+docs]
	if detail >= Freqs {
		p.Freqs = p.Freqs[:len(p.Freqs)+docs]
	}
	if detail >= Positions {
		p.Positions = p.Positions[:len(p.Positions)+n]
	}
	return uint32(n)
}

// spare returns the n elements after the end of s.
func spare(s []uint32, n int) []uint32 { return s[len(s) : len(s)+n] }

// splitOccurrences turns occurrences into postings, and returns the number of documents.
// It does not branch on the data, which no processor could predict.
func splitOccurrences[T occurrence](list []T, positionBits uint, docs, freqs, positions []uint32) int {
	freqs, positions = freqs[:len(docs)], positions[:len(list)]
	last, freq, lastDoc, previous := -1, uint32(0), ^uint32(0), T(0)
	for i, at := range list {
		doc := uint32(at >> positionBits)
		start := T(doc) << positionBits
		if doc != lastDoc {
			last++
		}
		if doc != lastDoc {
			freq = 0
		}
		freq++
		docs[last], freqs[last], positions[i] = doc, freq, uint32(at-max(previous, start))
		lastDoc, previous = doc, at
	}
	return last + 1
}
