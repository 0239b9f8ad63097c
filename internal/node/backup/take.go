package backup

import (
	"context"
	"encoding/json"
	"errors"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/shardsmith/shardsmith/internal/failure"
	"github.com/shardsmith/shardsmith/internal/member"
	"github.com/shardsmith/shardsmith/internal/meta"
	"github.com/shardsmith/shardsmith/internal/meta/disk"
	"github.com/shardsmith/shardsmith/internal/names"
	"github.com/shardsmith/shardsmith/internal/node/remotes"
	"github.com/shardsmith/shardsmith/internal/peer"
	"github.com/shardsmith/shardsmith/internal/shards"
	"github.com/shardsmith/shardsmith/snapshot"
	"github.com/shardsmith/shardsmith/snapshot/repository"
	"github.com/shardsmith/shardsmith/snapshot/store"
)

// TakeRequest says what a snapshot is to hold.
type TakeRequest struct {
	Repository, Snapshot string
	Indices              []string
	Selection            meta.Selection
	GlobalState          bool
	// Metadata is nil, or a JSON object.
	Metadata json.RawMessage
}

// MaxMetadataBytes limits [TakeRequest.Metadata].
const MaxMetadataBytes = 1024

// Take starts a snapshot, which has all writes that were acknowledged before, and none that begin after it returns
// unless a shard has to be written again by a new primary.
func (s *Service) Take(ctx context.Context, r TakeRequest) (*Job, error) {
	if len(r.Metadata) > MaxMetadataBytes {
		return nil, failure.Validation("metadata must be smaller than 1024 bytes")
	}
	st, err := s.openFor(ctx, r.Repository, r.Snapshot, repository.Native)
	if err != nil {
		return nil, err
	}
	state := s.node.Meta.State()
	indices, err := state.Resolve(keepingWhole(backingOf(state, slices.Collect(maps.Values(state.Indices))), r.Indices), r.Selection)
	if err != nil {
		return nil, err
	}
	attached := Attached{Started: s.node.Now(), Cluster: state.ClusterUUID, Metadata: r.Metadata, Backing: backingOf(state, indices)}
	if r.GlobalState {
		kept := *state.Clone()
		kept.Repositories, kept.Builds = nil, nil
		kept.Persistent, kept.AutoFollow = remotes.Replace(kept.Persistent, nil), nil // remotes have secrets, and belong to a site
		if attached.Global, err = disk.EncodeGlobal(&kept); err != nil {
			return nil, err
		}
	}
	attachment, err := json.Marshal(attached)
	if err != nil {
		return nil, err
	}
	var outlines []repository.IndexManifest
	for _, x := range indices {
		outlines = append(outlines, repository.IndexManifest{Name: x.Name, Shards: make([]repository.ShardManifest, x.Shards())})
	}
	t := &taking{Job: s.newTaking(r.Repository, r.Snapshot, attached, outlines), indices: indices, where: s.locate(indices)}
	return t.Job, t.startTaking(ctx, t.hold, func(ctx context.Context) (*repository.Manifest, error) {
		return snapshot.TakeWith(ctx, st, r.Snapshot, attachment, t.write)
	})
}

// taking is a job that takes a snapshot of live indices. The node of each primary writes its own shards, and this one commits.
type taking struct {
	*Job
	indices []*meta.Index
	where   whereabouts
}

// holdPatience is how long a request for a snapshot waits for a shard to have a primary.
const holdPatience = 10 * time.Second

func (t *taking) hold(ctx context.Context) error {
	return t.service.onPrimaries(member.WithPatience(ctx, holdPatience), t.where, func(ctx context.Context, node string, ids []shards.ID) error {
		return t.service.askHold(ctx, node, &shardsRequest{Job: t.ID, Shards: ids}, &peer.None{})
	})
}

// write describes each index by the latest version that a node has seen, which has the fields of all its shards.
func (t *taking) write(ctx context.Context, repo *repository.Writer) ([]repository.IndexSpec, error) {
	var mu sync.Mutex
	latest, receipts := copies{}, map[shards.ID]repository.Receipt{}
	err := t.service.onPrimaries(ctx, t.where, func(ctx context.Context, node string, ids []shards.ID) error {
		var written copies
		if err := t.service.askCopy(ctx, node, &shardsRequest{t.ID, t.Repository, repo.Lease().ID, ids}, &written); err != nil {
			return err
		}
		mu.Lock()
		defer mu.Unlock()
		for _, id := range ids {
			x := written[id.Index]
			if receipts[id] = x.Spec.Shards[id.Shard]; x.Version >= latest[id.Index].Version {
				latest[id.Index] = x
			}
			repo.Adopt(receipts[id])
		}
		return nil
	})
	if err != nil {
		return nil, err
	}
	specs := make([]repository.IndexSpec, len(t.indices))
	for i, x := range t.indices {
		specs[i] = latest[x.UUID].Spec
		for number := range specs[i].Shards {
			specs[i].Shards[number] = receipts[shards.ID{Index: x.UUID, Shard: number}]
		}
	}
	return specs, nil
}

// openFor opens a repository, and checks that it would take a snapshot.
func (s *Service) openFor(ctx context.Context, repo, name string, target repository.Target) (store.Store, error) {
	st, err := s.open(repo, true)
	if err != nil {
		return nil, err
	}
	if err := names.CheckSnapshot(name); err != nil {
		return nil, invalidName(repo, name, err.Error())
	}
	trial, err := repository.Begin(ctx, st, name, target)
	if errors.Is(err, repository.ErrNameTaken) {
		return nil, invalidName(repo, name, "snapshot with the same name already exists")
	} else if err != nil {
		return nil, explain(err, "repository_exception", repo)
	}
	trial.Abort()
	return st, nil
}

// newTaking returns a job whose manifest has just what a listing needs.
func (s *Service) newTaking(repo, name string, attached Attached, indices []repository.IndexManifest) *Job {
	m := &repository.Manifest{Snapshot: name, UUID: "_na_"}
	for _, x := range indices {
		m.Indices = append(m.Indices, repository.IndexManifest{Name: x.Name, Shards: x.Shards})
	}
	if attached.Global != nil {
		attached.Global = json.RawMessage("{}")
	}
	m.Attachment, _ = json.Marshal(attached) // as it has been before
	return s.newJob(meta.Taking, repo, m)
}

func (j *Job) startTaking(ctx context.Context, prepare func(context.Context) error, write func(context.Context) (*repository.Manifest, error)) error {
	return j.start(ctx, prepare, func(ctx context.Context) error {
		m, err := write(ctx)
		if err != nil {
			return explain(err, "snapshot_exception", subject(j.Job))
		}
		j.taken = describe(j.Repository, m)
		return nil
	})
}

// Clone adds a snapshot that shares the files of some indices of another.
func (s *Service) Clone(ctx context.Context, repo, source, target string, indices []string) error {
	st, err := s.open(repo, true)
	if err != nil {
		return err
	}
	from, err := find(ctx, st, repo, source)
	if err == nil {
		from, err = from.Only(indices, false)
	}
	if err == nil {
		_, err = s.openFor(ctx, repo, target, from.Target)
	}
	if err != nil {
		return err
	}
	if len(from.Indices) == 0 {
		return failure.Invalid("[%s:%s] has no index that matches %v", repo, source, indices)
	}
	from.Started, from.Metadata = s.node.Now(), nil // so the original's policy does not count it
	if from.Attachment, err = json.Marshal(from.Attached); err != nil {
		return err
	}
	j := s.newTaking(repo, target, from.Attached, from.Indices)
	err = j.startTaking(ctx, nil, func(ctx context.Context) (*repository.Manifest, error) {
		return repository.Clone(ctx, st, from.Manifest, target)
	})
	if err == nil {
		_, err = j.Wait(ctx)
	}
	return err
}
