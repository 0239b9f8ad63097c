package aggs

import (
	"math"
	"strings"

	"github.com/shardsmith/shardsmith/internal/plan"
	"github.com/shardsmith/shardsmith/internal/window"
	"github.com/shardsmith/shardsmith/segment/native"
)

// dictionary holds the texts that codes stand for.
type dictionary interface {
	// term returns the text of a code, which is valid until the next call.
	term(code int64) []byte
	// code returns the code of a text, which is a new one if the text is.
	code(term []byte) int64
	compare(a, b int64) int
}

func (s *source) openTexts(c *Collector, in *rows) *reader {
	if s.script != nil {
		return s.openTextScript(c, in)
	}
	if s.holdsRanges() {
		return s.openRangeSets(c)
	}
	o := newOrdinals(c.shard, s, in.size)
	if o == nil {
		return s.openSparseTexts(c)
	}
	both := &struct { // in one allocation
		reader
		own ordinalReader
	}{reader{kind: texts, most: int64(o.count) - 1, dictionary: o}, ordinalReader{source: s}}
	r, own := &both.reader, &both.own
	r.column = own.column
	r.read = func(b *batch) values {
		v := own.read(b)
		if o.merged != nil {
			codes := o.merged.codes[b.seg.Index]
			for i, ordinal := range v.codes {
				v.codes[i] = int64(codes[ordinal])
			}
		}
		return v
	}
	r.shared = func(seg *plan.Segment, least, most int64) (int64, bool) { return o.of(seg, least), least == most }
	return r
}

// ordinalReader reads a segment's own ordinals, each once for a document.
type ordinalReader struct {
	source *source
	// The rest is of the last segment.
	seg              *plan.Segment
	values           *native.Column
	counted, repeats bool
}

func (r *ordinalReader) column(seg *plan.Segment) *native.Column {
	if seg != r.seg {
		r.seg, r.values, r.counted, r.repeats = seg, r.source.columnOf(seg), false, false
	}
	return r.values
}

func (r *ordinalReader) read(b *batch) values {
	column := r.column(b.seg)
	if column != nil && !r.counted {
		count, _ := r.source.countIn(b.seg, column)
		r.counted, r.repeats = true, count != int64(column.Len())
	}
	v := readColumn(column, b)
	if r.repeats {
		return v.distinct(b.seg.Scratch())
	}
	return v
}

// openSparseTexts returns a reader that looks up each term when it meets it. For few rows, that is
// cheaper than merging the terms of all segments.
func (s *source) openSparseTexts(c *Collector) *reader {
	type segmentTerms struct {
		column *native.Column
		cursor *native.Cursor
		codes  map[int64]int64
	}
	segments, d := make([]segmentTerms, len(c.shard.Segments)), newInterned(c)
	return d.reader(func(b *batch) values {
		t := &segments[b.seg.Index]
		if t.codes == nil {
			if t.column, t.codes = s.columnOf(b.seg), map[int64]int64{}; t.column != nil {
				t.cursor = t.column.Terms().Cursor()
			}
		}
		v := readColumn(t.column, b).distinct(c.mem)
		for i, ordinal := range v.codes {
			code, found := t.codes[ordinal]
			if !found {
				t.cursor.SeekOrdinal(int(ordinal))
				code = d.code(t.cursor.Term())
				t.codes[ordinal] = code
			}
			v.codes[i] = code
		}
		return v
	})
}

func (s *source) openTextScript(c *Collector, in *rows) *reader {
	runner, d := perSegment(s.script.Open), newInterned(c)
	var results []string
	var field *reader
	if s.field != nil {
		field = s.openSparseTexts(c)
	}
	return d.reader(func(b *batch) (v values) {
		if field == nil {
			v.docs, results = runner(b.seg).Strings(b.Set, s.scores(in, b))
			v.codes = window.Make[int64](c.mem, len(results))
		} else {
			v, results = field.read(b), results[:0]
			for _, code := range v.codes {
				results = append(results, field.dictionary.(*interned).texts[code])
			}
			runner(b.seg).MapStrings(b.Span, v.docs, results)
		}
		for i, text := range results {
			code, found := d.codes[text]
			if !found {
				code = d.code([]byte(text))
			}
			v.codes[i] = code
		}
		return v
	})
}

// interned is a dictionary that numbers texts as they come.
type interned struct {
	c      *Collector
	codes  map[string]int64
	texts  []string
	buffer []byte
}

func newInterned(c *Collector) *interned { return &interned{c: c, codes: map[string]int64{}} }

func (d *interned) reader(read func(*batch) values) *reader {
	return (&reader{kind: texts, read: read, most: math.MaxInt64, dictionary: d}).sorted()
}

func (d *interned) code(term []byte) int64 {
	code, found := d.codes[string(term)]
	if !found {
		const overhead = 64
		d.c.reserve(len(term) + overhead)
		code, d.texts = int64(len(d.texts)), append(d.texts, string(term))
		d.codes[d.texts[code]] = code
	}
	return code
}

func (d *interned) term(code int64) []byte {
	d.buffer = append(d.buffer[:0], d.texts[code]...)
	return d.buffer
}

func (d *interned) compare(a, b int64) int { return strings.Compare(d.texts[a], d.texts[b]) }

// openAlike is open for those who need not tell one text from another.
func (s *source) openAlike(c *Collector, in *rows) *reader {
	if s.Kind != texts || s.script != nil {
		return s.open(c, in)
	}
	r := s.openColumn(c)
	if s.holdsRanges() {
		return r.onceEach()
	}
	r.read = (&ordinalReader{source: s}).read
	if s.missing != nil {
		return r.withMissing(0)
	}
	return r
}
