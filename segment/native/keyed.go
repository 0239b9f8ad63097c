package native

import (
	"bytes"
	"context"
	"slices"
	"strings"
	"sync"

	"github.com/shardsmith/shardsmith/internal/fault"
	"github.com/shardsmith/shardsmith/segment"
)

// keyField returns the field that a name stands for within a keyed one, or nil: see [segment.KeyedName].
// It is written to the heap when it is first asked for, and stays as long as the segment.
func (s *Segment) keyField(name string) *Field {
	load, known := s.keys.Load(name)
	if !known {
		src := s.sourceOfKey(name)
		if src == nil {
			return nil
		}
		load, _ = s.keys.LoadOrStore(name, sync.OnceValues(src.write))
	}
	f, err := load.(func() (*Field, error))()
	fault.Check(err)
	return f
}

// sourceOfKey returns nil unless the segment has a term of the key.
func (s *Segment) sourceOfKey(name string) *keySource {
	for dot := range len(name) {
		if name[dot] != '.' || s.byName[name[:dot+1]] == nil || strings.Contains(name[dot:], "\x00") {
			continue
		}
		src := &keySource{whole: source{segment: s}, keyed: &s.byName[name[:dot+1]].Field, field: segment.KeyField(name)}
		src.from, src.to = segment.KeyBounds(name[dot+1:])
		terms := src.Terms(nil, nil, nil)
		if terms.Next() {
			return src
		}
		fault.Check(terms.Err())
	}
	return nil
}

// keySource has one field, with the terms of one key and a column of them.
type keySource struct {
	whole        source
	keyed, field *segment.Field
	from, to     []byte
}

func (s *keySource) write() (*Field, error) {
	var file bytes.Buffer
	if err := Write(context.Background(), &file, s, Options{}); err != nil {
		return nil, err
	}
	written, err := Open(s.whole.segment.Name(), bytes.Clone(file.Bytes()))
	if err != nil {
		return nil, err
	}
	return written.fields[0], nil
}

func (s *keySource) Docs() int                              { return s.whole.Docs() }
func (s *keySource) Fields() []*segment.Field               { return []*segment.Field{s.field} }
func (*keySource) Sample(*segment.Field, int, int) [][]byte { return nil }
func (*keySource) StoredSize() int64                        { return 0 }

func (*keySource) Norms(*segment.Field, *segment.Arena) (segment.Column, error) {
	return segment.Column{}, nil
}

func (*keySource) Stored(from, to int, visit func([]segment.StoredValue) error) (err error) {
	for ; from < to && err == nil; from++ {
		err = visit(nil)
	}
	return err
}

// Terms has no bounds, since there are no samples to split at.
func (s *keySource) Terms(*segment.Field, []byte, []byte) segment.TermCursor {
	return keyCursor{s.whole.Terms(s.keyed, s.from, s.to), len(s.from)}
}

type keyCursor struct {
	segment.TermCursor
	keyBytes int
}

func (c keyCursor) Term() []byte { return c.TermCursor.Term()[c.keyBytes:] }

// Column sorts the postings by document.
func (s *keySource) Column(*segment.Field, *segment.Arena) (c segment.Column, err error) {
	var all segment.Postings
	var ends []int // of each term's postings
	terms := s.Terms(nil, nil, nil)
	for c.Terms.Offsets = []uint64{0}; terms.Next(); ends = append(ends, len(all.Docs)) {
		c.Terms.Bytes = append(c.Terms.Bytes, terms.Term()...)
		c.Terms.Offsets = append(c.Terms.Offsets, uint64(len(c.Terms.Bytes)))
		for more := true; more; {
			more = terms.Read(&all)
		}
	}
	fault.Check(terms.Err())
	s.whole.segment.file.require(len(all.Docs) > 0 && int(slices.Max(all.Docs)) < s.Docs(), "a list of documents")
	next := make([]int, s.Docs()+1)
	for _, doc := range all.Docs {
		next[doc+1]++
	}
	isDense := !slices.ContainsFunc(next[1:], func(values int) bool { return values != 1 })
	for doc := range s.Docs() {
		next[doc+1] += next[doc]
	}
	c.Docs, c.Values = make([]uint32, len(all.Docs)), make([]int64, len(all.Docs))
	start := 0
	for ordinal, end := range ends {
		for _, doc := range all.Docs[start:end] {
			c.Docs[next[doc]], c.Values[next[doc]] = doc, int64(ordinal)
			next[doc]++
		}
		start = end
	}
	if isDense {
		c.Docs = nil
	}
	return c, nil
}
