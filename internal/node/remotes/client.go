package remotes

import (
	"bytes"
	"context"
	"crypto/tls"
	"crypto/x509"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/shardsmith/shardsmith/internal/meta"
	"github.com/shardsmith/shardsmith/internal/parallel"
)

const (
	// ConnectTimeout is the time that an address has to take a connection, and to say what it is.
	ConnectTimeout = 10 * time.Second
	// maxReply is the size of the longest answer.
	maxReply = 1 << 30
	// maxIdle is how many connections to an address are kept for requests that run side by side.
	maxIdle = 64
)

// Request is one to a remote. It must be safe to repeat, as it is tried at each address in turn.
type Request struct {
	// Path is escaped, and may have a query.
	Method, Path string
	// Body is JSON, or nil.
	Body []byte
	// Timeout, unless 0, is the time that each address has for its whole answer.
	Timeout time.Duration
	// Buffer is reused for the answer.
	Buffer []byte
}

// Clients talks to the remotes of a store's present state. It connects only when it is used, and is safe for concurrent use.
type Clients struct {
	store   meta.Store
	mu      sync.Mutex
	clients map[string]*client
}

// NewClients returns clients for the remotes of a store.
func NewClients(store meta.Store) *Clients {
	return &Clients{store: store, clients: map[string]*client{}}
}

// Close releases the idle connections.
func (cs *Clients) Close() {
	cs.mu.Lock()
	defer cs.mu.Unlock()
	for _, c := range cs.clients {
		c.http.CloseIdleConnections()
	}
}

// Do sends a request to the address that answered last, and to the others while one is out of reach or not ready.
// It returns the body of an answer in 2xx. Its error is the context's, or else a *failure.Error: the remote's own, that
// of [Lookup], or one for which [IsUnavailable] holds.
func (cs *Clients) Do(ctx context.Context, remote string, r Request) ([]byte, error) {
	c, err := cs.of(remote)
	if err != nil {
		return nil, err
	}
	var problems []string
	first := int(c.preferred.Load())
	for i := range c.addresses {
		at := (first + i) % len(c.addresses)
		a := &c.addresses[at]
		answer, refusal, err := c.try(ctx, a, r)
		switch {
		case err == nil && refusal == nil:
			return answer, nil
		case ctx.Err() != nil:
			return nil, context.Cause(ctx)
		case err == nil && (!isPassing(refusal) || i == len(c.addresses)-1 && refusal.Type != ""):
			return nil, refusal
		case err == nil:
			err = refusal
		default:
			a.greeted.Store(false)
		}
		c.preferred.CompareAndSwap(int32(at), int32((at+1)%len(c.addresses)))
		problems = append(problems, fmt.Sprintf("%s: %v", a.base, err))
	}
	return nil, unavailable(remote, strings.Join(problems, "; "))
}

// Call is [Clients.Do] with a body and a reply that encoding/json writes and reads. Either may be nil.
func (cs *Clients) Call(ctx context.Context, remote string, r Request, body, reply any) (err error) {
	if body != nil {
		if r.Body, err = json.Marshal(body); err != nil {
			return err
		}
	}
	answer, err := cs.Do(ctx, remote, r)
	if err == nil && reply != nil {
		if err = json.Unmarshal(answer, reply); err != nil {
			return unavailable(remote, "its answer is not one that this version of shardsmith reads: "+err.Error())
		}
	}
	return err
}

// Probe returns how many of a remote's addresses answer as shardsmith within a time, and what is wrong with the first that does not.
func (cs *Clients) Probe(ctx context.Context, remote string, patience time.Duration) (answering int, err error) {
	c, err := cs.of(remote)
	if err != nil {
		return 0, err
	}
	ctx, cancel := context.WithTimeoutCause(ctx, patience, fmt.Errorf("no answer within %v", patience))
	defer cancel()
	var count atomic.Int32
	err = parallel.SideBySide(len(c.addresses), func(i int) error {
		refused, err := c.greet(ctx, &c.addresses[i])
		switch {
		case err != nil:
			return fmt.Errorf("%s: %w", c.addresses[i].base, err)
		case refused != nil:
			return refused
		}
		count.Add(1)
		return nil
	})
	return int(count.Load()), err
}

// client is for one definition of a remote.
type client struct {
	*Remote
	authorization string
	secrets       []string
	http          *http.Client
	addresses     []address
	preferred     atomic.Int32
}

type address struct {
	base    string
	greeted atomic.Bool // it has said that it is shardsmith, and has not failed since
}

func (cs *Clients) of(name string) (*client, error) {
	r, err := Lookup(cs.store.State(), name)
	cs.mu.Lock()
	defer cs.mu.Unlock()
	if c := cs.clients[name]; c != nil {
		if err == nil && c.login == r.login && c.authorities == r.authorities && slices.Equal(c.Addresses, r.Addresses) {
			return c, nil
		}
		c.http.CloseIdleConnections()
		delete(cs.clients, name)
	}
	if err != nil {
		return nil, err
	}
	c, err := newClient(r)
	if err != nil {
		return nil, unavailable(name, err.Error())
	}
	cs.clients[name] = c
	return c, nil
}

func newClient(r *Remote) (c *client, err error) {
	c = &client{Remote: r, addresses: make([]address, len(r.Addresses))}
	for i, given := range r.Addresses {
		if c.addresses[i].base, err = baseOf(given); err != nil {
			return nil, err
		}
	}
	dialer := &net.Dialer{Timeout: ConnectTimeout, KeepAliveConfig: net.KeepAliveConfig{Enable: true, Idle: 5 * time.Second, Interval: 5 * time.Second, Count: 3}}
	transport := &http.Transport{
		DialContext: dialer.DialContext, TLSHandshakeTimeout: ConnectTimeout, IdleConnTimeout: 30 * time.Second,
		MaxIdleConnsPerHost: maxIdle, DisableCompression: true,
	}
	if r.authorities != "" {
		transport.TLSClientConfig = &tls.Config{RootCAs: x509.NewCertPool()}
		transport.TLSClientConfig.RootCAs.AppendCertsFromPEM([]byte(r.authorities))
	}
	// A redirect would take the credentials elsewhere.
	c.http = &http.Client{Transport: transport, CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }}
	c.authorization, c.secrets, err = r.login.Header()
	return c, err
}

var errForeign = errors.New("it is not shardsmith, and only shardsmith can be a remote cluster")

// try sends a request to one address. It fails if that gives no answer, or is not shardsmith.
func (c *client) try(ctx context.Context, a *address, r Request) (answer []byte, refused *refusal, err error) {
	if !a.greeted.Load() {
		if refused, err = c.greet(ctx, a); refused != nil || err != nil {
			return nil, refused, err
		}
	}
	status, answer, err := c.send(ctx, a, r)
	if err != nil {
		return nil, nil, err
	}
	return answer, c.refusalOf(status, answer), nil
}

// greet asks an address what it is.
func (c *client) greet(ctx context.Context, a *address) (*refusal, error) {
	status, answer, err := c.send(ctx, a, Request{Method: http.MethodGet, Path: "/", Timeout: ConnectTimeout})
	if err != nil {
		return nil, err
	}
	if refused := c.refusalOf(status, answer); refused != nil && (refused.Type != "" || isPassing(refused)) {
		return refused, nil
	}
	if status == http.StatusBadRequest && bytes.Contains(answer, []byte("HTTPS")) {
		return nil, errors.New("it speaks HTTPS, so its address needs https://")
	}
	var info struct{ Shardsmith *struct{} }
	if json.Unmarshal(answer, &info) != nil || info.Shardsmith == nil {
		return nil, errForeign
	}
	a.greeted.Store(true)
	return nil, nil
}

func (c *client) send(ctx context.Context, a *address, r Request) (status int, answer []byte, err error) {
	if r.Timeout > 0 {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeoutCause(ctx, r.Timeout, fmt.Errorf("no answer within %v", r.Timeout))
		defer cancel()
	}
	request, err := http.NewRequestWithContext(ctx, r.Method, a.base+r.Path, bytes.NewReader(r.Body))
	if err != nil {
		return 0, nil, err
	}
	if r.Body != nil {
		request.Header.Set("Content-Type", "application/json")
	}
	if c.authorization != "" {
		request.Header.Set("Authorization", c.authorization)
	}
	response, err := c.http.Do(request)
	if err != nil {
		return 0, nil, explain(err)
	}
	defer func() { _ = response.Body.Close() }()
	received := bytes.NewBuffer(r.Buffer[:0])
	received.Grow(int(min(max(response.ContentLength, 0), 64<<20)) + bytes.MinRead)
	if _, err = received.ReadFrom(io.LimitReader(response.Body, maxReply+1)); err == nil && received.Len() > maxReply {
		err = fmt.Errorf("the answer is longer than %d bytes", maxReply)
	}
	return response.StatusCode, received.Bytes(), err
}

// explain says what to do about an error of the transport.
func explain(err error) error {
	if outer, ok := errors.AsType[*url.Error](err); ok {
		err = outer.Err // which does not repeat the request
	}
	if _, untrusted := errors.AsType[*tls.CertificateVerificationError](err); untrusted {
		return fmt.Errorf("%w (if the cluster has its own authority, set [%s])", err, authorities)
	}
	if errors.Is(err, io.EOF) || strings.Contains(err.Error(), "malformed HTTP") {
		return fmt.Errorf("%w (is that an HTTP port, and not the one for peers?)", err)
	}
	return err
}
