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

	node    *node.Node
	ctx     context.Context // ends at Stop
	cancel  context.CancelFunc
	running sync.WaitGroup
	woken   chan struct{}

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
	s := &Service{Remotes: remotes.NewClients(n.Meta), node: n, woken: make(chan struct{}, 1), workers: map[any]*worker{}}
	s.ctx, s.cancel = context.WithCancel(context.Background())
	s.lastTransfer.Store(time.Now().UnixNano()) // so that no earlier run has had the number
	s.askFeed, s.askStats = node.Serve(n, "follow/feed", s.feedHere), node.Serve(n, "follow/stats", s.statsHere)
	n.Meta.OnRemoval(s.wake)
	s.running.Go(s.tend)
	return s
}

// Stop ends all work, and waits for it.
func (s *Service) Stop() {
	s.cancel()
	s.running.Wait()
	s.transfers.close()
	s.Remotes.Close()
}

// wake has the service look at the state, of whose changes a lone node does not tell it.
func (s *Service) wake() {
	select {
	case s.woken <- struct{}{}:
	default:
	}
}

func (s *Service) update(ctx context.Context, change func(*meta.State) error) error {
	defer s.wake()
	_, err := s.node.Meta.Update(ctx, change)
	return err
}

// reopenedEvery is how often a lone node looks whether a closed follower has been opened.
const reopenedEvery = 250 * time.Millisecond

func (s *Service) tend() {
	for s.ctx.Err() == nil {
		state, outdated := s.node.Meta.State(), (<-chan struct{})(nil)
		if s.node.Cluster != nil {
			state, outdated = s.node.Cluster.Watch()
		}
		wanted, hasClosed := s.jobsOf(state)
		s.employ(wanted)
		var later <-chan time.Time
		if hasClosed && outdated == nil {
			later = time.After(reopenedEvery)
		}
		select {
		case <-outdated:
		case <-later:
		case <-s.woken:
		case <-s.ctx.Done():
		}
	}
}

// jobsOf returns what this node has to do. What one node is enough for, though more would do no harm, falls to the first by name.
func (s *Service) jobsOf(state *meta.State) (wanted map[any]job, hasClosed bool) {
	wanted = map[any]job{}
	members := s.node.Members(state)
	first := len(members) > 0 && members[0].ID == s.node.Info.ID
	for _, x := range state.Indices {
		if first && len(x.Leases) > 0 {
			wanted[expiry{}] = expiry{s}
		}
		hasClosed = hasClosed || x.Following != nil && x.Closed
		for shard := 0; x.Relays() && shard < x.Shards(); shard++ {
			if id := (shards.ID{Index: x.UUID, Shard: shard}); s.leads(state, id) {
				wanted[id] = &follower{Service: s, id: id, name: x.Name}
			}
		}
	}
	for name, pattern := range state.AutoFollow {
		if first && !pattern.Paused {
			wanted[name] = scout{s, name}
		}
	}
	return wanted, hasClosed
}

// leads reports whether a shard's primary is on this node.
func (s *Service) leads(state *meta.State, id shards.ID) bool {
	p := state.Placement(id.Index, id.Shard)
	return s.node.Cluster == nil || p != nil && meta.NodeOf(p.Primary) == s.node.Info.ID && state.Serves(p, p.Primary)
}

// employ starts and stops workers. One starts only when the last with its key has ended.
func (s *Service) employ(wanted map[any]job) {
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
		ctx, stop := context.WithCancel(s.ctx)
		s.workers[key] = &worker{j, stop}
		s.running.Go(func() {
			defer s.wake()
			defer stop()
			j.run(ctx)
			s.mu.Lock()
			defer s.mu.Unlock()
			delete(s.workers, key)
		})
	}
}

// expiry ends the leases of the followers that have stayed away.
type expiry struct{ *Service }

func (e expiry) run(ctx context.Context) {
	for parallel.Sleep(ctx, time.Minute) == nil {
		_ = e.update(ctx, func(s *meta.State) error { s.ExpireLeases(time.Now()); return nil }) // it tries again
	}
}
