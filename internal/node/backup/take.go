package backup

import (
	"context"
	"encoding/json"
	"errors"
	"time"

	"github.com/shardsmith/shardsmith/internal/failure"
	"github.com/shardsmith/shardsmith/internal/meta"
	"github.com/shardsmith/shardsmith/internal/meta/disk"
	"github.com/shardsmith/shardsmith/internal/names"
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

// Take starts a snapshot, which has all writes that were acknowledged before and none that begin after it returns.
func (s *Service) Take(ctx context.Context, r TakeRequest) (*Job, error) {
	if len(r.Metadata) > MaxMetadataBytes {
		return nil, failure.Validation("metadata must be smaller than 1024 bytes")
	}
	st, err := s.openFor(ctx, r.Repository, r.Snapshot, repository.Native)
	if err != nil {
		return nil, err
	}
	state := s.node.Meta.State()
	indices, err := state.Resolve(r.Indices, r.Selection)
	if err != nil {
		return nil, err
	}
	begun := &Snapshot{
		Manifest: &repository.Manifest{Snapshot: r.Snapshot, UUID: "_na_"}, Repository: r.Repository, State: InProgress,
		Attached: Attached{Started: time.Now().UTC().Truncate(time.Millisecond), Cluster: state.ClusterUUID, Metadata: r.Metadata},
	}
	if r.GlobalState {
		kept := *state.Clone()
		kept.Repositories, kept.Builds = nil, nil
		if begun.Global, err = disk.EncodeGlobal(&kept); err != nil {
			return nil, err
		}
	}
	attachment, err := json.Marshal(begun.Attached)
	if err != nil {
		return nil, err
	}
	for _, x := range indices {
		begun.Indices = append(begun.Indices, repository.IndexManifest{Name: x.Name, Shards: make([]repository.ShardManifest, x.Shards())})
	}
	lives, err := s.hold(ctx, indices)
	if err != nil {
		return nil, err
	}
	j, err := s.startTaking(begun, func(ctx context.Context) (*repository.Manifest, error) {
		defer release(lives)
		return snapshot.TakeWith(ctx, st, r.Snapshot, attachment, lives...)
	})
	if err != nil {
		release(lives)
	}
	return j, err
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

func (s *Service) hold(ctx context.Context, indices []*meta.Index) ([]snapshot.Live, error) {
	var lives []snapshot.Live
	for _, x := range indices {
		err := x.Allows(meta.Read)
		var live snapshot.Live
		if err == nil {
			live, err = s.node.Shards.Latest(ctx, x.UUID)
		}
		if err != nil {
			release(lives)
			return nil, err
		}
		lives = append(lives, live)
	}
	return lives, nil
}

func release(lives []snapshot.Live) {
	for _, live := range lives {
		for _, r := range live.Readers {
			r.Close()
		}
	}
}

func (s *Service) startTaking(begun *Snapshot, write func(context.Context) (*repository.Manifest, error)) (*Job, error) {
	j := &Job{repository: begun.Repository, snapshot: begun.Snapshot, taking: begun}
	return j, s.start(j, func(ctx context.Context) error {
		m, err := write(ctx)
		if err != nil {
			return explain(err, "snapshot_exception", j.repository+":"+j.snapshot)
		}
		j.taken = describe(j.repository, m)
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
	from.Started = time.Now().UTC().Truncate(time.Millisecond)
	if from.Attachment, err = json.Marshal(from.Attached); err != nil {
		return err
	}
	begun := *from
	begun.Manifest, begun.State = &repository.Manifest{Snapshot: target, UUID: "_na_", Indices: from.Indices}, InProgress
	j, err := s.startTaking(&begun, func(ctx context.Context) (*repository.Manifest, error) {
		return repository.Clone(ctx, st, from.Manifest, target)
	})
	if err == nil {
		_, err = j.Wait(ctx)
	}
	return err
}
