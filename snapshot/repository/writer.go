package repository

import (
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/shardsmith/shardsmith/internal/names"
	"github.com/shardsmith/shardsmith/snapshot/store"
)

// Writer adds one snapshot to a repository. Nobody sees it before Commit.
type Writer struct {
	store  store.Store
	name   string
	uuid   string
	target Target
	claims release
	start  time.Time
	first  *root // as the snapshot began

	mu         sync.Mutex
	blobs      map[string]bool // what this build has created, and may still remove
	committing bool
	aborted    bool
}

// ErrNameTaken matches the error about a snapshot name that is in use.
var ErrNameTaken = errors.New("choose another name")

// Begin starts a snapshot. It checks all that can be known before any data is read: the name is
// valid and unused, and the repository is writable and either empty or ours, for the same product.
func Begin(ctx context.Context, st store.Store, name string, target Target) (*Writer, error) {
	if err := target.Check(); err != nil {
		return nil, err
	}
	if err := names.CheckSnapshot(name); err != nil {
		return nil, err
	}
	lease := Lease{ID: ownerOf(newID()), Snapshot: name, Target: target, Start: time.Now()}
	w, err := newWriter(ctx, st, lease)
	if err != nil {
		return nil, err
	}
	data, err := leaseFormat.encode(lease)
	if err == nil {
		w.blobs[leaseBlob(lease.ID)] = true
		err = st.PutIfAbsent(ctx, leaseBlob(lease.ID), data)
	}
	if err != nil {
		w.Abort()
		return nil, fmt.Errorf("cannot write to the repository %s: %w", st, err)
	}
	return w, nil
}

func newWriter(ctx context.Context, st store.Store, lease Lease) (w *Writer, err error) {
	w = &Writer{store: st, name: lease.Snapshot, uuid: newOwnedID(lease.ID), target: lease.Target, start: lease.Start, blobs: map[string]bool{}}
	if w.claims, err = w.target.release(); err != nil {
		return nil, err
	}
	if w.first, err = w.rootToExtend(ctx); err != nil {
		return nil, err
	}
	return w, nil
}

// rootToExtend returns the newest root, if this snapshot may be added to it.
func (w *Writer) rootToExtend(ctx context.Context) (*root, error) {
	r, top, err := readRoot(ctx, w.store)
	if err != nil {
		return nil, err
	}
	if r.generation < 0 {
		if i := slices.IndexFunc(top, isStranger); i >= 0 {
			return nil, fmt.Errorf("%s is not a repository, and not empty either (it holds %q): choose an empty or new folder",
				w.store, top[i].Name)
		}
		return r, nil
	}
	if r.foreign {
		return nil, fmt.Errorf("a server has written to the repository %s, and a repository must have one writer: "+
			"build into another, and let clusters register it read-only", w.store)
	}
	if len(r.Snapshots) > 0 && r.target() != w.target.Product() {
		return nil, fmt.Errorf("the repository %s holds snapshots for %s, and cannot hold any for %s: build for that target, or into another repository",
			w.store, r.target(), w.target.Product())
	}
	if _, taken := r.snapshot(w.name); taken {
		return nil, fmt.Errorf("the repository %s already has a snapshot %q: %w", w.store, w.name, ErrNameTaken)
	}
	return r, nil
}

// isStranger reports whether neither an unfinished first build nor the system put entry there.
func isStranger(entry store.Entry) bool {
	if entry.Dir {
		return entry.Name != indicesDir && entry.Name != "lost+found" && !strings.HasPrefix(entry.Name, store.TempPrefix)
	}
	for _, prefix := range []string{".", store.TempPrefix, manifestPrefix, snapshotPrefix, metadataPrefix} {
		if strings.HasPrefix(entry.Name, prefix) {
			return false
		}
	}
	return true
}

var errAborted = errors.New("the snapshot was aborted")

// create starts a blob that Abort will remove.
func (w *Writer) create(ctx context.Context, name string) (io.WriteCloser, error) {
	blob, err := w.store.Create(ctx, name)
	w.mu.Lock()
	w.blobs[name] = true // a failed call may have left something too
	aborted := w.aborted
	w.mu.Unlock()
	if err == nil && aborted {
		_ = blob.Close()
		w.remove([]string{name})
		return nil, errAborted
	}
	return blob, err
}

// put writes a metadata blob.
func (w *Writer) put(ctx context.Context, name string, f format, v any) error {
	data, err := f.encode(v)
	if err != nil {
		return err
	}
	blob, err := w.create(ctx, name)
	if err != nil {
		return err
	}
	_, err = blob.Write(data)
	return errors.Join(err, blob.Close())
}

// Abort removes what this build has written, as far as the store allows. It does nothing once the
// snapshot is published, or may be, so it can be deferred. It never touches a blob that it shares.
func (w *Writer) Abort() {
	w.mu.Lock()
	w.aborted = true
	w.mu.Unlock()
	w.remove(w.created())
}

func (w *Writer) created() []string {
	w.mu.Lock()
	defer w.mu.Unlock()
	return slices.Collect(maps.Keys(w.blobs))
}

// cleanUpTime bounds the removal of blobs, which outlives the context of the build.
const cleanUpTime = time.Minute

// remove deletes blobs that no root refers to. One that stays costs only space.
func (w *Writer) remove(names []string) {
	ctx, cancel := context.WithTimeout(context.Background(), cleanUpTime)
	defer cancel()
	w.mu.Lock()
	for _, name := range names {
		delete(w.blobs, name)
	}
	w.mu.Unlock()
	_ = removeBlobs(ctx, w.store, names)
}

// removeBlobs goes on after an error, and returns the first.
func removeBlobs(ctx context.Context, st store.Store, names []string) error {
	var group errgroup.Group
	group.SetLimit(concurrentCalls)
	for _, name := range names {
		group.Go(func() error { return st.Delete(ctx, name) })
	}
	return group.Wait()
}
