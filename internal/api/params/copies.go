package params

import (
	"context"
	"strconv"
	"time"

	"github.com/shardsmith/shardsmith/internal/fault"
	"github.com/shardsmith/shardsmith/internal/meta"
	"github.com/shardsmith/shardsmith/internal/node"
	"github.com/shardsmith/shardsmith/internal/node/writing"
	"github.com/shardsmith/shardsmith/internal/rest"
)

const activeShards = "wait_for_active_shards"

// ackPatience is how long a change waits for nodes and copies, unless a request has a timeout.
const ackPatience = 30 * time.Second

// Patience returns a write's timeout, as [writing.Options] takes it.
func Patience(r *rest.Request) time.Duration {
	return max(r.Duration("timeout", time.Minute), time.Nanosecond)
}

// Acknowledged waits until every node has followed a state, and reports whether they have within the request's timeout.
func Acknowledged(r *rest.Request, n *node.Node, state *meta.State) bool {
	if n.Cluster == nil {
		return true
	}
	r.Yield()
	ctx, cancel := context.WithTimeout(r.Context, r.Duration("timeout", ackPatience))
	defer cancel()
	return n.Cluster.Followed(ctx, state)
}

// ShardsAcknowledged waits for the copies of some indices that a request asks for, and reports whether they have come within its timeout.
func ShardsAcknowledged(r *rest.Request, n *node.Node, indices ...*meta.Index) bool {
	r.Yield()
	return writing.AwaitCopies(r.Context, n, indices, Copies(r), r.Duration("timeout", ackPatience))
}

// Copies returns wait_for_active_shards, as [writing.Options] takes it.
func Copies(r *rest.Request) int {
	text := r.Text(activeShards)
	switch text {
	case "", "index-setting":
		return writing.UsualCopies
	case "all":
		return writing.AllCopies
	}
	n, err := strconv.ParseUint(text, 10, 31)
	if err != nil {
		fault.Refuse(fault.IllegalArgument, "%s must be [all] or a number, not [%.100s]", activeShards, text)
	}
	return int(n)
}
