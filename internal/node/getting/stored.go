package getting

import (
	"context"

	"github.com/shardsmith/shardsmith/index"
	"github.com/shardsmith/shardsmith/internal/member"
	"github.com/shardsmith/shardsmith/internal/node"
	"github.com/shardsmith/shardsmith/internal/shards"
	"github.com/shardsmith/shardsmith/query"
	"github.com/shardsmith/shardsmith/query/hits"
	"github.com/shardsmith/shardsmith/query/search"
)

// storedRequest asks for a document with stored fields, which only a segment has.
type storedRequest struct {
	Shard  shards.ID
	ID     string
	Fields []string
	// Realtime asks for the Revision that a realtime get has just found, or else for the latest.
	Realtime bool
	Revision index.Revision
}

var fetching member.Call[storedRequest, Document] = "get/stored"

// Serve has a cluster's node answer the gets of the others. It must come before the node starts.
func Serve(n *node.Node) {
	if n.Cluster != nil {
		fetching.Serve(n.Cluster, func(ctx context.Context, r *storedRequest, doc *Document) error { return fetchHere(ctx, n, r, doc) })
	}
}

// fetch reads a document from a node's copy.
func fetch(ctx context.Context, n *node.Node, node string, r *storedRequest) (doc Document, err error) {
	if n.Cluster == nil {
		err = fetchHere(ctx, n, r, &doc)
	} else {
		err = member.Repeatable(ctx, fetching.On(ctx, n.Cluster, node, r, &doc))
	}
	return doc, err
}

func fetchHere(ctx context.Context, n *node.Node, r *storedRequest, doc *Document) error {
	view, err := n.Shards.ViewOf(ctx, r.Shard.Index, []int{r.Shard.Shard})
	if err == nil {
		err = fetchFrom(ctx, view, r, doc)
	}
	if err != nil || !r.Realtime || doc.Found && doc.Revision == r.Revision {
		return err
	}
	// A refresh spares the next get this. But what it shows may not be on the replicas yet.
	if err := n.Host().Refresh(ctx, r.Shard); err != nil {
		return err
	}
	if view, err = n.Host().LatestView(ctx, r.Shard); err != nil {
		return err
	}
	*doc = Document{}
	return fetchFrom(ctx, view, r, doc)
}

// fetchFrom closes the view.
func fetchFrom(ctx context.Context, view shards.View, r *storedRequest, doc *Document) error {
	defer view.Close()
	ix, err := view.Index().Within(ctx, search.Scope{Shards: []int{r.Shard.Shard}})
	if err != nil {
		return err
	}
	request := &search.Request{Query: query.IDs{Values: []string{r.ID}}}
	request.Size, request.Fetch = new(1), hits.Fetch{Source: new(hits.SourceFilter), StoredFields: r.Fields, Version: true, SeqNoPrimaryTerm: true}
	response, err := ix.Search(ctx, request)
	if err != nil || len(response.Hits.Hits) == 0 {
		return err
	}
	hit := response.Hits.Hits[0]
	revision := index.Revision{SeqNo: hit.SeqNo, PrimaryTerm: hit.PrimaryTerm}
	doc.Found, doc.Fields = true, hit.Fields
	doc.Document = index.Document{ID: r.ID, Routing: hit.Routing, Version: hit.Version, Revision: revision, Source: hit.Source}
	return nil
}
