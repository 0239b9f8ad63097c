package export

import (
	"context"
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/shardsmith/shardsmith/index/mapping"
	"github.com/shardsmith/shardsmith/snapshot"
	"github.com/shardsmith/shardsmith/snapshot/repository"
	"github.com/shardsmith/shardsmith/snapshot/store"
)

// Stored is some indices of a snapshot.
type Stored struct {
	Indices []*repository.IndexManifest

	store    store.Store
	manifest *repository.Manifest
	several  bool // were asked for
}

// OpenStored looks up an index, or those that match a list of patterns, in a snapshot. Both default as
// in [repository.Find].
func OpenStored(ctx context.Context, st store.Store, snapshotName, name string) (_ *Stored, err error) {
	s := &Stored{store: st, several: isPattern(name)}
	if !s.several {
		if s.manifest, err = repository.Find(ctx, st, snapshotName, name); err != nil {
			return nil, err
		}
		x, err := s.manifest.Index(name)
		s.Indices = append(s.Indices, x)
		return s, err
	}
	if s.manifest, err = repository.Find(ctx, st, snapshotName, ""); err != nil {
		return nil, fmt.Errorf("a pattern or a list is looked up in one snapshot: %w", err)
	}
	for pattern := range strings.SplitSeq(name, ",") {
		found := false
		for i := range s.manifest.Indices {
			if x := &s.manifest.Indices[i]; matches(pattern, x.Name) {
				if found = true; !slices.Contains(s.Indices, x) {
					s.Indices = append(s.Indices, x)
				}
			}
		}
		if !found {
			return nil, fmt.Errorf("snapshot %q has no index that matches %q", s.manifest.Snapshot, pattern)
		}
	}
	return s, nil
}

func isPattern(name string) bool { return strings.ContainsAny(name, "*,") }

// matches leaves out a name that starts with a dot, as a cluster's own do, unless the pattern does too.
func matches(pattern, name string) bool {
	ok, _ := path.Match(strings.ReplaceAll(pattern, "[", `\[`), name)
	return ok && strings.HasPrefix(pattern, ".") == strings.HasPrefix(name, ".")
}

// Config returns the create-index body for an index like one of Indices.
func (s *Stored) Config(index string) (*mapping.UncheckedConfig, error) {
	x, err := s.manifest.Index(index)
	if err != nil {
		return nil, err
	}
	return configOf(x.Name, x.Config, x.RoutingShards)
}

// Documents writes some of the splits that opts cuts each index into, or with nil all of it.
// The lines name their index if a pattern or a list was asked for.
func (s *Stored) Documents(ctx context.Context, opts snapshot.ScanOptions, splits []int, write Write) error {
	if splits == nil {
		opts.Splits, splits = 1, []int{0}
	}
	for _, x := range s.Indices {
		var index []byte
		if opts.Index = x.Name; s.several {
			index = []byte(x.Name)
		}
		encode := func(block []byte, d *snapshot.Document) ([]byte, error) { return appendLine(block, index, d) }
		for _, opts.Split = range splits {
			if err := snapshot.Scan(ctx, s.store, s.manifest, opts, encode, write); err != nil {
				return err
			}
		}
	}
	return nil
}
