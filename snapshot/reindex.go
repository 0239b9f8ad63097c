package snapshot

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"github.com/shardsmith/shardsmith/index/mapping"
	"github.com/shardsmith/shardsmith/internal/parallel"
	"github.com/shardsmith/shardsmith/segment"
	"github.com/shardsmith/shardsmith/snapshot/lucene"
)

// documentReader gives the documents of a shard, in chunks that are read side by side.
type documentReader interface {
	Chunks() int
	read(number int, into *documentChunk) error
	// close can be called again.
	close()
}

// documentChunk is some documents, and the memory of either kind of reader.
type documentChunk struct {
	lucene.Chunk
	copied []byte
}

type openDocuments func(ctx context.Context, shard int) (documentReader, error)

// reindex sends the documents of an index's shards through the second pass, and hands each shard
// to write. They keep their shard, order, routing, versions, sequence numbers and primary terms.
func (b *build) reindex(ctx context.Context, shards int, open openDocuments, write func(context.Context, *shardSource) error) error {
	x, err := b.index(b.Index)
	if err != nil {
		return err
	}
	if len(x.shards) != shards {
		return fmt.Errorf("it has %d shards, and its config %d", shards, len(x.shards))
	}
	b.hasSeqNos, b.inputs = true, []string{"document"}
	if err = x.settle(b.config.Mapping); err == nil {
		err = b.spoolShards(ctx, x, open)
	}
	if err == nil {
		err = b.mergeShards(ctx, []*index{x}, write)
	}
	return cmp.Or(context.Cause(ctx), err)
}

// storedChunk is some documents on their way from a shard to its spool.
type storedChunk struct {
	from   documentReader
	number int
	last   bool
	to     *shard
	kept   spoolPart
	err    error
}

// spoolShards takes the place of the first pass.
func (b *build) spoolShards(ctx context.Context, x *index, open openDocuments) error {
	var opened []documentReader
	defer func() {
		for _, from := range opened {
			from.close()
		}
	}()
	parsers := make([]*storedParser, b.workers)
	return parallel.Stream(ctx, b.workers,
		func(ctx context.Context, submit func(*storedChunk) error) error {
			for _, s := range x.shards {
				from, err := open(ctx, s.number)
				if err != nil {
					return inShard(s.number, err)
				}
				opened = append(opened, from)
				chunks := from.Chunks()
				if chunks == 0 {
					from.close()
				}
				for number := range chunks {
					if err := submit(&storedChunk{from: from, number: number, last: number == chunks-1, to: s}); err != nil {
						return err
					}
				}
			}
			return nil
		},
		func(worker int, c *storedChunk) {
			if parsers[worker] == nil {
				parsers[worker] = &storedParser{build: b, parser: x.mapping.NewParser()}
			}
			if c.kept, c.err = parsers[worker].parse(ctx, c); b.swells(parsers[worker].size) {
				parsers[worker] = nil
			}
		},
		func(c *storedChunk) error {
			if c.err != nil {
				return inShard(c.to.number, c.err)
			}
			if len(c.kept.keys) > 0 {
				c.to.push(c.kept)
			}
			if c.last {
				c.from.close()
			}
			b.advance(Progress{Records: int64(len(c.kept.keys))})
			return nil
		})
}

// storedParser is one worker's part of spoolShards.
type storedParser struct {
	*build
	parser      *mapping.Parser
	chunk       documentChunk
	size        int // of the chunk's sources
	doc         segment.Document
	note        note
	encodedNote []byte
	parsed      spoolPart
}

func (p *storedParser) parse(ctx context.Context, c *storedChunk) (kept spoolPart, err error) {
	if err := c.from.read(c.number, &p.chunk); err != nil {
		return kept, err
	}
	p.size = 0
	for i := range p.chunk.Documents {
		p.size += len(p.chunk.Documents[i].Source)
	}
	done, err := p.admit(ctx, p.size)
	if err != nil {
		return kept, err
	}
	defer done()
	p.parsed.reset()
	n := &p.note
	for _, d := range p.chunk.Documents {
		n.id, n.line, n.version = mapping.AppendDecodedID(n.id[:0], d.ID), d.SeqNo, d.Version
		if err = p.parser.Scan(d.Source); err == nil {
			n.complete, err = p.parser.Parse(mapping.Meta{ID: n.id, Routing: d.Routing, Version: d.Version, SeqNo: d.SeqNo, PrimaryTerm: d.PrimaryTerm, Accepted: true}, &p.doc)
		}
		if err == nil && !n.complete {
			err = errors.New("it has a field that the mapping lacks")
		}
		if err != nil {
			return kept, fmt.Errorf("document %q: %w", n.id, err)
		}
		p.encodedNote = n.append(p.encodedNote[:0])
		p.parsed.batch, p.parsed.keys = p.parsed.batch.Append(&p.doc, p.encodedNote), append(p.parsed.keys, n.key(0))
	}
	return c.to.keep(p.parsed), nil
}
