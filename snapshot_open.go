package shardsmith

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"slices"

	"github.com/shardsmith/shardsmith/index"
	"github.com/shardsmith/shardsmith/internal/fault"
	"github.com/shardsmith/shardsmith/internal/names"
	"github.com/shardsmith/shardsmith/internal/vfs"
	"github.com/shardsmith/shardsmith/snapshot"
	"github.com/shardsmith/shardsmith/snapshot/repository"
	"github.com/shardsmith/shardsmith/snapshot/store"
)

// RestoreOptions says what [Restore] and [OpenSnapshot] take from a repository. A nil pointer and every zero stand for the defaults.
type RestoreOptions struct {
	// Snapshot is the newest that holds the index, and Index the only one in the repository.
	Snapshot, Index string
	// Options is as for [Open], but its Name may give the index a new one.
	Options
	// Resources bounds the work of indexing a snapshot for a server again.
	snapshot.Resources
}

// Restore makes an index in a folder that is missing or empty, from a snapshot, an export or the output of
// `shardsmith build`, and opens it. It checks checksums. If it fails or is killed, the folder
// holds no index, and it can be repeated. opts may be nil.
func Restore(ctx context.Context, repo Repository, path string, opts *RestoreOptions) (_ *Index, err error) {
	defer fault.Contain(&err, "the restore")
	opts = cmp.Or(opts, &RestoreOptions{})
	switch {
	case path == "":
		return nil, errors.New("the path of the index is empty")
	case opts.ReadOnly:
		return nil, errors.New("a restore cannot be read-only: OpenSnapshot reads a snapshot in place")
	}
	from, err := findIndex(ctx, repo, opts)
	if err != nil {
		return nil, err
	}
	dir, err := vfs.MakeFolder(path)
	if err != nil {
		return nil, err
	}
	return from.restore(ctx, dir, opts.Resources)
}

func (from *storedIndex) restore(ctx context.Context, dir vfs.Dir, resources snapshot.Resources) (*Index, error) {
	return createFrom(ctx, dir, from.opts, from.catalog, func(shards []vfs.Dir) error {
		return snapshot.Restore(ctx, from.repo, from.manifest, from.described.Name, shards, resources)
	})
}

// OpenSnapshot opens an index of a native snapshot or build where it is, read-only. It writes nothing. opts may be nil.
func OpenSnapshot(ctx context.Context, repo Repository, opts *RestoreOptions) (_ *Index, err error) {
	defer fault.Contain(&err, "opening the snapshot")
	opts = new(*cmp.Or(opts, &RestoreOptions{}))
	opts.ReadOnly = true
	from, err := findIndex(ctx, repo, opts)
	if err != nil {
		return nil, err
	}
	if described, shards := from.described, from.catalog.config.Load().Routing.Shards(); shards != len(described.Shards) {
		return nil, fmt.Errorf("index %q has %d shards, and its config %d: %w", described.Name, len(described.Shards), shards, ErrCorrupt)
	}
	return assemble(from.catalog, from.opts, func(number int, o index.Options) (*index.Shard, error) {
		return snapshot.OpenShard(ctx, repo, from.manifest, from.described.Name, number, o)
	})
}

// OpenFS opens an index read-only from any file system, such as an embed.FS or a zip archive, and writes nothing.
// That holds the folder of an index, or a repository of native snapshots or builds: the newest is opened, and
// Options.Name chooses among several indices. A folder that holds only one other stands for that. opts may be nil.
func OpenFS(fsys fs.FS, opts *Options) (_ *Index, err error) {
	defer fault.Contain(&err, "opening the index")
	if opts, err = opts.checked(); err != nil {
		return nil, err
	}
	if fsys == nil {
		return nil, errors.New("the file system is nil")
	}
	entries, err := fs.ReadDir(fsys, ".")
	for err == nil && len(entries) == 1 && entries[0].IsDir() {
		if fsys, err = fs.Sub(fsys, entries[0].Name()); err == nil {
			entries, err = fs.ReadDir(fsys, ".")
		}
	}
	if err != nil {
		return nil, err
	}
	if opts.ReadOnly = true; slices.ContainsFunc(entries, func(e fs.DirEntry) bool { return e.Name() == metadataFile }) {
		return openDir(context.Background(), vfs.FromFS(fsys), opts)
	}
	ix, err := OpenSnapshot(context.Background(), store.FS{Files: fsys}, &RestoreOptions{Index: opts.Name, Options: *opts})
	if errors.Is(err, repository.ErrNoRepository) {
		err = fmt.Errorf("the file system has neither an index nor a repository at its root (fs.Sub leads to a folder): %w", ErrNoSnapshot)
	}
	return ix, err
}

// storedIndex is an index of a snapshot, and options that suit it.
type storedIndex struct {
	repo      Repository
	manifest  *Manifest
	described *repository.IndexManifest
	catalog   *catalog
	opts      *Options
}

func findIndex(ctx context.Context, repo Repository, given *RestoreOptions) (from *storedIndex, err error) {
	from = &storedIndex{repo: repo}
	if from.opts, err = given.checked(); err == nil {
		err = checkRepository(ctx, repo)
	}
	if err != nil {
		return nil, err
	}
	if from.manifest, err = repository.Find(ctx, repo, given.Snapshot, given.Index); err != nil {
		return nil, err
	}
	if from.described, err = from.manifest.Index(given.Index); err != nil {
		return nil, err
	}
	x := from.described
	d := definition{Name: cmp.Or(given.Name, x.Name), Config: x.Config, Dialect: x.Dialect(), Basis: x.Basis}
	if x.Routing != nil {
		d.Strategy, d.ShardsPerKey = x.Routing.Strategy, x.Routing.ShardsPerKey
	}
	if err := names.CheckIndex(d.Name); err != nil {
		return nil, err
	}
	if from.catalog, err = parseCatalog(d, from.opts); err == nil {
		x.Basis = from.catalog.config.Load().Basis // with the files that a server's snapshot lacks
		_, err = from.catalog.amended(from.opts)
	}
	return from, err
}
