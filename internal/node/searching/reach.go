package searching

import (
	"context"
	"maps"
	"net/http"
	"time"

	"github.com/shardsmith/shardsmith/internal/failure"
	"github.com/shardsmith/shardsmith/internal/meta"
	"github.com/shardsmith/shardsmith/internal/node"
	"github.com/shardsmith/shardsmith/internal/parallel"
	"github.com/shardsmith/shardsmith/internal/shards"
)

// Reach finds the copies for the reads of single documents in one request. It is safe for concurrent use.
type Reach struct {
	Preference
	node     *node.Node
	deadline time.Time
}

// readPatience is how long all reads of a request together wait for copies that are opening or failing over.
const readPatience = time.Minute

// NewReach returns that of a request which has just come.
func NewReach(n *node.Node, p Preference) Reach { return Reach{p, n, time.Now().Add(readPatience)} }

var onlyPrimary = Preference{favours: func(_ string, primary bool) bool { return primary }, strict: true}

// OnCopy calls read with the node of a shard's best copy, and again with others in place of those that fail.
// Only the primary serves a realtime read. It fails at once in a minority, and for a red shard.
func (r *Reach) OnCopy(ctx context.Context, x *meta.Index, shard int, realtime bool, read func(node string) error) error {
	n, id := r.node, shards.ID{Index: x.UUID, Shard: shard}
	if n.Cluster == nil {
		return read(n.Info.ID)
	}
	failed := map[copyID]error{}
	for pause := time.Millisecond; ; {
		state := n.Meta.State()
		if err := n.Cluster.Quorum(); err != nil {
			return err
		} else if state.Placement(x.UUID, shard) == nil {
			return failure.IndexNotFound(x.Name)
		} else if now := state.Indices[x.Name]; now != nil && now.Closed {
			return now.ClosedError()
		}
		choice := Choice{Preference: onlyPrimary, node: n, state: state}
		if !realtime {
			p := r.Preference
			p.Shards = []int{shard}
			choice = Choose(n, state, []meta.Target{{Index: x}}, p)
		}
		switch node, soon, err := choice.best(x, shard, failed); {
		case err != nil && (!soon || time.Now().After(r.deadline)):
			return err
		case err != nil:
			maps.DeleteFunc(failed, func(_ copyID, err error) bool { return shards.IsElsewhere(err) })
			if err := parallel.Sleep(ctx, pause); err != nil {
				return err
			}
			pause = min(2*pause, 50*time.Millisecond)
		case realtime && r.strict && !r.favours(node, true):
			return failure.Invalid("[preference] rules out the primary of [%s][%d], which alone serves a realtime get: add realtime=false", x.Name, shard)
		default:
			if err = read(node); err == nil || ctx.Err() != nil || failure.Of(err).Status < http.StatusInternalServerError {
				return err
			}
			failed[copyID{id, node}] = err
		}
	}
}
