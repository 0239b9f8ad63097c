package segment

import (
	"slices"

	"github.com/shardsmith/shardsmith/internal/scratch"
)

// Sort returns src with its documents in an order, and the new number of each, or nil if none moves.
// Only roots have a value in the field rootMark, and each takes its nested documents along.
//
// It permutes whatever is read, which costs more than to give a [Builder] the documents in order.
// The results are valid as long as src and mem are.
func Sort(src Source, order Order, rootMark *Field, mem *Arena) (_ Source, newDocs []uint32, err error) {
	if len(order) == 0 {
		return src, nil, nil
	}
	temp := mem.Sibling()
	defer temp.Release()
	roots, err := src.Column(rootMark, temp)
	if err != nil {
		return nil, nil, err
	}
	ranked, err := order.Rank(src, roots.Docs, temp)
	if err != nil || slices.IsSorted(ranked) {
		return src, nil, err
	}
	isRoot := NewDocSet(src.Docs(), temp)
	isRoot.AddAscending(roots.Docs)
	s := &sorted{Source: src, mem: mem, oldDocs: scratch.Make[uint32](mem, src.Docs())[:0], newDocs: scratch.Make[uint32](mem, src.Docs())}
	for _, root := range ranked {
		doc := root
		for roots.Docs != nil && doc > 0 && !isRoot.Has(int(doc-1)) {
			doc--
		}
		for ; doc <= root; doc++ {
			s.newDocs[doc], s.oldDocs = uint32(len(s.oldDocs)), append(s.oldDocs, doc)
		}
	}
	return s, s.newDocs, nil
}

type sorted struct {
	Source
	oldDocs, newDocs []uint32 // each by the other
	mem              *Arena
}

func (s *sorted) Norms(f *Field, mem *Arena) (Column, error) {
	column, err := s.Source.Norms(f, mem)
	return s.permute(column, mem), err
}

func (s *sorted) Column(f *Field, mem *Arena) (Column, error) {
	column, err := s.Source.Column(f, mem)
	return s.permute(column, mem), err
}

func (s *sorted) permute(old Column, mem *Arena) Column {
	if len(old.Values) == 0 {
		return old
	}
	column := Column{Values: scratch.Make[int64](mem, len(old.Values)), Terms: old.Terms}
	if old.Docs == nil {
		for doc, from := range s.oldDocs {
			column.Values[doc] = old.Values[from]
		}
		return column
	}
	temp := mem.Sibling()
	defer temp.Release()
	next := scratch.Make[int64](temp, len(s.newDocs)+1) // the place of each document's next value
	for _, doc := range old.Docs {
		next[s.newDocs[doc]+1]++
	}
	for doc := range s.newDocs {
		next[doc+1] += next[doc]
	}
	column.Docs = scratch.Make[uint32](mem, len(old.Docs))
	for i, from := range old.Docs {
		doc := s.newDocs[from]
		column.Docs[next[doc]], column.Values[next[doc]] = doc, old.Values[i]
		next[doc]++
	}
	return column
}

// Stored values are permuted about storedChunk bytes at a time, and at most storedChunkDocs documents.
const storedChunk, storedChunkDocs = 4 << 20, 16 << 10

func (s *sorted) Stored(from, to int, visit func([]StoredValue) error) error {
	step := int(min(1+storedChunk*int64(s.Docs())/(1+s.StoredSize()), storedChunkDocs))
	var chunk storedCopy
	for docs := range slices.Chunk(s.oldDocs[from:max(from, to)], step) {
		if err := chunk.read(s.Source, docs); err != nil {
			return err
		}
		for _, doc := range docs {
			i, _ := slices.BinarySearch(chunk.docs, doc)
			if err := visit(chunk.values[chunk.starts[i]:chunk.starts[i+1]]); err != nil {
				return err
			}
		}
	}
	return nil
}

// storedCopy is the stored values of some documents.
type storedCopy struct {
	docs   []uint32 // ascending
	starts []int    // in values
	values []StoredValue
	bytes  []byte
}

// read takes neighbours together. In a merge of sorted segments, those are all that one segment gives.
func (c *storedCopy) read(src Source, docs []uint32) error {
	c.docs, c.starts, c.values, c.bytes = append(c.docs[:0], docs...), append(c.starts[:0], 0), c.values[:0], c.bytes[:0]
	slices.Sort(c.docs)
	keep := func(values []StoredValue) error {
		for _, v := range values {
			c.bytes = append(scratch.Grow(c.bytes, len(v.Bytes)), v.Bytes...)
			v.Bytes = slices.Clip(c.bytes[len(c.bytes)-len(v.Bytes):])
			c.values = append(c.values, v)
		}
		c.starts = append(c.starts, len(c.values))
		return nil
	}
	for rest := c.docs; len(rest) > 0; {
		n := 1
		for n < len(rest) && rest[n] == rest[n-1]+1 {
			n++
		}
		if err := src.Stored(int(rest[0]), int(rest[0])+n, keep); err != nil {
			return err
		}
		rest = rest[n:]
	}
	return nil
}
