package repository

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/shardsmith/shardsmith/snapshot/store"
)

// DefaultAbandonAfter is how long a build may write nothing before [Prune] takes it for dead.
const DefaultAbandonAfter = 24 * time.Hour

// PruneOptions say what [Prune] removes. Without any, that is only leftovers.
type PruneOptions struct {
	// Keep, if above 0, deletes each snapshot that is not among the Keep newest of any of its indices.
	// An index without documents counts only against others like it.
	Keep int
	// Delete names snapshots to delete. They do not count among the kept.
	Delete []string
	// AbandonAfter is by default [DefaultAbandonAfter]. If it is negative, no unfinished build is spared.
	AbandonAfter time.Duration
	// DryRun changes nothing, and returns what a real run would.
	DryRun bool
}

// Pruned says what [Prune] removed, and what it left.
type Pruned struct {
	DryRun  bool     `json:"dry_run,omitempty"`
	Deleted []string `json:"deleted"` // snapshots, oldest first
	Kept    []string `json:"kept"`
	// Freed counts the blobs of the deleted snapshots, and Leftovers those that no snapshot needed.
	Freed     Tally `json:"freed"`
	Leftovers Tally `json:"leftovers"`
	// Uploads counts the unfinished uploads that were aborted.
	Uploads int `json:"aborted_uploads,omitempty"`
	// Spared has the unfinished builds that may be running, or may resume.
	Spared []UnfinishedBuild `json:"spared"`
}

// Tally counts blobs.
type Tally struct {
	Blobs int64 `json:"blobs"`
	Bytes int64 `json:"bytes"`
}

func (t *Tally) add(blob store.Entry) { t.Blobs, t.Bytes = t.Blobs+1, t.Bytes+blob.Size }

// UnfinishedBuild is one that has a [Lease].
type UnfinishedBuild struct {
	Snapshot  string    `json:"snapshot"`
	LastWrite time.Time `json:"last_write"`
	Tally
}

// Prune deletes old snapshots, and removes what killed builds, tasks and deletions have left. It is safe beside
// other writers, and can be killed and run again. It refuses a repository that a server has written to, and deletes
// by Keep only if no blob of the kept snapshots is missing. A result that comes with an error is what it set out to do.
func Prune(ctx context.Context, st store.Store, opts PruneOptions) (*Pruned, error) {
	r, err := openOurs(ctx, st)
	if err != nil {
		return nil, err
	}
	result := &Pruned{DryRun: opts.DryRun, Deleted: []string{}, Kept: []string{}}
	kept, err := r.choose(ctx, opts, result)
	if err != nil {
		return nil, err
	}
	if slices.ContainsFunc(result.Deleted, func(name string) bool { return !slices.Contains(opts.Delete, name) }) {
		for _, name := range result.Kept {
			if _, err := Check(ctx, st, name); err != nil {
				return nil, fmt.Errorf("nothing is pruned, as a snapshot that would be kept is not whole; mend it, or delete it by name: %w", err)
			}
		}
	}
	s, err := r.survey(ctx, kept, cmp.Or(opts.AbandonAfter, DefaultAbandonAfter), result)
	if err != nil {
		return nil, err
	}
	if !opts.DryRun {
		for _, name := range result.Deleted {
			if err := Delete(ctx, st, name); err != nil && !errors.Is(err, ErrNotFound) {
				return result, err
			}
		}
		if err := s.run(ctx, st); err != nil {
			return result, err
		}
	}
	return result, s.uploadsErr
}

// openOurs opens a repository in order to remove something.
func openOurs(ctx context.Context, st store.Store) (*reader, error) {
	r, err := open(ctx, st)
	if err != nil {
		return nil, err
	}
	return r, r.checkOurs(st)
}

func (r *root) checkOurs(st store.Store) error {
	if r.foreign {
		return fmt.Errorf("a server has written to the repository %s: delete snapshots and clean up through that server", st)
	}
	return nil
}

// choose returns the snapshots that stay, and names them and the others in result.
func (r *reader) choose(ctx context.Context, opts PruneOptions, result *Pruned) (kept []rootSnapshot, err error) {
	for _, name := range opts.Delete {
		if name == "" {
			return nil, errNoName
		}
		if _, err := r.named(name); err != nil {
			return nil, err
		}
	}
	// These count by index id, and snapshots without an index among themselves. An empty index, as of a failed export, displaces no full one.
	newer, newerEmpty := map[string]int{}, map[string]int{}
	for _, s := range slices.Backward(r.Snapshots) {
		stays := false
		if !slices.Contains(opts.Delete, s.Name) {
			ids := slices.Collect(maps.Keys(s.MetadataKeys))
			if ids == nil {
				ids = []string{""}
			}
			empty := r.emptyIndices(ctx, s, opts)
			for _, id := range ids {
				counts := newer
				if empty[id] {
					counts = newerEmpty
				}
				stays = stays || opts.Keep <= 0 || max(newer[id], counts[id]) < opts.Keep
				counts[id]++
			}
		}
		if stays {
			kept, result.Kept = append(kept, s), append(result.Kept, s.Name)
		} else {
			result.Deleted = append(result.Deleted, s.Name)
		}
	}
	slices.Reverse(result.Kept)
	slices.Reverse(result.Deleted)
	return kept, nil
}

// emptyIndices returns the ids of those in a snapshot that are known to have no documents, if that matters.
func (r *reader) emptyIndices(ctx context.Context, s rootSnapshot, opts PruneOptions) map[string]bool {
	if opts.Keep <= 0 {
		return nil
	}
	empty := map[string]bool{}
	if m, err := r.manifest(ctx, s); err == nil { // one that is kept is checked later
		for _, x := range m.Indices {
			empty[r.Indices[x.Name].ID] = x.Documents == 0
		}
	}
	return empty
}
