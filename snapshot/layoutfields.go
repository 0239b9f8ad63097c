package snapshot

import (
	"slices"

	"github.com/shardsmith/shardsmith/internal/radix"
	"github.com/shardsmith/shardsmith/internal/scratch"
	"github.com/shardsmith/shardsmith/segment"
)

// withParents gives each root document the value -1 in a field of its own, by which Lucene keeps nested
// documents with their roots when it sorts. The roots are the documents that have a primary term.
func withParents(src segment.Source, name string) segment.Source {
	terms := fieldNamed(src, "_primary_term")
	if terms == nil {
		return src
	}
	field := &segment.Field{Name: name, Column: segment.IntColumn, DocValues: true}
	for _, f := range src.Fields() {
		field.ID = max(field.ID, f.ID+1)
	}
	return withColumn(src, field, func(mem *segment.Arena) (segment.Column, error) {
		roots, err := src.Column(terms, mem)
		roots.Values = scratch.Make[int64](mem, len(roots.Values))
		for i := range roots.Values {
			roots.Values[i] = -1
		}
		return roots, err
	})
}

// ignoredColumn is a Source whose _ignored has doc values, and is not stored.
type ignoredColumn struct{ *derivedColumn }

func withIgnoredColumn(src segment.Source) segment.Source {
	stored := fieldNamed(src, "_ignored")
	if stored == nil {
		return src
	}
	field := *stored
	field.Column, field.DocValues = segment.TermsColumn, true
	return ignoredColumn{withColumn(src, &field, func(mem *segment.Arena) (segment.Column, error) { return uninvert(src, stored, mem) })}
}

func (s ignoredColumn) Stored(from, to int, visit func([]segment.StoredValue) error) error {
	var kept []segment.StoredValue
	return s.Source.Stored(from, to, func(values []segment.StoredValue) error {
		kept = slices.DeleteFunc(append(kept[:0], values...), func(v segment.StoredValue) bool { return v.Field == s.field.ID })
		return visit(kept)
	})
}

// uninvert returns the terms of each document, for a field that has few terms.
func uninvert(src segment.Source, f *segment.Field, mem *segment.Arena) (c segment.Column, err error) {
	walk := func(visit func(term []byte, docs []uint32)) error {
		var batch segment.Postings
		terms := src.Terms(f, nil, nil)
		for terms.Next() {
			for more := true; more; {
				batch.Reset()
				if more = terms.Read(&batch); len(batch.Docs) > 0 {
					visit(terms.Term(), batch.Docs)
				}
			}
		}
		return terms.Err()
	}
	n := 0
	if err := walk(func(_ []byte, docs []uint32) { n += len(docs) }); err != nil || n == 0 {
		return c, err
	}
	// A key is a document, and its payload the ordinal of a term.
	pairs, at := radix.Make(mem, n), 0
	c.Terms.Offsets = []uint64{0}
	err = walk(func(term []byte, docs []uint32) {
		if last := c.Terms.Len() - 1; last < 0 || !slices.Equal(c.Terms.Term(last), term) {
			c.Terms.Bytes = append(c.Terms.Bytes, term...)
			c.Terms.Offsets = append(c.Terms.Offsets, uint64(len(c.Terms.Bytes)))
		}
		for _, doc := range docs {
			pairs.Keys[at], pairs.Docs[at] = uint64(doc), uint32(c.Terms.Len()-1)
			at++
		}
	})
	pairs.Sort(radix.Make(mem, n))
	c.Docs, c.Values = scratch.Make[uint32](mem, n), scratch.Make[int64](mem, n)
	for i, doc := range pairs.Keys {
		c.Docs[i], c.Values[i] = uint32(doc), int64(pairs.Docs[i])
	}
	return c, err
}
