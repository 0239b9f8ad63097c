// Package member answers: how does a node take part in a cluster?
//
// A [Member] is the cluster's [meta.Store] and [shards.Service]. It follows the shared state with its host's copies,
// sends each call to the node that has the copy for it, and stores what it finds out about the other nodes.
// No node is in charge: any may change the state, by compare-and-set.
package member

import (
	"context"
	"errors"
	"log/slog"
	"net"
	"sync"
	"sync/atomic"

	"github.com/shardsmith/shardsmith/index"
	"github.com/shardsmith/shardsmith/internal/meta"
	"github.com/shardsmith/shardsmith/internal/meta/shared"
	"github.com/shardsmith/shardsmith/internal/peer"
	"github.com/shardsmith/shardsmith/internal/shards"
	"github.com/shardsmith/shardsmith/internal/vfs"
)

// Consensus is a way for nodes to agree.
type Consensus interface {
	// Seat is called before the node listens, and starts nothing.
	Seat(Seat) (Session, error)
}

// Seat describes a node to a [Consensus].
type Seat struct {
	Cluster, Node string
	// Dir is a folder of its own, or "" in memory.
	Dir string
	// Listen is the node's address for other nodes, and Address how they reach that.
	Listen, Address string
	// Seeds are the addresses of the other nodes that it was told of, and Known returns those that the state has.
	Seeds []string
	Known func() []string
	// Joined says that it has been in the cluster before, and HasData that it has indices.
	Joined, HasData bool
	// Identity is nil if the cluster has no secret.
	Identity *peer.Identity
	Network  *peer.Network
	Log      *slog.Logger
}

// Session is a node's access to the cluster's log. Join, Tend and Close are called one at a time.
type Session interface {
	shared.Log
	// Join is called until it succeeds, or its error is [Fatal].
	Join(context.Context) error
	// Tend is called every second afterwards.
	Tend(context.Context, *meta.State)
	// Miss may be called at any time, with the nodes that nobody hears, before their departure is stored.
	Miss(ctx context.Context, nodes []string)
	Close()
}

// Fatal is an error after which trying again is of no use.
type Fatal struct{ Err error }

func (f Fatal) Error() string { return f.Err.Error() }
func (f Fatal) Unwrap() error { return f.Err }

// Options describes a member.
type Options struct {
	Cluster string
	// Self lacks its ID, which the data folder has.
	Self      meta.Member
	Listener  net.Listener
	Seeds     []string
	Identity  *peer.Identity
	Consensus Consensus
	// Path is that of the data folder, or "" in memory.
	Path    string
	Hosting shards.Options
}

// Member is a node's part in a cluster. It is safe for concurrent use.
type Member struct {
	// Host has the node's own copies.
	Host *shards.Host
	// Restore fills the folder of a new primary whose [meta.Origin] is a snapshot. It is set before [Member.Start].
	Restore func(ctx context.Context, id shards.ID, dir index.Dir) error

	opts     Options
	log      *slog.Logger
	dir      vfs.Dir
	network  *peer.Network
	session  Session
	store    *shared.Store
	handlers map[string]any

	ctx    context.Context // ends at Close, or with a fatal error
	cancel context.CancelCauseFunc
	work   sync.WaitGroup
	joined chan struct{}

	followed atomic.Pointer[followed]
	agreed   atomic.Pointer[meta.State] // whose rules the other nodes have followed too
	stuck    atomic.Bool                // the host cannot follow
	leaving  atomic.Bool
	quorum   quorum
	gates    sync.Map // by node
	slots    slots
	leases   sync.Map // the node's own that have not ended
}

// New opens a data folder as that of a member. Whoever has calls to serve adds them, and then calls [Member.Start].
func New(dir vfs.Dir, opts Options) (m *Member, err error) {
	m = &Member{opts: opts, log: opts.Hosting.Log, dir: dir.Sub(folder), handlers: map[string]any{}, joined: make(chan struct{})}
	opts.Hosting.Grow, opts.Hosting.Admit = m.grow, m.admit
	m.agreed.Store(new(meta.State))
	if m.Host, err = shards.OpenHost(dir, opts.Hosting); err != nil {
		return nil, err
	}
	m.opts.Self.ID = m.Host.NodeID()
	m.ctx, m.cancel = context.WithCancelCause(context.Background())
	m.followed.Store(&followed{State: new(meta.State), outdated: make(chan struct{})})
	network := peer.Options{Cluster: opts.Cluster, Node: m.ID(), Fit: m.fit, Log: m.log}
	if opts.Identity != nil {
		network.TLS = opts.Identity.TLS
	}
	m.network = peer.New(network)
	if err := m.takeSeat(dir); err != nil {
		return nil, errors.Join(err, m.Host.Close())
	}
	m.store = shared.New(m.session)
	m.serveState()
	m.serveRules()
	m.serveShards()
	m.serveLeases()
	return m, nil
}

// ID returns the node's.
func (m *Member) ID() string { return m.opts.Self.ID }

// Start listens for other nodes, and joins the cluster in the background.
func (m *Member) Start() {
	m.network.Listen(m.opts.Listener)
	m.work.Go(func() {
		if err := m.join(); err != nil {
			m.cancel(err)
			return
		}
		end := m.beginSpell()
		m.work.Go(m.follow)
		m.work.Go(func() { m.poll(end) })
		m.work.Go(m.watchOthers)
		m.tend()
	})
}

// Joined is closed once the node is in the cluster, and has followed its state.
func (m *Member) Joined() <-chan struct{} { return m.joined }

// Context ends when the member is closed, or with the cause for which it cannot go on.
func (m *Member) Context() context.Context { return m.ctx }

var errLeft = errors.New("the node has left the cluster")

// Close has other nodes take over, if they can, and closes the data folder. It returns any error that had ended the member.
func (m *Member) Close() error {
	failure := context.Cause(m.ctx)
	m.leave()
	m.cancel(errLeft)
	m.network.Close()
	m.work.Wait()
	m.session.Close()
	return errors.Join(failure, m.Host.Close())
}
