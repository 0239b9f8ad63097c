package scoring

import (
	"slices"

	"github.com/shardsmith/shardsmith/index/mapping"
	"github.com/shardsmith/shardsmith/internal/fault"
	"github.com/shardsmith/shardsmith/internal/plan"
	"github.com/shardsmith/shardsmith/internal/script"
	"github.com/shardsmith/shardsmith/internal/window"
	"github.com/shardsmith/shardsmith/segment/native"
)

// documents shows a script a batch of a segment's documents.
type documents struct {
	seg     *plan.Segment
	mapping *mapping.Mapping
	set     window.Set
	// rows has the document of each row, and may repeat them. If it is nil, the rows are the set's documents.
	rows   []uint16
	stored *native.StoredBuffer
}

func (d *documents) point(set window.Set, rows []uint16) { d.set, d.rows = set, rows }

func (d *documents) docs() []uint16 {
	if d.rows == nil {
		d.rows = d.seg.Scratch().List(d.set)
	}
	return d.rows
}

func (d *documents) Has(name string) bool {
	f := d.mapping.Field(name)
	return f != nil && !f.IsObject()
}

func (d *documents) Column(name string) script.Column {
	f := d.mapping.Field(name)
	if !d.Has(name) {
		fault.Refuse(fault.Script, "there is no field [%.200s] in the mapping", name)
	}
	if value, isConstant := f.Constant(); isConstant {
		return script.Column{Kind: script.String, Term: func(int64) string { return value }, Read: func() ([]int32, []int64) {
			return nil, window.Zeroes[int64](d.seg.Scratch(), len(d.docs()))
		}}
	}
	c := script.Column{Kind: script.Long, Nanos: f.Type == "date_nanos"}
	switch {
	case f.IsUnsigned() || f.Type == "binary" || f.Ends != nil:
		fault.Refuse(fault.Script, "the field [%s] is of the type %s, which is not supported in scripts", name, f.Type)
	case f.IsFloat():
		c.Kind = script.Double
	case f.Kind == mapping.Boolean:
		c.Kind = script.Bool
	case f.Kind == mapping.Date:
		c.Kind = script.Date
	case f.Type == "geo_point":
		c.Kind = script.Point
	case f.Kind == mapping.String:
		c.Kind = script.String
	}
	CheckValues(f)
	values := valuesOf(d.seg, f)
	if c.Term = values.text; values.ids == nil {
		c.Ordinal = values.ordinal
	}
	c.Read = func() ([]int32, []int64) {
		starts, numbers := d.read(values)
		if c.Kind == script.Double {
			f.Floats(floats(numbers), numbers)
		}
		return starts, numbers
	}
	return c
}

// read returns the values of each row, as [script.Column] has them.
func (d *documents) read(c *column) (starts []int32, values []int64) {
	mem := d.seg.Scratch()
	if d.set.N > 0 || len(d.rows) == 0 {
		return c.byDocument(d.set, mem)
	}
	distinct := slices.Compact(append(window.Make[uint16](mem, len(d.rows))[:0], d.rows...))
	starts, values = c.byDocument(d.set.OfList(distinct), mem)
	if len(distinct) == len(d.rows) {
		return starts, values
	}
	rowStarts, at := window.Make[int32](mem, len(d.rows)+1), 0
	var repeated []int64
	for row, doc := range d.rows {
		if distinct[at] != doc {
			at++
		}
		rowStarts[row], repeated = int32(len(repeated)), append(repeated, rowOf(starts, values, at)...)
		checkBatch(8 * len(repeated))
	}
	rowStarts[len(d.rows)] = int32(len(repeated))
	return rowStarts, repeated
}

func (d *documents) Source(row int) []byte {
	if d.stored == nil {
		d.stored = new(native.StoredBuffer)
	}
	for _, v := range d.seg.Stored(d.set.Base()+int(d.docs()[row]), d.stored) {
		if v.Field == mapping.FieldSource {
			return v.Bytes
		}
	}
	if d.mapping.StoresSource() {
		fault.Refuse(fault.Script, "params._source is not supported for nested documents")
	}
	return nil
}
