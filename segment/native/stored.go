package native

import (
	"context"

	"github.com/shardsmith/shardsmith/segment"
	"github.com/shardsmith/shardsmith/segment/native/internal/stored"
)

// The stored values are the last section, which package stored writes and reads.

func (w *writer) writeStored(ctx context.Context, src segment.Source, workers int) error {
	start := w.file.size
	err := stored.Write(ctx, &w.file, src, workers)
	w.layout.int(w.file.size - start)
	return err
}

func openStored(d *directory, docs int) *stored.Reader {
	s := d.section()
	return stored.Open(stored.Section{
		Data:    s.body[s.start : s.start+s.size],
		Docs:    docs,
		Verify:  func(from, to int) { s.bytes(from, to) },
		Corrupt: func(what string) error { return s.corrupt("%s", what) },
	})
}

// StoredBuffer is memory for [Segment.Stored], and remembers what it has last decompressed.
// Its zero value is ready.
type StoredBuffer struct{ buffer stored.Buffer }

// Stored returns a document's stored values. They are valid until the buffer's next use.
func (s *Segment) Stored(doc int, buffer *StoredBuffer) []segment.StoredValue {
	return s.stored.Document(doc, &buffer.buffer)
}

// StoredBesides is [Segment.Stored] for a caller that does not need one field, which it may then leave out.
func (s *Segment) StoredBesides(doc, unneeded int, buffer *StoredBuffer) []segment.StoredValue {
	return s.stored.Besides(doc, unneeded, &buffer.buffer)
}

// StoredSize returns about how many bytes the stored values have.
func (s *Segment) StoredSize() (size int64) {
	_ = s.Try(func() { size = s.stored.Size() }) // reading the values reports any damage
	return size
}

func (s *source) StoredSize() int64 { return s.segment.StoredSize() }

func (s *source) Stored(from, to int, visit func([]segment.StoredValue) error) (err error) {
	if s.err != nil {
		return s.err
	}
	var renamed []segment.StoredValue
	rename := func(values []segment.StoredValue) error {
		renamed = append(renamed[:0], values...)
		for i, v := range values {
			id, ok := s.ids[v.Field]
			if !ok {
				return s.segment.file.corrupt("a stored value has the unknown field %d", v.Field)
			}
			renamed[i].Field = id
		}
		return visit(renamed)
	}
	if damage := s.segment.Try(func() { err = s.segment.stored.Range(from, to, rename) }); damage != nil {
		return damage
	}
	return err
}
