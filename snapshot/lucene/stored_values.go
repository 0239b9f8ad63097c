package lucene

import (
	"encoding/binary"
	"math"

	"github.com/shardsmith/shardsmith/segment"
)

var storedCodes = [...]uint64{
	segment.StoredString: 0, segment.StoredBytes: 1,
	segment.StoredInt32: 2, segment.StoredFloat32: 3,
	segment.StoredInt64: 4, segment.StoredFloat64: 5,
}

// appendStoredValue appends field<<3 | code as a vint, and the value.
func appendStoredValue(dst []byte, v *segment.StoredValue) []byte {
	dst = binary.AppendUvarint(dst, uint64(v.Field)<<3|storedCodes[v.Kind])
	switch v.Kind {
	case segment.StoredInt32:
		return binary.AppendVarint(dst, int64(int32(v.Bits)))
	case segment.StoredInt64:
		return appendStoredInt64(dst, v.Bits)
	case segment.StoredFloat32:
		return appendStoredFloat32(dst, uint32(v.Bits))
	case segment.StoredFloat64:
		return appendStoredFloat64(dst, uint64(v.Bits))
	default:
		return append(binary.AppendUvarint(dst, uint64(len(v.Bytes))), v.Bytes...)
	}
}

// appendStoredInt64 takes n for milliseconds, and counts it in the largest unit that divides it.
// The first byte is unit<<6 | more<<5 | the low 5 bits of the zigzag count; more is a vint.
func appendStoredInt64(dst []byte, n int64) []byte {
	var unit byte
	for _, ratio := range [...]int64{1000, 3600, 24} { // seconds, hours, days
		if n%ratio != 0 {
			break
		}
		n, unit = n/ratio, unit+1
	}
	zigzag := uint64(n<<1 ^ n>>63)
	first := unit<<6 | byte(zigzag&31)
	if zigzag < 32 {
		return append(dst, first)
	}
	return binary.AppendUvarint(append(dst, first|32), zigzag>>5)
}

// smallFloat returns the single byte that stands for f, if it is a whole number from -1 to 124.
func smallFloat(f float64) (byte, bool) {
	if f >= -1 && f <= 124 && math.Float64bits(float64(int(f))) == math.Float64bits(f) {
		return 0x80 | byte(int(f)+1), true
	}
	return 0, false
}

// appendStoredFloat32 starts a positive number with its high byte, and a negative one with 0xff.
func appendStoredFloat32(dst []byte, bits uint32) []byte {
	if b, ok := smallFloat(float64(math.Float32frombits(bits))); ok {
		return append(dst, b)
	}
	if bits>>31 != 0 {
		return binary.LittleEndian.AppendUint32(append(dst, 0xff), bits)
	}
	return append(dst, byte(bits>>24), byte(bits>>8), byte(bits>>16), byte(bits))
}

// appendStoredFloat64 does likewise, but starts a number that a float32 holds with 0xfe.
func appendStoredFloat64(dst []byte, bits uint64) []byte {
	f := math.Float64frombits(bits)
	if b, ok := smallFloat(f); ok {
		return append(dst, b)
	}
	if float64(float32(f)) == f {
		return binary.LittleEndian.AppendUint32(append(dst, 0xfe), math.Float32bits(float32(f)))
	}
	if bits>>63 != 0 {
		return binary.LittleEndian.AppendUint64(append(dst, 0xff), bits)
	}
	dst = binary.LittleEndian.AppendUint32(append(dst, byte(bits>>56)), uint32(bits>>24))
	return append(dst, byte(bits>>8), byte(bits>>16), byte(bits))
}
