package snapshot

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/shardsmith/shardsmith/index/mapping"
	"github.com/shardsmith/shardsmith/segment"
)

// reindex sends the documents of the wanted shards of an index through the second pass, and hands each shard
// to write. They keep their shard, order, routing, versions, sequence numbers and primary terms.
func (b *build) reindex(ctx context.Context, shards int, wants func(int) bool, list listPortions, write func(context.Context, *shardSource) error) error {
	x, err := b.index(b.Index)
	if err != nil {
		return err
	}
	if len(x.shards) != shards {
		return fmt.Errorf("it has %d shards, and its config %d", shards, len(x.shards))
	}
	b.hasSeqNos, b.inputs = true, []string{"document"}
	if err = x.settle(b.config.Mapping); err == nil {
		err = b.spoolShards(ctx, x, func(ctx context.Context, shard int) ([]portion, error) {
			if !wants(shard) {
				return nil, nil
			}
			return list(ctx, shard)
		})
	}
	if err == nil {
		err = b.mergeShards(ctx, slices.DeleteFunc(slices.Clone(x.shards), func(s *shard) bool { return !wants(s.number) }), write)
	}
	return cmp.Or(context.Cause(ctx), err)
}

// spoolShards takes the place of the first pass.
func (b *build) spoolShards(ctx context.Context, x *index, list listPortions) error {
	parsers := make([]*storedParser, b.workers)
	return streamChunks(ctx, b.workers, list.splitOf(ctx, len(x.shards), 0, 1),
		func(worker int, c chunkRef) (spoolPart, error) {
			if parsers[worker] == nil {
				parsers[worker] = &storedParser{build: b, parser: x.mapping.NewParser()}
			}
			kept, err := parsers[worker].parse(ctx, c, x.shards[c.shard])
			if b.swells(parsers[worker].size) {
				parsers[worker] = nil
			}
			return kept, err
		},
		func(shard int, kept spoolPart) error {
			if len(kept.keys) > 0 {
				x.shards[shard].push(kept)
			}
			b.advance(Progress{Records: int64(len(kept.keys))})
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

func (p *storedParser) parse(ctx context.Context, c chunkRef, to *shard) (kept spoolPart, err error) {
	if err := c.read(&p.chunk); err != nil {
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
		n.id, n.position, n.version = mapping.AppendDecodedID(n.id[:0], d.ID), d.SeqNo, d.Version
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
		p.parsed.batch, p.parsed.keys = p.parsed.batch.Append(&p.doc, p.encodedNote), append(p.parsed.keys, n.key())
	}
	return to.keep(p.parsed), nil
}
