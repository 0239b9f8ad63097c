package segment

import "iter"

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
	d.root.reset(source)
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
	v.reset(d.root.source)
	return v
}

// EndNested gives a nested document its place: after those that have ended, and before the root.
// It can still take values.
func (d *Document) EndNested(v *Values) { d.ended = append(d.ended, v) }

// Texts yields the texts that a field has been given in the root, or in the nested document that lies back places before it.
func (d *Document) Texts(back int, f *Field) iter.Seq[[]byte] {
	return func(yield func([]byte) bool) {
		values := &d.root
		if back > len(d.ended) {
			return
		} else if back > 0 {
			values = d.ended[len(d.ended)-back]
		}
		var v value
		for i := 0; i < len(values.indexed); {
			if i = v.decode(values.indexed, i, values.source); v.field == f.ID && v.role == roleText && !yield(v.bytes) {
				return
			}
		}
	}
}
