package repository

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"path"
	"slices"
	"strings"

	"github.com/shardsmith/shardsmith/snapshot/store"
)

// Strays returns, by their whole names, the blobs that no snapshot needs: what killed writers and deletions
// have left, but also what other writers have not yet published. It fails if any snapshot's metadata is damaged.
func Strays(ctx context.Context, st store.Store) ([]store.Entry, error) {
	r, err := open(ctx, st)
	if err != nil {
		return nil, err
	}
	if r.foreign {
		return nil, fmt.Errorf("a server has written to the repository %s: clean it up through that server", st)
	}
	needed, err := r.neededBlobs(ctx)
	if err != nil {
		return nil, err
	}
	var strays []store.Entry
	var walk func(dir string, depth int) error
	walk = func(dir string, depth int) error {
		const shardDepth = 3
		entries, err := st.List(ctx, dir)
		if errors.Is(err, fs.ErrNotExist) {
			return nil
		}
		for i := 0; err == nil && i < len(entries); i++ {
			entry, name := entries[i], path.Join(dir, entries[i].Name)
			switch {
			case entry.Dir && depth < shardDepth && (depth > 0 || name == indicesDir):
				err = walk(name, depth+1)
			case !entry.Dir && !needed[name] && (isDisposable(entry.Name) || depth == shardDepth && strings.HasPrefix(entry.Name, rootPrefix)):
				strays = append(strays, store.Entry{Name: name, Size: entry.Size})
			}
		}
		return err
	}
	if err := walk("", 0); err != nil {
		return nil, err
	}
	return strays, nil
}

func isDisposable(name string) bool {
	prefixes := []string{store.TempPrefix, manifestPrefix, snapshotPrefix, metadataPrefix, lucenePrefix, nativePrefix}
	return slices.ContainsFunc(prefixes, func(prefix string) bool { return strings.HasPrefix(name, prefix) })
}

func (r *reader) neededBlobs(ctx context.Context) (map[string]bool, error) {
	needed := map[string]bool{}
	for name, entry := range r.Indices {
		for shard, id := range entry.Catalogs {
			needed[dirOf(name, shard).catalog(id)] = true
		}
	}
	for _, s := range r.Snapshots {
		m, err := r.manifest(ctx, s)
		if err != nil {
			return nil, err
		}
		needed[manifestBlob(s.UUID)], needed[snapshotBlob(s.UUID)], needed[metadataBlob(s.UUID)] = true, true, true
		for _, x := range m.Indices {
			needed[indexBlob(x.Name, r.MetadataIDs[s.MetadataKeys[indexID(x.Name)]])] = true
			for shard := range x.Shards {
				files, err := OpenShard(ctx, r.store, m, x.Name, shard)
				if err != nil {
					return nil, err
				}
				needed[files.dir.snapshot(s.UUID)] = true
				for _, file := range files.files {
					needed[files.dir.blob(file.Blob)] = true
				}
			}
		}
	}
	return needed, nil
}
