package lucene

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strings"

	"github.com/shardsmith/shardsmith/segment"
)

// plainSource is a segment held as plain slices. A field with norms has one term, in every document
// whose norm is not 0.
type plainSource struct {
	docs    int
	fields  []*segment.Field
	columns map[int]segment.Column // or norms
	stored  map[int][]segment.StoredValue
	r       *rand.Rand
}

func newPlainSource(seed uint64, docs int) *plainSource {
	return &plainSource{docs: docs, columns: map[int]segment.Column{}, stored: map[int][]segment.StoredValue{}, r: rand.New(rand.NewPCG(seed, 0))}
}

func (s *plainSource) Docs() int                                { return s.docs }
func (s *plainSource) Fields() []*segment.Field                 { return s.fields }
func (s *plainSource) Sample(*segment.Field, int, int) [][]byte { return nil }

func (s *plainSource) Norms(f *segment.Field, _ *segment.Arena) (segment.Column, error) {
	return s.columns[f.ID], nil
}

func (s *plainSource) Column(f *segment.Field, _ *segment.Arena) (segment.Column, error) {
	return s.columns[f.ID], nil
}

func (s *plainSource) Stored(from, to int, visit func([]segment.StoredValue) error) (err error) {
	for doc := from; doc < to && err == nil; doc++ {
		err = visit(s.stored[doc])
	}
	return err
}

func (s *plainSource) StoredSize() (size int64) {
	for _, values := range s.stored {
		for _, v := range values {
			size += int64(len(v.Bytes)) + 2
		}
	}
	return size
}

func (s *plainSource) Terms(f *segment.Field, _, _ []byte) segment.TermCursor {
	return &loneTerm{norms: s.columns[f.ID]}
}

type loneTerm struct {
	norms       segment.Column
	calls, next int
}

func (c *loneTerm) Next() bool   { c.calls++; return c.calls == 1 }
func (c *loneTerm) Term() []byte { return []byte("term") }
func (c *loneTerm) Err() error   { return nil }

func (c *loneTerm) Read(p *segment.Postings) bool {
	for end := min(c.next+1000, len(c.norms.Values)); c.next < end; c.next++ {
		if c.norms.Values[c.next] != 0 {
			p.Docs = append(p.Docs, c.norms.Doc(c.next))
		}
	}
	return c.next < len(c.norms.Values)
}

// A docShape says how many values a document has, and a valueShape draws one of them.
type (
	docShape   = func(doc int) int
	valueShape = func(doc int) int64
)

func everyDoc(int) int { return 1 }

func (s *plainSource) addField(f segment.Field) int {
	f.ID = 3 * (len(s.fields) ^ 5) // with gaps, and not in the order of names
	f.Name = fmt.Sprintf("%03d-%s", len(s.fields), f.Name)
	s.fields = append(s.fields, &f)
	return f.ID
}

// addColumn adds a field. If term is not nil, it turns the values into terms.
func (s *plainSource) addColumn(f segment.Field, count docShape, value valueShape, term func(int64) string) {
	var c segment.Column
	var terms []string
	dense := true
	for doc := range s.docs {
		n := count(doc)
		dense = dense && n == 1
		for range n {
			v := value(doc)
			c.Docs, c.Values = append(c.Docs, uint32(doc)), append(c.Values, v)
			if term != nil {
				terms = append(terms, term(v))
			}
		}
	}
	if len(terms) > 0 {
		distinct := slices.Compact(slices.Sorted(slices.Values(terms)))
		c.Terms.Offsets = []uint64{0}
		for _, t := range distinct {
			c.Terms.Bytes = append(c.Terms.Bytes, t...)
			c.Terms.Offsets = append(c.Terms.Offsets, uint64(len(c.Terms.Bytes)))
		}
		for i, t := range terms {
			ordinal, _ := slices.BinarySearch(distinct, t)
			c.Values[i] = int64(ordinal)
		}
	}
	eachDoc(c, func(_ uint32, values []int64) { slices.Sort(values) })
	if dense {
		c.Docs = nil
	}
	s.columns[s.addField(f)] = c
}

func eachDoc(c segment.Column, visit func(doc uint32, values []int64)) {
	for from, to := 0, 1; from < len(c.Values); to++ {
		if to == len(c.Values) || c.Doc(to) != c.Doc(from) {
			visit(c.Doc(from), c.Values[from:to])
			from = to
		}
	}
}

func (s *plainSource) oneIn(n int) docShape {
	return func(int) int { return oneIf(s.r.IntN(n) == 0) }
}

func (s *plainSource) below(n int64) valueShape { return func(int) int64 { return s.r.Int64N(n) } }

func numbersField(name string, points segment.PointShape) segment.Field {
	return segment.Field{Name: name, Column: segment.IntsColumn, DocValues: true, Points: points}
}

func termsField(name string, points segment.PointShape) segment.Field {
	return segment.Field{Name: name, Column: segment.TermsColumn, DocValues: true, Points: points}
}

func normsField(name string) segment.Field {
	return segment.Field{Name: name, Postings: segment.Docs, Norms: true}
}

func latLon(lat, lon int64) int64 { return lat<<32 | int64(uint32(lon)) }

func address(high, low int64) string {
	return string(binary.BigEndian.AppendUint64(binary.BigEndian.AppendUint64(nil, uint64(high)), uint64(low)))
}

// addValueShapes adds fields that reach every encoding of values, given 40,000 documents.
func (s *plainSource) addValueShapes() *plainSource {
	r := s.r
	several := func(int) int { return r.IntN(4) }
	none := func(int) int { return 0 }
	anything := func(int) int64 { return int64(r.Uint64()) }
	oneOf := func(values ...int64) valueShape { return func(int) int64 { return values[r.IntN(len(values))] } }
	number := func(name string, points segment.PointShape, count docShape, value valueShape) {
		s.addColumn(numbersField(name, points), count, value, nil)
	}
	s.addColumn(segment.Field{Name: "sequence", Column: segment.IntColumn, DocValues: true, Points: segment.Int64Points},
		everyDoc, func(doc int) int64 { return int64(doc) }, nil)
	s.addColumn(segment.Field{Name: "points-only", Column: segment.IntsColumn, Points: segment.Int32Points}, several, s.below(50), nil)
	number("constant", segment.Int32Points, s.oneIn(3), oneOf(-7))
	number("extremes", segment.Int64Points, s.oneIn(9), oneOf(math.MinInt64, math.MaxInt64, -1, 0))
	number("table", segment.Int32Points, everyDoc, oneOf(200, 301, 404, 500, math.MinInt32))
	number("large-table", segment.Int32Points, s.oneIn(4), func(int) int64 { n := r.Int64N(256); return n * n * n })
	number("steps", segment.Int64Points, s.oneIn(2), func(int) int64 { return 1e12 + 7 + 3000*r.Int64N(1e5) })
	number("blocks", segment.Int64Points, everyDoc, func(doc int) int64 {
		return 10 * r.Int64N([]int64{1 << 50, 1, 1 << 11}[doc/numberBlockSize%3])
	})
	number("random", segment.Int64Points, several, anything)
	number("short", segment.Int16Points, several, func(int) int64 { return int64(int16(r.Uint32())) })
	number("skewed", segment.Int64Points, s.oneIn(2), func(int) int64 { return int64(r.Uint64()) >> r.IntN(64) })
	for _, width := range []int{1, 2, 3, 8, 9, 16, 17, 24, 25, 32, 33, 48, 49, 57} {
		number("width", segment.NoPoints, s.oneIn(40), func(int) int64 { return int64(width%2*-5) + r.Int64N(1<<width) })
	}
	number("world", segment.LatLonPoints, several, anything)
	number("towns", segment.LatLonPoints, everyDoc, func(int) int64 { return latLon(r.Int64N(5)<<20-1<<21, r.Int64N(4)*77777-99999) })
	number("meridian", segment.LatLonPoints, s.oneIn(5), func(int) int64 { return latLon(r.Int64N(1<<17), -5) })
	number("parallel", segment.LatLonPoints, s.oneIn(5), func(int) int64 { return latLon(9, r.Int64N(1<<9)) })
	number("one-place", segment.LatLonPoints, s.oneIn(9), oneOf(latLon(-1, 1)))
	number("no-numbers", segment.Int64Points, none, nil)

	word := func(v int64) string {
		return strings.Repeat("prefix/", int(v%5)) + strings.Repeat(fmt.Sprint(v), int(v%7))
	}
	s.addColumn(termsField("keyword", segment.NoPoints), everyDoc, s.below(5000), word)
	s.addColumn(termsField("tags", segment.NoPoints), several, s.below(20), word)
	s.addColumn(termsField("repeats", segment.NoPoints), several, func(doc int) int64 { return int64(doc % 65) }, func(v int64) string { return fmt.Sprint(v) })
	s.addColumn(termsField("one-term", segment.NoPoints), s.oneIn(9), oneOf(0), word)
	s.addColumn(termsField("long-terms", segment.NoPoints), s.oneIn(max(s.docs/70, 1)), anything, func(int64) string { return string(s.text(segment.MaxTermBytes)) })
	s.addColumn(termsField("no-terms", segment.Term16Points), none, nil, word)
	s.addColumn(termsField("ipv4", segment.Term16Points), several, s.below(3000), func(v int64) string { return address(0, 0xffff<<32|v*v*400) })
	s.addColumn(termsField("ipv6", segment.Term16Points), s.oneIn(5), anything, func(v int64) string { return address(v>>(v&63), v) })
	blob := segment.Field{Name: "binary", Column: segment.BinaryColumn, DocValues: true}
	s.addColumn(blob, s.oneIn(4), s.below(100), word)
	s.addColumn(blob, s.oneIn(9), anything, func(v int64) string { return address(v, v) })
	s.addColumn(blob, none, nil, word)

	s.addColumn(normsField("norms"), everyDoc, s.below(256), nil)
	s.addColumn(normsField("constant-norms"), s.oneIn(9), oneOf(200), nil)
	s.addColumn(normsField("no-norms"), none, nil, nil)
	return s
}

// addDocShapes adds fields that reach every encoding of documents, given 300,000 of them.
func (s *plainSource) addDocShapes() *plainSource {
	ranges := func(doc int) int {
		return oneIf([]bool{false, true, false, doc%16 == 0, doc%50 == 0}[min(doc>>docRangeShift, 4)] && doc < 300_000)
	}
	s.addColumn(numbersField("ranges", segment.Int32Points), ranges, s.below(3), nil)
	s.addScattered()
	s.addColumn(numbersField("short-leaf", segment.Int32Points), func(doc int) int { return oneIf(doc%20_000 == 0 && doc < 300_000) }, s.below(99), nil)
	s.addColumn(normsField("first-range"), func(doc int) int { return oneIf(doc < maxListedDocs) }, s.below(256), nil)
	s.addColumn(numbersField("pairs", segment.NoPoints), func(doc int) int { return oneIf(doc < 70_000) * (1 + oneIf(doc%9 == 0)) }, s.below(9), nil)
	return s
}

// addScattered adds points whose leaves have documents from all over the segment.
func (s *plainSource) addScattered() *plainSource {
	s.addColumn(numbersField("scattered", segment.Int32Points), s.oneIn(s.docs/3000), s.below(1<<30), nil)
	return s
}

// addRuns adds numbers that rise, but stay the same for 20,000 documents near the start.
func (s *plainSource) addRuns() *plainSource {
	s.addColumn(numbersField("rising", segment.NoPoints), everyDoc, func(doc int) int64 { return int64(min(doc, 5000) + max(doc, 25_000)) }, nil)
	return s
}

// text returns n bytes that compress about as well as prose.
func (s *plainSource) text(n int) []byte {
	var b bytes.Buffer
	for b.Len() < n {
		fmt.Fprintf(&b, "%x ", (s.r.Uint64N(1<<s.r.IntN(14))+1)*0x9e3779b9>>4%(1<<24))
	}
	return b.Bytes()[:n]
}

// addStored stores a text in each document, unless its size is negative, and numbers in some.
func (s *plainSource) addStored(size func(doc int) int) *plainSource {
	text, numbers := s.addField(segment.Field{Name: "text"}), s.addField(segment.Field{Name: "numbers"})
	integers := []int64{0, -1, 15, 16, 1000, -7000, 3_600_000, 86_400_000 * 20000, math.MinInt64, math.MaxInt64, math.MinInt32, math.MaxInt32}
	floats := []float64{0, math.Copysign(0, -1), -1, -2, 124, 125, 126, 0.5, 0.1, -0.1, 1e300, math.Inf(1), math.Inf(-1), math.NaN()}
	for doc := range s.docs {
		n := size(doc)
		if n < 0 {
			continue
		}
		values := []segment.StoredValue{{Field: text, Kind: segment.StoredKind(doc % 2), Bytes: s.text(n)}}
		if i, f := integers[s.r.IntN(len(integers))], floats[s.r.IntN(len(floats))]; doc%10 == 3 {
			values = append(values,
				segment.StoredValue{Field: numbers, Kind: segment.StoredInt32, Bits: int64(int32(i))},
				segment.StoredValue{Field: numbers, Kind: segment.StoredInt64, Bits: i},
				segment.StoredValue{Field: numbers, Kind: segment.StoredFloat32, Bits: int64(int32(math.Float32bits(float32(f))))},
				segment.StoredValue{Field: numbers, Kind: segment.StoredFloat64, Bits: int64(math.Float64bits(f))})
		}
		s.stored[doc] = values
	}
	return s
}
