package backup

import (
	"context"
	"errors"
	"maps"
	"net/http"
	"slices"

	"github.com/shardsmith/shardsmith/index"
	"github.com/shardsmith/shardsmith/internal/failure"
	"github.com/shardsmith/shardsmith/internal/meta"
	"github.com/shardsmith/shardsmith/internal/meta/disk"
	"github.com/shardsmith/shardsmith/internal/node/remotes"
	"github.com/shardsmith/shardsmith/snapshot/repository"
	"github.com/shardsmith/shardsmith/snapshot/store"
)

// RestoreRequest says what is restored, and how it changes on the way.
type RestoreRequest struct {
	Repository, Snapshot           string
	Indices                        []string
	IgnoreUnavailable, GlobalState bool
	WithoutAliases                 bool
	RenameIndex, RenameAlias       Renaming
	// Settings has flat keys that start with "index.". They are set after those that match IgnoreSettings are dropped.
	Settings       map[string]any
	IgnoreSettings []string

	replaces bool // whatever indices have the names
}

func restoreError(j *meta.Job, format string, args ...any) error {
	return failure.New(http.StatusInternalServerError, "snapshot_restore_exception", "[%s] "+format, append([]any{subject(j)}, args...)...)
}

// restoration is a job that restores.
type restoration struct {
	*Job
	store   store.Store
	request RestoreRequest
	from    *Snapshot
}

// Restore starts a restore. Its indices come into the state together, once all are whole. If it fails, nothing has changed.
// In a cluster the nodes that get the primaries fill them, and it does not depend on this one.
func (s *Service) Restore(ctx context.Context, request RestoreRequest) (*Job, error) {
	st, err := s.open(request.Repository, false)
	if err != nil {
		return nil, err
	}
	from, err := find(ctx, st, request.Repository, request.Snapshot)
	if e, ok := errors.AsType[*failure.Error](err); ok && e.Status == http.StatusNotFound {
		return nil, restoreError(&meta.Job{Repository: request.Repository, Manifest: &repository.Manifest{Snapshot: request.Snapshot}}, "snapshot does not exist")
	} else if err != nil {
		return nil, err
	}
	r, err := s.plan(ctx, st, from, request)
	if err != nil {
		return nil, err
	}
	if s.node.Cluster != nil {
		for _, x := range r.Indices {
			x.Closed = true // so that it gets only primaries
		}
		return r.Job, s.edit(ctx, func(all jobs) error { return all.admit(r.Job.Job) })
	}
	return r.Job, r.start(ctx, nil, func(ctx context.Context) error {
		return explain(r.run(ctx, 0), "snapshot_restore_exception", subject(r.Job.Job))
	})
}

// plan checks all that can be known before any shard is read.
func (s *Service) plan(ctx context.Context, st store.Store, from *Snapshot, request RestoreRequest) (_ *restoration, err error) {
	r := &restoration{store: st, request: request}
	if r.from, err = from.Only(request.Indices, request.IgnoreUnavailable); err != nil {
		return nil, err
	}
	r.Job = s.newJob(meta.Restoring, from.Repository, r.from.Manifest)
	r.Manifest.Attachment, r.Replaced = nil, map[string]string{}
	if failures := r.from.Failures(); len(failures) > 0 {
		return nil, r.restoreError("shard [%d] of index [%s] cannot be restored: %s", failures[0].Shard, failures[0].Index, failures[0].Reason)
	}
	if request.GlobalState {
		if from.Origin != nil && from.Origin.GlobalState {
			return nil, r.restoreError("the global state of a snapshot that another server took cannot be restored")
		}
		if r.Global = from.Global; r.Global == nil {
			return nil, r.restoreError("cannot restore global state since the snapshot was created without global state")
		}
	}
	state := s.node.Meta.State()
	for i := range r.Manifest.Indices {
		source := &r.Manifest.Indices[i]
		x, err := r.define(source)
		if err != nil {
			return nil, err
		}
		if other := slices.Index(r.Names, x.Name); other >= 0 {
			return nil, r.restoreError("indices [%s] and [%s] are renamed into the same index [%s]", source.Name, r.Manifest.Indices[other].Name, x.Name)
		}
		if old := state.Indices[x.Name]; old != nil {
			r.Replaced[x.Name] = old.UUID
		}
		files, err := countFiles(ctx, st, from.Manifest, source)
		if err != nil {
			return nil, r.restoreError("%v", err)
		}
		r.Names, r.Indices, r.Files = append(r.Names, x.Name), append(r.Indices, x), append(r.Files, files)
	}
	return r, r.addTo(state.Clone())
}

func (r *restoration) restoreError(format string, args ...any) error {
	return restoreError(r.Job.Job, format, args...)
}

// run has a lone node fill the shards of one index after the other, from a place on, and then add them all.
func (r *restoration) run(ctx context.Context, at int) error {
	s := r.service
	if at == len(r.Indices) {
		_, err := s.node.Meta.Update(ctx, r.addTo)
		return err
	}
	f := &filling{job: r.Job.Job, at: at}
	fill := func(dirs []index.Dir) error { return s.fill(ctx, r.store, f, dirs) }
	return s.node.Host().Prepare(ctx, r.Indices[at], fill, func() error {
		f.end() // now that they are open
		return r.run(ctx, at+1)
	})
}

func (r *restoration) addTo(state *meta.State) error {
	if r.request.replaces {
		for _, name := range r.Names {
			delete(state.Indices, name)
		}
	}
	return addRestored(state, r.Job.Job)
}

// addRestored makes a restore's change to a state.
func addRestored(state *meta.State, j *meta.Job) error {
	before := state.Clone()
	before.Freeze()
	if err := checkStreams(before, j); err != nil {
		return err
	}
	for _, x := range j.Indices {
		x = new(*x)
		x.Closed = false
		if d := before.StreamOf(x); d != nil { // which is closed, and keeps its aliases
			x.Config = new(*x.Config)
			x.Config.Aliases = d.OlderAliases()
		}
		if old := state.Indices[x.Name]; old != nil {
			if err := checkReplacing(j, old, x); err != nil {
				return err
			}
			// The closed index's aliases stay, unless the snapshot defines them anew.
			x.Config = new(*x.Config)
			x.Config.Aliases = merged(old.Config.Aliases, x.Config.Aliases)
			if old.Backs != nil { // so does its place in a stream
				x.Backs, x.Rollovers, x.Config.Aliases = old.Backs, old.Rollovers, old.Config.Aliases
			}
			delete(state.Indices, x.Name)
		}
		if err := state.AddIndex(x); err != nil {
			return err
		}
	}
	if j.Global == nil {
		return nil
	}
	g, err := disk.DecodeGlobal(j.Global)
	if err != nil {
		return restoreError(j, "its global state cannot be read: %v", err)
	}
	state.Templates, state.Scripts, state.Persistent = merged(state.Templates, g.Templates), g.Scripts, remotes.Replace(g.Persistent, state.Persistent)
	if err := state.ReplaceTemplates(g); err != nil {
		return restoreError(j, "its global state would replace the templates, but %v", err)
	}
	state.Lifecycle.Restore(g.Lifecycle, j.Started)
	return nil
}

func merged[V any](under, over map[string]V) map[string]V {
	all := map[string]V{}
	maps.Copy(all, under)
	maps.Copy(all, over)
	return all
}

func checkReplacing(j *meta.Job, old, x *meta.Index) error {
	switch have, want := old.Shards(), x.Shards(); {
	case !old.Closed || j.Replaced[x.Name] != old.UUID:
		return restoreError(j, "cannot restore index [%s] because an open index with same name already exists in the cluster. "+
			"Either close or delete the existing index or restore the index under a different name by providing a rename pattern and replacement name", x.Name)
	case have != want:
		return restoreError(j, "cannot restore index [%s] with [%d] shards from a snapshot of an index with [%d] shards", x.Name, have, want)
	}
	return nil
}
