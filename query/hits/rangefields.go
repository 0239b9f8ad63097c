package hits

import (
	"net/netip"

	"github.com/shardsmith/shardsmith/internal/java"
	"github.com/shardsmith/shardsmith/internal/jsonscan"
)

// appendRanges appends the ranges in the source, with their bounds as the field understands them.
func (f fieldPlan) appendRanges(array []byte, d *document) []byte {
	d.walk(f.Path, func(tape *jsonscan.Tape, at, _ int) {
		if tape.Kind(at) == jsonscan.String {
			if block, err := netip.ParsePrefix(string(tape.Text(at))); err == nil {
				array = jsonscan.AppendQuoted(separate(array), block.String())
			}
		}
		if tape.Kind(at) != jsonscan.Object {
			return
		}
		array = append(separate(array), '{')
		for member := at + 1; member < tape.Next(at); member = tape.Next(member) {
			if member > at+1 {
				array = append(array, ',')
			}
			array = append(jsonscan.AppendQuoted(array, string(tape.Key(member))), ':')
			array = f.appendBound(array, scalarAt(tape, member, f.Field))
		}
		array = append(array, '}')
	})
	return array
}

func (f fieldPlan) appendBound(dst []byte, value any) []byte {
	if f.Type == "ip_range" {
		if text, ok := textOf(f.Ends, value); ok {
			return jsonscan.AppendQuoted(dst, text)
		}
	} else if column, ok := f.RangeBound(value); ok && f.Type == "float_range" {
		return java.AppendFloat(dst, float32(f.Ends.Float(column)))
	} else if ok {
		return append(dst, fieldPlan{Field: f.Ends, format: f.format}.appendColumn(nil, column)[len("["):]...)
	}
	return append(dst, "null"...)
}
