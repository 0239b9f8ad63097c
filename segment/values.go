package segment

import (
	"encoding/binary"
	"unsafe"
)

// Values takes the values of one root or nested document, in any order.
//
// Each is encoded as a uvarint tag, fieldID<<4 | role. A number follows as its 8 bytes. Bytes follow
// as the uvarint length<<1 | inSource, and then their uvarint offset in the source or they themselves.
type Values struct {
	source          []byte
	indexed, stored []byte
}

// The roles of a value. The role of a stored value is roleStored plus its StoredKind.
const (
	roleText = iota
	roleTerm
	roleInt
	roleStored

	roleBits  = 4
	byteRoles = 1<<roleText | 1<<roleTerm | 1<<(roleStored+StoredBytes) | 1<<(roleStored+StoredString)
)

func (v *Values) reset(source []byte) {
	v.source, v.indexed, v.stored = source, v.indexed[:0], v.stored[:0]
}

// Text adds UTF-8 text, which the field's analyzer turns into postings.
func (v *Values) Text(f *Field, text []byte) { v.indexed = v.appendBytes(v.indexed, f, roleText, text) }

// Term adds a term to the field's postings, if it has any, and to its column, if that holds bytes.
// For norms it counts as one token.
func (v *Values) Term(f *Field, term []byte) { v.indexed = v.appendBytes(v.indexed, f, roleTerm, term) }

// Int adds an integer to the field's column.
func (v *Values) Int(f *Field, n int64) { v.indexed = appendNumber(v.indexed, f, roleInt, n) }

// StoreBytes stores a value of the kind [StoredBytes] or [StoredString].
func (v *Values) StoreBytes(f *Field, kind StoredKind, b []byte) {
	v.stored = v.appendBytes(v.stored, f, roleStored+int(kind), b)
}

// StoreNumber stores an integer, or the IEEE 754 bits of a float.
func (v *Values) StoreNumber(f *Field, kind StoredKind, bits int64) {
	v.stored = appendNumber(v.stored, f, roleStored+int(kind), bits)
}

func appendNumber(dst []byte, f *Field, role int, n int64) []byte {
	dst = binary.AppendUvarint(dst, uint64(f.ID<<roleBits|role))
	return binary.LittleEndian.AppendUint64(dst, uint64(n))
}

func (v *Values) appendBytes(dst []byte, f *Field, role int, b []byte) []byte {
	dst = binary.AppendUvarint(dst, uint64(f.ID<<roleBits|role))
	offset := uintptr(unsafe.Pointer(unsafe.SliceData(b))) - uintptr(unsafe.Pointer(unsafe.SliceData(v.source)))
	if len(b) <= len(v.source) && offset <= uintptr(len(v.source)-len(b)) {
		dst = binary.AppendUvarint(dst, uint64(len(b))<<1|1)
		return binary.AppendUvarint(dst, uint64(offset))
	}
	return append(binary.AppendUvarint(dst, uint64(len(b))<<1), b...)
}

// value is one decoded value.
type value struct {
	field, role int
	bytes       []byte
	number      int64
}

// decode reads the value at encoded[i:], and returns the offset of the next.
func (v *value) decode(encoded []byte, i int, source []byte) int {
	tag, i := uvarintAt(encoded, i)
	v.field, v.role = tag>>roleBits, tag&(1<<roleBits-1)
	if byteRoles>>uint(v.role)&1 == 0 {
		v.bytes, v.number = nil, int64(binary.LittleEndian.Uint64(encoded[i:]))
		return i + 8
	}
	n, i := uvarintAt(encoded, i)
	if n&1 == 0 {
		v.bytes, v.number = encoded[i:i+n>>1], 0
		return i + n>>1
	}
	offset, i := uvarintAt(encoded, i)
	v.bytes, v.number = source[offset:offset+n>>1], 0
	return i
}

// uvarintAt reads a number that this process wrote, and returns the offset after it.
func uvarintAt(b []byte, i int) (n, next int) {
	for shift := uint(0); ; shift += 7 {
		c := b[i]
		i++
		n |= int(c&0x7f) << (shift & 63)
		if c < 0x80 {
			return n, i
		}
	}
}
