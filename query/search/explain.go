package search

import (
	"context"

	"github.com/shardsmith/shardsmith/internal/fault"
	"github.com/shardsmith/shardsmith/internal/plan"
	"github.com/shardsmith/shardsmith/query"
	"github.com/shardsmith/shardsmith/query/hits"
)

// Describe returns a request's query, within the index's scope, in Lucene's syntax. It fails if that cannot be run.
func (ix *Index) Describe(ctx context.Context, r *Request) (text string, err error) {
	defer fault.Catch(&err)
	ix.enter()
	defer ix.leave()
	p := ix.lower(ctx, &Request{Query: r.Query, Options: hits.Options{Size: new(1)}, Host: r.Host}, r.Now, 1)
	return p.matching.String(), nil
}

// Check resolves a request against the index, as one of several, and returns what is wrong with it. It needs no shards.
func (ix *Index) Check(ctx context.Context, r *Request) (err error) {
	defer fault.Catch(&err)
	ix.enter()
	defer ix.leave()
	const several = 2
	ix.lower(ctx, r, r.Now, several)
	return nil
}

// Explain returns a document of a shard, as the request would fetch it, and says whether the request's query
// matches it within the index's scope. Its explanation says why. The hit is nil if there is no such document.
func (ix *Index) Explain(ctx context.Context, r *Request, shard int, id string) (hit *hits.Hit, matches bool, err error) {
	defer fault.Catch(&err)
	ix.enter()
	defer ix.leave()
	origin, options := hits.Origin{Shard: uint16(shard)}, hits.Options{Size: new(1), Fetch: r.Fetch}
	ix.checkShard(origin)
	p := ix.lower(ctx, &Request{Query: r.Query, Options: options, Host: r.Host}, r.Now, 1)
	pass := p.newShard(ctx, ix.Shards[shard], origin)
	defer pass.Close()
	env := p.env
	found, _ := pass.Rank(env.Lower(query.IDs{Values: []string{id}}).Weigh(pass, 1, true), plan.Ranking{Size: 1})
	page := hits.PageOf(found, 0, origin, nil).Hits
	if len(page) == 0 {
		return nil, false, nil
	}
	p.fetch(ctx, page)
	hit, seg := &page[0], pass.Find(int(page[0].Doc))
	weight := env.Explained(p.matching).Weigh(pass, 1, true)
	seg.Guard(func() { hit.Explanation = weight.Explain(seg, int(hit.Doc)-seg.Base) })
	if matches = hit.Explanation != nil; !matches {
		hit.Explanation = plan.Explain(0, "no match")
	}
	return hit, matches, nil
}
