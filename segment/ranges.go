package segment

// RangeKind is the type of the ends of the ranges that a [TermsColumn] holds. Each term is the first
// value of a range and then the last, in as many bytes each, which sort as the values do.
type RangeKind uint8

// The kinds of range. A number is big-endian, with its sign bit flipped.
const (
	NoRanges RangeKind = iota
	Int32Ranges
	Int64Ranges
	Float32Ranges
	Float64Ranges
	Term16Ranges
)

// EndBytes returns the size of one end.
func (k RangeKind) EndBytes() int { return [...]int{0, 4, 8, 4, 8, 16}[k] }

// AppendEnd appends the end for a number as a column of integers would hold it.
func (k RangeKind) AppendEnd(dst []byte, column int64) []byte {
	bits := 8 * k.EndBytes()
	for flipped := uint64(column) ^ 1<<(bits-1); bits > 0; bits -= 8 {
		dst = append(dst, byte(flipped>>(bits-8)))
	}
	return dst
}

// EndNumber undoes [RangeKind.AppendEnd].
func EndNumber(end []byte) int64 {
	column := int64(int8(end[0] ^ 0x80))
	for _, b := range end[1:] {
		column = column<<8 | int64(b)
	}
	return column
}
