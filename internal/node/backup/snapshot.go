package backup

import (
	"context"
	"encoding/json"
	"errors"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/shardsmith/shardsmith/internal/failure"
	"github.com/shardsmith/shardsmith/internal/meta"
	"github.com/shardsmith/shardsmith/snapshot/repository"
	"github.com/shardsmith/shardsmith/snapshot/store"
)

// The states of a snapshot.
const (
	Success    = "SUCCESS"
	InProgress = "IN_PROGRESS"
	Failed     = "FAILED"
	// Partial is only that of a server's snapshot, which lacks some shards.
	Partial = "PARTIAL"
)

// Snapshot describes a snapshot. If it has failed or is under way, its manifest has only names, and empty shards.
type Snapshot struct {
	*repository.Manifest
	Attached
	Repository, State string
	// Reason says why it has failed.
	Reason string
}

// Attached is what a node keeps in the manifest of a snapshot.
type Attached struct {
	Started time.Time `json:"started"`
	// Cluster is the UUID of the one that has taken it.
	Cluster string `json:"cluster_uuid,omitempty"`
	// Metadata is the user's.
	Metadata json.RawMessage `json:"metadata,omitempty"`
	// Global, unless nil, is the global state, as package disk encodes it.
	Global json.RawMessage `json:"global_state,omitempty"`
	// Backing has the indices of its data streams, by name.
	Backing map[string]Backed `json:"backing,omitempty"`
}

func describe(repo string, m *repository.Manifest) *Snapshot {
	s := &Snapshot{Manifest: m, Attached: Attached{Started: m.Time}, Repository: repo, State: Success}
	_ = json.Unmarshal(m.Attachment, &s.Attached) // a build has none, and another program's means nothing here
	if o := m.Origin; o != nil {
		s.State, s.Reason, s.Started, s.Metadata = o.State, o.Reason, o.Started, o.Metadata
	}
	return s
}

// HasGlobalState reports whether the snapshot was taken with the global state.
func (s *Snapshot) HasGlobalState() bool {
	return s.Global != nil || s.Origin != nil && s.Origin.GlobalState
}

// ShardFailure is a shard that a server's snapshot lacks.
type ShardFailure struct {
	Index  string `json:"index"`
	Shard  int    `json:"shard_id"`
	Reason string `json:"reason"`
}

// Failures returns the shards that cannot be restored.
func (s *Snapshot) Failures() []ShardFailure {
	failures := []ShardFailure{}
	for _, x := range s.Indices {
		for number, shard := range x.Shards {
			if shard.Failure != "" {
				failures = append(failures, ShardFailure{x.Name, number, shard.Failure})
			}
		}
	}
	return failures
}

// IndexNames returns the names of the snapshot's indices.
func (s *Snapshot) IndexNames() []string {
	names := make([]string, len(s.Indices))
	for i, x := range s.Indices {
		names[i] = x.Name
	}
	return names
}

// Shards counts the snapshot's shards.
func (s *Snapshot) Shards() (count int) {
	for _, x := range s.Indices {
		count += len(x.Shards)
	}
	return count
}

// Only returns the snapshot with just the indices and data streams that some names and wildcards stand for.
func (s *Snapshot) Only(patterns []string, ignoreMissing bool) (*Snapshot, error) {
	found, missing := pick(s.IndexNames(), s.withBacking(keepingWhole(s.Backing, patterns)))
	if len(missing) > 0 && !ignoreMissing {
		return nil, failure.IndexNotFound(missing[0])
	}
	part := *s
	part.Manifest, part.Backing = new(*s.Manifest), s.onlyBacking(patterns, found)
	part.Indices = slices.DeleteFunc(slices.Clone(s.Indices), func(x repository.IndexManifest) bool { return !slices.Contains(found, x.Name) })
	return &part, nil
}

func snapshotMissing(repo, name string) error {
	return failure.New(http.StatusNotFound, "snapshot_missing_exception", "[%s:%s] is missing", repo, name)
}

func invalidName(repo, name, why string) error {
	return failure.New(http.StatusBadRequest, "invalid_snapshot_name_exception", "[%s:%s] Invalid snapshot name [%s], %s", repo, name, name, why)
}

// find returns a snapshot that has succeeded.
func find(ctx context.Context, st store.Store, repo, name string) (*Snapshot, error) {
	m, err := repository.Find(ctx, st, name, "")
	if errors.Is(err, repository.ErrNotFound) {
		return nil, snapshotMissing(repo, name)
	} else if err != nil {
		return nil, explain(err, "repository_exception", repo)
	}
	return describe(repo, m), nil
}

// unfinished returns the snapshots that are being taken, and the latest that have failed.
func (s *Service) unfinished() (found []*Snapshot) {
	for _, j := range s.jobs().where(func(j *meta.Job) bool { return j.Kind == meta.Taking }) {
		x := describe(j.Repository, j.Manifest)
		if x.State = InProgress; !j.Runs() {
			x.State, x.Reason = Failed, j.Failure.Reason
		}
		found = append(found, x)
	}
	return found
}

// Running returns the snapshots that are being taken into some repositories, or into any.
func (s *Service) Running(repositories []string) ([]*Snapshot, error) {
	repositories, err := Repositories(s.node.Meta.State(), repositories)
	return slices.DeleteFunc(s.unfinished(), func(x *Snapshot) bool {
		return x.State != InProgress || !slices.Contains(repositories, x.Repository)
	}), err
}

// List returns, oldest first, the snapshots that some names and wildcards stand for. "_current" stands for those
// that are being taken. With ignoreUnavailable, it leaves out those that are missing or damaged.
// The sizes in a server's snapshot are left to [Service.Measure].
func (s *Service) List(ctx context.Context, repo string, patterns []string, ignoreUnavailable bool) ([]*Snapshot, error) {
	st, err := s.open(repo, false)
	if err != nil {
		return nil, err
	}
	unfinished := s.unfinished() // first, so that one which ends meanwhile is not missed
	manifests, damage := repository.Outlines(ctx, st)
	if manifests == nil && !errors.Is(damage, repository.ErrNoRepository) {
		return nil, explain(damage, "repository_exception", repo)
	}
	byName, all := map[string]*Snapshot{}, []string{}
	for _, m := range manifests {
		byName[m.Snapshot], all = describe(repo, m), append(all, m.Snapshot)
	}
	var current []string
	for _, x := range unfinished {
		if x.Repository == repo && byName[x.Snapshot] == nil {
			if byName[x.Snapshot], all = x, append(all, x.Snapshot); x.State == InProgress {
				current = append(current, x.Snapshot)
			}
		}
	}
	if at := slices.Index(patterns, "_current"); at >= 0 {
		if patterns = slices.Concat(patterns[:at], current, patterns[at+1:]); len(patterns) == 0 {
			return nil, nil
		}
	}
	found, missing := pick(all, patterns)
	isWide := len(patterns) == 0 || slices.ContainsFunc(patterns, func(p string) bool { return p == "_all" || strings.Contains(p, "*") })
	switch {
	case ignoreUnavailable:
	case manifests != nil && damage != nil && (isWide || len(missing) > 0):
		return nil, explain(damage, "snapshot_exception", repo)
	case len(missing) > 0:
		return nil, snapshotMissing(repo, missing[0])
	}
	snapshots := make([]*Snapshot, len(found))
	for i, name := range found {
		snapshots[i] = byName[name]
	}
	return snapshots, nil
}

// Measure returns a listed snapshot with the sizes of its shards.
func (s *Service) Measure(ctx context.Context, snap *Snapshot) (*Snapshot, error) {
	if snap.Origin == nil {
		return snap, nil
	}
	st, err := s.open(snap.Repository, false)
	if err != nil {
		return nil, err
	}
	return find(ctx, st, snap.Repository, snap.Snapshot)
}

// CountFiles counts the files of each shard of each of a snapshot's indices. Those of an unfinished one count as none.
func (s *Service) CountFiles(ctx context.Context, snap *Snapshot) ([][]int, error) {
	st, err := s.open(snap.Repository, false)
	counts := make([][]int, len(snap.Indices))
	for i := 0; err == nil && i < len(counts); i++ {
		if counts[i] = make([]int, len(snap.Indices[i].Shards)); snap.State == Success || snap.State == Partial {
			counts[i], err = countFiles(ctx, st, snap.Manifest, &snap.Indices[i])
		}
	}
	return counts, explain(err, "snapshot_exception", snap.Repository+":"+snap.Snapshot)
}

func countFiles(ctx context.Context, st store.Store, m *repository.Manifest, x *repository.IndexManifest) ([]int, error) {
	counts := make([]int, len(x.Shards))
	for shard := range counts {
		if x.Shards[shard].Failure != "" {
			continue
		}
		files, err := repository.OpenShard(ctx, st, m, x.Name, shard)
		if err != nil {
			return nil, err
		}
		counts[shard] = len(files.Names())
	}
	return counts, nil
}

// Delete removes the snapshots that some names and wildcards stand for. It aborts those that are being taken.
func (s *Service) Delete(ctx context.Context, repo string, patterns []string) error {
	st, err := s.open(repo, true)
	if err != nil {
		return err
	}
	listed, err := s.List(ctx, repo, patterns, true)
	if err != nil {
		return err
	}
	var found []string
	for _, x := range listed {
		found = append(found, x.Snapshot)
	}
	_, unlisted := pick(found, patterns) // which are missing, or only damaged
	for _, name := range append(unlisted, found...) {
		if err := s.delete(ctx, st, repo, name); err != nil {
			return err
		}
	}
	return nil
}

func (s *Service) delete(ctx context.Context, st store.Store, repo, name string) error {
	j := s.newJob(meta.Deleting, repo, &repository.Manifest{Snapshot: name})
	takes := s.jobs().where(func(other *meta.Job) bool { return other.Kind == meta.Taking && subject(other) == subject(j.Job) })
	for _, take := range takes {
		if err := s.abort(ctx, take.ID); err != nil {
			return err
		}
	}
	err := j.start(ctx, nil, func(ctx context.Context) error { return repository.Delete(ctx, st, name) })
	if err == nil {
		_, err = j.Wait(ctx)
	}
	switch {
	case !errors.Is(err, repository.ErrNotFound):
		return explain(err, "repository_exception", repo)
	case len(takes) > 0:
		return nil
	}
	return snapshotMissing(repo, name)
}

// abort returns once a job has ended, whichever node carries it out.
func (s *Service) abort(ctx context.Context, id string) error {
	err := s.edit(ctx, func(all jobs) error {
		if all[id].Runs() {
			all[id] = new(*all[id])
			all[id].Aborted = true
		}
		return nil
	})
	if err == nil {
		_, err = s.await(ctx, id, hasEnded)
	}
	return err
}
