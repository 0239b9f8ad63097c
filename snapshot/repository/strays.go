package repository

import (
	"context"
	"errors"
	"io/fs"
	"path"
	"slices"
	"strings"

	"golang.org/x/sync/errgroup"

	"github.com/shardsmith/shardsmith/snapshot/store"
)

// shardDepth is how many folders lie above a shard's blobs.
const shardDepth = 3

// isDisposable reports whether a whole name is one that we give to a blob which is of no use without a snapshot.
func isDisposable(name string) bool {
	dir, base := path.Split(name)
	starts := func(prefixes ...string) bool {
		return slices.ContainsFunc(prefixes, func(prefix string) bool { return strings.HasPrefix(base, prefix) })
	}
	switch depth := strings.Count(name, "/"); {
	case depth == 0:
		return starts(store.TempPrefix) || starts(manifestPrefix, snapshotPrefix, metadataPrefix) &&
			slices.Contains([]string{manifestSuffix, leaseSuffix, noteSuffix, ".dat"}, path.Ext(base))
	case depth == 1:
		return strings.HasPrefix(dir, store.TempPrefix)
	case !strings.HasPrefix(dir, indicesDir+"/") || depth > shardDepth:
		return false
	case depth < shardDepth:
		return starts(metadataPrefix)
	}
	return starts(snapshotPrefix, rootPrefix, lucenePrefix, nativePrefix)
}

// disposableBlobs lists those for which isDisposable holds, by their whole names.
func disposableBlobs(ctx context.Context, st store.Store) (blobs []store.Entry, err error) {
	dirs := []string{""}
	for depth := 0; depth <= shardDepth; depth++ {
		listings := make([][]store.Entry, len(dirs))
		group, ctx := errgroup.WithContext(ctx)
		group.SetLimit(concurrentCalls)
		for i, dir := range dirs {
			group.Go(func() (err error) {
				if listings[i], err = st.List(ctx, dir); errors.Is(err, fs.ErrNotExist) {
					return nil
				}
				return err
			})
		}
		if err := group.Wait(); err != nil {
			return nil, err
		}
		var inner []string
		for i, listing := range listings {
			for _, entry := range listing {
				entry.Name = path.Join(dirs[i], entry.Name)
				if entry.Dir && (depth > 0 || entry.Name == indicesDir || strings.HasPrefix(entry.Name, store.TempPrefix)) {
					inner = append(inner, entry.Name)
				} else if !entry.Dir && isDisposable(entry.Name) {
					blobs = append(blobs, entry)
				}
			}
		}
		dirs = inner
	}
	return blobs, nil
}

// neededBlobs returns the whole names of the blobs of some snapshots, and of their indices' catalogs.
// It fails if their metadata is damaged.
func (r *reader) neededBlobs(ctx context.Context, snapshots []rootSnapshot) (map[string]bool, error) {
	needed := map[string]bool{}
	for _, s := range snapshots {
		m, err := r.manifest(ctx, s)
		if err != nil {
			return nil, err
		}
		needed[manifestBlob(s.UUID)], needed[snapshotBlob(s.UUID)], needed[metadataBlob(s.UUID)] = true, true, true
		for _, x := range m.Indices {
			needed[indexBlob(x.Name, r.MetadataIDs[s.MetadataKeys[indexID(x.Name)]])] = true
			for shard, id := range r.Indices[x.Name].Catalogs {
				needed[dirOf(x.Name, shard).catalog(id)] = true
			}
			shards := make([]*ShardReader, len(x.Shards))
			group, ctx := errgroup.WithContext(ctx)
			group.SetLimit(concurrentCalls)
			for shard := range shards {
				group.Go(func() (err error) {
					shards[shard], err = OpenShard(ctx, r.store, m, x.Name, shard)
					return err
				})
			}
			if err := group.Wait(); err != nil {
				return nil, err
			}
			for _, shard := range shards {
				needed[shard.dir.snapshot(s.UUID)] = true
				for _, file := range shard.files {
					needed[shard.dir.blob(file.Blob)] = true
				}
			}
		}
	}
	return needed, nil
}
