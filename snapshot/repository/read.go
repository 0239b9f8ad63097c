package repository

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/shardsmith/shardsmith/snapshot/store"
)

// ErrNotFound matches the errors about a repository, snapshot or index that does not exist.
var ErrNotFound = errors.New("not found")

type notFoundError struct{ error }

func (notFoundError) Is(target error) bool { return target == ErrNotFound }

func (e notFoundError) Unwrap() error { return e.error }

// ErrNoRepository is the kind of [ErrNotFound] in which a store holds no repository at all.
var ErrNoRepository = errors.New("there is no repository")

func notFound(format string, args ...any) error { return notFoundError{fmt.Errorf(format, args...)} }

// reader is a repository at one generation. Its root lists only the snapshots that we built.
type reader struct {
	store store.Store
	*root
}

func open(ctx context.Context, st store.Store) (*reader, error) {
	r, top, err := readRoot(ctx, st)
	if err != nil {
		return nil, err
	}
	if top == nil || r.generation < 0 && slices.ContainsFunc(top, isStranger) {
		return nil, notFound("%w at %s", ErrNoRepository, st)
	}
	rd := &reader{st, r}
	if r.foreign {
		return rd, rd.keepOurSnapshots(ctx, top)
	}
	return rd, nil
}

// keepOurSnapshots drops the snapshots that a server added, and restores the order that it lost.
func (r *reader) keepOurSnapshots(ctx context.Context, top []store.Entry) error {
	r.Snapshots = slices.DeleteFunc(r.Snapshots, func(s rootSnapshot) bool {
		return !slices.ContainsFunc(top, func(e store.Entry) bool { return e.Name == manifestBlob(s.UUID) })
	})
	if len(r.Snapshots) == 0 {
		return notFound("a server wrote the repository %s, and shardsmith built none of its snapshots", r.store)
	}
	times := map[string]int64{}
	for _, s := range r.Snapshots {
		if m, err := r.manifest(ctx, s); err == nil { // whoever needs a damaged one will hear of it
			times[s.UUID] = m.Time.UnixMilli()
		}
	}
	slices.SortStableFunc(r.Snapshots, func(a, b rootSnapshot) int { return cmp.Compare(times[a.UUID], times[b.UUID]) })
	return nil
}

func (r *reader) manifest(ctx context.Context, s rootSnapshot) (*Manifest, error) {
	m := new(Manifest)
	if _, err := manifestFormat.read(ctx, r.store, manifestBlob(s.UUID), m); err != nil {
		return nil, fmt.Errorf("snapshot %q in %s: its manifest %s is %w", s.Name, r.store, manifestBlob(s.UUID), err)
	}
	return m, nil
}

// named returns the snapshot of that name, or all of them if name is empty.
func (r *reader) named(name string) ([]rootSnapshot, error) {
	if len(r.Snapshots) == 0 {
		return nil, notFound("the repository %s has no snapshots", r.store)
	}
	if name == "" {
		return r.Snapshots, nil
	}
	s, ok := r.snapshot(name)
	if !ok {
		return nil, notFound("the repository %s has no snapshot %q; its newest is %q",
			r.store, name, r.Snapshots[len(r.Snapshots)-1].Name)
	}
	return []rootSnapshot{s}, nil
}

// List returns the manifest of every snapshot, oldest first. If some are damaged, it returns the
// others along with the error.
func List(ctx context.Context, st store.Store) ([]*Manifest, error) {
	r, err := open(ctx, st)
	if err != nil {
		return nil, err
	}
	manifests := []*Manifest{}
	var faults []error
	for _, s := range r.Snapshots {
		if m, err := r.manifest(ctx, s); err != nil {
			faults = append(faults, err)
		} else {
			manifests = append(manifests, m)
		}
	}
	return manifests, errors.Join(faults...)
}

// Find returns the manifest of a snapshot, which must hold index unless that is empty. The snapshot
// defaults to the newest that holds the index. With neither name it is the newest of all, provided
// that this holds every index in the repository; otherwise it is unclear which is meant.
func Find(ctx context.Context, st store.Store, snapshot, index string) (*Manifest, error) {
	r, err := open(ctx, st)
	if err != nil {
		return nil, err
	}
	candidates, err := r.named(snapshot)
	if err != nil {
		return nil, err
	}
	held := map[string]bool{}
	for name, entry := range r.Indices {
		if slices.ContainsFunc(candidates, func(s rootSnapshot) bool { return slices.Contains(entry.Snapshots, s.UUID) }) {
			held[name] = true
		}
	}
	names := strings.Join(slices.Sorted(maps.Keys(held)), ", ")
	if index == "" {
		m, err := r.manifest(ctx, candidates[len(candidates)-1])
		if err == nil && len(m.Indices) < len(held) {
			return nil, fmt.Errorf("the repository %s holds several indices (%s): name an index or a snapshot", st, names)
		}
		return m, err
	}
	for _, s := range slices.Backward(candidates) {
		if slices.Contains(r.Indices[index].Snapshots, s.UUID) {
			return r.manifest(ctx, s)
		}
	}
	if snapshot != "" {
		return nil, notFound("snapshot %q has no index %q; it holds: %s", snapshot, index, names)
	}
	return nil, notFound("the repository %s has no index %q; it holds: %s", st, index, names)
}
