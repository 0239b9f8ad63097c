package repository

import (
	"context"
	"slices"
)

// catalog is a shard's index-ID: its files in every snapshot. A restore never reads it. It tells
// writers, and a server that is given write access, which blobs are in use.
type catalog struct {
	Files     []File                  `json:"files"`
	Snapshots map[string]catalogEntry `json:"snapshots"` // by name
}

type catalogEntry struct {
	Blobs []string `json:"files"`
}

func newCatalog() *catalog { return &catalog{Files: []File{}, Snapshots: map[string]catalogEntry{}} }

func (c *catalog) add(snapshot string, files []File) {
	var entry catalogEntry
	held := c.blobs()
	for _, file := range files {
		if entry.Blobs = append(entry.Blobs, file.Blob); !held[file.Blob] {
			c.Files = append(c.Files, file)
		}
	}
	c.Snapshots[snapshot] = entry
}

// blobs returns the blobs that some snapshot uses.
func (c *catalog) blobs() map[string]bool {
	used := map[string]bool{}
	for _, entry := range c.Snapshots {
		for _, blob := range entry.Blobs {
			used[blob] = true
		}
	}
	return used
}

// drop removes a snapshot, and returns the blobs that only it used.
func (c *catalog) drop(snapshot string) (unused []string) {
	unused = c.Snapshots[snapshot].Blobs
	delete(c.Snapshots, snapshot)
	used := c.blobs()
	c.Files = slices.DeleteFunc(c.Files, func(f File) bool { return !used[f.Blob] })
	return slices.DeleteFunc(unused, func(blob string) bool { return used[blob] })
}

// readCatalog returns the catalog that r has for a shard. It rebuilds a damaged one from the
// snapshots that are still whole, so that old damage does not stop a new build.
func (w *Writer) readCatalog(ctx context.Context, r *root, index string, shard int) (*catalog, error) {
	dir, ids := dirOf(index, shard), r.Indices[index].Catalogs
	if shard >= len(ids) {
		return newCatalog(), nil
	}
	c := newCatalog()
	if _, err := catalogFormat.read(ctx, w.store, dir.catalog(ids[shard]), c); !isDamage(err) {
		return c, err
	}
	c = newCatalog()
	for _, snapshot := range r.Snapshots {
		var body shardBody
		if _, err := snapshotFormat.read(ctx, w.store, dir.snapshot(snapshot.UUID), &body); err == nil {
			c.add(snapshot.Name, body.Files)
		} else if !isDamage(err) {
			return nil, err
		}
	}
	return c, nil
}
