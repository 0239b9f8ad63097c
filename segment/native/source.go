package native

import (
	"bytes"
	"fmt"

	"github.com/shardsmith/shardsmith/internal/postings"
	"github.com/shardsmith/shardsmith/internal/scratch"
	"github.com/shardsmith/shardsmith/segment"
)

// Source returns the segment's content, with the IDs that schema gives to its fields' names.
// If schema lacks one of them, every read fails.
func (s *Segment) Source(schema segment.Schema) segment.Source {
	src := &source{segment: s, ids: make(map[int]int, len(s.fields))}
	known := make(map[*Field]*segment.Field, len(s.fields))
	for _, f := range schema {
		if f.Field != nil && s.byName[f.Name] != nil {
			known[s.byName[f.Name]] = f.Field
		}
	}
	for _, own := range s.fields {
		if f := known[own]; f != nil {
			src.fields, src.ids[own.ID] = append(src.fields, f), f.ID
		} else {
			src.err = fmt.Errorf("%s: the schema lacks the field %q", s.Name(), own.Name)
		}
	}
	return src
}

type source struct {
	segment *Segment
	fields  []*segment.Field
	ids     map[int]int // by the segment's own
	err     error
}

func (s *source) Docs() int                { return s.segment.docs }
func (s *source) Fields() []*segment.Field { return s.fields }

// read calls work with the segment's field of the same name, if there is one.
func (s *source) read(f *segment.Field, work func(*Field)) error {
	own := s.segment.OwnField(f.Name)
	if own == nil || s.err != nil {
		return s.err
	}
	return s.segment.Try(func() { work(own) })
}

func (s *source) Norms(f *segment.Field, mem *segment.Arena) (norms segment.Column, err error) {
	err = s.read(f, func(f *Field) {
		held, lengths := &f.lengths.holders, f.Lengths()
		if norms.Values = scratch.Make[int64](mem, held.count); held.count < held.docs {
			norms.Docs = scratch.Make[uint32](mem, held.count)
		}
		for rank, doc := range held.all() {
			if norms.Values[rank] = int64(lengths[doc]); norms.Docs != nil {
				norms.Docs[rank] = uint32(doc)
			}
		}
	})
	return norms, err
}

func (s *source) Column(f *segment.Field, mem *segment.Arena) (column segment.Column, err error) {
	err = s.read(f, func(f *Field) {
		c := f.Values()
		column = segment.Column{Values: scratch.Make[int64](mem, c.Len()), Terms: c.terms.dictionary(mem)}
		c.values.copyTo(column.Values, 0)
		if !c.Dense() {
			column.Docs = c.docOfEachValue(mem)
		}
		for i := 0; f.Column >= segment.TermsColumn && i < c.Len(); i++ {
			s.segment.file.require(uint64(column.Values[i]) < uint64(c.terms.count), "a column")
		}
	})
	return column, err
}

func (c *Column) docOfEachValue(mem *scratch.Arena) []uint32 {
	docs, starts := scratch.Make[uint32](mem, c.Len()), scratch.Make[int64](mem, c.starts.count)
	c.starts.copyTo(starts, 0)
	for rank, doc := range c.holders.all() {
		c.values.data.require(doc < c.holders.docs, "a list of documents")
		from, to := int64(rank), int64(rank+1)
		if !c.Single() {
			from, to = starts[rank], starts[rank+1]
		}
		for i := from; i < to; i++ {
			docs[i] = uint32(doc)
		}
	}
	return docs
}

func (t *Terms) dictionary(mem *scratch.Arena) (d segment.Dictionary) {
	if t.count == 0 {
		return d
	}
	d.Offsets = scratch.Make[uint64](mem, t.count+1)[:1]
	for c := t.Cursor(); c.Next(); {
		d.Bytes = append(reserve(d.Bytes, len(c.term), mem), c.term...)
		d.Offsets = append(d.Offsets, uint64(len(d.Bytes)))
	}
	return d
}

func (s *source) Sample(f *segment.Field, first, step int) (terms [][]byte) {
	_ = s.read(f, func(f *Field) { // reading the terms reports any damage
		count := 0
		for c := f.terms.Cursor(); c.Next() && c.hasPostings(); {
			_, counts := c.block.counts(uint(c.ordinal) % blockTerms)
			tokens := min(uint64(counts.tokens), uint64(counts.size)*maxTokensPerByte)
			for count += int(tokens) + segment.TermWeight; first < count; first += step {
				terms = append(terms, bytes.Clone(c.term))
			}
		}
	})
	return terms
}

// maxTokensPerByte keeps the work of sampling in proportion to the file, whatever its counts say.
const maxTokensPerByte = 64

func (s *source) Terms(f *segment.Field, from, to []byte) segment.TermCursor {
	c := &sourceCursor{segment: s.segment, to: to}
	c.err = s.read(f, func(f *Field) {
		if cursor := f.terms.Cursor(); cursor.Seek(from) {
			c.cursor = cursor
		}
	})
	return c
}

type sourceCursor struct {
	segment *Segment
	cursor  *Cursor // nil at the end
	started bool
	to      []byte
	list    postings.List
	err     error
}

func (c *sourceCursor) Next() (ok bool) {
	if c.cursor == nil || c.err != nil {
		return false
	}
	c.err = c.segment.Try(func() {
		if (!c.started || c.cursor.Next()) && (c.to == nil || bytes.Compare(c.cursor.term, c.to) < 0) {
			c.list, ok = c.cursor.Postings(), true
		}
	})
	if c.started = true; !ok {
		c.cursor = nil
	}
	return ok
}

func (c *sourceCursor) Term() []byte { return c.cursor.term }
func (c *sourceCursor) Err() error   { return c.err }

func (c *sourceCursor) Read(p *segment.Postings) (more bool) {
	if c.err != nil || c.list.Docs == 0 {
		return false
	}
	before := *p
	if c.err = c.segment.Try(func() { more = c.list.Read(p) }); c.err != nil {
		*p = before
	}
	if !more {
		c.list.Docs = 0
	}
	return more
}
