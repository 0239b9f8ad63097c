package peer

import (
	"context"
	"crypto/tls"
	"errors"
	"io"
	"net"
	"net/http"
	"time"

	"github.com/shardsmith/shardsmith/internal/failure"
	"github.com/shardsmith/shardsmith/internal/fault"
)

// handler reads a request with decode, and returns the answer.
type handler func(ctx context.Context, decode func(any) error) (any, error)

// Serve has a function answer the method's calls. It must be called before [Network.Listen].
// The context ends when the caller gives up.
func (m Method[Q, A]) Serve(n *Network, answer func(ctx context.Context, request *Q, answer *A) error) {
	n.handlers[string(m)] = func(ctx context.Context, decode func(any) error) (_ any, err error) {
		defer fault.Contain(&err, "a node's call")
		var request Q
		var result A
		if err := decode(&request); err != nil {
			return nil, err
		}
		return &result, answer(ctx, &request, &result)
	}
}

func (n *Network) serve(raw net.Conn) {
	secured := raw
	if n.opts.TLS != nil {
		secured = tls.Server(raw, n.opts.TLS)
	}
	c := newConn(secured, raw)
	ctx, cancel := context.WithCancel(n.ctx)
	defer cancel()
	context.AfterFunc(ctx, c.cut)
	_ = raw.SetDeadline(time.Now().Add(5 * dialTimeout)) // the caller gives up first; it fails only when it is closed
	if _, err := c.greet(&n.opts); err != nil {
		if !errors.Is(err, io.EOF) {
			n.opts.Log.Debug("a connection is refused", "from", raw.RemoteAddr(), "cause", err)
		}
		return
	}
	_ = raw.SetDeadline(time.Time{})

	// The caller sends nothing until it has the answer, so a read ends only with the next call or the connection.
	// One is started only for a call that takes long.
	peeked := make(chan struct{}, 1)
	watch := time.AfterFunc(time.Hour, func() {
		if _, err := c.reader.Peek(1); err != nil {
			cancel()
		}
		peeked <- struct{}{}
	})
	watch.Stop()
	for {
		method, content, err := c.receive(maxFrame)
		if err != nil {
			return
		}
		watch.Reset(20 * time.Millisecond)
		sound, watched := n.answer(ctx, c, method, content), !watch.Stop()
		if c.flush() != nil || !sound {
			return
		}
		if watched {
			<-peeked
		}
	}
}

// answer composes the answer to a call, and reports whether the connection can carry more.
func (n *Network) answer(ctx context.Context, c *conn, method, content []byte) (sound bool) {
	var answer any
	var err error
	if handle := n.handlers[string(method)]; handle == nil {
		err = failure.New(http.StatusNotImplemented, "action_not_found_transport_exception", "the node %s does not know the call [%s]", n.opts.Node, method)
	} else {
		answer, err = handle(ctx, func(into any) error {
			err := c.decode(content, into)
			sound = err == nil
			return err
		})
	}
	if err == nil {
		err = c.compose(answered, answer)
		sound = err == nil
	}
	if err != nil && c.compose(refused, packedError{failure.Of(err)}) != nil {
		c.cut()
	}
	return sound
}
