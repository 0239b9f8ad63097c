package aggs

import (
	"cmp"
	"math"
	"unsafe"

	"github.com/shardsmith/shardsmith/internal/plan"
	"github.com/shardsmith/shardsmith/internal/sortable"
	"github.com/shardsmith/shardsmith/internal/window"
	"github.com/shardsmith/shardsmith/segment/native"
)

// reader gives the values of documents as codes: integers that are equal where the values are, and
// that sort as numbers do. They mean something only within one reader.
type reader struct {
	kind kind
	read func(*batch) values
	// Codes lie from least to most. If there are none, least is above most.
	least, most int64
	// floats converts the codes of numbers, and dictionary those of texts.
	floats     func(dst []float64, codes []int64)
	dictionary dictionary
	// table, if set, has the integer that each code stands for.
	table []int64
	// stride, unless 0, is how many documents should be read at once.
	stride int
	one    [1]int64 // room for [reader.number]

	// column, if set, returns the column from whose values the codes follow, or nil if a segment lacks it.
	column func(*plan.Segment) *native.Column
	// shared reports whether all values of that column from one to another have one code. It is nil
	// if they are the codes themselves.
	shared func(seg *plan.Segment, least, most int64) (code int64, ok bool)
}

// values is the codes of a batch's documents, and the document of each. A document's codes ascend.
// The receiver may overwrite the codes.
type values struct {
	docs   []uint16
	codes  []int64
	single bool // no document has several
}

// open returns a reader for rows.
func (s *source) open(c *Collector, in *rows) *reader {
	var r *reader
	switch {
	case s.Kind == texts:
		r = s.openTexts(c, in)
	case s.script != nil:
		r = s.openScript(c, in)
	default:
		if r = s.openColumn(c); r.kind != s.Kind || s.missing != nil && s.Kind == floats {
			r = r.converted(s.Kind)
		}
	}
	if s.missing != nil && !r.isDense(c) {
		if r.dictionary != nil {
			return r.withMissing(r.dictionary.code([]byte(s.missing.Text)))
		}
		return r.withMissing(s.missing.Number)
	}
	return r
}

func (s *source) columnOf(seg *plan.Segment) *native.Column {
	if s.field != nil {
		if f := seg.Field(s.field.Path); f != nil && f.Values().Len() > 0 {
			return f.Values()
		}
	}
	return nil
}

func readColumn(column *native.Column, b *batch) (v values) {
	if v.single = true; column != nil {
		v.docs, v.codes = column.Read(b.Set, b.seg.Scratch())
		v.single = column.Single()
	}
	return v
}

// openColumn returns a reader of the field's own numbers.
func (s *source) openColumn(c *Collector) *reader {
	column := perSegment(s.columnOf)
	r := &reader{least: math.MaxInt64, most: math.MinInt64, floats: integerFloats, column: column}
	r.read = func(b *batch) values { return readColumn(column(b.seg), b) }
	c.shard.Each(func(seg *plan.Segment) {
		if column := column(seg); column != nil {
			least, most := column.Bounds()
			r.least, r.most = min(r.least, least), max(r.most, most)
		}
	})
	switch f := s.field; {
	case f == nil:
	case f.IsFloat():
		r.kind, r.floats = floats, f.Floats
	case f.Type == "date_nanos":
		return r.mapped(integers, func(codes []int64) {
			for i := range codes {
				codes[i] /= 1e6
			}
		})
	case f.IsUnsigned():
		if r.least < 0 && r.most >= 0 { // the column's bounds are not those of unsigned numbers
			r.least, r.most = 0, -1
		}
		return r.mapped(unsigneds, func(codes []int64) {
			for i := range codes {
				codes[i] ^= math.MinInt64
			}
		}).sorted()
	}
	return r
}

// openScript returns a reader of a script's numbers.
func (s *source) openScript(c *Collector, in *rows) *reader {
	runner := perSegment(s.script.Open)
	r := &reader{kind: s.Kind, least: math.MinInt64, most: math.MaxInt64, floats: standardFloats[s.Kind]}
	field := s.openColumn(c).converted(s.Kind)
	r.read = func(b *batch) (v values) {
		var numbers []float64
		switch {
		case s.field == nil && s.Kind == floats:
			v.docs, numbers = runner(b.seg).Doubles(b.Set, s.scores(in, b))
			v.codes = window.Make[int64](c.mem, len(numbers))
		case s.field == nil:
			v.docs, v.codes = runner(b.seg).Longs(b.Set, s.scores(in, b))
		case s.Kind == floats:
			v = field.read(b)
			numbers = field.numbers(v.codes)
			runner(b.seg).MapDoubles(b.Span, v.docs, numbers)
		default:
			v = field.read(b)
			runner(b.seg).MapLongs(b.Span, v.docs, v.codes)
		}
		for i, number := range numbers {
			v.codes[i] = sortable.Of(number)
		}
		return v
	}
	return r.sorted()
}

func (s *source) scores(in *rows, b *batch) []float32 {
	if !s.script.UsesScore() {
		return nil
	}
	return in.origin.scores(b, s.nested)
}

// standardFloats converts codes that are the Number of their [key].
var standardFloats = [texts + 1]func([]float64, []int64){
	integers: integerFloats,
	unsigneds: func(dst []float64, codes []int64) {
		for i, code := range codes {
			dst[i] = float64(uint64(code ^ math.MinInt64))
		}
	},
	floats: func(dst []float64, codes []int64) {
		for i, code := range codes {
			dst[i] = sortable.Float(code)
		}
	},
}

func integerFloats(dst []float64, codes []int64) {
	for i, code := range codes {
		dst[i] = float64(code)
	}
}

// numbers converts codes in their own memory.
func (r *reader) numbers(codes []int64) []float64 {
	numbers := unsafe.Slice((*float64)(unsafe.Pointer(unsafe.SliceData(codes))), len(codes))
	r.floats(numbers, codes)
	return numbers
}

// number converts one code.
func (r *reader) number(code int64) float64 {
	r.one[0] = code
	return r.numbers(r.one[:])[0]
}

func (r *reader) key(code int64) key {
	switch {
	case r.kind == texts:
		return key{Text: string(r.dictionary.term(code))}
	case r.kind == floats:
		return key{Number: sortable.Of(r.number(code))}
	case r.table != nil:
		return key{Number: r.table[code]}
	}
	return key{Number: code}
}

// compare orders two codes as their values.
func (r *reader) compare(a, b int64) int {
	if r.dictionary != nil {
		return r.dictionary.compare(a, b)
	}
	return cmp.Compare(a, b)
}

// isDense reports whether every document of the shard surely has a value.
func (r *reader) isDense(c *Collector) bool {
	dense := r.column != nil
	c.shard.Each(func(seg *plan.Segment) { dense = dense && r.column(seg) != nil && r.column(seg).Dense() })
	return dense
}

// width returns the number of possible codes, or at least 2^31.
func (r *reader) width() int {
	if r.least > r.most {
		return 0
	}
	return int(min(uint64(r.most-r.least), math.MaxInt32-1)) + 1
}
