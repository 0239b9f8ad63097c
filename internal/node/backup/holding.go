package backup

import (
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"sync"

	"github.com/shardsmith/shardsmith/index"
	"github.com/shardsmith/shardsmith/internal/peer"
	"github.com/shardsmith/shardsmith/internal/shards"
	"github.com/shardsmith/shardsmith/snapshot"
	"github.com/shardsmith/shardsmith/snapshot/repository"
)

// holding is a node's shards as a snapshot is to have them. It lasts as long as that job.
type holding struct {
	ended context.Context
	users sync.WaitGroup // added to only while the service has it

	mu      sync.Mutex
	indices map[string]*heldIndex // by UUID
}

// heldIndex has the readers of some shards, and the config of a version of their index.
type heldIndex struct {
	snapshot.Live
	version int64
}

// shardsRequest asks the node of some primaries for its part in a snapshot.
type shardsRequest struct {
	Job, Repository, Lease string
	Shards                 []shards.ID
}

// copies describes, by UUID, the indices of which a node has written some shards.
type copies map[string]copiedIndex

type copiedIndex struct {
	Spec    repository.IndexSpec
	Version int64
}

// AppendBinary implements [peer.Packed], as gob would need the types of settings.
func (c *copies) AppendBinary(dst []byte) ([]byte, error) {
	text, err := json.Marshal(c)
	return append(dst, text...), err
}

// ReadBinary implements [peer.Packed].
func (c *copies) ReadBinary(data []byte) error { return json.Unmarshal(data, c) }

var errLeaving = shards.Elsewhere("the node is shutting down")

// withHeld calls work with the shards of a request, as they were when its job first asked for them.
func (s *Service) withHeld(ctx context.Context, r *shardsRequest, work func(context.Context, map[string]heldIndex) error) error {
	h := s.useHolding(r.Job)
	if h == nil {
		return errLeaving
	}
	defer h.users.Done()
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	defer context.AfterFunc(h.ended, cancel)()
	held, err := h.hold(ctx, s.node.Host(), r.Shards)
	if err == nil {
		err = work(ctx, held)
	}
	if err != nil && s.ctx.Err() != nil {
		return errLeaving
	}
	return err
}

// useHolding returns that of a job with one more user, or nil if the node is stopping.
func (s *Service) useHolding(job string) *holding {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.ctx.Err() != nil {
		return nil
	}
	h := s.holdings[job]
	if h == nil {
		ended, end := context.WithCancel(s.ctx)
		h = &holding{ended: ended, indices: map[string]*heldIndex{}}
		s.holdings[job] = h
		s.running.Go(func() {
			_, _ = s.await(s.ctx, job, hasEnded) // or the node stops
			end()
			s.mu.Lock()
			delete(s.holdings, job)
			s.mu.Unlock()
			h.release()
		})
	}
	h.users.Add(1)
	return h
}

func (h *holding) release() {
	h.users.Wait()
	for _, x := range h.indices {
		for _, r := range x.Readers {
			if r != nil {
				r.Close()
			}
		}
	}
}

// hold takes the readers that it lacks, and returns the indices with just those of some shards.
func (h *holding) hold(ctx context.Context, host *shards.Host, ids []shards.ID) (map[string]heldIndex, error) {
	h.mu.Lock()
	defer h.mu.Unlock()
	lacking := map[string][]int{}
	for _, id := range ids {
		if x := h.indices[id.Index]; x == nil || x.Readers[id.Shard] == nil {
			lacking[id.Index] = append(lacking[id.Index], id.Shard)
		}
	}
	for uuid, numbers := range lacking {
		live, err := host.LatestOf(ctx, uuid, numbers)
		if err != nil {
			return nil, err
		}
		if had := h.indices[uuid]; had != nil {
			for _, number := range numbers {
				had.Readers[number] = live.Readers[number]
			}
			live.Readers = had.Readers
		}
		x := &heldIndex{Live: live}
		h.indices[uuid] = x
		described := host.Described(uuid)
		if described == nil {
			return nil, host.Missing(uuid)
		}
		x.Config, x.version = described.Config, described.Version
	}
	wanted := map[string]heldIndex{}
	for _, id := range ids {
		x, begun := wanted[id.Index]
		if !begun {
			x = *h.indices[id.Index]
			x.Readers = make([]*index.Reader, len(x.Readers))
		}
		x.Readers[id.Shard], wanted[id.Index] = h.indices[id.Index].Readers[id.Shard], x
	}
	return wanted, nil
}

func (s *Service) holdHere(ctx context.Context, r *shardsRequest, _ *peer.None) error {
	return s.withHeld(ctx, r, func(context.Context, map[string]heldIndex) error { return nil })
}

// copyHere writes shards into the repository under the lease of their snapshot. If it fails, it leaves nothing there.
func (s *Service) copyHere(ctx context.Context, r *shardsRequest, answer *copies) error {
	err := s.withHeld(ctx, r, func(ctx context.Context, held map[string]heldIndex) error {
		st, err := s.open(r.Repository, true)
		if err != nil {
			return err
		}
		repo, err := repository.Join(ctx, st, r.Lease)
		if err != nil {
			return err
		}
		defer repo.Abort()
		*answer = copies{}
		var receipts []repository.Receipt
		for _, uuid := range slices.Sorted(maps.Keys(held)) {
			spec, err := held[uuid].CopyInto(ctx, repo)
			if err != nil {
				return fmt.Errorf("index %q: %w", held[uuid].Name, err)
			}
			(*answer)[uuid], receipts = copiedIndex{spec, held[uuid].version}, append(receipts, spec.Shards...)
		}
		return repo.Keep(ctx, receipts...)
	})
	return explain(err, "snapshot_exception", r.Repository)
}
