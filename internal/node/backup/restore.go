package backup

import (
	"context"
	"errors"
	"maps"
	"net/http"
	"time"

	"github.com/shardsmith/shardsmith/index"
	"github.com/shardsmith/shardsmith/internal/failure"
	"github.com/shardsmith/shardsmith/internal/meta"
	"github.com/shardsmith/shardsmith/internal/meta/disk"
	"github.com/shardsmith/shardsmith/internal/node"
	"github.com/shardsmith/shardsmith/snapshot"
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

func (j *Job) restoreError(format string, args ...any) error {
	return failure.New(http.StatusInternalServerError, "snapshot_restore_exception", "[%s:%s] "+format, append([]any{j.repository, j.snapshot}, args...)...)
}

// Restored returns the indices that a restore makes.
func (j *Job) Restored() (indices []*meta.Index) {
	for _, f := range j.fillings {
		indices = append(indices, f.Index)
	}
	return indices
}

// restoration is a job that restores.
type restoration struct {
	*Job
	node     *node.Node
	store    store.Store
	request  RestoreRequest
	from     *Snapshot
	global   *meta.State       // unless it is nil, it is restored too
	replaced map[string]string // the UUIDs of the closed indices that make way, by name
}

// Restore starts a restore. Its indices come into the state together, once all are whole. If it fails, nothing has changed.
func (s *Service) Restore(ctx context.Context, request RestoreRequest) (*Job, error) {
	st, err := s.open(request.Repository, false)
	if err != nil {
		return nil, err
	}
	from, err := find(ctx, st, request.Repository, request.Snapshot)
	if e, ok := errors.AsType[*failure.Error](err); ok && e.Status == http.StatusNotFound {
		return nil, (&Job{repository: request.Repository, snapshot: request.Snapshot}).restoreError("snapshot does not exist")
	} else if err != nil {
		return nil, err
	}
	r, err := plan(ctx, s.node, st, from, request)
	if err != nil {
		return nil, err
	}
	return r.Job, s.start(r.Job, func(ctx context.Context) error {
		if err := r.run(ctx, r.fillings); err != nil {
			return explain(err, "snapshot_restore_exception", r.repository+":"+r.snapshot)
		}
		s.remember(r.fillings)
		return nil
	})
}

// plan checks all that can be known before any shard is read.
func plan(ctx context.Context, n *node.Node, st store.Store, from *Snapshot, request RestoreRequest) (_ *restoration, err error) {
	r := &restoration{Job: &Job{repository: from.Repository, snapshot: from.Snapshot}, node: n, store: st, request: request, replaced: map[string]string{}}
	if r.from, err = from.Only(request.Indices, request.IgnoreUnavailable); err != nil {
		return nil, err
	}
	if failures := r.from.Failures(); len(failures) > 0 {
		return nil, r.restoreError("shard [%d] of index [%s] cannot be restored: %s", failures[0].Shard, failures[0].Index, failures[0].Reason)
	}
	if request.GlobalState {
		if from.Origin != nil && from.Origin.GlobalState {
			return nil, r.restoreError("the global state of a snapshot that another server took cannot be restored")
		}
		if from.Global == nil {
			return nil, r.restoreError("cannot restore global state since the snapshot was created without global state")
		}
		if r.global, err = disk.DecodeGlobal(from.Global); err != nil {
			return nil, r.restoreError("its global state cannot be read: %v", err)
		}
	}
	state, sources := n.Meta.State(), map[string]string{}
	r.fillings = []*Filling{}
	for i := range r.from.Indices {
		f := &Filling{Repository: r.repository, Snapshot: r.snapshot, Source: &r.from.Indices[i], Started: time.Now()}
		if f.Index, err = r.define(f.Source); err != nil {
			return nil, err
		}
		name := f.Index.Name
		if other, taken := sources[name]; taken {
			return nil, r.restoreError("indices [%s] and [%s] are renamed into the same index [%s]", f.Source.Name, other, name)
		}
		if old := state.Indices[name]; old != nil {
			r.replaced[name] = old.UUID
		}
		if f.Files, err = countFiles(ctx, st, from.Manifest, f.Source); err != nil {
			return nil, r.restoreError("%v", err)
		}
		sources[name], r.fillings = f.Source.Name, append(r.fillings, f)
	}
	return r, r.addTo(state.Clone())
}

// run fills the shards of one index after the other, and then adds them all.
func (r *restoration) run(ctx context.Context, left []*Filling) error {
	if len(left) == 0 {
		_, err := r.node.Meta.Update(ctx, r.addTo)
		return err
	}
	f := left[0]
	fill := func(dirs []index.Dir) error {
		var resources snapshot.Resources
		if r.from.Target == repository.Native {
			dirs = f.watch(dirs)
		} else {
			resources = snapshot.Resources{Memory: reindexMemory, Progress: f.advance}
		}
		return snapshot.Restore(ctx, r.store, r.from.Manifest, f.Source.Name, dirs, resources)
	}
	return r.node.Shards.Prepare(ctx, f.Index, fill, func() error { return r.run(ctx, left[1:]) })
}

// reindexMemory is the budget for indexing a snapshot in Lucene's format again.
const reindexMemory = 256 << 20

// addTo makes the restore's change to a state.
func (r *restoration) addTo(state *meta.State) error {
	for _, f := range r.fillings {
		x := new(*f.Index)
		if r.request.replaces {
			delete(state.Indices, x.Name)
		} else if old := state.Indices[x.Name]; old != nil {
			if err := r.checkReplacing(old, x); err != nil {
				return err
			}
			// The closed index's aliases stay, unless the snapshot defines them anew.
			x.Config = new(*x.Config)
			x.Config.Aliases = merged(old.Config.Aliases, x.Config.Aliases)
			delete(state.Indices, x.Name)
		}
		if err := state.AddIndex(x); err != nil {
			return err
		}
	}
	if g := r.global; g != nil {
		state.Templates, state.Scripts = merged(state.Templates, g.Templates), maps.Clone(g.Scripts)
		state.IndexTemplates, state.ComponentTemplates = maps.Clone(g.IndexTemplates), maps.Clone(g.ComponentTemplates)
		state.Persistent = maps.Clone(g.Persistent)
	}
	return nil
}

func merged[V any](under, over map[string]V) map[string]V {
	all := map[string]V{}
	maps.Copy(all, under)
	maps.Copy(all, over)
	return all
}

func (r *restoration) checkReplacing(old, x *meta.Index) error {
	switch have, want := old.Shards(), x.Shards(); {
	case !old.Closed || r.replaced[x.Name] != old.UUID:
		return r.restoreError("cannot restore index [%s] because an open index with same name already exists in the cluster. "+
			"Either close or delete the existing index or restore the index under a different name by providing a rename pattern and replacement name", x.Name)
	case have != want:
		return r.restoreError("cannot restore index [%s] with [%d] shards from a snapshot of an index with [%d] shards", x.Name, have, want)
	}
	return nil
}
