package lucene

import "github.com/shardsmith/shardsmith/segment"

var sortTypeNames = [...]string{segment.SortInt32: "INT", segment.SortInt64: "LONG", segment.SortFloat32: "FLOAT", segment.SortFloat64: "DOUBLE"}

// putOrder writes the end of the .si file. A server fails the shard unless it equals the index's own sort.
// It is the number of keys as a vint, and for each, with flags as int32:
//
//	terms    "SortedSetSortField", field, descending?, greatest?, int32 1 if a missing term is lowest and else 2
//	numbers  "SortedNumericSortField", field, type, descending?, greatest?, 1, the missing value as in the column
func (o *output) putOrder(order segment.Order) {
	o.putVint(len(order))
	for _, key := range order {
		if key.Type == segment.SortTerms {
			o.buf = appendString(appendString(o.buf, "SortedSetSortField"), key.Field.Name)
		} else {
			o.buf = appendString(appendString(appendString(o.buf, "SortedNumericSortField"), key.Field.Name), sortTypeNames[key.Type])
		}
		o.putInt32(oneIf(key.Descending))
		o.putInt32(oneIf(key.Greatest))
		switch key.Type {
		case segment.SortTerms:
			o.putInt32(1 + oneIf(key.MissingHigh))
		case segment.SortInt32, segment.SortFloat32:
			o.putInt32(1)
			o.putInt32(int(key.Missing()))
		default:
			o.putInt32(1)
			o.putInt64(key.Missing())
		}
	}
}
