package server

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"math"
	"net"
	"net/http"
	"slices"
	"strconv"
	"time"

	"github.com/shardsmith/shardsmith/internal/failure"
	"github.com/shardsmith/shardsmith/internal/member"
	"github.com/shardsmith/shardsmith/internal/meta"
	"github.com/shardsmith/shardsmith/internal/node"
	"github.com/shardsmith/shardsmith/internal/peer"
	"github.com/shardsmith/shardsmith/internal/shards"
	"github.com/shardsmith/shardsmith/internal/vfs"
)

// Peers makes a node one of a cluster. A data folder that has been a lone node's brings its indices along.
type Peers struct {
	// Listen is the host and port for the other nodes. It defaults to the node's own entry in Nodes.
	Listen string
	// Nodes has, by name, the addresses at which some nodes reach each other. Those that are to found a cluster
	// have the same list. A node that is not in it is reached at Listen.
	Nodes map[string]string
	// Secret authenticates the nodes to each other, and has their traffic encrypted. It has at least 32 random characters.
	// Only nodes on loopback that have no credentials can do without.
	Secret string
	// Etcd is one of package etcd.
	Etcd member.Consensus
}

// ErrNoSecret matches the error of a cluster's node that needs [Peers.Secret].
var ErrNoSecret = errors.New("the cluster needs a secret")

// joinCluster opens the data folder as that of a member, which is yet to start.
func (s *Server) joinCluster(n *node.Node, dir vfs.Dir, hosting shards.Options) error {
	o := &s.opts
	opts := member.Options{Cluster: o.Cluster, Consensus: o.Peers.Etcd, Path: n.Info.DataPath, Hosting: hosting}
	listen, err := o.peerAddress(&opts)
	if err != nil {
		return fmt.Errorf("%w: %w", ErrOptions, err)
	}
	tcp, err := net.ListenTCP("tcp", listen)
	if err != nil {
		return err
	}
	s.closers = append(s.closers, func() error { _ = tcp.Close(); return nil })
	bound, _ := tcp.Addr().(*net.TCPAddr)
	opts.Listener, opts.Self = tcp, meta.Member{
		Name: o.Name, Address: n.Info.Address, PeerAddress: cmp.Or(o.Peers.Nodes[o.Name], bound.String()),
		OwnVersion: n.Info.OwnVersion, Attributes: hosting.Attributes, Started: n.Info.Started,
	}
	opts.Seeds = slices.DeleteFunc(slices.Sorted(maps.Values(o.Peers.Nodes)), func(address string) bool { return address == opts.Self.PeerAddress })
	if n.Cluster, err = member.New(dir, opts); err != nil {
		return err
	}
	s.closers = append(s.closers, n.Cluster.Close)
	n.Meta, n.Shards, n.Info.ID = n.Cluster, n.Cluster, n.Cluster.ID()
	return nil
}

// peerAddress checks the options, derives the identity, and returns where to listen.
func (o *Options) peerAddress(opts *member.Options) (listen *net.TCPAddr, err error) {
	p := o.Peers
	switch own := p.Nodes[o.Name]; {
	case p.Etcd == nil:
		return nil, errors.New("a cluster needs an Etcd")
	case o.Repo != "":
		return nil, errors.New("a cluster's node serves no build by itself: promote that")
	case p.Listen == "" && own == "":
		return nil, fmt.Errorf("the node [%s] has no address for its peers, and is not among them: name it as one of %v, or give it an address", o.Name, slices.Sorted(maps.Keys(p.Nodes)))
	}
	if listen, err = net.ResolveTCPAddr("tcp", cmp.Or(p.Listen, p.Nodes[o.Name])); err != nil {
		return nil, fmt.Errorf("the address for peers: %w", err)
	}
	if (listen.IP == nil || listen.IP.IsUnspecified()) && p.Nodes[o.Name] == "" {
		return nil, fmt.Errorf("the node [%s] listens on every address, so the peers must list the one at which they reach it", o.Name)
	}
	exposed := !listen.IP.IsLoopback()
	for name, address := range p.Nodes {
		host, port, err := net.SplitHostPort(address)
		if number, _ := strconv.Atoi(port); err != nil || host == "" || number < 1 || number > math.MaxUint16 {
			return nil, fmt.Errorf("the peer [%s] has the address %q, which is not HOST:PORT", name, address)
		}
		exposed = exposed || host != "localhost" && !net.ParseIP(host).IsLoopback()
	}
	switch {
	case p.Secret != "":
		opts.Identity, err = peer.NewIdentity(o.Cluster, p.Secret)
	case exposed:
		err = fmt.Errorf("%w, since its nodes talk beyond loopback", ErrNoSecret)
	case !o.anonymous():
		err = fmt.Errorf("%w, or else whoever reaches the address for peers would need no credentials", ErrNoSecret)
	}
	return listen, err
}

// joinPatience is how long a request waits for a node that is joining.
const joinPatience = 5 * time.Second

// afterJoining holds all requests but those for the node's own description and metrics back until it knows the cluster's state.
func afterJoining(m *member.Member, next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		select {
		case <-m.Joined():
		default:
			if !slices.Contains([]string{"/", "/_metrics", "/_prometheus/metrics"}, r.URL.Path) && !awaitJoining(r.Context(), m) {
				w.Header().Set("Content-Type", "application/json")
				w.Header().Set("X-Elastic-Product", "Elasticsearch")
				w.WriteHeader(http.StatusServiceUnavailable)
				_, _ = w.Write(failure.New(http.StatusServiceUnavailable, "master_not_discovered_exception", "the node has not joined its cluster yet").AppendResponse(nil))
				return
			}
		}
		next.ServeHTTP(w, r)
	})
}

func awaitJoining(ctx context.Context, m *member.Member) bool {
	ctx, cancel := context.WithTimeout(ctx, joinPatience)
	defer cancel()
	select {
	case <-m.Joined():
		return true
	case <-ctx.Done():
		return false
	}
}
