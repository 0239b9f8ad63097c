package stored

import (
	"encoding/binary"

	"github.com/shardsmith/shardsmith/segment"
)

// A document is its size as a uvarint, and its values. A value is field<<3 | kind as a uvarint, and
// then a zigzag number, or bytes after their count. The last value's bytes have no count, which
// lastValue in place of a kind of bytes says.
const (
	kindBits  = 3
	lastValue = segment.StoredFloat64 + 1
)

func hasBytes(kind segment.StoredKind) bool { return kind <= segment.StoredString }

func appendDocument(dst []byte, values []segment.StoredValue) []byte {
	var head [2 * binary.MaxVarintLen64]byte
	size := 0
	for i := range values {
		size += len(appendHead(head[:0], &values[i], i == len(values)-1)) + len(bytesOf(&values[i]))
	}
	dst = binary.AppendUvarint(dst, uint64(size))
	for i := range values {
		dst = append(appendHead(dst, &values[i], i == len(values)-1), bytesOf(&values[i])...)
	}
	return dst
}

func bytesOf(v *segment.StoredValue) []byte {
	if hasBytes(v.Kind) {
		return v.Bytes
	}
	return nil
}

// appendHead appends all of a value but its bytes.
func appendHead(dst []byte, v *segment.StoredValue, last bool) []byte {
	tag := uint64(v.Field)<<kindBits | uint64(v.Kind)
	switch {
	case !hasBytes(v.Kind):
		return binary.AppendVarint(binary.AppendUvarint(dst, tag), v.Bits)
	case last:
		return binary.AppendUvarint(dst, tag+uint64(lastValue))
	}
	return binary.AppendUvarint(binary.AppendUvarint(dst, tag), uint64(len(v.Bytes)))
}

// decode sets the values to those of a document without its size. It reports whether the last has no count, and whether all is well-formed.
func (b *Buffer) decode(doc []byte) (open, ok bool) {
	b.values = b.values[:0]
	for len(doc) > 0 {
		tag, n := binary.Uvarint(doc)
		if n <= 0 {
			return false, false
		}
		doc = doc[n:]
		v := segment.StoredValue{Field: int(tag >> kindBits), Kind: segment.StoredKind(tag % (1 << kindBits))}
		switch {
		case v.Kind >= lastValue:
			v.Kind, v.Bytes, doc, open = v.Kind-lastValue, doc[:len(doc):len(doc)], nil, true
		case hasBytes(v.Kind):
			size, n := binary.Uvarint(doc)
			if n <= 0 || size > uint64(len(doc)-n) {
				return false, false
			}
			end := n + int(size)
			v.Bytes, doc = doc[n:end:end], doc[end:]
		default:
			if v.Bits, n = binary.Varint(doc); n <= 0 {
				return false, false
			}
			doc = doc[n:]
		}
		b.values = append(b.values, v)
	}
	return open, true
}
