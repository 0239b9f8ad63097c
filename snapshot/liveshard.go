package snapshot

import (
	"slices"

	engine "github.com/shardsmith/shardsmith/index"
	"github.com/shardsmith/shardsmith/index/mapping"
	"github.com/shardsmith/shardsmith/segment"
	"github.com/shardsmith/shardsmith/snapshot/lucene"
)

// liveShard reads the documents of a live shard, to be indexed again.
type liveShard struct {
	src                     segment.Source
	mem                     *segment.Arena
	versions, seqNos, terms segment.Column
	chunkDocs               int
}

// A chunk has about liveChunkBytes of stored values, and at most liveChunkDocs documents.
const (
	liveChunkBytes = 256 << 10
	liveChunkDocs  = 1024
)

func docsInChunk(docs int, storedBytes int64) int {
	return int(min(1+liveChunkBytes*int64(docs)/(1+storedBytes), liveChunkDocs))
}

// openLiveShard takes over mem, if it succeeds.
func openLiveShard(reader *engine.Reader, schema segment.Schema, mem *segment.Arena) (_ documentReader, err error) {
	src := reader.Source(schema, mem)
	s := &liveShard{src: src, mem: mem}
	for id, column := range map[int]*segment.Column{mapping.FieldVersion: &s.versions, mapping.FieldSeqNo: &s.seqNos, mapping.FieldPrimaryTerm: &s.terms} {
		if *column, err = src.Column(schema[id].Field, mem); err != nil {
			return nil, err
		}
	}
	s.chunkDocs = docsInChunk(src.Docs(), src.StoredSize())
	return s, nil
}

func (s *liveShard) Chunks() int { return (s.src.Docs() + s.chunkDocs - 1) / s.chunkDocs }

func (s *liveShard) read(number int, c *documentChunk) error {
	doc := number*s.chunkDocs - 1
	c.Documents, c.copied = c.Documents[:0], c.copied[:0]
	return s.src.Stored(doc+1, min(doc+1+s.chunkDocs, s.src.Docs()), func(values []segment.StoredValue) error {
		doc++
		if d := c.keepStored(values); d.ID != nil {
			d.Version, d.SeqNo, d.PrimaryTerm = valueOf(&s.versions, doc), valueOf(&s.seqNos, doc), valueOf(&s.terms, doc)
			c.Documents = append(c.Documents, d)
		}
		return nil
	})
}

// keepStored returns a document with a copy of its stored values.
func (c *documentChunk) keepStored(values []segment.StoredValue) (d lucene.Document) {
	keep := func(value []byte) []byte {
		c.copied = append(c.copied, value...)
		return c.copied[len(c.copied)-len(value):]
	}
	for _, v := range values {
		switch v.Field {
		case mapping.FieldID:
			d.ID = keep(v.Bytes)
		case mapping.FieldRouting:
			d.Routing = keep(v.Bytes)
		case mapping.FieldSource:
			d.Source = keep(v.Bytes)
		}
	}
	return d
}

// valueOf returns the value of a document that has exactly one.
func valueOf(c *segment.Column, doc int) int64 {
	if c.Docs != nil {
		doc, _ = slices.BinarySearch(c.Docs, uint32(doc))
	}
	return c.Values[doc]
}

func (s *liveShard) close() { s.mem.Release() }
