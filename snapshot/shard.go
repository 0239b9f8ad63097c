package snapshot

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"slices"

	"golang.org/x/sync/errgroup"

	"github.com/shardsmith/shardsmith/index/mapping"
	"github.com/shardsmith/shardsmith/internal/scratch"
	"github.com/shardsmith/shardsmith/segment"
	"github.com/shardsmith/shardsmith/segment/native"
	"github.com/shardsmith/shardsmith/snapshot/lucene"
	"github.com/shardsmith/shardsmith/snapshot/repository"
)

// shardMerger runs the second pass.
type shardMerger struct {
	*build
	stretch      int     // the bytes of spool that should make one run
	shardWorkers int     // how many workers one shard may use
	shareOfByte  float64 // the progress made by inverting a spooled byte, and again by writing it
}

// mergeShards merges every shard and hands it to write: side by side if there are many, and each
// on several workers if there are few.
func (b *build) mergeShards(ctx context.Context, shards []*shard, write func(context.Context, *shardSource) error) error {
	if len(shards) == 0 {
		return nil
	}
	shards = slices.Clone(shards)
	slices.SortStableFunc(shards, func(s, t *shard) int { return cmp.Compare(t.size, s.size) })
	total := 1
	for _, s := range shards {
		total += s.size
	}
	m := &shardMerger{build: b, shareOfByte: 0.5 / float64(total)}
	m.stretch = b.stretchSize(total)
	if b.inverters == nil {
		b.inverters = make(chan *inverter, b.workers)
		for range b.workers {
			b.inverters <- b.newInverter()
		}
	}
	// Each shard gets the workers that the largest needs to finish with the rest.
	m.shardWorkers = b.workers*shards[0].size/total + 1
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit((b.workers + m.shardWorkers - 1) / m.shardWorkers)
	for _, s := range shards {
		group.Go(func() error {
			defer s.mem.Release()
			defer s.runMem.Release()
			if ctx.Err() != nil {
				return context.Cause(ctx)
			}
			src, err := m.merge(ctx, s)
			if err == nil {
				err = write(ctx, src)
			}
			if err != nil && !errors.As(err, new(*Rejection)) {
				err = fmt.Errorf("index %s, shard %d: %w", s.index.name, s.number, err)
			}
			return err
		})
	}
	return group.Wait()
}

func (m *shardMerger) merge(ctx context.Context, s *shard) (*shardSource, error) {
	inverted, err := m.invertShard(ctx, s)
	if err != nil {
		return nil, err
	}
	schema, dropped := s.index.mapping.Schema(), segment.NewDocSet(inverted.docs, s.mem)
	for _, r := range inverted.refused {
		for doc := r.from; doc < r.to; doc++ {
			dropped.Add(doc)
		}
	}
	src := &shardSource{Source: segment.Merge(inverted.sources(), dropped, s.mem), merger: m, shard: s}
	src.roots = src.Docs()
	if s.index.mapping.HasNested() {
		primaryTerms, err := src.Column(schema[mapping.FieldPrimaryTerm].Field, s.mem)
		if err != nil {
			return nil, err
		}
		src.roots, src.rootDocs = len(primaryTerms.Values), primaryTerms.Docs
	}
	return src, nil
}

// shardSource is a merged shard, whose new records get the sequence numbers 0, 1, 2 and so on.
type shardSource struct {
	segment.Source
	merger   *shardMerger
	shard    *shard
	roots    int
	rootDocs []uint32 // nil if no document is nested
}

// longSpill is the size from which temporary files are likely to reach the disk.
const longSpill = 512 << 20

// writeInto writes the shard into a repository, in the target's format, and keeps the receipt.
func (s *shardSource) writeInto(ctx context.Context, repo *repository.Writer) (err error) {
	m, files := s.merger, repo.Shard(ctx, s.shard.index.name, s.shard.number)
	if m.Target == repository.Native {
		var file io.WriteCloser
		if file, err = files.Create(repository.NativeFile); err == nil {
			err = cmp.Or(s.writeNative(ctx, file), file.Close())
		}
	} else {
		err = m.writeLucene(ctx, files, s, s.shard.index.mapping, lucene.Options{
			Nested: s.roots < s.Docs(), MaxSeqNo: int64(s.roots) - 1,
			Workers: m.shardWorkers, BeforeStored: s.beforeStored(),
		})
	}
	if err == nil {
		s.shard.receipt, err = files.Finish(int64(s.roots), int64(s.Docs()-s.roots))
	}
	return err
}

func (s *shardSource) writeNative(ctx context.Context, w io.Writer) error {
	return native.Write(ctx, w, s, native.Options{Workers: s.merger.shardWorkers, Scratch: s.merger.pool, BeforeStored: s.beforeStored()})
}

// beforeStored returns what a sink should call when only stored values remain, if they should come last.
// Deleting gigabytes takes seconds. In that order, it all happens beside other work.
func (s *shardSource) beforeStored() func() {
	if s.shard.size > s.merger.scratch+longSpill {
		return s.shard.runMem.Release
	}
	return nil
}

func (s *shardSource) Column(f *segment.Field, mem *segment.Arena) (segment.Column, error) {
	if f.ID != mapping.FieldSeqNo || s.merger.hasSeqNos {
		return s.Source.Column(f, mem)
	}
	seqNos, next := scratch.Make[int64](mem, s.Docs()), 0
	for doc := range seqNos {
		if seqNos[doc] = int64(next); s.rootDocs == nil || s.rootDocs[next] == uint32(doc) {
			next++
		}
	}
	return segment.Column{Values: seqNos}, nil
}

// Stored gives each document only once. How far it has come is the measure of how much of the shard is written.
func (s *shardSource) Stored(from, to int, visit func([]segment.StoredValue) error) error {
	err := s.Source.Stored(from, to, visit)
	s.merger.advance(Progress{Shards: s.merger.shareOfByte * float64(s.shard.size) * float64(to-from) / float64(max(s.Docs(), 1))})
	return err
}
