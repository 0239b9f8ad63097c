package snapshot

import (
	"context"
	"errors"
	"fmt"
	"io"

	"github.com/shardsmith/shardsmith/query/search"
	"github.com/shardsmith/shardsmith/routing"
	"github.com/shardsmith/shardsmith/segment/native"
	"github.com/shardsmith/shardsmith/snapshot/repository"
	"github.com/shardsmith/shardsmith/snapshot/store"
)

// OpenOptions says what [Open] opens. All may be left out.
type OpenOptions struct {
	// Snapshot and Index default as in [repository.Find].
	Snapshot, Index string
	// CacheDir keeps restored indices. The default is shardsmith in [os.UserCacheDir].
	CacheDir string
	// Restoring, if set, is called before an index is restored into a folder of the cache.
	// What it returns is called afterwards.
	Restoring func(index *repository.IndexManifest, folder string) (done func())
	RestoreOptions
}

// Index is an index of a snapshot, open for search. It is safe for concurrent use.
type Index struct {
	*search.Index
	Manifest *Manifest
	// Strategy placed the documents. Its SearchRouting gives a key's [search.Request.Routing].
	Strategy routing.Strategy

	segments []*native.Segment
	cached   *cacheEntry // nil if it is read in place
}

// ErrCacheDamaged matches the error of a search that met damage in the cache. The damaged entry is
// gone by then, so the next [Open] restores the index again.
var ErrCacheDamaged = errors.New("the cached copy was damaged, and has been removed")

// Open opens an index of a snapshot for search. A native snapshot in a folder is read in place, and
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
	x, built := &Index{Index: &search.Index{Name: described.Name}, Manifest: m}, optionsOf(m, described)
	if x.Config, err = built.ParseConfig(); err == nil {
		x.Strategy, err = routing.NewStrategy(built.RoutingStrategy, x.Config.Routing, built.ShardsPerKey)
	}
	if err != nil {
		return nil, fmt.Errorf("the config of index %q in snapshot %q: %w", x.Name, m.Snapshot, err)
	}
	if _, local := st.(store.Local); !local || m.Target != repository.Native {
		err = x.openCached(ctx, st, described, opts)
	} else {
		err = x.openShards(described, func(shard int) (*native.Segment, error) {
			files, err := repository.OpenShard(ctx, st, m, x.Name, shard)
			if err != nil {
				return nil, err
			}
			return files.Segment(ctx)
		})
	}
	if err != nil {
		return nil, err
	}
	return x, nil
}

func (x *Index) openCached(ctx context.Context, st store.Store, described *repository.IndexManifest, opts OpenOptions) (err error) {
	if x.cached, err = newCacheEntry(opts.CacheDir, x.Manifest.UUID, x.Name); err != nil {
		return err
	}
	if x.cached.touch() {
		if err := x.openShards(described, x.cached.open); !isBrokenEntry(err) {
			return err
		}
		x.cached.remove()
	}
	if opts.Restoring != nil {
		defer opts.Restoring(described, x.cached.path)()
	}
	err = x.cached.fill(func(create func(shard int) (io.WriteCloser, error)) error {
		return Restore(ctx, st, x.Manifest, x.Name, create, opts.RestoreOptions)
	})
	if err != nil {
		return err
	}
	return x.openShards(described, x.cached.open)
}

// openShards leaves nothing open if it fails.
func (x *Index) openShards(described *repository.IndexManifest, open func(shard int) (*native.Segment, error)) error {
	for shard, want := range described.Shards {
		seg, err := open(shard)
		if err != nil {
			return errors.Join(err, x.closeSegments())
		}
		x.segments = append(x.segments, seg)
		view, err := search.NewView(seg, nil)
		if docs := want.Documents + want.Nested; err == nil && int64(seg.Docs()) != docs {
			err = fmt.Errorf("%s: %w: it has %d documents, and the manifest counts %d", seg.Name(), native.ErrCorrupt, seg.Docs(), docs)
		}
		if err != nil {
			return errors.Join(err, x.closeSegments())
		}
		x.Shards = append(x.Shards, []search.View{view})
	}
	return nil
}

// Search searches the index. See also [ErrCacheDamaged].
func (x *Index) Search(ctx context.Context, r *search.Request) (*search.Response, error) {
	response, err := x.Index.Search(ctx, r)
	if x.cached != nil && errors.Is(err, native.ErrCorrupt) && x.cached.remove() {
		return nil, fmt.Errorf("%w: %w", ErrCacheDamaged, err)
	}
	return response, err
}

// Close waits for the searches that are running, and releases the index's files. Responses stay valid.
// Later searches fail with [search.ErrClosed].
func (x *Index) Close() error {
	x.Retire()
	return x.closeSegments()
}

func (x *Index) closeSegments() (err error) {
	for _, seg := range x.segments {
		err = errors.Join(err, seg.Close())
	}
	x.segments, x.Shards = nil, nil
	return err
}
