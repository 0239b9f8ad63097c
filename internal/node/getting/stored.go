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

// storedRequest asks for a document as of the last refresh, with stored fields.
type storedRequest struct {
	Shard  shards.ID
	ID     string
	Fields []string
}

var fetching member.Call[storedRequest, Document] = "get/stored"

// Serve has a cluster's node answer the gets of the others. It must come before the node starts.
func Serve(n *node.Node) {
	if n.Cluster != nil {
		fetching.Serve(n.Cluster, func(ctx context.Context, r *storedRequest, doc *Document) error { return fetchHere(ctx, n, r, doc) })
	}
}

// fetch reads a document from its shard's primary.
func fetch(ctx context.Context, n *node.Node, r *storedRequest) (_ index.Document, _ []hits.FieldValues, err error) {
	var doc Document
	if n.Cluster == nil {
		err = fetchHere(ctx, n, r, &doc)
	} else {
		err = n.Cluster.OnPrimary(ctx, r.Shard, func(ctx context.Context, node string) error {
			return member.Repeatable(ctx, fetching.On(ctx, n.Cluster, node, r, &doc))
		})
	}
	if err == nil && !doc.Found {
		err = index.ErrNotFound
	}
	return doc.Document, doc.Fields, err
}

func fetchHere(ctx context.Context, n *node.Node, r *storedRequest, doc *Document) error {
	scope := search.Scope{Shards: []int{r.Shard.Shard}}
	view, err := n.Shards.ViewOf(ctx, r.Shard.Index, scope.Shards)
	if err != nil {
		return err
	}
	defer view.Close()
	ix, err := view.Index().Within(ctx, scope)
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
