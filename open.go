package shardsmith

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"slices"

	"github.com/shardsmith/shardsmith/index"
	"github.com/shardsmith/shardsmith/internal/fault"
	"github.com/shardsmith/shardsmith/internal/parallel"
	"github.com/shardsmith/shardsmith/internal/vfs"
	"github.com/shardsmith/shardsmith/query/search"
)

// Open opens the index in a folder, and first makes it if the folder is missing or empty. opts may be nil.
// While one writer has it open, another gets [ErrLocked], but [Options.ReadOnly] works. Close the index.
func Open(path string, opts *Options) (_ *Index, err error) {
	defer fault.Contain(&err, "opening the index")
	if opts, err = opts.checked(); err != nil {
		return nil, err
	}
	if path == "" {
		return nil, errors.New("the path of the index is empty")
	}
	dir := vfs.Folder(path)
	if _, err := os.Stat(path); errors.Is(err, fs.ErrNotExist) && !opts.ReadOnly {
		if _, err := defineCatalog(opts, path); err != nil { // so that wrong options leave nothing behind
			return nil, err
		}
		if dir, err = vfs.MakeFolder(path); err != nil {
			return nil, err
		}
	}
	return openDir(context.Background(), dir, opts)
}

// InMemory returns an empty index that has no files, and ends when it is closed. opts may be nil.
func InMemory(opts *Options) (_ *Index, err error) {
	defer fault.Contain(&err, "opening the index")
	if opts, err = opts.checked(); err != nil {
		return nil, err
	}
	if opts.ReadOnly {
		return nil, errors.New("an index in memory cannot be read-only")
	}
	c, err := defineCatalog(opts, "")
	if err != nil {
		return nil, err
	}
	return assemble(c, opts, func(_ int, o index.Options) (*index.Shard, error) { return index.InMemory(o), nil })
}

// openDir is [Open] for any folder that exists. opts is not nil.
func openDir(ctx context.Context, dir vfs.Dir, opts *Options) (*Index, error) {
	if opts.ReadOnly {
		return follow(ctx, dir, opts)
	}
	return openLocked(ctx, dir, opts, func(exists bool) error {
		if exists {
			return nil
		}
		c, err := defineCatalog(opts, dir.Path(""))
		if err != nil {
			return err
		}
		return create(dir, c, emptyShards)
	})
}

// createFrom makes an index of given shards in a folder that holds none, and opens it for writing. opts is not nil.
func createFrom(ctx context.Context, dir vfs.Dir, opts *Options, c *catalog, fill shardFiller) (*Index, error) {
	return openLocked(ctx, dir, opts, func(exists bool) error {
		if exists {
			return fmt.Errorf("the folder already holds an index: %s: %w", dir.Path(metadataFile), fs.ErrExist)
		}
		return create(dir, c, fill)
	})
}

// openLocked takes a folder's lock, has prepare see to it that there is an index, and opens that.
func openLocked(ctx context.Context, dir vfs.Dir, opts *Options, prepare func(exists bool) error) (ix *Index, err error) {
	lock, err := lockFolder(dir)
	if err != nil {
		return nil, err
	}
	defer func() {
		if ix == nil {
			err = errors.Join(err, lock.Close())
		} else {
			ix.release = lock
		}
	}()
	names, err := dir.List()
	if err != nil {
		return nil, err
	}
	exists, err := holdsIndex(dir, names)
	if err != nil {
		return nil, err
	}
	if err := prepare(exists); err != nil {
		return nil, err
	}
	if err := finishCreation(dir); err != nil {
		return nil, err
	}
	return openWritable(ctx, dir, opts)
}

func openWritable(ctx context.Context, dir vfs.Dir, opts *Options) (*Index, error) {
	c, err := readCatalog(dir, opts)
	if err != nil {
		return nil, err
	}
	c.dir = dir
	amended, err := c.amended(opts)
	if err != nil {
		return nil, err
	}
	ix, err := assemble(c, opts, shardsIn(ctx, dir))
	if err != nil || amended == nil {
		return ix, err
	}
	// The translogs are replayed and committed under the config that they were written with.
	if err := ix.Close(); err != nil {
		return nil, err
	}
	if err := c.store(amended); err != nil {
		return nil, err
	}
	return assemble(c, opts, shardsIn(ctx, dir))
}

func readCatalog(dir vfs.Dir, opts *Options) (*catalog, error) {
	d, err := readDefinition(dir)
	if err != nil {
		return nil, err
	}
	return parseCatalog(d, opts)
}

// shardOpener opens one shard of an index.
type shardOpener func(number int, o index.Options) (*index.Shard, error)

func shardsIn(ctx context.Context, dir vfs.Dir) shardOpener {
	return func(number int, o index.Options) (*index.Shard, error) {
		return index.Open(ctx, dir.Sub(shardFolder(number)), o)
	}
}

// assemble opens the shards of a catalog, and returns them as an index. If opts says read-only, they never refresh by themselves.
func assemble(c *catalog, opts *Options, open shardOpener) (*Index, error) {
	config := c.config.Load()
	ix := &Index{catalog: c, table: config.Routing, shards: make([]*index.Shard, config.Routing.Shards())}
	if opts.FilterCacheBytes >= 0 {
		ix.cache = search.NewFilterCache(cmp.Or(opts.FilterCacheBytes, defaultFilterCacheBytes))
	}
	o := index.Options{Index: c.name, TypedScripts: true, Mappings: c, Settings: opts.settings(config), Cache: ix.cache, ReadOnly: opts.ReadOnly}
	if opts.ReadOnly {
		o.RefreshInterval, ix.unwritable = -1, ErrReadOnly
	} else if index.BlocksWrites(config) {
		ix.unwritable = fmt.Errorf("%w: it has the setting index.blocks.write", ErrReadOnly)
	}
	err := parallel.SideBySide(len(ix.shards), func(number int) (err error) {
		ix.shards[number], err = open(number, o)
		return err
	})
	if err != nil {
		ix.shards = slices.DeleteFunc(ix.shards, func(s *index.Shard) bool { return s == nil })
		return nil, errors.Join(err, ix.Close())
	}
	return ix, nil
}
