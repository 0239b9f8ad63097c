package snapshot

import (
	"context"
	"errors"
	"fmt"
	"io"

	engine "github.com/shardsmith/shardsmith/index"
	"github.com/shardsmith/shardsmith/internal/vfs"
	"github.com/shardsmith/shardsmith/snapshot/repository"
	"github.com/shardsmith/shardsmith/snapshot/store"
)

// Restore makes a shard of each of dirs, which are empty and as many as the index has shards.
// Package index then opens them for writing. If it fails, the caller removes what they hold.
// A shard whose dir is nil is left out. The index defaults as in [repository.Manifest.Index].
//
// A native snapshot is copied. One in Lucene's format is indexed again from its _source. Either way
// checksums are checked, and documents keep their order, routing, versions, sequence numbers and primary terms.
func Restore(ctx context.Context, st store.Store, m *Manifest, index string, dirs []engine.Dir, opts Resources) error {
	x, err := m.Index(index)
	if err != nil {
		return err
	}
	if len(dirs) != len(x.Shards) {
		return fmt.Errorf("index %q of snapshot %q has %d shards, and cannot be restored into %d folders", x.Name, m.Snapshot, len(x.Shards), len(dirs))
	}
	r := &restore{storedIndex{st, m, x}, func(shard int, name string, write func(io.Writer) error) error {
		return vfs.WriteFile(dirs[shard], name, write)
	}, func(shard int) bool { return dirs[shard] != nil }}
	if err := r.run(ctx, opts); err != nil {
		return err
	}
	return r.blame(eachShard(ctx, len(dirs), func(_ context.Context, shard int) error {
		if !r.wants(shard) {
			return nil
		}
		names, err := dirs[shard].List()
		if err == nil && repository.IsBuilt(names) {
			last := engine.Revision{SeqNo: x.Shards[shard].Operations - 1, PrimaryTerm: x.Shards[shard].PrimaryTerm}
			return engine.InitAfter(dirs[shard], last, repository.NativeFile)
		}
		return errors.Join(err, dirs[shard].Sync())
	}))
}

// writeFile makes a file of a shard with what write gives it. Several shards may be under way at once.
type writeFile func(shard int, name string, write func(io.Writer) error) error

// restore writes the files that an index of a snapshot has, or would have if the snapshot were native.
type restore struct {
	storedIndex
	write writeFile
	wants func(shard int) bool
}

func everyShard(int) bool { return true }

func (r *restore) run(ctx context.Context, opts Resources) error {
	if r.manifest.Target == repository.Native {
		return r.blame(eachShard(ctx, len(r.described.Shards), r.copyShard))
	}
	return r.blame(r.reindex(ctx, opts))
}

func (r *restore) blame(err error) error {
	if err != nil {
		return fmt.Errorf("restoring index %q of snapshot %q: %w", r.described.Name, r.manifest.Snapshot, err)
	}
	return nil
}

func (r *restore) copyShard(ctx context.Context, shard int) error {
	if !r.wants(shard) {
		return nil
	}
	files, err := r.openShard(ctx, shard)
	if err != nil {
		return err
	}
	for _, name := range files.Names() {
		if err := r.write(shard, name, func(w io.Writer) error { return files.Copy(ctx, w, name) }); err != nil {
			return err
		}
	}
	return nil
}

// optionsOf returns the options of a build that has the same config.
func optionsOf(x *repository.IndexManifest) Options {
	return Options{Index: x.Name, Config: x.Config, Target: x.Rules, restores: true, basis: &x.Basis}
}

func (r *restore) reindex(ctx context.Context, given Resources) error {
	if err := r.checkSource(); err != nil {
		return fmt.Errorf("%w; only a native snapshot is restored without", err)
	}
	b, ctx, err := newBuild(ctx, given.applyTo(optionsOf(r.described)))
	if err != nil {
		return err
	}
	defer b.close()
	return b.reindex(ctx, len(r.described.Shards), r.wants, r.portions(b.TempDir), func(ctx context.Context, s *shardSource) error {
		if err := r.described.Shards[s.shard.number].CheckDocuments(s.roots, s.Docs()-s.roots); err != nil {
			return err
		}
		return r.write(s.shard.number, repository.NativeFile, func(w io.Writer) error { return s.writeNative(ctx, w) })
	})
}
