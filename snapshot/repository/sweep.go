package repository

import (
	"context"
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"
	"time"

	"github.com/shardsmith/shardsmith/snapshot/store"
)

// sweep is the removal of leftovers.
type sweep struct {
	blobs   []string
	uploads []store.Upload
	owners  map[string]bool // of both
	// uploadsErr says why the store does not list its uploads, which need not hold up the rest.
	uploadsErr error
}

// ownerOfStray groups the blobs that stay or go together. A temporary one is by itself.
func ownerOfStray(name string) string {
	if strings.HasPrefix(name, store.TempPrefix) || strings.HasPrefix(path.Base(name), store.TempPrefix) {
		return name
	}
	return ownerOfBlob(path.Base(name))
}

// survey finds the leftovers, and counts in result all that goes if only some snapshots are kept. An owner's
// unneeded blobs are leftovers once its snapshot is published, or once it has written nothing for abandonAfter.
func (r *reader) survey(ctx context.Context, kept []rootSnapshot, abandonAfter time.Duration, result *Pruned) (*sweep, error) {
	needed, err := r.neededBlobs(ctx, kept)
	if err != nil {
		return nil, err
	}
	blobs, err := disposableBlobs(ctx, r.store)
	if err != nil {
		return nil, err
	}
	if err := r.checkRootNotLost(blobs); err != nil {
		return nil, err
	}
	s := &sweep{owners: map[string]bool{}}
	var uploads []store.Upload
	if staged, ok := r.store.(store.Staged); ok {
		uploads, s.uploadsErr = staged.Unfinished(ctx)
		uploads = slices.DeleteFunc(uploads, func(u store.Upload) bool { return !isDisposable(u.Name) })
	}

	doomed, published := map[string]bool{}, map[string]bool{}
	for _, snapshot := range r.Snapshots {
		if published[ownerOf(snapshot.UUID)] = true; slices.Contains(result.Deleted, snapshot.Name) {
			own, _ := r.neededBlobs(ctx, []rootSnapshot{snapshot}) // those of a damaged one count as leftovers
			maps.Copy(doomed, own)
		}
	}
	lastWrite := map[string]time.Time{}
	noteWrite := func(name string, at time.Time) {
		if owner := ownerOfStray(name); needed[name] || doomed[name] {
			published[owner] = true
		} else if at.After(lastWrite[owner]) {
			lastWrite[owner] = at
		}
	}
	for _, blob := range blobs {
		noteWrite(blob.Name, blob.Modified)
	}
	for _, upload := range uploads {
		noteWrite(upload.Name, upload.Began)
	}
	isOver := func(owner string) bool {
		return published[owner] || abandonAfter < 0 || time.Since(lastWrite[owner]) > abandonAfter
	}

	spared := map[string]Tally{}
	for _, blob := range blobs {
		switch owner := ownerOfStray(blob.Name); {
		case needed[blob.Name]:
		case doomed[blob.Name]:
			result.Freed.add(blob)
		case isOver(owner):
			result.Leftovers.add(blob)
			s.blobs, s.owners[owner] = append(s.blobs, blob.Name), true
		default:
			tally := spared[owner]
			tally.add(blob)
			spared[owner] = tally
		}
	}
	for _, upload := range uploads {
		if owner := ownerOfStray(upload.Name); isOver(owner) {
			s.uploads, s.owners[owner] = append(s.uploads, upload), true
		}
	}
	leases, err := Leases(ctx, r.store)
	result.Uploads, result.Spared = len(s.uploads), []UnfinishedBuild{}
	for _, lease := range leases {
		if tally, ok := spared[lease.ID]; ok {
			result.Spared = append(result.Spared, UnfinishedBuild{lease.Snapshot, lastWrite[lease.ID].UTC(), tally})
		}
	}
	return s, err
}

// checkRootNotLost fails if there is no root, although a build has ended.
func (r *reader) checkRootNotLost(blobs []store.Entry) error {
	if r.generation >= 0 {
		return nil
	}
	for _, blob := range blobs {
		isLease := func(other store.Entry) bool { return other.Name == leaseBlob(ownerOfStray(blob.Name)) }
		if strings.HasSuffix(blob.Name, manifestSuffix) && !slices.ContainsFunc(blobs, isLease) {
			return fmt.Errorf("the repository %s has %s but no root, index-N: it is damaged, or still being copied", r.store, blob.Name)
		}
	}
	return nil
}

// run ends the owners' leases, and then adds a root. A commit checks its leases between reading a root and
// adding the next. So each owner either has its snapshot in that root, or can never publish one.
func (s *sweep) run(ctx context.Context, st store.Store) error {
	if len(s.owners) == 0 {
		return nil
	}
	if err := revoke(ctx, st, s.owners); err != nil {
		return err
	}
	err := (&Writer{store: st, blobs: map[string]bool{}}).publish(ctx, func(ctx context.Context) (*root, error) {
		r, _, err := readRoot(ctx, st) // there may be no blob left at all
		if err != nil {
			return nil, err
		}
		r.Snapshots = append([]rootSnapshot{}, r.Snapshots...) // servers need the list, even if it is empty
		return r, r.checkOurs(st)
	})
	if err != nil {
		return err
	}
	r, err := openOurs(ctx, st)
	if err != nil {
		return err
	}
	needed, err := r.neededBlobs(ctx, r.Snapshots)
	if err == nil {
		err = removeBlobs(ctx, st, slices.DeleteFunc(s.blobs, func(name string) bool { return needed[name] }))
	}
	for i := 0; err == nil && i < len(s.uploads); i++ {
		err = s.uploads[i].Abort(ctx)
	}
	return err
}
