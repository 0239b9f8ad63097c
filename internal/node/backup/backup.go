// Package backup answers: how does a node take and restore snapshots, and where may it keep them?
package backup

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"sync"

	"golang.org/x/sync/semaphore"

	"github.com/shardsmith/shardsmith/internal/failure"
	"github.com/shardsmith/shardsmith/internal/meta"
	"github.com/shardsmith/shardsmith/internal/node"
	"github.com/shardsmith/shardsmith/internal/peer"
	"github.com/shardsmith/shardsmith/internal/shards"
)

// Service carries out a node's part in snapshots and restores. It is safe for concurrent use.
type Service struct {
	node    *node.Node
	ctx     context.Context // ends at Stop
	cancel  context.CancelCauseFunc
	running sync.WaitGroup
	// turns bounds the shards that a cluster's node restores at once.
	turns *semaphore.Weighted

	askProbe      node.Ask[probeRequest, string]
	askHold       node.Ask[shardsRequest, peer.None]
	askCopy       node.Ask[shardsRequest, copies]
	askRecoveries node.Ask[[]shards.ID, []Recovery]

	mu       sync.Mutex
	lone     jobs          // a lone node's
	outdated chan struct{} // closed when those change
	own      map[string]bool
	holdings map[string]*holding // by job
	fillings map[shards.ID]*filling
}

// New returns a service, which on a lone node has no goroutine while it is idle. It is called while routes are made.
func New(n *node.Node) *Service {
	s := &Service{
		node: n, turns: semaphore.NewWeighted(concurrentRestores), lone: jobs{}, outdated: make(chan struct{}),
		own: map[string]bool{}, holdings: map[string]*holding{}, fillings: map[shards.ID]*filling{},
	}
	s.ctx, s.cancel = context.WithCancelCause(context.Background())
	s.askProbe, s.askRecoveries = node.Serve(n, "backup/probe", s.probeHere), node.Serve(n, "backup/recoveries", s.recoveriesHere)
	s.askHold, s.askCopy = node.Serve(n, "backup/hold", s.holdHere), node.Serve(n, "backup/copy", s.copyHere)
	if n.Cluster != nil {
		n.Cluster.Restore = s.restoreShard
		s.running.Go(s.tend)
	}
	return s
}

// Stop aborts the jobs that this node carries out, and waits for them.
func (s *Service) Stop() {
	s.mu.Lock()
	s.cancel(errStopped)
	s.mu.Unlock()
	s.running.Wait()
}

var errStopped = failure.New(http.StatusServiceUnavailable, "node_closed_exception", "the node is shutting down")

// explain gives a type to an error that has none for clients, and says what it is about.
func explain(err error, errorType, about string) error {
	if err == nil || errors.As(err, new(*failure.Error)) {
		return err
	}
	return failure.New(http.StatusInternalServerError, errorType, "[%s] %v", about, err)
}

// onNode says which of a cluster's nodes an error comes from, and keeps its type.
func onNode(state *meta.State, id string, err error) error {
	m := state.Members[id]
	if err == nil || m == nil {
		return err
	}
	if e, ok := errors.AsType[*failure.Error](err); ok {
		named := *e
		named.Reason = fmt.Sprintf("on the node [%s]: %s", m.Name, e.Reason)
		return &named
	}
	return fmt.Errorf("on the node [%s]: %w", m.Name, err)
}
