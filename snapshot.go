package shardsmith

import (
	"cmp"
	"context"
	"errors"

	"github.com/shardsmith/shardsmith/index"
	"github.com/shardsmith/shardsmith/internal/fault"
	"github.com/shardsmith/shardsmith/internal/parallel"
	"github.com/shardsmith/shardsmith/snapshot"
	"github.com/shardsmith/shardsmith/snapshot/repository"
	"github.com/shardsmith/shardsmith/snapshot/store"
)

type (
	// Repository keeps snapshots: native ones, or those for one of the servers. [Folder] returns one.
	Repository = store.Store
	// Manifest describes a snapshot.
	Manifest = repository.Manifest
	// ExportOptions chooses the name, the target and the memory of an export.
	ExportOptions = snapshot.ExportOptions
)

// The targets of an export.
const (
	OpenSearch    = repository.OpenSearch
	Elasticsearch = repository.Elasticsearch
)

// ErrNoSnapshot matches the errors about a repository or a snapshot that does not exist, or that lacks the index.
var ErrNoSnapshot = repository.ErrNotFound

// Folder returns the repository in a folder, which the first snapshot makes.
func Folder(path string) Repository { return store.NewFolder(path) }

// Snapshot adds the index to a repository, with all writes so far, while others go on. It writes only the files
// that no earlier snapshot has. An empty name stands for that of the index and the time in UTC.
func (ix *Index) Snapshot(ctx context.Context, repo Repository, name string) (*Manifest, error) {
	return ix.publish(ctx, repo, func(live snapshot.Live) (*Manifest, error) { return snapshot.Take(ctx, repo, name, live) })
}

// Export is like [Index.Snapshot], but writes a whole snapshot that OpenSearch or Elasticsearch restores.
// Before it writes anything, it refuses a config that the server cannot reproduce. opts may be nil.
func (ix *Index) Export(ctx context.Context, repo Repository, opts *ExportOptions) (*Manifest, error) {
	return ix.publish(ctx, repo, func(live snapshot.Live) (*Manifest, error) {
		return snapshot.Export(ctx, repo, *cmp.Or(opts, &ExportOptions{}), live)
	})
}

func (ix *Index) publish(ctx context.Context, repo Repository, write func(snapshot.Live) (*Manifest, error)) (_ *Manifest, err error) {
	defer fault.Contain(&err, "the snapshot")
	if err := cmp.Or(ix.check(ctx), checkRepository(ctx, repo)); err != nil {
		return nil, err
	}
	live := snapshot.Live{Name: ix.catalog.name, Plugins: ix.catalog.plugins, Readers: make([]*index.Reader, len(ix.shards))}
	defer func() {
		for _, r := range live.Readers {
			if r != nil {
				r.Close()
			}
		}
	}()
	if err := ix.holdLatest(ctx, &live); err != nil {
		return nil, err
	}
	d, err := ix.catalog.definition()
	if err != nil {
		return nil, err
	}
	live.Routing = &repository.RoutingSpec{Strategy: d.Strategy, ShardsPerKey: d.ShardsPerKey}
	return write(live)
}

// holdLatest takes a reader of each shard, and then the config, which so has all of their fields.
func (ix *Index) holdLatest(ctx context.Context, live *snapshot.Live) error {
	latest := func(s *index.Shard) (*index.Reader, error) { return s.Latest(ctx) }
	if ix.follower != nil { // whose shards must move on only together with its mapping
		if err := ix.Refresh(ctx); err != nil {
			return err
		}
		if err := ix.follower.hold(ctx, ix); err != nil {
			return err
		}
		defer ix.follower.release()
		latest = (*index.Shard).Reader
	}
	err := parallel.SideBySide(len(ix.shards), func(number int) (err error) {
		live.Readers[number], err = latest(ix.shards[number])
		return err
	})
	live.Config = ix.catalog.config.Load()
	return err
}

// Snapshots describes the snapshots in a repository, oldest first. If some are damaged, it returns the others with the error.
func Snapshots(ctx context.Context, repo Repository) (_ []*Manifest, err error) {
	defer fault.Contain(&err, "the repository")
	if err := checkRepository(ctx, repo); err != nil {
		return nil, err
	}
	return repository.List(ctx, repo)
}

// DeleteSnapshot removes a snapshot, and the files that no other shares. It is safe while others are being taken.
func DeleteSnapshot(ctx context.Context, repo Repository, name string) (err error) {
	defer fault.Contain(&err, "the repository")
	if err := checkRepository(ctx, repo); err != nil {
		return err
	}
	return repository.Delete(ctx, repo, name)
}

func checkRepository(ctx context.Context, repo Repository) error {
	switch {
	case ctx == nil:
		return errNilContext
	case repo == nil:
		return errors.New("the repository is nil")
	}
	return context.Cause(ctx)
}
