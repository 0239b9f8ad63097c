package repository

import (
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"math"
	"slices"
	"strings"
	"sync"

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

// reader is a repository at one generation.
type reader struct {
	store store.Store
	*root
	top           []store.Entry
	manifests     map[string]bool // the blobs among top
	serverIndices sync.Map        // each IndexManifest by its blob
}

func open(ctx context.Context, st store.Store) (*reader, error) {
	r, top, err := readRoot(ctx, st)
	if err != nil {
		return nil, err
	}
	if top == nil || r.generation < 0 && slices.ContainsFunc(top, isStranger) {
		return nil, notFound("%w at %s", ErrNoRepository, st)
	}
	rd := &reader{store: st, root: r, top: top, manifests: map[string]bool{}}
	for _, entry := range top {
		rd.manifests[entry.Name] = strings.HasPrefix(entry.Name, manifestPrefix)
	}
	if r.foreign {
		return rd, rd.sortByTime(ctx)
	}
	return rd, nil
}

// sortByTime restores the order that a server has lost. A snapshot whose time cannot be read
// comes last, so that an older one is never taken for the newest.
func (r *reader) sortByTime(ctx context.Context) error {
	err := eachAtOnce(ctx, len(r.Snapshots), func(ctx context.Context, i int) error {
		s := &r.Snapshots[i]
		if s.End > 0 {
			return nil
		}
		var body snapshotBody
		_, err := snapshotFormat.read(ctx, r.store, snapshotBlob(s.UUID), &body)
		if s.End = body.Snapshot.End; isDamage(err) {
			s.End = math.MaxInt64
		} else if err != nil {
			return fmt.Errorf("cannot read the repository %s: %s is %w", r.store, snapshotBlob(s.UUID), err)
		}
		return nil
	})
	slices.SortStableFunc(r.Snapshots, r.compareAges)
	return err
}

// compareAges puts the older first. A server's clock ticks only every 200 ms, but each index lists its snapshots in order.
func (r *root) compareAges(a, b rootSnapshot) int {
	if a.End == b.End {
		for _, x := range r.Indices {
			if i, j := slices.Index(x.Snapshots, a.UUID), slices.Index(x.Snapshots, b.UUID); i >= 0 && j >= 0 {
				return cmp.Compare(i, j)
			}
		}
	}
	return cmp.Compare(a.End, b.End)
}

func (r *reader) isServers(s rootSnapshot) bool {
	return r.foreign && !r.manifests[manifestBlob(s.UUID)]
}

// describe returns a snapshot's manifest. That of a server's has only one index, unless only is
// empty, and its shards are counted only if measured is set.
func (r *reader) describe(ctx context.Context, s rootSnapshot, only string, measured bool) (*Manifest, error) {
	if !r.isServers(s) {
		return r.manifest(ctx, s)
	}
	m, err := r.outline(ctx, s, only)
	if err == nil && measured {
		err = r.measure(ctx, m)
	}
	if err != nil {
		return nil, fmt.Errorf("snapshot %q in %s: %w", s.Name, r.store, err)
	}
	return m, nil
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

// Fingerprint returns a text that is the same for two stores that hold the same snapshots. It takes only one listing.
func Fingerprint(ctx context.Context, st store.Store) (string, error) {
	top, err := st.List(ctx, "")
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return "", err
	}
	var names []string
	for _, entry := range top {
		if strings.HasPrefix(entry.Name, snapshotPrefix) {
			names = append(names, entry.Name)
		}
	}
	slices.Sort(names)
	return fmt.Sprintf("%x", sha256.Sum256([]byte(strings.Join(names, "/")))), nil
}

// List returns the manifest of every snapshot, oldest first. If some are damaged, it returns the
// others along with the error.
func List(ctx context.Context, st store.Store) ([]*Manifest, error) { return list(ctx, st, true) }

// Outlines is like [List], but does not read the shards of the snapshots that a server took, which
// takes a request for each. So their documents and bytes are not counted.
func Outlines(ctx context.Context, st store.Store) ([]*Manifest, error) { return list(ctx, st, false) }

func list(ctx context.Context, st store.Store, measured bool) ([]*Manifest, error) {
	r, err := open(ctx, st)
	if err != nil {
		return nil, err
	}
	manifests := []*Manifest{}
	var faults []error
	for _, s := range r.Snapshots {
		if m, err := r.describe(ctx, s, "", measured); err != nil {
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
// If an index is named, the manifest of a server's snapshot describes no other.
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
		m, err := r.describe(ctx, candidates[len(candidates)-1], "", true)
		if err == nil && len(m.Indices) < len(held) {
			return nil, fmt.Errorf("the repository %s holds several indices (%s): name an index or a snapshot", st, names)
		}
		return m, err
	}
	for _, s := range slices.Backward(candidates) {
		if slices.Contains(r.Indices[index].Snapshots, s.UUID) {
			return r.describe(ctx, s, index, true)
		}
	}
	if snapshot != "" {
		return nil, notFound("snapshot %q has no index %q; it holds: %s", snapshot, index, names)
	}
	return nil, notFound("the repository %s has no index %q; it holds: %s", st, index, names)
}
