package scoring

import (
	"github.com/shardsmith/shardsmith/index/mapping"
	"github.com/shardsmith/shardsmith/internal/fault"
	"github.com/shardsmith/shardsmith/internal/fielddata"
	"github.com/shardsmith/shardsmith/internal/plan"
	"github.com/shardsmith/shardsmith/internal/window"
	"github.com/shardsmith/shardsmith/segment/native"
)

// CheckValues raises an error unless a field has values by document.
func CheckValues(f *mapping.Field) {
	if f.Ends != nil || f.Type == "constant_keyword" {
		fault.Refuse(fault.IllegalArgument, "functions cannot read the field [%s] of the type %s", f.Path, f.Type)
	}
	if !f.DocValues && f.Type != "_id" {
		fault.Refuse(fault.IllegalArgument, "scripts and functions need doc values, and the field [%s] of the type %s has none", f.Path, f.Type)
	}
}

// column is a field's values in one segment.
type column struct {
	field  *mapping.Field
	native *native.Column // nil if there are none
	cursor *native.Cursor
	// ids stands in for the column that _id lacks.
	ids *fielddata.Column
}

func valuesOf(seg *plan.Segment, f *mapping.Field) *column {
	c := &column{field: f}
	if stored := seg.Field(f.Path); stored != nil && f.Type == "_id" {
		c.ids = fielddata.Of(seg, f)
	} else if stored != nil {
		c.native = stored.Values()
	}
	return c
}

// byDocument returns the values of a set's documents: see rowOf. starts is nil if each has one.
func (c *column) byDocument(in window.Set, mem *window.Scratch) (starts []int32, values []int64) {
	var docs []uint16
	switch {
	case c.ids != nil:
		docs, values = c.ids.Read(in, mem)
	case c.native != nil:
		docs, values = c.native.Read(in, mem)
	default:
		return window.Zeroes[int32](mem, in.N+1), nil
	}
	if len(docs) == in.N && (c.ids != nil || c.native.Single()) {
		return nil, values
	}
	starts = window.Make[int32](mem, in.N+1)
	at, kept, isSet := 0, int32(0), c.field.Kind == mapping.String // a document has each term once
	for row, doc := range mem.List(in) {
		for starts[row] = kept; at < len(docs) && docs[at] == doc; at++ {
			if !isSet || kept == starts[row] || values[at] != values[kept-1] {
				values[kept] = values[at]
				kept++
			}
		}
	}
	starts[in.N] = kept
	return starts, values[:kept]
}

func rowOf[T any](starts []int32, values []T, row int) []T {
	if starts == nil {
		return values[row : row+1]
	}
	return values[starts[row]:starts[row+1]]
}

// numbers is like byDocument, for a field of numbers, booleans or dates. Dates are milliseconds.
func (c *column) numbers(in window.Set, mem *window.Scratch) (starts []int32, numbers []float64) {
	starts, values := c.byDocument(in, mem)
	c.toFloats(values)
	return starts, floats(values)
}

func (c *column) toFloats(values []int64) {
	if c.field.Type == "date_nanos" {
		for i := range values {
			values[i] /= 1e6
		}
	}
	c.field.Floats(floats(values), values)
}

func (c *column) terms() *native.Cursor {
	if c.cursor == nil {
		c.cursor = c.native.Terms().Cursor()
	}
	return c.cursor
}

// term returns bytes that are valid until the next call.
func (c *column) term(ordinal int64) []byte {
	c.terms().SeekOrdinal(int(ordinal))
	return c.cursor.Term()
}

func (c *column) text(ordinal int64) string {
	if c.ids != nil {
		return c.ids.Terms[ordinal]
	}
	return c.field.Text(c.term(ordinal))
}

// ordinal returns -1 if no value has exactly that text.
func (c *column) ordinal(text string) int64 {
	term := []byte(text)
	if c.field.Type == "ip" {
		term, _ = c.field.Term(text)
	}
	if c.native == nil || !c.terms().Seek(term) || c.field.Text(c.cursor.Term()) != text {
		return -1
	}
	return int64(c.cursor.Ordinal())
}

// partSize is how many documents are taken at a time, so that their numbers stay in the cache.
const partSize = 4096

// inParts calls visit with each part of a set, and the range of the set's documents that it holds.
// It releases the scratch that a call has taken.
func inParts(in window.Set, mem *window.Scratch, visit func(part window.Set, from, to int)) {
	mark := mem.Mark()
	step := int32(partSize)
	if in.N <= partSize {
		step = window.Size
	}
	for from, done := in.From, 0; from < in.To; from += step {
		if part := in.Part(window.Span{Window: in.Window, From: from, To: min(from+step, in.To)}); part.N > 0 {
			visit(part, done, done+part.N)
			done += part.N
		}
		mem.Release(mark)
	}
}

func cut(scores []float32, from, to int) []float32 {
	if scores == nil {
		return nil
	}
	return scores[from:to]
}
