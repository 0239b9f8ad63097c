package node

import (
	"context"

	"github.com/shardsmith/shardsmith/index"
	"github.com/shardsmith/shardsmith/internal/member"
	"github.com/shardsmith/shardsmith/internal/meta"
	"github.com/shardsmith/shardsmith/internal/shards"
)

// Ask has the node with an id answer a request, as [member.Call.On] does. A lone node answers itself.
type Ask[Q, A any] func(ctx context.Context, node string, request *Q, answer *A) error

// Serve has a function answer the calls of a name, and returns what makes them. It is called while routes are made.
func Serve[Q, A any](n *Node, name string, handle func(context.Context, *Q, *A) error) Ask[Q, A] {
	if n.Cluster == nil {
		return func(ctx context.Context, _ string, request *Q, answer *A) error { return handle(ctx, request, answer) }
	}
	call := member.Call[Q, A](name)
	call.Serve(n.Cluster, handle)
	return func(ctx context.Context, node string, request *Q, answer *A) error {
		return call.On(ctx, n.Cluster, node, request, answer)
	}
}

// Members returns the nodes that are up in a state, in order of name. A lone node is the only one.
func (n *Node) Members(state *meta.State) []*meta.Member {
	if n.Cluster == nil {
		return []*meta.Member{{ID: n.Info.ID, Name: n.Info.Name, Address: n.Info.Address, Attributes: n.Info.Attributes, Started: n.Info.Started}}
	}
	return state.UpMembers()
}

// Host returns what has the node's own shards.
func (n *Node) Host() *shards.Host {
	if n.Cluster != nil {
		return n.Cluster.Host
	}
	host, _ := n.Shards.(*shards.Host)
	return host
}

// GetOn is [member.Member.GetOn]. A lone node answers itself.
func (n *Node) GetOn(ctx context.Context, node string, id shards.ID, doc string, realtime bool) (index.Document, error) {
	if n.Cluster != nil {
		return n.Cluster.GetOn(ctx, node, id, doc, realtime)
	}
	return n.Host().Get(ctx, id, doc, realtime)
}
