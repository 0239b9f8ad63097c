package peer

import (
	"context"
	"crypto/tls"
	"fmt"
	"net"
	"sync"
	"time"

	"github.com/shardsmith/shardsmith/internal/failure"
)

// Method is the name of a call, with the types of its request and its answer.
type Method[Q, A any] string

// None is a request or an answer that says nothing.
type None struct{}

// AppendBinary implements [Packed].
func (*None) AppendBinary(dst []byte) ([]byte, error) { return dst, nil }

// ReadBinary implements [Packed].
func (*None) ReadBinary([]byte) error { return nil }

// The labels of an answer.
const answered, refused = "", "!"

// Call has a node fill in the answer to a request. Its error is the handler's as a [*failure.Error], or matches
// [ErrUnreachable] or [ErrBroken]. If the context ends, so does the handler's, and the error also matches its cause.
func (m Method[Q, A]) Call(ctx context.Context, n *Network, to Address, request *Q, answer *A) error {
	return n.link(to).call(ctx, string(m), request, answer)
}

// link is the connections to one node.
type link struct {
	network *Network
	to      Address
	entered int64 // the network's mu guards it

	mu   sync.Mutex
	open map[*conn]bool
	idle []*conn
	watch
}

const (
	dialTimeout = 2 * time.Second
	mostIdle    = 64
)

func (l *link) call(ctx context.Context, method string, request, answer any) error {
	c, err := l.take(ctx, method == string(ping))
	if err != nil {
		return fmt.Errorf("%w: %s: %w", ErrUnreachable, l.to.HostPort, err)
	}
	if err := c.compose(method, request); err != nil {
		l.release(c, false)
		return failure.Of(err)
	}
	stop := context.AfterFunc(ctx, c.cut)
	refusal, err := c.exchange(answer)
	if l.release(c, stop() && err == nil); err != nil && ctx.Err() != nil {
		err = context.Cause(ctx)
	}
	if err != nil {
		return fmt.Errorf("%w: %s: %w", ErrBroken, l.to.HostPort, err)
	} else if refusal != nil {
		return refusal
	}
	return nil
}

func (c *conn) exchange(answer any) (refusal *failure.Error, err error) {
	if err := c.flush(); err != nil {
		return nil, err
	}
	label, content, err := c.receive(maxFrame)
	if err != nil {
		return nil, err
	}
	if string(label) == refused {
		refusal = new(failure.Error)
		answer = packedError{refusal}
	}
	return refusal, c.decode(content, answer)
}

// packedError leaves the connection's gob alone, whose state an error may have come in the middle of.
type packedError struct{ *failure.Error }

func (p packedError) ReadBinary(data []byte) error { return p.GobDecode(data) }

func (p packedError) AppendBinary(dst []byte) ([]byte, error) {
	data, err := p.GobEncode()
	return append(dst, data...), err
}

// take returns a connection. Only a heartbeat goes to a node that has missed the last.
func (l *link) take(ctx context.Context, heartbeat bool) (c *conn, err error) {
	if ctx.Err() != nil {
		return nil, context.Cause(ctx)
	}
	l.mu.Lock()
	if last := len(l.idle) - 1; l.silence != nil && !heartbeat {
		err = l.silence
	} else if last >= 0 {
		c, l.idle = l.idle[last], l.idle[:last]
	}
	l.mu.Unlock()
	if c != nil || err != nil {
		return c, err
	}
	if c, err = l.dial(ctx); err != nil {
		return nil, err
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	if err := l.network.ctx.Err(); err != nil {
		c.cut()
		return nil, err
	}
	l.open[c] = true
	return c, nil
}

func (l *link) dial(ctx context.Context) (*conn, error) {
	ctx, cancel := whileAwake(ctx, dialTimeout)
	defer cancel()
	raw, err := new(net.Dialer).DialContext(ctx, "tcp", l.to.HostPort)
	if err != nil {
		return nil, err
	}
	if tcp, ok := raw.(*net.TCPConn); ok {
		_ = tcp.SetLinger(0) // or else the system would deliver a call that was given up when a partition heals
	}
	opts, secured := &l.network.opts, raw
	if opts.TLS != nil {
		secured = tls.Client(raw, opts.TLS)
	}
	c := newConn(secured, raw)
	stop := context.AfterFunc(ctx, c.cut)
	other, err := c.greet(opts)
	if !stop() {
		err = context.Cause(ctx)
	} else if err == nil && l.to.Node != "" && other.Node != l.to.Node {
		err = fmt.Errorf("the node there is %s, and not %s", other.Node, l.to.Node)
	}
	if err != nil {
		c.cut()
		return nil, err
	}
	return c, nil
}

// release keeps a sound connection, if a watch would notice that the node has gone.
func (l *link) release(c *conn, sound bool) {
	c.rest()
	l.mu.Lock()
	defer l.mu.Unlock()
	if sound && l.open[c] && l.stop != nil && len(l.idle) < mostIdle {
		l.idle = append(l.idle, c)
		return
	}
	c.cut()
	delete(l.open, c)
}

// cut ends all connections, and the calls on them.
func (l *link) cut() {
	l.mu.Lock()
	defer l.mu.Unlock()
	for c := range l.open {
		c.cut()
	}
	clear(l.open)
	l.idle = nil
}
