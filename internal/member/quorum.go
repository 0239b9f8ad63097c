package member

import (
	"context"
	"net/http"
	"sync/atomic"
	"time"

	"github.com/shardsmith/shardsmith/internal/failure"
	"github.com/shardsmith/shardsmith/internal/parallel"
)

const (
	// pollEvery is how often a node reads the state, and so learns that it is with the majority.
	pollEvery = 250 * time.Millisecond
	// quorumLapse is how long it may fail to, which is well above the time of an election. No acknowledged write depends on it.
	quorumLapse = 4 * time.Second
)

var errNoQuorum = failure.New(http.StatusServiceUnavailable, "cluster_block_exception",
	"blocked by: [SERVICE_UNAVAILABLE/2/no master]; the node is not with the majority of its cluster")

// quorum says whether a node is with the majority.
type quorum struct{ spell atomic.Pointer[spell] }

// spell is a time with the majority, whose context ends with it.
type spell struct {
	context.Context
	since time.Time
}

func (q *quorum) held() bool { return q.heldFor(0) }

func (q *quorum) heldFor(d time.Duration) bool {
	s := q.spell.Load()
	return s != nil && s.Err() == nil && time.Since(s.since) >= d
}

// require returns a context that also ends when the majority is lost.
func (q *quorum) require(ctx context.Context) (_ context.Context, release func(), err error) {
	s := q.spell.Load()
	if s == nil || s.Err() != nil {
		return nil, nil, errNoQuorum
	}
	ctx, cancel := context.WithCancelCause(ctx)
	stop := context.AfterFunc(s.Context, func() { cancel(errNoQuorum) })
	return ctx, func() { stop(); cancel(nil) }, nil
}

// Quorum returns an error unless the node is with the majority of its cluster.
func (m *Member) Quorum() error {
	if !m.quorum.held() {
		return errNoQuorum
	}
	return nil
}

// fit reports whether other nodes should count on this one.
func (m *Member) fit() bool { return m.quorum.held() && !m.stuck.Load() }

// beginSpell notes that the node is with the majority, until end is called.
func (m *Member) beginSpell() (end func()) {
	ctx, end := context.WithCancel(m.ctx)
	m.quorum.spell.Store(&spell{ctx, time.Now()})
	return end
}

// poll keeps the state and the quorum current. end is that of the present spell.
func (m *Member) poll(end func()) {
	for ; m.ctx.Err() == nil; parallel.Sleep(m.ctx, pollEvery) {
		ctx, cancel := context.WithTimeout(m.ctx, quorumLapse)
		_, err := m.store.Sync(ctx)
		switch cancel(); {
		case err == nil && !m.quorum.held() && m.ctx.Err() == nil:
			m.log.Info("the node is with the majority again")
			end = m.beginSpell()
		case err != nil && m.quorum.held():
			m.log.Warn("the node has lost the majority, and refuses writes", "cause", err)
			end()
		}
	}
}
