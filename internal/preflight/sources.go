package preflight

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"iter"
	"slices"

	"github.com/shardsmith/shardsmith/index/mapping"
	"github.com/shardsmith/shardsmith/snapshot"
	"github.com/shardsmith/shardsmith/snapshot/repository"
	"github.com/shardsmith/shardsmith/snapshot/store"
)

// Records are the input of a build.
type Records = iter.Seq2[snapshot.Record, error]

// Read adds records until the sample is filled to a share.
func (s *Sample) Read(records Records, share float64) error {
	for r, err := range records {
		if err != nil || s.Filled() >= share {
			return err
		}
		s.Add(r.Source)
	}
	return nil
}

// Guard returns the same records, but holds the first back until they have filled the sample and that has
// passed the check. So it reads the input once, as a pipe needs.
func (s *Sample) Guard(records Records, check func() error) Records {
	return func(yield func(snapshot.Record, error) bool) {
		var held []snapshot.Record
		released := false
		release := func() bool {
			if err := check(); err != nil {
				yield(snapshot.Record{}, err)
				return false
			}
			for _, r := range held {
				if !yield(r, nil) {
					return false
				}
			}
			held, released = nil, true
			return true
		}
		for r, err := range records {
			if !released && err == nil {
				if s.Add(r.Source); s.Filled() < 1 {
					held = append(held, copyOf(r))
					continue
				} else if !release() {
					return
				}
			}
			if !yield(r, err) {
				return
			}
		}
		if !released {
			release()
		}
	}
}

func copyOf(r snapshot.Record) snapshot.Record {
	if r.Source = bytes.Clone(r.Source); r.Version != nil {
		r.Version = new(*r.Version)
	}
	return r
}

// maxFetchedBytes is the largest shard whose stored fields are copied from another machine for a sample.
const maxFetchedBytes = 2 << 30

// Snapshot is [Check.Run] for an index of a snapshot, on a sample of its own documents.
func (c *Check) Snapshot(ctx context.Context, st store.Store, m *repository.Manifest, x *repository.IndexManifest) error {
	config, err := mapping.ParseConfig(x.Config, mapping.Options{Dialect: x.Dialect(), Node: true, Basis: x.Basis})
	if err != nil {
		c.skip(fmt.Sprintf("the index %q, whose config this program cannot read", x.Name), err)
		return nil
	}
	s := NewSample(config)
	if err := s.readShards(ctx, st, m, x); ctx.Err() != nil {
		return context.Cause(ctx)
	} else if err != nil {
		c.skip(fmt.Sprintf("the documents of %q, and tries only its own texts and the entries of files", x.Name), err)
	}
	_, err = c.Run(ctx, s)
	return err
}

var errFilled = errors.New("the sample is full")

// readShards starts with the smallest, since the checksum of a shard's stored fields is checked before any is read.
func (s *Sample) readShards(ctx context.Context, st store.Store, m *repository.Manifest, x *repository.IndexManifest) error {
	var shards []int
	for number, shard := range x.Shards {
		if shard.Documents > 0 && len(s.probes) > 0 {
			shards = append(shards, number)
		}
	}
	slices.SortStableFunc(shards, func(a, b int) int { return cmp.Compare(x.Shards[a].Bytes, x.Shards[b].Bytes) })
	add := func(block []byte, d *snapshot.Document) ([]byte, error) {
		if s.Add(d.Source); s.Filled() >= 1 {
			return nil, errFilled
		}
		return block, nil
	}
	for _, number := range shards {
		if x.Shards[number].Bytes > maxFetchedBytes && !repository.InPlace(st) {
			return fmt.Errorf("it fetches no shard of more than %d GiB", maxFetchedBytes>>30)
		}
		opts := snapshot.ScanOptions{Index: x.Name, Split: number, Splits: len(x.Shards), Workers: 1}
		if err := snapshot.Scan(ctx, st, m, opts, add, func([]byte, int) error { return nil }); errors.Is(err, errFilled) {
			break
		} else if err != nil {
			return err
		}
	}
	return nil
}
