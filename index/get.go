package index

import (
	"bytes"
	"cmp"
	"sync"
	"unsafe"

	"github.com/shardsmith/shardsmith/index/mapping"
	"github.com/shardsmith/shardsmith/segment/native"
)

// Get returns the latest version of a document, whether or not it has been refreshed, or else [ErrNotFound].
func (s *Shard) Get(id string) (Document, error) {
	if err := s.enter(); err != nil {
		return Document{}, err
	}
	defer s.leave()
	if err := s.failed(); err != nil {
		return Document{}, err
	}
	return s.get(id)
}

func (s *Shard) get(id string) (Document, error) {
	if id == "" {
		return Document{}, ErrNotFound
	}
	g := newGetter(id)
	defer getters.Put(g)
	s.mu.Lock()
	for _, b := range [...]*buffer{s.active, s.frozen} {
		if r := b.find(id, g.probe); r != nil {
			defer s.mu.Unlock()
			return r.document(b.mapping)
		}
	}
	segments := s.latest.hold()
	s.mu.Unlock()
	defer segments.Close()
	return g.from(segments, id)
}

func (r *record) document(m *mapping.Mapping) (Document, error) {
	if r.deleted {
		return Document{}, ErrNotFound
	}
	source, err := m.StoredSource(r.source)
	return Document{ID: r.id, Routing: r.routing, Version: r.version, Revision: r.Revision, Source: source}, err
}

// Get returns a document as the reader sees it, or else [ErrNotFound].
func (r *Reader) Get(id string) (Document, error) {
	if id == "" {
		return Document{}, ErrNotFound
	}
	g := newGetter(id)
	defer getters.Put(g)
	return g.from(r, id)
}

// getter is memory for one get.
type getter struct {
	idTerm []byte
	probe  idProbe
	stored native.StoredBuffer
}

var getters = sync.Pool{New: func() any { return new(getter) }}

func newGetter(id string) *getter {
	g := getters.Get().(*getter)
	g.idTerm = appendIDTerm(g.idTerm[:0], id)
	g.probe = probeOf(g.idTerm)
	return g
}

func (g *getter) from(r *Reader, id string) (Document, error) {
	p, root, err := r.find(g.idTerm, g.probe)
	if p == nil {
		return Document{}, cmp.Or(err, ErrNotFound)
	}
	doc := Document{ID: id}
	if err = p.Try(func() { p.read(root, &doc, &g.stored) }); err != nil || len(doc.Source) > mostBlock {
		g.stored = native.StoredBuffer{}
	}
	if err != nil {
		return Document{}, err
	}
	return doc, nil
}

// read leaves a source of more than mostBlock in the buffer, which must then not be used again.
func (s *sealed) read(root int, doc *Document, buffer *native.StoredBuffer) {
	stamp := s.stamp(root)
	doc.Version, doc.Revision = stamp.version, stamp.Revision
	for _, v := range s.Stored(root, buffer) {
		switch v.Field {
		case mapping.FieldSource:
			if doc.Source = v.Bytes; len(v.Bytes) <= mostBlock {
				doc.Source = bytes.Clone(v.Bytes)
			}
		case mapping.FieldRouting:
			doc.Routing = string(v.Bytes)
		}
	}
}

func appendIDTerm(dst []byte, id string) []byte {
	return mapping.AppendID(dst, unsafe.Slice(unsafe.StringData(id), len(id)))
}
