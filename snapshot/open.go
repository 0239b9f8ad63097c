package snapshot

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"

	"github.com/zeebo/xxh3"

	"github.com/shardsmith/shardsmith/analysis"
	engine "github.com/shardsmith/shardsmith/index"
	"github.com/shardsmith/shardsmith/index/mapping"
	"github.com/shardsmith/shardsmith/query/search"
	"github.com/shardsmith/shardsmith/routing"
	"github.com/shardsmith/shardsmith/snapshot/repository"
	"github.com/shardsmith/shardsmith/snapshot/store"
)

// OpenOptions says what [Open] opens. All may be left out.
type OpenOptions struct {
	// Snapshot and Index default as in [repository.Find].
	Snapshot, Index string
	// Plugins are those that a live index was written with.
	Plugins []analysis.Plugin
	// ReadFile gives the files that the analysis settings name, if the snapshot has no copy, as a server's does not.
	ReadFile mapping.ReadFile
	// CacheDir keeps restored indices. The default is shardsmith in [os.UserCacheDir].
	CacheDir string
	// Restoring, if set, is called before an index is restored into a folder of the cache.
	// What it returns is called afterwards.
	Restoring func(index *repository.IndexManifest, folder string) (done func())
	Resources
}

// Index is an index of a snapshot, open for search. It is safe for concurrent use.
type Index struct {
	*search.Index
	Manifest *Manifest
	// Strategy placed the documents. Its SearchRouting gives a key's [search.Request.Routing].
	// It is nil if that was a program's own.
	Strategy routing.Strategy

	shards  []*engine.Shard
	readers []*engine.Reader
	cached  *cacheEntry // nil if it is read in place
}

// ErrCacheDamaged matches the error of a search that met damage in the cache. The damaged entry is
// gone by then, so the next [Open] restores the index again.
var ErrCacheDamaged = errors.New("the cached copy was damaged, and has been removed")

// Open opens an index of a snapshot for search. A native snapshot in a folder or a [store.FS] is read in place, and
// only its metadata is read at once. Any other is first restored into the cache, unless it is there.
func Open(ctx context.Context, st store.Store, opts OpenOptions) (*Index, error) {
	m, err := repository.Find(ctx, st, opts.Snapshot, opts.Index)
	if err != nil {
		return nil, err
	}
	described, err := m.Index(opts.Index)
	if err != nil {
		return nil, err
	}
	x := &Index{Index: &search.Index{Name: described.Name}, Manifest: m}
	x.Config, err = mapping.ParseConfig(described.Config, mapping.Options{
		Dialect: described.Dialect(), Plugins: opts.Plugins, Node: true, Basis: described.Basis, ReadFile: opts.ReadFile,
	})
	if err != nil {
		return nil, fmt.Errorf("the config of index %q in snapshot %q: %w", x.Name, m.Snapshot, err)
	}
	described.Basis = x.Config.Basis
	placed := cmp.Or(described.Routing, &repository.RoutingSpec{})
	if strategy, err := routing.NewStrategy(placed.Strategy, x.Config.Routing, placed.ShardsPerKey); err == nil {
		x.Strategy = strategy
	}
	if m.Target == repository.Native && repository.InPlace(st) {
		err = x.openShards(described, func(shard int) (*engine.Shard, error) { return OpenShard(ctx, st, m, x.Name, shard, engine.Options{}) })
	} else {
		err = x.openCached(ctx, st, described, opts)
	}
	if err != nil {
		return nil, err
	}
	return x, nil
}

// OpenShard opens a shard of a native snapshot, read-only, and writes nothing. Unless the store is
// [repository.InPlace], the shard is read into memory. The index defaults as in [repository.Manifest.Index].
func OpenShard(ctx context.Context, st store.Store, m *Manifest, index string, shard int, opts engine.Options) (*engine.Shard, error) {
	if m.Target != repository.Native {
		return nil, fmt.Errorf("snapshot %q is for %s, and only a native one opens in place: restore it, or build with the target native", m.Snapshot, m.Target)
	}
	files, err := repository.OpenShard(ctx, st, m, index, shard)
	if err != nil {
		return nil, err
	}
	return files.OpenNative(ctx, opts)
}

// openShards leaves nothing open if it fails.
func (x *Index) openShards(described *repository.IndexManifest, open func(shard int) (*engine.Shard, error)) error {
	for number := range described.Shards {
		shard, err := open(number)
		if err != nil {
			return errors.Join(err, x.closeShards())
		}
		x.shards = append(x.shards, shard)
		reader, err := shard.Reader()
		if err != nil {
			return errors.Join(err, x.closeShards())
		}
		x.readers, x.Shards = append(x.readers, reader), append(x.Shards, reader.Views())
	}
	return nil
}

func closeAll(shards []*engine.Shard) (err error) {
	for _, shard := range shards {
		err = errors.Join(err, shard.Close())
	}
	return err
}

// cacheKey identifies the snapshot and, if that is a server's, the files with which it is indexed again.
func (x *Index) cacheKey() string {
	if x.Manifest.Origin == nil || x.Config.Basis.Files == nil {
		return x.Manifest.UUID
	}
	files, _ := json.Marshal(x.Config.Basis.Files) // which are bytes
	return fmt.Sprintf("%s-%x", x.Manifest.UUID, xxh3.Hash(files))
}

func (x *Index) openCached(ctx context.Context, st store.Store, described *repository.IndexManifest, opts OpenOptions) (err error) {
	if x.cached, err = newCacheEntry(opts.CacheDir, x.cacheKey(), x.Name); err != nil {
		return err
	}
	open := func(shard int) (*engine.Shard, error) {
		return repository.OpenFolder(ctx, engine.Folder(shardPath(x.cached.path, shard)), described.Shards[shard], engine.Options{})
	}
	if x.cached.touch() {
		if err := x.openShards(described, open); !isBrokenEntry(err) {
			return err
		}
		x.cached.remove()
	}
	if opts.Restoring != nil {
		defer opts.Restoring(described, x.cached.path)()
	}
	err = x.cached.fill(func(write writeFile) error {
		return (&restore{storedIndex{st, x.Manifest, described}, write, everyShard}).run(ctx, opts.Resources)
	})
	if err != nil {
		return err
	}
	return x.openShards(described, open)
}

// Search searches the index. See also [ErrCacheDamaged].
func (x *Index) Search(ctx context.Context, r *search.Request) (*search.Response, error) {
	response, err := x.Index.Search(ctx, r)
	if x.cached != nil && errors.Is(err, engine.ErrCorrupt) && x.cached.remove() {
		return nil, fmt.Errorf("%w: %w", ErrCacheDamaged, err)
	}
	return response, err
}

// Close waits for the searches that are running, and releases the index's files. Responses stay valid.
// Later searches fail with [search.ErrClosed].
func (x *Index) Close() error {
	x.Retire()
	return x.closeShards()
}

func (x *Index) closeShards() error {
	for _, reader := range x.readers {
		reader.Close()
	}
	err := closeAll(x.shards)
	x.shards, x.readers, x.Shards = nil, nil, nil
	return err
}
