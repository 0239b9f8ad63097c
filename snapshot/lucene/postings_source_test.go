package lucene

import (
	"bytes"
	"fmt"
	"math/rand/v2"
	"slices"
	"sort"
	"strings"

	"github.com/shardsmith/shardsmith/segment"
)

// invertedSource is a segment that has only postings and norms.
type invertedSource struct {
	docs   int
	fields []*segment.Field
	terms  [][]invertedTerm // by field ID
	norms  []segment.Column
	err    error // ends every walk over terms
}

type invertedTerm struct {
	text []byte
	segment.Postings
}

// addField adds a field, whose name must sort last. It drops repeated terms.
func (s *invertedSource) addField(r *rand.Rand, name string, detail segment.Detail, norms bool, terms []invertedTerm) {
	slices.SortFunc(terms, func(a, b invertedTerm) int { return bytes.Compare(a.text, b.text) })
	terms = slices.CompactFunc(terms, func(a, b invertedTerm) bool { return slices.Equal(a.text, b.text) })
	var column segment.Column
	if norms {
		byDoc := make([]int64, s.docs)
		low := 1 + r.IntN(100)
		for _, t := range terms {
			for _, doc := range t.Docs {
				byDoc[doc] = int64(low + r.IntN(256-low))
			}
		}
		for doc, norm := range byDoc {
			if norm != 0 || doc%1000 == 7 { // a text without terms has norm 0
				column.Docs, column.Values = append(column.Docs, uint32(doc)), append(column.Values, norm)
			}
		}
		if len(column.Docs) == s.docs {
			column.Docs = nil
		}
	}
	for i := range terms { // Reading in order is then as kind to the cache as a real segment.
		terms[i].text, terms[i].Docs = slices.Clone(terms[i].text), slices.Clone(terms[i].Docs)
	}
	s.fields = append(s.fields, &segment.Field{ID: len(s.fields), Name: name, Postings: detail, Norms: norms})
	s.terms, s.norms = append(s.terms, terms), append(s.norms, column)
}

func (s *invertedSource) Docs() int                { return s.docs }
func (s *invertedSource) Fields() []*segment.Field { return s.fields }
func (s *invertedSource) StoredSize() int64        { return 0 }

func (s *invertedSource) Norms(f *segment.Field, _ *segment.Arena) (segment.Column, error) {
	return s.norms[f.ID], nil
}

func (s *invertedSource) Column(*segment.Field, *segment.Arena) (segment.Column, error) {
	return segment.Column{}, nil
}

func (s *invertedSource) Stored(from, to int, visit func([]segment.StoredValue) error) (err error) {
	for ; from < to && err == nil; from++ {
		err = visit(nil)
	}
	return err
}

func (s *invertedSource) Sample(f *segment.Field, first, step int) (samples [][]byte) {
	count := 0
	for i := range s.terms[f.ID] {
		t := &s.terms[f.ID][i]
		for count += max(len(t.Docs), len(t.Positions)); count > first; first += step {
			samples = append(samples, t.text)
		}
	}
	return samples
}

func (s *invertedSource) Terms(f *segment.Field, from, to []byte) segment.TermCursor {
	terms := s.terms[f.ID]
	find := func(bound []byte) int {
		return sort.Search(len(terms), func(i int) bool { return string(terms[i].text) >= string(bound) })
	}
	if to != nil {
		terms = terms[:find(to)]
	}
	return &invertedCursor{rest: terms[find(from):], detail: f.Postings, err: s.err}
}

type invertedCursor struct {
	rest   []invertedTerm
	term   invertedTerm
	detail segment.Detail
	reads  int
	err    error
}

func (c *invertedCursor) Term() []byte { return c.term.text }
func (c *invertedCursor) Err() error   { return c.err }

func (c *invertedCursor) Next() bool {
	if len(c.rest) == 0 {
		return false
	}
	c.term, c.rest = c.rest[0], c.rest[1:]
	return true
}

func (c *invertedCursor) Read(p *segment.Postings) bool {
	sizes := [...]int{2000, 0, 1, 128, 3000, 77, 1024, 2048}
	t := &c.term
	n, occurrences := min(len(t.Docs), sizes[c.reads%len(sizes)]), len(t.Positions)
	c.reads++
	p.Docs, t.Docs = append(p.Docs, t.Docs[:n]...), t.Docs[n:]
	if c.detail == segment.Positions {
		if len(t.Docs) > 0 {
			occurrences = 0
			for _, freq := range t.Freqs[:n] {
				occurrences += int(freq)
			}
		}
		p.Positions, t.Positions = append(p.Positions, t.Positions[:occurrences]...), t.Positions[occurrences:]
	}
	if c.detail >= segment.Freqs {
		p.Freqs, t.Freqs = append(p.Freqs, t.Freqs[:n]...), t.Freqs[n:]
	}
	return len(t.Docs) > 0
}

// makeTerm draws a term with at most count of the segment's documents. Each draw is at least 1.
func (s *invertedSource) makeTerm(text string, detail segment.Detail, count int, gap, freq, position func() uint32) invertedTerm {
	t := invertedTerm{text: []byte(text)}
	for doc := int(gap()) - 1; doc < s.docs && len(t.Docs) < count; doc += int(gap()) {
		t.Docs = append(t.Docs, uint32(doc))
		if detail == segment.Docs {
			continue
		}
		n := freq()
		t.Freqs = append(t.Freqs, n)
		for room := uint32(1<<31 - 129); detail == segment.Positions && n > 0; n-- {
			step := min(position()-1, room)
			t.Positions, room = append(t.Positions, step), room-step
		}
	}
	return t
}

func drawUpTo(r *rand.Rand, most int) func() uint32 {
	return func() uint32 { return 1 + r.Uint32N(uint32(max(most, 1))) }
}

func drawAlways(v uint32) func() uint32 { return func() uint32 { return v } }

// drawMostly draws from rare once in n times.
func drawMostly(r *rand.Rand, n int, usual, rare func() uint32) func() uint32 {
	return func() uint32 {
		if r.IntN(n) == 0 {
			return rare()
		}
		return usual()
	}
}

// postingsShapes returns terms of every length at which the encoding changes, and of every width.
func (s *invertedSource) postingsShapes(r *rand.Rand, detail segment.Detail) (terms []invertedTerm) {
	add := func(count int, gap, freq, position func() uint32) {
		terms = append(terms, s.makeTerm(fmt.Sprint(len(terms)), detail, count, gap, freq, position))
	}
	one := drawAlways(1)
	for _, count := range []int{0, 1, 2, 3, 4, 5, 127, 128, 129, 255, 256, 257, 4095, 4096, 4097, 4224, 8192, 9000} {
		add(count, one, one, one)
		add(count, drawUpTo(r, s.docs/(count+1)), drawUpTo(r, 4), drawUpTo(r, 300))
	}
	for _, freq := range []uint32{2, 127, 128, 129, 256, 1000} {
		add(1, drawUpTo(r, s.docs), drawAlways(freq), drawUpTo(r, 40000))
	}
	freqBits := 23
	if detail == segment.Positions {
		freqBits = 6
	}
	for width := 1; width <= 31; width++ {
		upTo := func(most int) func() uint32 { return drawUpTo(r, 1<<min(width, most)-1) }
		add(300, drawMostly(r, 50, drawUpTo(r, 3), upTo(20)), upTo(freqBits), upTo(31))
		add(300, upTo(11), drawMostly(r, 30, one, upTo(freqBits)), drawMostly(r, 30, drawUpTo(r, 1<<(width/2)), upTo(31)))
		add(130, drawAlways(2), drawAlways(upTo(freqBits)()), drawAlways(upTo(24)()))
		add(260, one, drawMostly(r, 40, one, drawAlways(uint32(width))), drawMostly(r, 40, one, upTo(31)))
	}
	return terms
}

// dictionaryShapes returns sets of terms that reach every kind of block, coding of suffixes and index node.
func dictionaryShapes(r *rand.Rand) (shapes [][]string) {
	add := func(n int, term func(i int) string) {
		terms := make([]string, n)
		for i := range terms {
			terms[i] = term(i)
		}
		shapes = append(shapes, terms)
	}
	word := func(alphabet string, n int) string {
		b := make([]byte, n)
		for i := range b {
			b[i] = alphabet[r.IntN(len(alphabet))]
		}
		return string(b)
	}
	var allBytes []byte
	for b := range 256 {
		allBytes = append(allBytes, byte(b))
	}
	for _, n := range []int{0, 1, 24, 25, 48, 49, 50, 256} {
		add(n, func(i int) string { return string(allBytes[i : i+1]) })
		add(n, func(i int) string { return "shared" + string(allBytes[i:i+min(i, 1)]) })
	}
	add(1, func(int) string { return "" })
	add(300, func(i int) string { return strings.Repeat("a", i) })
	add(25_000, func(i int) string { return fmt.Sprint(i * 7) })
	add(12_000, func(int) string { return word(string(allBytes), 2+r.IntN(12)) })
	add(4000, func(int) string { return word("\x00\xff", r.IntN(20)) })
	add(9000, func(int) string { return word("\x00\x30\x80\xc0\xff", r.IntN(9)) })
	add(9000, func(int) string { return word("acegikmoqsuw", 1+r.IntN(6)) })
	add(2000, func(int) string { return "key" + word(strings.Repeat("az09_.-`\x7f\x1f", 20)+"Z\xff", r.IntN(30)) })
	add(90, func(i int) string { return "key" + word("abcdefghijklmnopqrstuvwxyz", 200) + word("A", i%7/6) })
	add(3000, func(int) string {
		return "https://" + word("abc", 3) + ".example.org/" + word("xyz", 5) + "/index.html"
	})
	add(80, func(i int) string {
		return strings.Repeat("x", segment.MaxTermBytes-2-i/40*9000) + word("0123456789", 2)
	})
	return shapes
}

// variedPostings returns a segment that has all the shapes.
func variedPostings(seed uint64, docs int) *invertedSource {
	r := rand.New(rand.NewPCG(seed, 0))
	s := &invertedSource{docs: docs}
	for i, texts := range dictionaryShapes(r) {
		detail := segment.Docs + segment.Detail(r.IntN(3))
		var terms []invertedTerm
		for _, text := range texts {
			count := []int{1, 1, 1, 1, 1, 2, 5, 0}[r.IntN(min(8, 5+len(texts)/300))]
			freq := drawMostly(r, 4, drawAlways(1), drawUpTo(r, 3))
			terms = append(terms, s.makeTerm(text, detail, count, drawUpTo(r, docs/max(count, 1)), freq, drawUpTo(r, 200)))
		}
		s.addField(r, fmt.Sprintf("dictionary%02d", i), detail, r.IntN(2) == 0, terms)
	}
	for detail := segment.Docs; detail <= segment.Positions; detail++ {
		for _, norms := range []bool{false, true} {
			s.addField(r, fmt.Sprintf("postings%d-%t", detail, norms), detail, norms, s.postingsShapes(r, detail))
		}
	}
	s.addField(r, "spans-pieces", segment.Positions, true, []invertedTerm{
		s.makeTerm("a", segment.Positions, 3, drawUpTo(r, 9), drawUpTo(r, 9), drawUpTo(r, 9)),
		s.makeTerm("b", segment.Positions, 20_000, drawUpTo(r, 2), drawUpTo(r, 30), drawUpTo(r, 1<<20)),
		s.makeTerm("c", segment.Positions, 200, drawUpTo(r, 9), drawUpTo(r, 9), drawUpTo(r, 9)),
	})
	s.addField(r, "without-postings", segment.Positions, true, []invertedTerm{{text: []byte("dropped")}})
	return s
}
