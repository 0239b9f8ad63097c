package snapshot

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"

	"github.com/shardsmith/shardsmith/index/mapping"
	"github.com/shardsmith/shardsmith/internal/parallel"
	"github.com/shardsmith/shardsmith/segment"
	"github.com/shardsmith/shardsmith/snapshot/lucene"
	"github.com/shardsmith/shardsmith/snapshot/repository"
	"github.com/shardsmith/shardsmith/snapshot/store"
)

// RestoreOptions has the members of [Options] that also apply to a restore. All may be left out.
type RestoreOptions struct {
	Memory   int64
	TempDir  string
	Workers  int
	Progress func(Progress)
}

// Restore writes each shard of one of a snapshot's indices as a native segment, to what create
// returns, and closes that. Several shards may be under way at once. The index defaults as in
// [repository.Manifest.Index].
//
// A native snapshot is copied. One in Lucene's format is indexed again from its _source, and keeps
// its documents' order, routing, versions and sequence numbers. Checksums are checked either way.
func Restore(
	ctx context.Context, st store.Store, m *Manifest, index string, create func(shard int) (io.WriteCloser, error), opts RestoreOptions,
) error {
	x, err := m.Index(index)
	if err != nil {
		return err
	}
	r := &restore{store: st, manifest: m, described: x, create: create}
	if m.Target == repository.Native {
		err = r.copyShards(ctx)
	} else {
		err = r.reindex(ctx, opts)
	}
	if err != nil {
		return fmt.Errorf("restoring index %q of snapshot %q: %w", x.Name, m.Snapshot, err)
	}
	return nil
}

// restore is one call of Restore.
type restore struct {
	*build
	store     store.Store
	manifest  *Manifest
	described *repository.IndexManifest
	create    func(shard int) (io.WriteCloser, error)
}

func (r *restore) copyShards(ctx context.Context) error {
	for shard := range r.described.Shards {
		files, err := repository.OpenShard(ctx, r.store, r.manifest, r.described.Name, shard)
		if err != nil {
			return err
		}
		out, err := r.create(shard)
		if err != nil {
			return err
		}
		if err := cmp.Or(files.Copy(ctx, out, repository.NativeFile), out.Close()); err != nil {
			return err
		}
	}
	return nil
}

// optionsOf returns the options of a build of the same index.
func optionsOf(m *Manifest, x *repository.IndexManifest) Options {
	opts := Options{Index: x.Name, Config: x.Config, Target: m.Target}
	if x.Routing != nil {
		opts.RoutingStrategy, opts.ShardsPerKey = x.Routing.Strategy, x.Routing.ShardsPerKey
	}
	return opts
}

func (r *restore) reindex(ctx context.Context, given RestoreOptions) (err error) {
	opts := optionsOf(r.manifest, r.described)
	opts.Memory, opts.TempDir, opts.Workers, opts.Progress = given.Memory, given.TempDir, given.Workers, given.Progress
	if r.build, ctx, err = newBuild(ctx, opts); err != nil {
		return err
	}
	defer r.close()
	if !r.config.Mapping.StoresSource() {
		return errors.New("its mapping disables _source, without which Lucene's format cannot be restored: build with the target native")
	}
	x, err := r.index(r.Index)
	if err != nil {
		return err
	}
	if len(x.shards) != len(r.described.Shards) {
		return fmt.Errorf("its config has %d shards, and its manifest %d", len(x.shards), len(r.described.Shards))
	}
	x.mapping, r.hasSeqNos, r.inputs = r.config.Mapping, true, []string{"document"}
	if err = r.spoolShards(ctx, x); err == nil {
		err = r.mergeShards(ctx, []*index{x}, func(ctx context.Context, s *shardSource) error {
			want := r.described.Shards[s.shard.number]
			if int64(s.roots) != want.Documents || int64(s.Docs()-s.roots) != want.Nested {
				return fmt.Errorf("it has %d documents and %d nested ones, but the manifest counts %d and %d",
					s.roots, s.Docs()-s.roots, want.Documents, want.Nested)
			}
			return s.writeNative(ctx, r.create)
		})
	}
	return cmp.Or(context.Cause(ctx), err)
}

// storedChunk is some documents on their way from a Lucene shard to its spool.
type storedChunk struct {
	from   *luceneShard
	number int
	to     *shard
	kept   spoolPart
	err    error
}

// spoolShards takes the place of the first pass.
func (r *restore) spoolShards(ctx context.Context, x *index) error {
	var opened []*luceneShard
	defer func() {
		for _, from := range opened {
			from.close()
		}
	}()
	parsers := make([]*storedParser, r.workers)
	return parallel.Stream(ctx, r.workers,
		func(ctx context.Context, submit func(*storedChunk) error) error {
			for _, s := range x.shards {
				from := &luceneShard{}
				opened = append(opened, from)
				if err := from.open(ctx, r, s.number); err != nil {
					return fmt.Errorf("shard %d: %w", s.number, err)
				}
				if from.Chunks() == 0 {
					from.close()
				}
				for number := range from.Chunks() {
					if err := submit(&storedChunk{from: from, number: number, to: s}); err != nil {
						return err
					}
				}
			}
			return nil
		},
		func(worker int, c *storedChunk) {
			if parsers[worker] == nil {
				parsers[worker] = &storedParser{build: r.build, parser: x.mapping.NewParser()}
			}
			if c.kept, c.err = parsers[worker].parse(ctx, c); r.swells(parsers[worker].chunk.Size()) {
				parsers[worker] = nil
			}
		},
		func(c *storedChunk) error {
			if c.err != nil {
				return fmt.Errorf("shard %d: %w", c.to.number, c.err)
			}
			if len(c.kept.keys) > 0 {
				c.to.push(c.kept)
			}
			if c.number == c.from.Chunks()-1 {
				c.from.close()
			}
			r.advance(Progress{Records: int64(len(c.kept.keys))})
			return nil
		})
}

// storedParser is one worker's part of spoolShards.
type storedParser struct {
	*build
	parser      *mapping.Parser
	chunk       lucene.Chunk
	doc         segment.Document
	note        note
	encodedNote []byte
	parsed      spoolPart
}

func (p *storedParser) parse(ctx context.Context, c *storedChunk) (kept spoolPart, err error) {
	if err := c.from.ReadChunk(c.number, &p.chunk); err != nil {
		return kept, err
	}
	done, err := p.admit(ctx, p.chunk.Size())
	if err != nil {
		return kept, err
	}
	defer done()
	p.parsed.reset()
	n := &p.note
	for _, d := range p.chunk.Documents {
		n.id, n.line, n.version = append(n.id[:0], mapping.DecodeID(d.ID)...), d.SeqNo, d.Version
		if err = p.parser.Scan(d.Source); err == nil {
			n.complete, err = p.parser.Parse(mapping.Meta{ID: n.id, Routing: d.Routing, Version: d.Version, SeqNo: d.SeqNo, PrimaryTerm: 1}, &p.doc)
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
