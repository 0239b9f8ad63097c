package consensus

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"net/netip"
	"net/url"
	"strings"
	"time"

	etcd "go.etcd.io/etcd/client/v3"
	"go.uber.org/zap"
	"google.golang.org/grpc"
	"google.golang.org/grpc/backoff"

	"github.com/shardsmith/shardsmith/internal/member"
	"github.com/shardsmith/shardsmith/internal/meta"
)

// External is an etcd that runs apart from the nodes.
type External struct {
	// URLs have the scheme https, or on loopback also http.
	URLs []string
	// TLS has the authorities that are trusted, and the nodes' certificate.
	TLS *tls.Config
	// Username and Password are needed beyond loopback, unless TLS has a certificate.
	Username, Password string
}

// Seat implements [member.Consensus].
func (e External) Seat(s member.Seat) (member.Session, error) {
	if len(e.URLs) == 0 {
		return nil, errors.New("an external etcd needs a URL")
	}
	if (e.Username == "") != (e.Password == "") {
		return nil, errors.New("etcd's username and password go together")
	}
	if e.TLS != nil && strings.HasPrefix(strings.ToLower(e.URLs[0]), "http:") {
		return nil, errors.New("etcd's certificates need URLs with https")
	}
	known := e.Password != "" || e.TLS != nil && (len(e.TLS.Certificates) > 0 || e.TLS.GetClientCertificate != nil)
	for i, text := range e.URLs {
		u, err := url.Parse(text)
		if err != nil || u.Scheme != "http" && u.Scheme != "https" || u.Port() == "" || u.User != nil {
			return nil, fmt.Errorf("etcd's URL number %d is not like https://HOST:PORT", i+1)
		}
		if !strings.HasPrefix(strings.ToLower(e.URLs[0]), u.Scheme+":") { // its client would use the first one's for all
			return nil, errors.New("etcd's URLs must all have the same scheme")
		}
		if ip, _ := netip.ParseAddr(u.Hostname()); !ip.IsLoopback() && u.Hostname() != "localhost" && (u.Scheme != "https" || !known) {
			return nil, fmt.Errorf("etcd at %s is beyond loopback, so it needs https, and a client certificate or a password", text)
		}
	}
	return &external{External: e, log: log{prefix: prefixOf(s)}}, nil
}

func prefixOf(s member.Seat) string { return "/shardsmith/" + url.PathEscape(s.Cluster) + "/" }

type external struct {
	External
	log
}

func (e *external) Join(context.Context) error {
	return e.connect(etcd.Config{Endpoints: e.URLs, TLS: e.TLS, Username: e.Username, Password: e.Password})
}

// Miss does nothing, since no node is part of this etcd.
func (*external) Miss(context.Context, []string) {}

// Tend logs in anew if etcd does not answer. After a restart of etcd, its client may never get over the old token.
func (e *external) Tend(ctx context.Context, _ *meta.State) {
	if e.Password == "" {
		return
	}
	bounded, cancel := context.WithTimeout(ctx, 2*time.Second)
	defer cancel()
	if _, err := e.do(bounded, etcd.OpGet(e.prefix+"head", etcd.WithSerializable())); err != nil && ctx.Err() == nil {
		_ = e.Join(ctx) // or else the next call does
	}
}

func (e *external) Close() { e.use(nil) }

// connect has the log use other endpoints.
func (l *log) connect(config etcd.Config) error {
	config.Logger = zap.NewNop()
	if config.Password != "" {
		config.DialTimeout = 5 * time.Second // to log in
	}
	config.DialKeepAliveTime, config.DialKeepAliveTimeout = 10*time.Second, 2*time.Second
	config.DialOptions = []grpc.DialOption{grpc.WithNoProxy(), grpc.WithChainUnaryInterceptor(l.note), grpc.WithConnectParams(grpc.ConnectParams{
		Backoff: backoff.Config{BaseDelay: 50 * time.Millisecond, Multiplier: 1.5, MaxDelay: time.Second}, MinConnectTimeout: 2 * time.Second,
	})}
	client, err := etcd.New(config)
	if err == nil {
		l.use(client)
	}
	return l.explain(err)
}

func (l *log) use(client *etcd.Client) {
	if old := l.client.Swap(client); old != nil {
		_ = old.Close() // it has nothing to store
	}
}
