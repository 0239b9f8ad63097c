package segment

import (
	"encoding/binary"
	"unsafe"
)

// Document collects the values of one document, and of those nested in it, for a [Batch].
// It is reused from document to document.
type Document struct {
	root   Values
	nested []*Values // started, in any order; those past the length are spare
	ended  []*Values
}

// Reset empties the document. Values that are parts of source are kept by reference, so source
// must not change until the document has been appended to a batch.
func (d *Document) Reset(source []byte) {
	d.root = Values{source: source, encoded: d.root.encoded[:0]}
	d.nested, d.ended = d.nested[:0], d.ended[:0]
}

// Root returns the values of the document itself.
func (d *Document) Root() *Values { return &d.root }

// StartNested returns the values of a new nested document.
func (d *Document) StartNested() *Values {
	n := len(d.nested)
	if n < cap(d.nested) && d.nested[:n+1][n] != nil {
		d.nested = d.nested[:n+1]
	} else {
		d.nested = append(d.nested, new(Values))
	}
	v := d.nested[n]
	*v = Values{source: d.root.source, encoded: v.encoded[:0]}
	return v
}

// EndNested gives a nested document its place: after those that have ended, and before the root.
// It can still take values.
func (d *Document) EndNested(v *Values) { d.ended = append(d.ended, v) }

// Values takes the values of one root or nested document, in any order.
//
// Each is encoded as a uvarint tag, fieldID<<4 | role, followed by a zigzag varint for a number,
// or for bytes by the uvarint length<<1 | inSource and then their uvarint offset in the source or
// the bytes themselves.
type Values struct {
	source  []byte
	encoded []byte
}

// The roles of a value. The role of a stored value is roleStored plus its StoredKind.
const (
	roleText = iota
	roleTerm
	roleInt
	roleStored
	roleBits = 4
)

// Text adds UTF-8 text, which the field's analyzer turns into postings.
func (v *Values) Text(f *Field, text []byte) { v.addBytes(f, roleText, text) }

// Term adds a term to the field's postings, if it has any, and to its column, if that holds bytes.
// For norms it counts as one token.
func (v *Values) Term(f *Field, term []byte) { v.addBytes(f, roleTerm, term) }

// Int adds an integer to the field's column.
func (v *Values) Int(f *Field, n int64) { v.addNumber(f, roleInt, n) }

// StoreBytes stores a value of the kind [StoredBytes] or [StoredString].
func (v *Values) StoreBytes(f *Field, kind StoredKind, b []byte) {
	v.addBytes(f, roleStored+int(kind), b)
}

// StoreNumber stores an integer, or the IEEE 754 bits of a float.
func (v *Values) StoreNumber(f *Field, kind StoredKind, bits int64) {
	v.addNumber(f, roleStored+int(kind), bits)
}

func (v *Values) addNumber(f *Field, role int, n int64) {
	e := binary.AppendUvarint(v.encoded, uint64(f.ID<<roleBits|role))
	v.encoded = binary.AppendVarint(e, n)
}

func (v *Values) addBytes(f *Field, role int, b []byte) {
	e := binary.AppendUvarint(v.encoded, uint64(f.ID<<roleBits|role))
	offset := uintptr(unsafe.Pointer(unsafe.SliceData(b))) - uintptr(unsafe.Pointer(unsafe.SliceData(v.source)))
	if len(b) <= len(v.source) && offset <= uintptr(len(v.source)-len(b)) {
		e = binary.AppendUvarint(e, uint64(len(b))<<1|1)
		v.encoded = binary.AppendUvarint(e, uint64(offset))
	} else {
		v.encoded = append(binary.AppendUvarint(e, uint64(len(b))<<1), b...)
	}
}
