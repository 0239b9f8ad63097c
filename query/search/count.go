package search

import (
	"context"
	"math"
	"time"

	"github.com/shardsmith/shardsmith/internal/fault"
	"github.com/shardsmith/shardsmith/internal/plan"
	"github.com/shardsmith/shardsmith/query"
	"github.com/shardsmith/shardsmith/query/hits"
)

// Count returns the exact number of a query's matches. A nil query matches all documents. Its errors are those of [Search].
func (ix *Index) Count(ctx context.Context, q query.Query) (count int, err error) {
	defer fault.Catch(&err)
	ix.enter()
	defer ix.leave()
	if !ix.isSimple() {
		r := &Request{Query: q, Options: hits.Options{Size: new(0)}, TrackTotalHits: new(TrackAll)}
		return gather(ctx, r, time.Now(), []*Index{ix}).Hits.Total.Value, nil
	}
	if t, ok := q.(query.Term); ok && ctx.Err() == nil { // for which lowering would take longer than the dictionaries
		if term, ok := t.Literal(ix.Config.Mapping); ok {
			if count, known := plan.LookUpCount(&term, ix.Shards[0]); known {
				return count, nil
			}
		}
	}
	env := ix.borrowEnv(ctx)
	node := env.Unscored(env.Lower(q))
	count, known := plan.LookUpCount(node, ix.Shards[0])
	if !known {
		shard := ix.newShard(ctx, ix.Shards[0])
		defer shard.Close()
		shard.CheckContext()
		_, count = shard.Rank(node.Weigh(shard, 1, false), plan.Ranking{CountTo: math.MaxInt})
	}
	returnEnv(env)
	return count, nil
}
