package hits

import (
	"cmp"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/shardsmith/shardsmith/index/mapping"
	"github.com/shardsmith/shardsmith/internal/fielddata"
	"github.com/shardsmith/shardsmith/internal/java"
	"github.com/shardsmith/shardsmith/internal/jsonscan"
	"github.com/shardsmith/shardsmith/segment"
)

// The functions here append to a JSON array that is still open, or that is empty and has no bracket yet.

// separate prepares an open array for another value.
func separate(array []byte) []byte {
	if len(array) == 0 {
		return append(make([]byte, 0, 32), '[')
	}
	return append(array, ',')
}

func (c *Content) fieldIndex(name string) int { return fieldIndex(c.Fields, name) }

func fieldIndex(fields []FieldValues, name string) int {
	return slices.IndexFunc(fields, func(f FieldValues) bool { return f.Name == name })
}

// openField returns the values that a field has so far.
func (c *Content) openField(name string) []byte {
	if at := c.fieldIndex(name); at >= 0 {
		return c.Fields[at].Values[:len(c.Fields[at].Values)-1]
	}
	return nil
}

// setField replaces a field's values, unless there are none.
func (c *Content) setField(name string, array []byte) { c.setAmong(len(c.Fields), name, array) }

// setAmong is setField for a name that only the first n fields may have.
func (c *Content) setAmong(n int, name string, array []byte) {
	if len(array) == 0 {
		return
	}
	if field, at := (FieldValues{name, append(array, ']')}), fieldIndex(c.Fields[:n], name); at >= 0 {
		c.Fields[at] = field
	} else {
		c.Fields = append(c.Fields, field)
	}
}

func (f fieldPlan) appendTerm(array, term []byte) []byte {
	var buffer [64]byte
	return jsonscan.AppendQuoted(separate(array), string(f.format.AppendTerm(buffer[:0], term)))
}

// appendColumn appends what a value of a column of integers stands for.
func (f fieldPlan) appendColumn(array []byte, value int64) []byte {
	var buffer [64]byte
	text := buffer[:0]
	switch {
	case f.Type == "geo_point":
		return jsonscan.AppendQuoted(separate(array), f.pointText(value))
	case f.Type == "date_nanos":
		text = f.format.AppendTime(text, time.Unix(0, value))
	case f.IsFloat():
		text = f.format.AppendFloat(text, f.Float(value))
	default:
		text = f.format.AppendInt(text, value)
	}
	if f.format.Quoted() {
		return jsonscan.AppendQuoted(separate(array), string(text))
	}
	return append(separate(array), text...)
}

func (f fieldPlan) pointText(value int64) string {
	point := f.Value(value).(mapping.GeoPoint)
	return java.Double(point.Lat) + ", " + java.Double(point.Lon)
}

func (f *Fetcher) appendDocValues(array []byte, field fieldPlan, d *document) []byte {
	switch basisOf(field.Field, "") {
	case byIndex:
		return field.appendTerm(array, []byte(constantOf(field.Field, &f.env)))
	case byFielddata:
		data := fielddata.Of(d.seg, field.Field)
		for _, ordinal := range data.Ordinals(d.doc) {
			array = field.appendTerm(array, []byte(data.Terms[ordinal]))
		}
		return array
	}
	values := f.column(d, field.Path)
	if field.Type == "geo_point" { // which the server sorts as texts
		slices.SortFunc(values, func(a, b int64) int { return strings.Compare(field.pointText(a), field.pointText(b)) })
	}
	if field.Kind != mapping.String || len(values) == 0 {
		for _, value := range values {
			array = field.appendColumn(array, value)
		}
		return array
	}
	cursor := d.seg.Field(field.Path).Values().Terms().Cursor()
	for _, ordinal := range slices.Compact(values) {
		cursor.SeekOrdinal(int(ordinal))
		if field.Type != "binary" {
			array = field.appendTerm(array, cursor.Term())
			continue
		}
		for blob := range mapping.Blobs(cursor.Term()) {
			array = field.appendTerm(array, blob)
		}
	}
	return array
}

func (f fieldPlan) appendStored(array []byte, d *document) []byte {
	d.stored(f.Path, func(v segment.StoredValue) {
		switch {
		case v.Kind == segment.StoredFloat32:
			array = java.AppendFloat(separate(array), math.Float32frombits(uint32(v.Bits)))
		case v.Kind == segment.StoredFloat64:
			array = java.AppendDouble(separate(array), math.Float64frombits(uint64(v.Bits)))
		case f.Type == "scaled_float":
			array = java.AppendDouble(separate(array), float64(v.Bits)/f.ScalingFactor)
		case v.Kind == segment.StoredInt32 || v.Kind == segment.StoredInt64:
			array = f.appendColumn(array, v.Bits)
		case f.Kind == mapping.Boolean || f.Kind == mapping.Number:
			array = append(separate(array), f.Text(v.Bytes)...)
		case f.Type == "binary":
			array = jsonscan.AppendQuoted(separate(array), base64.StdEncoding.EncodeToString(v.Bytes))
		default:
			array = f.appendTerm(array, v.Bytes)
		}
	})
	return array
}

// appendSourced appends a field's values in the source, as the field understands them. It skips what that cannot read.
func (f fieldPlan) appendSourced(array []byte, d *document, m *mapping.Mapping) []byte {
	if f.Type == "geo_point" {
		return f.appendPoints(array, d)
	}
	if f.Ends != nil {
		return f.appendRanges(array, d)
	}
	if f.IsFlattened() {
		return f.appendFlattened(array, d)
	}
	for _, value := range d.sourced(m, f.Field) {
		if f.Kind == mapping.String {
			if text, ok := textOf(f.Field, value); ok {
				array = jsonscan.AppendQuoted(separate(array), text)
			}
			continue
		}
		if value == "" && f.Kind == mapping.Boolean {
			value = false
		} else if value == "" && f.Kind == mapping.Number {
			value = f.NullValue
		}
		switch column, err := f.Column(value); {
		case err != nil:
		case f.Type == "half_float": // with the digits that the column drops
			number, _ := strconv.ParseFloat(strings.TrimSpace(fmt.Sprint(value)), 32)
			array = java.AppendFloat(separate(array), float32(number))
		case f.Type == "float":
			array = java.AppendFloat(separate(array), float32(f.Float(column)))
		case f.Type == "scaled_float":
			array = java.AppendDouble(separate(array), float64(column)/f.ScalingFactor)
		default:
			array = f.appendColumn(array, column)
		}
	}
	return array
}

// textOf returns a value of a field of strings, unless the field ignores it.
func textOf(field *mapping.Field, value any) (text string, ok bool) {
	text, isText := value.(string)
	if !isText {
		var err error
		if text, err = mapping.ValueText(value); err != nil {
			return "", false
		}
	}
	if java.LongerThan(text, field.IgnoreAbove) {
		return "", false
	}
	if field.Normalizer == nil && field.Type != "ip" {
		return text, true
	}
	term, err := field.Term(text)
	return field.Text(term), err == nil
}

// texts returns the function that gives the highlighter a field's values.
func (d document) texts(m *mapping.Mapping) func(path string) []string {
	return func(path string) (texts []string) {
		field := m.Field(path)
		if field.Stored {
			d.stored(path, func(v segment.StoredValue) { texts = append(texts, string(v.Bytes)) })
			return texts
		}
		for _, value := range d.sourced(m, field) {
			if text, ok := textOf(field, value); ok {
				texts = append(texts, text)
			}
		}
		return texts
	}
}

// walk is the function of that name for a full path, from the document's own object.
func (d *document) walk(path string, visit func(tape *jsonscan.Tape, at, depth int)) bool {
	if d.scope != "" {
		var within bool
		if path, within = strings.CutPrefix(path, d.scope+"."); !within {
			return false
		}
	}
	tape, at := d.object()
	return tape != nil && walk(tape, at, path, 0, func(at, depth int) { visit(tape, at, depth) })
}

// sourced returns the single values in the source that go to a field. Like the server, it lists those in
// inner arrays last, and finds none for the target of copy_to unless the document has it and all of its origins.
func (d *document) sourced(m *mapping.Mapping, field *mapping.Field) (values []any) {
	type found struct {
		value any
		depth int
	}
	origin := field
	for origin.Parent != "" {
		origin = m.Field(origin.Parent)
	}
	for _, path := range append([]string{origin.Path}, origin.CopiedFrom...) {
		var all []found
		leads := d.walk(path, func(tape *jsonscan.Tape, at, depth int) {
			if value := scalarAt(tape, at, field); value != nil {
				all = append(all, found{value, depth})
			}
		})
		if !leads {
			return nil
		}
		slices.SortStableFunc(all, func(a, b found) int { return cmp.Compare(a.depth, b.depth) })
		for _, each := range all {
			values = append(values, each.value)
		}
	}
	return values
}

func scalarAt(tape *jsonscan.Tape, at int, field *mapping.Field) any {
	switch kind := tape.Kind(at); {
	case kind == jsonscan.Null:
		return field.NullValue
	case kind == jsonscan.String:
		return string(tape.Text(at))
	case kind.IsNumber():
		return json.Number(tape.Text(at))
	case kind.IsContainer():
		return nil
	default:
		return kind == jsonscan.True
	}
}

// appendPoints appends the points in the source as GeoJSON or as well-known text.
func (f fieldPlan) appendPoints(array []byte, d *document) []byte {
	next := 0 // past the array of coordinates that was read last
	d.walk(f.Path, func(tape *jsonscan.Tape, at, _ int) {
		if at < next {
			return
		}
		if tape.Kind(at).IsNumber() && tape.Kind(at-1) == jsonscan.Array {
			at--
			next = tape.Next(at)
		}
		point, err := mapping.ParseGeoPoint(tape.Append(nil, at))
		switch lon, lat := java.Double(point.Lon), java.Double(point.Lat); {
		case err != nil:
		case f.wkt:
			array = strconv.AppendQuote(separate(array), "POINT ("+lon+" "+lat+")")
		default:
			array = append(separate(array), `{"type":"Point","coordinates":[`+lon+","+lat+"]}"...)
		}
	})
	return array
}
