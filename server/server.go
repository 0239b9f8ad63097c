// Package server answers: how does a Go program run a node that Elasticsearch's clients talk to?
//
// It is what "shardsmith serve" runs. Package servertest starts one for a test.
package server

import (
	"cmp"
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"net/http"
	"slices"
	"sync"
	"time"

	"github.com/shardsmith/shardsmith/internal/failure"
	"github.com/shardsmith/shardsmith/internal/meta"
	"github.com/shardsmith/shardsmith/internal/rest"
	"github.com/shardsmith/shardsmith/internal/vfs"
)

const (
	// maxHeadBytes limits a request's URL and headers together.
	maxHeadBytes = 64 << 10
	idleTimeout  = 15 * time.Minute // above those of clients, so that they are the ones to close
)

// ErrInUse matches the error of [Start] for a data folder that another node has open.
var ErrInUse = errors.New("another node is using the data folder")

// managementQueue is for all that is neither a search nor a write.
var managementQueue = rest.QueueSize{Running: 64, Waiting: 1000}

// Server is a running node.
type Server struct {
	opts        Options
	url         string
	http        http.Server
	connections connections
	cancel      context.CancelCauseFunc // ends the requests
	stopping    context.CancelFunc      // ends those that only wait
	closers     []func() error          // called from the last to the first
	done        chan struct{}
	failed      error // why it stopped listening
	close       func() error
}

// Start returns once the node serves. The context bounds only that, which is quick unless there is a build to restore.
func Start(ctx context.Context, opts Options) (*Server, error) {
	s := &Server{opts: opts, done: make(chan struct{})}
	if err := s.start(ctx); err != nil {
		return nil, errors.Join(err, s.release())
	}
	s.close = sync.OnceValue(s.shutDown)
	return s, nil
}

func (s *Server) start(ctx context.Context) error {
	began, o := time.Now(), &s.opts
	incomplete := o.complete()
	credentials, badCredential := o.credentials()
	version, openSearch, badProfile := o.claim()
	address, badAddress := o.address()
	if err := cmp.Or(incomplete, badCredential, badProfile, badAddress); err != nil {
		return fmt.Errorf("%w: %w", ErrOptions, err)
	}
	tcp, err := net.ListenTCP("tcp", address)
	if err != nil {
		return err
	}
	s.closers = append(s.closers, func() error { _ = tcp.Close(); return nil })
	own := reachable(*tcp.Addr().(*net.TCPAddr))
	listener, scheme := net.Listener(tcp), "http://"
	if o.TLS != nil {
		config := o.TLS.Clone()
		config.NextProtos = []string{"http/1.1"}
		listener, scheme = tls.NewListener(tcp, config), "https://"
	}
	s.url = scheme + own

	n, err := s.openNode(began, cmp.Or(o.Publish, own))
	if errors.Is(err, vfs.ErrLocked) {
		return fmt.Errorf("%w: %w", ErrInUse, err)
	} else if err != nil {
		return err
	}
	n.Meta = meta.Reading(n.Meta, n.ReadFile)
	n.Stopping, s.stopping = context.WithCancel(context.Background())
	n.Info.Version, n.Info.OpenSearch = version, openSearch
	m := newMetrics()
	handler, err := rest.NewHandler(rest.Config{
		Access:    rest.Access{Credentials: credentials, Hosts: o.hosts()},
		BodyBytes: o.Limits.BodyBytes, InFlightBytes: o.Limits.InFlightBytes, ClientTimeout: o.Limits.ClientTimeout,
		Sizes: [...]rest.QueueSize{
			rest.Management: managementQueue,
			rest.Searches:   {Running: o.Limits.Searches, Waiting: o.Limits.SearchQueue},
			rest.Writes:     {Running: o.Limits.Writes, Waiting: o.Limits.WriteQueue},
		},
		Log: o.Log, Observe: m.observe,
	}, append(s.routes(n), m.route()))
	if err != nil {
		return err
	}
	m.watch(n, handler, &s.connections)
	if err := s.restoreBuild(ctx, n); err != nil {
		return err
	}
	if n.Cluster == nil {
		s.serve(listener, handler)
	} else {
		n.Cluster.Start()
		s.serve(listener, afterJoining(n.Cluster, handler))
		context.AfterFunc(n.Cluster.Context(), func() { _ = s.http.Close() })
	}

	if exposed := !address.IP.IsLoopback(); exposed && o.anonymous() {
		o.Log.Warn("whoever reaches this address may read and delete everything", "listen", o.Listen)
	} else if exposed && o.TLS == nil {
		o.Log.Warn("credentials travel in the clear without TLS", "listen", o.Listen)
	}
	o.Log.Info("serving", "url", s.url, "name", o.Name, "data", o.Data, "indices", len(n.Meta.State().Indices),
		"took", time.Since(began).Round(100*time.Microsecond))
	return nil
}

func (s *Server) serve(listener net.Listener, handler http.Handler) {
	var requests context.Context
	requests, s.cancel = context.WithCancelCause(context.Background())
	s.connections.limit = int64(s.opts.Limits.Connections)
	s.http = http.Server{
		Handler:        handler,
		ReadTimeout:    s.opts.Limits.ClientTimeout,
		IdleTimeout:    idleTimeout,
		MaxHeaderBytes: maxHeadBytes,
		BaseContext:    func(net.Listener) context.Context { return requests },
		ConnState:      s.connections.track,
		ErrorLog:       slog.NewLogLogger(s.opts.Log.Handler(), slog.LevelWarn),
		Protocols:      new(http.Protocols),
	}
	s.http.Protocols.SetHTTP1(true)
	go func() {
		defer close(s.done)
		if err := s.http.Serve(listener); !errors.Is(err, http.ErrServerClosed) {
			s.failed = fmt.Errorf("accept connections: %w", err)
		}
		s.connections.closeUnused()
	}()
}

// URL returns that of the node, such as http://127.0.0.1:9200.
func (s *Server) URL() string { return s.url }

// Done is closed once the node takes no more connections: after [Server.Close], or after a failure, which that then returns.
func (s *Server) Done() <-chan struct{} { return s.done }

// Close lets the requests under way finish, cancels those that outlast [Limits.ShutdownTimeout], commits every
// shard and gives up the data folder. Later calls return the same result.
func (s *Server) Close() error { return s.close() }

func (s *Server) shutDown() error {
	s.opts.Log.Info("stopping")
	s.stopping()
	finishWithin := func(d time.Duration) bool {
		ctx, cancel := context.WithTimeout(context.Background(), d)
		defer cancel()
		return s.http.Shutdown(ctx) == nil
	}
	finished := finishWithin(s.opts.Limits.ShutdownTimeout)
	s.cancel(failure.New(http.StatusServiceUnavailable, "node_closed_exception", "the node is shutting down"))
	if !finished && !finishWithin(time.Second) { // for the cancelled ones to say so
		_ = s.http.Close()
	}
	<-s.done
	s.connections.serving.Wait()
	err := errors.Join(s.failed, s.release())
	s.opts.Log.Info("stopped")
	return err
}

func (s *Server) release() (err error) {
	for _, closer := range slices.Backward(s.closers) {
		err = errors.Join(err, closer())
	}
	return err
}
