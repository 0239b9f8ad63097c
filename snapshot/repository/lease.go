package repository

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/shardsmith/shardsmith/snapshot/store"
)

// A Lease marks an unfinished build. [Begin] writes it, and the commit removes it. The ids of all of the build's blobs
// start with the lease's ID, in whichever process they are written, and [Prune] spares them for as long as any is young.
//
// A lease that is gone never comes back, and a commit checks that it is there. So a build that was
// swept away fails, and never publishes a snapshot that lacks blobs.
type Lease struct {
	ID       string    `json:"id"`
	Snapshot string    `json:"snapshot"`
	Target   Target    `json:"target"`
	Start    time.Time `json:"start"`
}

// ErrAbandoned matches the error about a build whose lease is gone.
var ErrAbandoned = errors.New("the build has ended, or was pruned as abandoned")

// Lease returns the lease under which w writes.
func (w *Writer) Lease() Lease {
	return Lease{ID: ownerOf(w.uuid), Snapshot: w.name, Target: w.target, Start: w.start}
}

// Join returns another writer for the build whose lease has that ID: for a task on another machine, or
// for a process that resumes it. Any writer can commit the receipts of all, and aborts only its own blobs.
func Join(ctx context.Context, st store.Store, id string) (*Writer, error) {
	lease, err := readLease(ctx, st, id)
	if err != nil {
		return nil, err
	}
	return newWriter(ctx, st, lease)
}

// Leases returns those of the unfinished builds, oldest first. It leaves out any that are damaged.
func Leases(ctx context.Context, st store.Store) (leases []Lease, err error) {
	ids, err := listIDs(ctx, st, leaseSuffix)
	for _, id := range ids {
		if lease, err := readLease(ctx, st, id); err == nil {
			leases = append(leases, lease)
		} else if errors.Is(err, errUnreadable) {
			return nil, err
		}
	}
	slices.SortFunc(leases, func(a, b Lease) int { return a.Start.Compare(b.Start) })
	return leases, err
}

func readLease(ctx context.Context, st store.Store, id string) (lease Lease, err error) {
	_, err = leaseFormat.read(ctx, st, leaseBlob(id), &lease)
	if errors.Is(err, errMissing) {
		return lease, fmt.Errorf("%w: %s has no %s", ErrAbandoned, st, leaseBlob(id))
	}
	if err == nil && (lease.ID != id || len(id) != ownerLength) {
		err = damaged("it is the lease of %q", lease.ID)
	}
	if err != nil {
		return lease, fmt.Errorf("%s in %s is %w", leaseBlob(id), st, err)
	}
	return lease, nil
}

// listIDs returns the ids of our blobs at the top whose names end in suffix.
func listIDs(ctx context.Context, st store.Store, suffix string) (ids []string, err error) {
	top, err := st.List(ctx, "")
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, fmt.Errorf("cannot read the repository %s: %w", st, err)
	}
	for _, entry := range top {
		rest, ours := strings.CutPrefix(entry.Name, manifestPrefix)
		if id, ok := strings.CutSuffix(rest, suffix); ours && ok {
			ids = append(ids, id)
		}
	}
	return ids, nil
}

// Keep makes the blobs of some finished shards durable, and puts them and the lease out of the reach of
// [Writer.Abort], so that another writer can commit them.
func (w *Writer) Keep(ctx context.Context, receipts ...Receipt) error {
	blobs := newBlobs(receipts)
	if err := w.store.Sync(ctx, blobs); err != nil {
		return err
	}
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.aborted {
		return errAborted
	}
	for _, blob := range append(blobs, leaseBlob(ownerOf(w.uuid))) {
		delete(w.blobs, blob)
	}
	return nil
}

// Adopt puts the blobs that another writer has kept within the reach of [Writer.Abort], for a snapshot that nobody resumes.
func (w *Writer) Adopt(receipts ...Receipt) {
	w.mu.Lock()
	defer w.mu.Unlock()
	for _, blob := range newBlobs(receipts) {
		w.blobs[blob] = true
	}
}

// newBlobs returns the whole names of those that are not shared.
func newBlobs(receipts []Receipt) (blobs []string) {
	for _, r := range receipts {
		for _, file := range r.Files {
			if !r.shares(file) {
				blobs = append(blobs, dirOf(r.Index, r.Shard).blob(file.Blob))
			}
		}
	}
	return blobs
}

// Note stores a value as JSON beside the lease, for a process that resumes the build. Like any new blob, it
// also shows that the build is alive.
func (w *Writer) Note(ctx context.Context, v any) error {
	data, err := noteFormat.encode(v)
	if err != nil {
		return err
	}
	return w.store.PutIfAbsent(ctx, noteBlob(newOwnedID(w.uuid)), data)
}

// Notes returns the notes of the build whose lease has that ID, in no order. It leaves out any that are damaged.
func Notes[T any](ctx context.Context, st store.Store, lease string) (notes []T, err error) {
	ids, err := listIDs(ctx, st, noteSuffix)
	for _, id := range ids {
		if ownerOf(id) != lease {
			continue
		}
		var note T
		if _, err := noteFormat.read(ctx, st, noteBlob(id), &note); err == nil {
			notes = append(notes, note)
		} else if !isDamage(err) {
			return nil, fmt.Errorf("%s in %s is %w", noteBlob(id), st, err)
		}
	}
	return notes, err
}

// leasesOf returns the IDs of the leases that cover a commit's new blobs.
func (w *Writer) leasesOf(summary Summary) []string {
	ids := map[string]bool{ownerOf(w.uuid): true}
	for _, spec := range summary.Indices {
		for _, receipt := range spec.Shards {
			for _, file := range receipt.Files {
				if !receipt.shares(file) {
					ids[ownerOfBlob(file.Blob)] = true
				}
			}
		}
	}
	return slices.Collect(maps.Keys(ids))
}

// release removes the leases and notes of a published build. [Prune] takes any that stay.
func (w *Writer) release(ctx context.Context, leases []string) {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), cleanUpTime)
	defer cancel()
	var blobs []string
	for _, id := range leases {
		blobs = append(blobs, leaseBlob(id))
	}
	notes, _ := listIDs(ctx, w.store, noteSuffix)
	for _, id := range notes {
		if slices.Contains(leases, ownerOf(id)) {
			blobs = append(blobs, noteBlob(id))
		}
	}
	w.remove(blobs)
}

// revoke removes the leases that some owners have, if any. A root must be added before their blobs go.
func revoke(ctx context.Context, st store.Store, owners map[string]bool) error {
	ids, err := listIDs(ctx, st, leaseSuffix)
	for _, id := range ids {
		if err == nil && owners[id] {
			err = st.Delete(ctx, leaseBlob(id))
		}
	}
	return err
}
