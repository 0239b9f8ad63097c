package searching

import (
	"cmp"
	"math"
	"net/http"
	"slices"
	"sync/atomic"

	"github.com/shardsmith/shardsmith/internal/failure"
	"github.com/shardsmith/shardsmith/internal/meta"
	"github.com/shardsmith/shardsmith/internal/murmur"
	"github.com/shardsmith/shardsmith/internal/node"
	"github.com/shardsmith/shardsmith/internal/shards"
)

// Choice orders the copies of each shard for one request. The nodes that have any take turns to lead: a shard is searched
// on the leader, or else on the node that has the request. So every copy gets work, and a request involves few nodes.
type Choice struct {
	Preference
	node   *node.Node
	state  *meta.State
	leader string
	seed   uint32 // orders the rest
}

// Copy is a shard's copy that serves searches.
type Copy struct {
	Node    string
	Primary bool
}

// turns counts requests. Few indices share a counter, so that they seldom take each other's turns.
var turns [64]atomic.Uint32

// Choose returns the choice of one request to some indices.
func Choose(n *node.Node, state *meta.State, targets []meta.Target, preference Preference) Choice {
	c := Choice{Preference: preference, node: n, state: state}
	if n.Cluster == nil || len(targets) == 0 {
		return c
	}
	if c.word != "" {
		c.seed = murmur.Sum([]byte(c.word), 0)
		return c
	}
	nodes, copies := make([]string, 0, fewCopies), make([]Copy, 0, fewCopies)
	for _, target := range targets {
		for _, shard := range c.ShardsOf(target) {
			for _, one := range c.serving(copies, target.UUID, shard) {
				if at, known := slices.BinarySearch(nodes, one.Node); !known && c.likes(one) {
					nodes = slices.Insert(nodes, at, one.Node)
				}
			}
		}
	}
	if c.seed = turns[murmur.Sum([]byte(targets[0].UUID), 0)%uint32(len(turns))].Add(1); len(nodes) > 0 {
		c.leader = nodes[c.seed%uint32(len(nodes))]
	}
	return c
}

// fewCopies fit on the stack.
const fewCopies = 8

func (c *Choice) likes(one Copy) bool { return c.favours == nil || c.favours(one.Node, one.Primary) }

// serving appends the copies of a shard that have all of its writes.
func (c *Choice) serving(copies []Copy, uuid string, shard int) []Copy {
	if c.node.Cluster == nil {
		return append(copies, Copy{c.node.Info.ID, true})
	}
	if p := c.state.Placement(uuid, shard); p != nil {
		for _, id := range p.InSync {
			if c.state.Serves(p, id) {
				copies = append(copies, Copy{meta.NodeOf(id), id == p.Primary})
			}
		}
	}
	return copies
}

// Copies returns those of a shard that may serve, the best first. It uses the room of an empty slice.
func (c *Choice) Copies(room []Copy, uuid string, shard int) []Copy {
	copies := slices.DeleteFunc(c.serving(room, uuid, shard), func(one Copy) bool { return c.strict && !c.likes(one) })
	slices.SortFunc(copies, func(a, b Copy) int { return cmp.Compare(c.rank(a), c.rank(b)) })
	return copies
}

func (c *Choice) rank(one Copy) (rank int64) {
	switch {
	case one.Node == c.leader:
		rank = -2
	case one.Node == c.node.Info.ID && c.word == "":
		rank = -1
	default:
		rank = int64(murmur.Sum([]byte(one.Node), c.seed))
	}
	if !c.likes(one) {
		rank += 2 * math.MaxUint32
	}
	return rank
}

// copyID names a node's copy of a shard.
type copyID struct {
	shards.ID
	node string
}

// best returns the node of the best copy that has not failed. If there is none, it says why, and whether one may soon serve.
func (c *Choice) best(x *meta.Index, shard int, failed map[copyID]error) (node string, soon bool, err error) {
	id := shards.ID{Index: x.UUID, Shard: shard}
	for _, one := range c.Copies(make([]Copy, 0, fewCopies), x.UUID, shard) {
		if err = failed[copyID{id, one.Node}]; err == nil {
			return one.Node, false, nil
		}
		soon = soon || shards.IsElsewhere(err)
	}
	switch p := c.state.Placement(x.UUID, shard); {
	case err != nil && !shards.IsElsewhere(err):
		return "", soon, err
	case err != nil:
		return "", soon, unavailable(x, shard, err.Error())
	case p != nil && len(c.state.Serving(p)) > 0:
		return "", !c.state.Serves(p, p.Primary) && c.likes(Copy{Primary: true}), unavailable(x, shard, "no copy that serves suits the [preference]")
	default:
		return "", p != nil && p.Origin != nil && p.Primary != "", unavailable(x, shard, "no node that is up has a copy with all of its writes")
	}
}

func unavailable(x *meta.Index, shard int, why string) error {
	return failure.New(http.StatusServiceUnavailable, "no_shard_available_action_exception", "[%s][%d] is not available: %s", x.Name, shard, why).
		With("index", x.Name).With("index_uuid", x.UUID)
}
