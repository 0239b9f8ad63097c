// Package follow answers: how does an index keep a copy of one in another cluster?
//
// The follower pulls. The node of each of its primaries asks any node of the remote cluster for a [feed], which the node
// of the leader's primary makes: pieces of its files at first, and then its operations up to the global checkpoint.
// A shard's own last sequence number says where it goes on, so nothing is stored for each write, and any failure is
// mended by starting over. The state has only which history a shard is part of, and on the leader's side the leases.
package follow

import (
	"context"
	"sync"
	"sync/atomic"
	"time"

	"github.com/shardsmith/shardsmith/internal/meta"
	"github.com/shardsmith/shardsmith/internal/node"
	"github.com/shardsmith/shardsmith/internal/node/remotes"
	"github.com/shardsmith/shardsmith/internal/parallel"
	"github.com/shardsmith/shardsmith/internal/peer"
	"github.com/shardsmith/shardsmith/internal/shards"
)

// Service carries out a node's part on both sides. It is safe for concurrent use.
type Service struct {
	// Remotes talks to the other clusters.
	Remotes *remotes.Clients

	node   *node.Node
	tender *node.Tender

	askFeed  node.Ask[FeedRequest, encodedFeed]
	askStats node.Ask[peer.None, Stats]

	lastTransfer atomic.Int64
	transfers    transfers

	mu      sync.Mutex
	workers map[any]*worker // by a shard's id, a pattern's name, or expiry{}
	auto    AutoStats
}

// job is work that goes on for as long as the state asks for it on this node.
type job interface{ run(context.Context) }

type worker struct {
	job
	stop context.CancelFunc
}

// New returns a service, which only waits unless there are followers, leases or patterns. It is called while routes are made.
func New(n *node.Node) *Service {
	s := &Service{Remotes: remotes.NewClients(n.Meta), node: n, tender: n.NewTender(), workers: map[any]*worker{}}
	s.lastTransfer.Store(time.Now().UnixNano()) // so that no earlier run has had the number
	s.askFeed, s.askStats = node.Serve(n, "follow/feed", s.feedHere), node.Serve(n, "follow/stats", s.statsHere)
	s.tender.Follow(s.employ)
	return s
}

// Stop ends all work, and waits for it.
func (s *Service) Stop() {
	s.tender.Stop()
	s.transfers.close()
	s.Remotes.Close()
}

func (s *Service) update(ctx context.Context, change func(*meta.State) error) error {
	_, err := s.node.Meta.Update(ctx, change)
	return err
}

// jobsOf returns what this node has to do.
func (s *Service) jobsOf(state *meta.State) map[any]job {
	wanted, inCharge := map[any]job{}, s.node.InCharge(state)
	for _, x := range state.Indices {
		if inCharge && len(x.Leases) > 0 {
			wanted[expiry{}] = expiry{s}
		}
		for shard := 0; x.Relays() && shard < x.Shards(); shard++ {
			if id := (shards.ID{Index: x.UUID, Shard: shard}); s.leads(state, id) {
				wanted[id] = &follower{Service: s, id: id, name: x.Name}
			}
		}
	}
	for name, pattern := range state.AutoFollow {
		if inCharge && !pattern.Paused {
			wanted[name] = scout{s, name}
		}
	}
	return wanted
}

// leads reports whether a shard's primary is on this node.
func (s *Service) leads(state *meta.State, id shards.ID) bool {
	p := state.Placement(id.Index, id.Shard)
	return s.node.Cluster == nil || p != nil && meta.NodeOf(p.Primary) == s.node.Info.ID && state.Serves(p, p.Primary)
}

// employ starts and stops workers. One starts only when the last with its key has ended.
func (s *Service) employ(ctx context.Context, state *meta.State) time.Duration {
	wanted := s.jobsOf(state)
	s.mu.Lock()
	defer s.mu.Unlock()
	for key, w := range s.workers {
		if wanted[key] == nil {
			w.stop()
		}
	}
	for key, j := range wanted {
		if s.workers[key] != nil {
			continue
		}
		ctx, stop := context.WithCancel(ctx)
		s.workers[key] = &worker{j, stop}
		s.tender.Go(func(context.Context) {
			defer stop()
			j.run(ctx)
			s.mu.Lock()
			defer s.mu.Unlock()
			delete(s.workers, key)
		})
	}
	return 0
}

// expiry ends the leases of the followers that have stayed away.
type expiry struct{ *Service }

func (e expiry) run(ctx context.Context) {
	for parallel.Sleep(ctx, time.Minute) == nil {
		_ = e.update(ctx, func(s *meta.State) error { s.ExpireLeases(time.Now()); return nil }) // it tries again
	}
}
