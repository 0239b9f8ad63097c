package search

import (
	"context"
	"sync"
	"time"

	"github.com/shardsmith/shardsmith/internal/fault"
	"github.com/shardsmith/shardsmith/internal/plan"
	"github.com/shardsmith/shardsmith/query"
	"github.com/shardsmith/shardsmith/query/hits"
)

// Search searches the index. See the function [Search].
func (ix *Index) Search(ctx context.Context, r *Request) (*Response, error) {
	return Search(ctx, r, ix)
}

// Search searches several indices as one. A nil request is the zero one.
//
// The error is an [*Error] if the request is at fault, wraps native.ErrCorrupt if a segment is damaged,
// is [ErrClosed], or else is the cause of the context's end. Any shard's failure fails the search.
func Search(ctx context.Context, r *Request, indices ...*Index) (response *Response, err error) {
	defer fault.Catch(&err)
	start := time.Now()
	if r == nil {
		r = new(Request)
	}
	for _, ix := range indices {
		ix.enter()
		defer ix.leave()
	}
	now := r.Now
	if now.IsZero() {
		now = start
	}
	if len(indices) == 1 && indices[0].isSimple() && r.onlyRanks() {
		response = indices[0].rank(ctx, r, now)
	} else {
		response = gather(ctx, r, now, indices)
	}
	response.Took = time.Since(start)
	return response, nil
}

// isSimple reports whether the index is one shard, all of which is searched.
func (ix *Index) isSimple() bool { return len(ix.Shards) == 1 && ix.whole == nil }

var envs = sync.Pool{New: func() any { return new(query.Env) }}

// borrowEnv returns one for a call that is done with it in [returnEnv].
func (ix *Index) borrowEnv(ctx context.Context) *query.Env {
	env := envs.Get().(*query.Env)
	env.Context, env.Index, env.Config = ctx, ix.Name, ix.Config
	return env
}

func returnEnv(env *query.Env) {
	*env = query.Env{}
	envs.Put(env)
}

// rank answers the commonest request on an index of one shard, with nothing around the ranking.
func (ix *Index) rank(ctx context.Context, r *Request, now time.Time) *Response {
	env, response := ix.borrowEnv(ctx), new(Response)
	env.Instant, env.Host = now, r.Host
	r.CheckOuter(env)
	node, ranking := env.Lower(r.Query), plan.Ranking{CountTo: r.countTo()}
	if size := r.SizeOr(hits.DefaultSize); size > 0 {
		ranking.Size = r.From + size
	}
	var fetch *hits.Plan
	if !r.IsBare() || len(env.Names)+len(env.InnerHits) > 0 {
		fetch = r.LowerOuter(env, hits.NewOuter(env, node, nil, nil), nil)
	}
	if ranking.Size == 0 {
		node = env.Unscored(node)
	}
	shard := ix.newShard(ctx, ix.Shards[0])
	defer shard.Close()
	shard.CheckContext()
	ranked, total := shard.Rank(node.Weigh(shard, 1, ranking.Size > 0), ranking)
	var content *hits.Content
	if fetch == nil && len(ranked) > 0 {
		content = &hits.Content{Index: ix.Name}
	}
	response.Shards, response.Hits = 1, hits.PageOf(ranked, total, hits.Origin{}, content)
	if r.finish(&response.Hits); fetch != nil {
		fetch.Fetcher(shard).Fetch(response.Hits.Hits)
	}
	returnEnv(env)
	return response
}

// finish turns the merged hits of all shards into those of the response.
func (r *Request) finish(page *hits.Page) {
	page.Skip(r.From)
	switch tracked := r.tracked(); {
	case tracked < 0:
		page.Total = hits.Total{Relation: hits.Untracked}
	case page.Total.Value > tracked && tracked < TrackAll:
		page.Total = hits.Total{Value: tracked, Relation: hits.AtLeast}
	}
}
