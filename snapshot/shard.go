package snapshot

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"golang.org/x/sync/errgroup"

	"github.com/shardsmith/shardsmith/index/mapping"
	"github.com/shardsmith/shardsmith/internal/scratch"
	"github.com/shardsmith/shardsmith/segment"
	"github.com/shardsmith/shardsmith/snapshot/lucene"
	"github.com/shardsmith/shardsmith/snapshot/repository"
)

// shardWriter runs the second pass.
type shardWriter struct {
	*build
	repo         *repository.Writer
	inverters    chan *inverter // the idle ones
	shardWorkers int            // how many workers one shard may use
	shareOfByte  float64        // the progress that a spooled byte stands for
}

// writeShards writes every shard into the repository: side by side if there are many, and each
// on several workers if there are few.
func (b *build) writeShards(ctx context.Context, repo *repository.Writer, indices []*index) error {
	var shards []*shard
	for _, x := range indices {
		shards = append(shards, x.shards...)
	}
	slices.SortStableFunc(shards, func(s, t *shard) int { return cmp.Compare(t.size, s.size) })
	total := 1
	for _, s := range shards {
		total += s.size
	}
	w := &shardWriter{build: b, repo: repo, inverters: make(chan *inverter, b.workers), shareOfByte: 1 / float64(total)}
	for range b.workers {
		w.inverters <- &inverter{build: b}
	}
	// Each shard gets the workers that the largest needs to finish with the rest.
	w.shardWorkers = min(b.workers*shards[0].size/total+1, b.workers)
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(b.workers/w.shardWorkers + min(b.workers%w.shardWorkers, 1))
	for _, s := range shards {
		group.Go(func() error {
			if ctx.Err() != nil {
				return context.Cause(ctx)
			}
			err := w.writeShard(ctx, s)
			if _, rejected := errors.AsType[*Rejection](err); err != nil && !rejected {
				err = fmt.Errorf("index %s, shard %d: %w", s.index.name, s.number, err)
			}
			return err
		})
	}
	return group.Wait()
}

func (w *shardWriter) writeShard(ctx context.Context, s *shard) error {
	defer s.mem.Release()
	inverted, err := w.invertShard(ctx, s)
	if err != nil {
		return err
	}
	schema, dropped := s.index.mapping.Schema(), segment.NewDocSet(inverted.docs, s.mem)
	for _, r := range inverted.refused {
		r.addTo(dropped)
	}
	mem := w.pool.Arena()
	s.superseded, err = supersede(ctx, segment.Merge(inverted.runs, nil, nil), schema, dropped, w.shardWorkers, mem)
	if mem.Release(); err != nil {
		return err
	}

	src := &shardSource{Source: segment.Merge(inverted.runs, dropped, s.mem)}
	src.roots = src.Docs()
	if s.index.mapping.HasNested() {
		primaryTerms, err := src.Column(schema[mapping.FieldPrimaryTerm].Field, s.mem)
		if err != nil {
			return err
		}
		src.roots, src.rootDocs = len(primaryTerms.Values), primaryTerms.Docs
	}
	src.storedRead = func(docs int) {
		w.advance(Progress{Shards: w.shareOfByte / 2 * float64(s.size) * float64(docs) / float64(max(src.Docs(), 1))})
	}
	files := w.repo.Shard(ctx, s.index.name, s.number)
	err = lucene.Write(ctx, files, src, lucene.Options{
		BestCompression: w.config.BestCompression, Nested: src.roots < src.Docs(), MaxSeqNo: int64(src.roots) - 1,
		Workers: w.shardWorkers, Scratch: w.pool,
	})
	if err == nil {
		s.receipt, err = files.Finish(int64(src.roots), int64(src.Docs()-src.roots))
	}
	return err
}

// shardSource is a merged shard, whose records have the sequence numbers 0, 1, 2 and so on.
type shardSource struct {
	segment.Source
	roots      int
	rootDocs   []uint32 // nil if no document is nested
	storedRead func(docs int)
}

func (s *shardSource) Column(f *segment.Field, mem *segment.Arena) (segment.Column, error) {
	if f.ID != mapping.FieldSeqNo {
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

func (s *shardSource) Stored(from, to int, visit func([]segment.StoredValue) error) error {
	defer s.storedRead(to - from)
	return s.Source.Stored(from, to, visit)
}
