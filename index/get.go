package index

import (
	"bytes"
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
	s.mu.Lock()
	for _, b := range [...]*buffer{s.active, s.frozen} {
		if found := b.find(id); found != nil {
			r, hasSource := *found, !found.deleted && b.mapping.StoresSource()
			s.mu.Unlock()
			return r.document(hasSource)
		}
	}
	segments := s.latest.hold()
	s.mu.Unlock()
	defer segments.Close()
	return segments.Get(id)
}

func (r *record) document(hasSource bool) (Document, error) {
	if r.deleted {
		return Document{}, ErrNotFound
	}
	doc := Document{ID: r.id, Routing: r.routing, Version: r.version, Revision: r.Revision}
	if hasSource {
		doc.Source = bytes.Clone(r.source)
	}
	return doc, nil
}

// getter is memory for one get.
type getter struct {
	idTerm []byte
	stored native.StoredBuffer
}

var getters = sync.Pool{New: func() any { return new(getter) }}

// Get returns a document as the reader sees it, or else [ErrNotFound].
func (r *Reader) Get(id string) (Document, error) {
	if id == "" {
		return Document{}, ErrNotFound
	}
	g := getters.Get().(*getter)
	g.idTerm = appendIDTerm(g.idTerm[:0], id)
	doc := Document{ID: id}
	p, root, err := r.find(g.idTerm)
	if p != nil {
		err = p.try(func() { p.read(root, &doc, &g.stored) })
	} else if err == nil {
		err = ErrNotFound
	}
	if len(doc.Source) < mostBlock {
		getters.Put(g)
	}
	if err != nil {
		return Document{}, err
	}
	return doc, nil
}

func (s *sealed) read(root int, doc *Document, buffer *native.StoredBuffer) {
	stamp := s.stamp(root)
	doc.Version, doc.Revision = stamp.version, stamp.Revision
	for _, v := range s.Stored(root, buffer) {
		switch v.Field {
		case mapping.FieldSource:
			doc.Source = bytes.Clone(v.Bytes)
		case mapping.FieldRouting:
			doc.Routing = string(v.Bytes)
		}
	}
}

func appendIDTerm(dst []byte, id string) []byte {
	return mapping.AppendID(dst, unsafe.Slice(unsafe.StringData(id), len(id)))
}
