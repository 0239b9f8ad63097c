package repository

import "context"

// catalog is a shard's index-ID: its files in every snapshot. A restore never reads it, but a server
// that is given write access does, to tell which blobs are in use.
type catalog struct {
	Files     []File                  `json:"files"`
	Snapshots map[string]catalogEntry `json:"snapshots"` // by name
}

type catalogEntry struct {
	Blobs []string `json:"files"`
}

func (c *catalog) add(snapshot string, files []File) {
	var entry catalogEntry
	for _, file := range files {
		entry.Blobs = append(entry.Blobs, file.Blob)
	}
	if c.Snapshots == nil {
		c.Snapshots = map[string]catalogEntry{}
	}
	c.Files, c.Snapshots[snapshot] = append(c.Files, files...), entry
}

// readCatalog returns the catalog that r has for a shard. It rebuilds a damaged one from the
// snapshots that are still whole, so that old damage does not stop a new build.
func (w *Writer) readCatalog(ctx context.Context, r *root, index string, shard int) (*catalog, error) {
	dir, ids := dirOf(index, shard), r.Indices[index].Catalogs
	if shard >= len(ids) {
		return new(catalog), nil
	}
	c := new(catalog)
	if _, err := catalogFormat.read(ctx, w.store, dir.catalog(ids[shard]), c); !isDamage(err) {
		return c, err
	}
	c = new(catalog)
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
