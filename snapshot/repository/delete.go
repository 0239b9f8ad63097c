package repository

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/shardsmith/shardsmith/snapshot/store"
)

var errNoName = errors.New("name the snapshot to delete")

// Delete removes a snapshot: first from the root, and then those of its blobs that no other
// snapshot shares. It is safe beside other writers. If it is killed in between, the blobs stay.
func Delete(ctx context.Context, st store.Store, snapshot string) error {
	if snapshot == "" {
		return errNoName
	}
	d := &deletion{Writer: &Writer{store: st, name: snapshot, blobs: map[string]bool{}}}
	defer d.Abort()
	if err := d.publish(ctx, d.nextRoot); err != nil {
		return fmt.Errorf("deleting snapshot %q: %w", snapshot, err)
	}
	// It is too late for an interrupt, and what stays is out of reach of a second call.
	if err := removeBlobs(context.WithoutCancel(ctx), st, d.unused); err != nil {
		return fmt.Errorf("snapshot %q is deleted, but some of its blobs remain: %w", snapshot, err)
	}
	return nil
}

// deletion is one call of Delete.
type deletion struct {
	*Writer
	unused []string // the blobs that the newest attempt's root has no use for
}

// nextRoot returns the newest root without the snapshot.
func (d *deletion) nextRoot(ctx context.Context) (*root, error) {
	r, err := openOurs(ctx, d.store)
	if err != nil {
		return nil, err
	}
	named, err := r.named(d.name)
	if err != nil {
		return nil, err
	}
	gone := named[0]
	d.uuid, d.unused = gone.UUID, []string{manifestBlob(gone.UUID), snapshotBlob(gone.UUID), metadataBlob(gone.UUID)}
	for name, entry := range maps.Clone(r.Indices) {
		if !slices.Contains(entry.Snapshots, gone.UUID) {
			continue
		}
		if err := d.leaveIndex(ctx, r.root, name); err != nil {
			return nil, err
		}
		key := gone.MetadataKeys[entry.ID]
		d.unused = append(d.unused, indexBlob(name, r.MetadataIDs[key]))
		delete(r.MetadataIDs, key)
	}
	r.Snapshots = slices.DeleteFunc(r.Snapshots, func(s rootSnapshot) bool { return s.UUID == gone.UUID })
	// A build that was killed as it ended has left its lease, from which another may be resuming.
	owners := map[string]bool{}
	for _, blob := range d.unused {
		owners[ownerOfStray(blob)] = true
	}
	return r.root, revoke(ctx, d.store, owners)
}

// leaveIndex takes the snapshot out of an index's catalogs, and out of its entry in r.
func (d *deletion) leaveIndex(ctx context.Context, r *root, index string) error {
	entry := r.Indices[index]
	entry.Snapshots = slices.DeleteFunc(slices.Clone(entry.Snapshots), func(uuid string) bool { return uuid == d.uuid })
	id := ""
	if len(entry.Snapshots) > 0 {
		id = newOwnedID(entry.Snapshots[len(entry.Snapshots)-1]) // so it goes with that snapshot at the latest
	}
	for shard, oldID := range entry.Catalogs {
		dir := dirOf(index, shard)
		c, err := d.readCatalog(ctx, r, index, shard)
		if err != nil {
			return fmt.Errorf("the catalog of index %q, shard %d is %w", index, shard, err)
		}
		present, err := listSizes(ctx, d.store, dir)
		if err != nil {
			return err
		}
		d.unused = append(d.unused, dir.snapshot(d.uuid), dir.catalog(oldID))
		for _, blob := range c.drop(d.name) {
			d.unused = append(d.unused, dir.blob(blob))
		}
		for name := range present {
			if strings.HasPrefix(name, rootPrefix+ownerOf(d.uuid)) {
				d.unused = append(d.unused, dir.blob(name))
			}
		}
		if id != "" {
			if err := d.put(ctx, dir.catalog(id), catalogFormat, c); err != nil {
				return err
			}
		}
	}
	entry.Catalogs = slices.Repeat([]string{id}, len(entry.Catalogs))
	if r.Indices[index] = entry; id == "" {
		delete(r.Indices, index)
	}
	return nil
}
