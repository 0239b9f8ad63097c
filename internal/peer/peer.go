// Package peer answers: how does a node call another, and know whether that is there?
//
// A connection carries one call at a time, so that a long one holds up no other, and idle ones are kept. It opens with
// a [hello] each way. Then each frame is a length of four bytes and its content: a method's name and a request,
// or a status and an answer or an error. Those are gob, unless they are [Packed].
package peer

import (
	"context"
	"crypto/tls"
	"errors"
	"log/slog"
	"net"
	"sync"

	"github.com/shardsmith/shardsmith/internal/parallel"
)

var (
	// ErrUnreachable matches the error of a call that has not been sent.
	ErrUnreachable = errors.New("the node is out of reach")
	// ErrBroken matches the error of a call that may or may not have been carried out.
	ErrBroken = errors.New("the connection has broken")
)

// Options describes a node's end of the network.
type Options struct {
	// Cluster is the name that both ends must have, and Node this node's id.
	Cluster, Node string
	// TLS, unless nil, authenticates both ends. See [Identity].
	TLS *tls.Config
	// Fit says whether the node is able to work. Others do not hear one that is not.
	Fit func() bool
	Log *slog.Logger
}

// Address says where a node is. An empty Node stands for whichever is there.
type Address struct {
	Node, HostPort string
	// Entered grows whenever the node comes back. Calls then try to reach it, whatever the last heartbeat has shown.
	Entered int64
}

// place is an address at any time.
func (a Address) place() Address { return Address{Node: a.Node, HostPort: a.HostPort} }

// Network is a node's end of the network. It is safe for concurrent use, once its methods are served.
type Network struct {
	opts     Options
	handlers map[string]handler
	ctx      context.Context
	cancel   context.CancelFunc
	work     sync.WaitGroup

	mu    sync.Mutex
	links map[Address]*link
}

// New returns a network that does not listen yet.
func New(opts Options) *Network {
	n := &Network{opts: opts, handlers: map[string]handler{}, links: map[Address]*link{}}
	n.ctx, n.cancel = context.WithCancel(context.Background())
	ping.Serve(n, n.pong)
	return n
}

// Listen answers calls until the network is closed, which closes the listener.
func (n *Network) Listen(listener net.Listener) {
	context.AfterFunc(n.ctx, func() { _ = listener.Close() })
	n.work.Go(func() {
		for n.ctx.Err() == nil {
			if raw, err := listener.Accept(); err == nil {
				n.work.Go(func() { n.serve(raw) })
			} else {
				parallel.Sleep(n.ctx, beat) // as when files have run out
			}
		}
	})
}

// Close ends all calls, either way, and waits for the handlers.
func (n *Network) Close() {
	n.mu.Lock()
	n.cancel()
	for _, l := range n.links {
		l.cut()
	}
	n.mu.Unlock()
	n.work.Wait()
}

func (n *Network) link(to Address) *link {
	n.mu.Lock()
	defer n.mu.Unlock()
	l := n.links[to.place()]
	if l == nil {
		l = &link{network: n, to: to.place(), entered: to.Entered, open: map[*conn]bool{}}
		n.links[l.to] = l
	} else if to.Entered > l.entered {
		l.entered = to.Entered
		l.forgetSilence()
	}
	return l
}
