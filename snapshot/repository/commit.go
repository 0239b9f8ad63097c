package repository

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"path"
	"slices"
	"strings"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/shardsmith/shardsmith/snapshot/store"
)

// commitAttempts is how many other builders may publish first before a commit gives up.
const commitAttempts = 100

// Commit makes every blob durable and then publishes the snapshot. It can be called once.
func (w *Writer) Commit(ctx context.Context, summary Summary) (*Manifest, error) {
	w.mu.Lock()
	ended := w.committing || w.aborted
	w.committing = true
	w.mu.Unlock()
	if ended {
		return nil, fmt.Errorf("snapshot %q was already committed or aborted", w.name)
	}
	m := &Manifest{Snapshot: w.name, UUID: w.uuid, Target: w.target}
	m.Began, m.Time = w.start.UTC().Truncate(time.Millisecond), time.Now().UTC().Truncate(time.Millisecond)
	err := summary.fill(m)
	if err == nil {
		err = w.writeMetadata(ctx, summary, m)
	}
	if err == nil {
		err = w.publish(ctx, func(ctx context.Context) (*root, error) { return w.nextRoot(ctx, summary, m) })
	}
	if err != nil {
		return nil, fmt.Errorf("committing snapshot %q: %w", w.name, err)
	}
	w.release(ctx, w.leasesOf(summary))
	return m, nil
}

// writeMetadata writes all that does not depend on the repository's other snapshots.
func (w *Writer) writeMetadata(ctx context.Context, summary Summary, m *Manifest) error {
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(concurrentCalls)
	group.Go(func() error { return w.put(ctx, manifestBlob(w.uuid), manifestFormat, m) })
	group.Go(func() error { return w.put(ctx, snapshotBlob(w.uuid), snapshotFormat, w.snapshotBody(m)) })
	group.Go(func() error { return w.put(ctx, metadataBlob(w.uuid), clusterFormat, clusterBody) })
	for _, spec := range summary.Indices {
		group.Go(func() error {
			return w.put(ctx, indexBlob(spec.Name, w.indexUUID(spec.Name)), indexFormat, w.indexBody(spec, m))
		})
		for _, receipt := range spec.Shards {
			group.Go(func() error { return w.writeShardMetadata(ctx, receipt) })
		}
	}
	return group.Wait()
}

// writeShardMetadata takes no receipt on trust: the files must be there.
func (w *Writer) writeShardMetadata(ctx context.Context, r Receipt) error {
	dir := dirOf(r.Index, r.Shard)
	sizes, err := listSizes(ctx, w.store, dir)
	if err != nil {
		return err
	}
	for _, file := range r.Files {
		err := sizes.check(file)
		if errors.Is(err, errMissing) && r.shares(file) {
			err = fmt.Errorf("%w: %w", err, ErrShareLost)
		}
		if err != nil {
			return fmt.Errorf("%s (%s) is %w", dir.blob(file.Blob), file.Name, err)
		}
	}
	return w.put(ctx, dir.snapshot(w.uuid), snapshotFormat, w.shardBody(r))
}

// publish adds the generation that next makes of the newest root. If another writer adds one
// first, it removes the catalogs that next has written, and starts again.
func (w *Writer) publish(ctx context.Context, next func(context.Context) (*root, error)) error {
	for range commitAttempts {
		r, err := next(ctx)
		if err != nil {
			return err
		}
		r.generation++
		if err = w.putRoot(ctx, r); errors.Is(err, fs.ErrExist) {
			w.remove(slices.DeleteFunc(w.created(), func(blob string) bool { return !strings.HasPrefix(path.Base(blob), rootPrefix) }))
			continue
		}
		if err != nil {
			return err
		}
		// An interrupt is too late now, and should not make a success look like a failure.
		ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), cleanUpTime)
		err = writeLatest(ctx, w.store, r.generation)
		cancel()
		if err != nil {
			return fmt.Errorf("the change is published, but %s, which only url repositories read, is stale: %w", latestBlob, err)
		}
		return nil
	}
	return fmt.Errorf("other builders changed the repository %s %d times in a row", w.store, commitAttempts)
}

// nextRoot returns the newest root with the snapshot added, and writes the catalogs for that.
func (w *Writer) nextRoot(ctx context.Context, summary Summary, m *Manifest) (*root, error) {
	r, err := w.rootToExtend(ctx)
	if err != nil {
		return nil, err
	}
	// After the root is read: a sweep removes leases, then adds a root, and only then removes blobs.
	for _, lease := range w.leasesOf(summary) {
		if _, err := readLease(ctx, w.store, lease); err != nil {
			return nil, err
		}
	}
	id := newOwnedID(w.uuid)
	rank := w.rankAmong(ctx, r.Snapshots, m.Time)
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(concurrentCalls)
	for _, spec := range summary.Indices {
		for shard, receipt := range spec.Shards {
			group.Go(func() error {
				c, err := w.readCatalog(ctx, r, spec.Name, shard)
				if err != nil {
					return fmt.Errorf("the catalog of index %q, shard %d is %w", spec.Name, shard, err)
				}
				if err := c.checkShared(receipt); err != nil {
					return err
				}
				c.add(w.name, receipt.Files)
				return w.put(ctx, dirOf(spec.Name, shard).catalog(id), catalogFormat, c)
			})
		}
	}
	if err := group.Wait(); err != nil {
		return nil, err
	}

	v := w.claims
	snapshot := rootSnapshot{
		Name: w.name, UUID: w.uuid, State: stateSuccess, MetadataKeys: map[string]string{},
		Version: v.rootVersion, IndexVersion: v.indexVersion,
	}
	if w.target.Product() == Elasticsearch {
		snapshot.Start, snapshot.End = w.start.UnixMilli(), m.Time.UnixMilli()
	}
	for _, spec := range summary.Indices {
		old, shards := r.Indices[spec.Name], len(spec.Shards)
		r.Indices[spec.Name] = rootIndex{
			ID:        indexID(spec.Name),
			Snapshots: append(old.Snapshots, w.uuid),
			Catalogs:  append(slices.Repeat([]string{id}, shards), old.Catalogs[min(shards, len(old.Catalogs)):]...),
		}
		// As on a server: the index's uuid, no history, and its three metadata versions.
		key := w.indexUUID(spec.Name) + "-_na_-1-1-1"
		snapshot.MetadataKeys[indexID(spec.Name)], r.MetadataIDs[key] = key, w.indexUUID(spec.Name)
	}
	r.MinVersion, r.Snapshots = v.minReader, slices.Insert(r.Snapshots, rank, snapshot)
	return r, nil
}

// rankAmong returns the snapshot's place: before those that began later and have overtaken it, since their data is newer.
// One that seems to end in the future has another clock, and so does not count.
func (w *Writer) rankAmong(ctx context.Context, others []rootSnapshot, now time.Time) int {
	for i, other := range slices.Backward(others) {
		var body snapshotBody
		_, err := snapshotFormat.read(ctx, w.store, snapshotBlob(other.UUID), &body)
		if err != nil || body.Snapshot.Start <= w.start.UnixMilli() || body.Snapshot.End > now.UnixMilli() {
			return i + 1
		}
	}
	return 0
}

// putRoot syncs this build's blobs and writes r. The error matches fs.ErrExist if r came second.
func (w *Writer) putRoot(ctx context.Context, r *root) error {
	data, err := r.encode()
	if err != nil {
		return err
	}
	// From here the blobs are out of Abort's reach, unless it is certain that no root names them.
	w.mu.Lock()
	blobs, aborted := w.blobs, w.aborted
	w.blobs = map[string]bool{}
	w.mu.Unlock()
	giveBack := func(err error) error {
		w.mu.Lock()
		defer w.mu.Unlock()
		maps.Copy(w.blobs, blobs)
		return err
	}
	if aborted {
		return giveBack(errAborted)
	}
	if err := w.store.Sync(ctx, slices.Collect(maps.Keys(blobs))); err != nil {
		return giveBack(err)
	}
	err = w.store.PutIfAbsent(ctx, rootBlob(r.generation), data)
	if errors.Is(err, fs.ErrExist) {
		// A store that retries after a lost reply can meet its own write.
		var winner []byte
		if winner, err = store.ReadAll(ctx, w.store, rootBlob(r.generation)); err == nil && !bytes.Equal(winner, data) {
			return giveBack(fs.ErrExist)
		}
	} else if errors.Is(err, store.ErrNotWritten) {
		return giveBack(err)
	}
	if err != nil {
		return fmt.Errorf("the snapshot may or may not be published, so its blobs are kept: %w", err)
	}
	return nil
}
