package clients

import (
	"encoding/json"
	"errors"
	"slices"
	"testing"
	"time"

	"github.com/opensearch-project/opensearch-go/v4"
	"github.com/opensearch-project/opensearch-go/v4/opensearchapi"
	"github.com/opensearch-project/opensearch-go/v4/opensearchtransport"
	"github.com/opensearch-project/opensearch-go/v4/opensearchutil"

	"github.com/shardsmith/shardsmith/internal/expect"
	"github.com/shardsmith/shardsmith/server"
	"github.com/shardsmith/shardsmith/server/servertest"
)

func TestOpenSearch(t *testing.T) {
	node, ctx := servertest.Start(t, server.Options{Profile: "opensearch", Name: "discovered"}), t.Context()
	client := must(opensearchapi.NewClient(opensearchapi.Config{Client: opensearch.Config{
		Addresses: []string{node.URL()}, DiscoverNodesOnStart: new(false), EnableMetrics: true, CompressRequestBody: true,
	}}))
	defer func() { expect.Success(t, client.Client.Close()) }()
	expect.Success(t, client.Client.DiscoverNodes(ctx))
	var names []string
	for _, connection := range must(client.Client.Metrics()).Connections {
		names = append(names, connection.(opensearchtransport.ConnectionMetric).Meta.Name)
	}
	if !slices.Contains(names, "discovered") {
		t.Errorf("the client knows the nodes %q", names)
	}
	equal(t, "distribution", must(client.Info(ctx, nil)).Version.Distribution, "opensearch")
	equal(t, "create", must(client.Indices.Create(ctx, opensearchapi.IndicesCreateReq{Index: "books", Body: body(booksConfig)})).Acknowledged, true)
	equal(t, "health", must(client.Cluster.Health(ctx, nil)).Status, "green")

	indexer := must(opensearchutil.NewBulkIndexer(opensearchutil.BulkIndexerConfig{Client: client, Index: "books", NumWorkers: 2, FlushBytes: 8 << 10}))
	for n := range books {
		expect.Success(t, indexer.Add(ctx, opensearchutil.BulkIndexerItem{Action: "index", DocumentID: idOf(n), Body: sourceOf(n)}))
	}
	expect.Success(t, indexer.Close(ctx))
	equal(t, "indexed", indexer.Stats().NumIndexed, books)
	must(client.Indices.Refresh(ctx, nil))
	equal(t, "shards", len(must(client.Cat.Shards(ctx, nil)).Shards), 2)
	equal(t, "documents", *must(client.Cat.Indices(ctx, nil)).Indices[0].DocsCount, books)
	equal(t, "nodes", len(must(client.Nodes.Stats(ctx, nil)).Nodes), 1)

	decode := func(source json.RawMessage) (b book) {
		expect.Success(t, json.Unmarshal(source, &b))
		return b
	}
	found := must(client.Search(ctx, &opensearchapi.SearchReq{Indices: []string{"books"}, Body: body(longestPoetry)}))
	equal(t, "total", found.Hits.Total.Value, books/3)
	equal(t, "hit", decode(found.Hits.Hits[0].Source), bookOf(books-1))

	first := must(client.Search(ctx, &opensearchapi.SearchReq{Params: opensearchapi.SearchParams{Size: new(books - 50), Scroll: time.Minute}}))
	second := must(client.Scroll.Get(ctx, opensearchapi.ScrollGetReq{ScrollID: *first.ScrollID}))
	equal(t, "the scroll's second page", len(second.Hits.Hits), 50)

	update := opensearchapi.UpdateReq{Index: "books", DocumentID: idOf(7), Body: body(`{"script": "ctx._source.pages += 100"}`)}
	equal(t, "update", must(client.Update(ctx, update)).Result, "updated")
	equal(t, "pages", decode(must(client.Document.Get(ctx, opensearchapi.DocumentGetReq{Index: "books", DocumentID: idOf(7)})).Source).Pages, 107)

	_, err := client.Search(ctx, &opensearchapi.SearchReq{Indices: []string{"missing"}})
	if failure, ok := errors.AsType[*opensearch.StructError](err); !ok || failure.Err.Type != "index_not_found_exception" {
		t.Errorf("a missing index gives %v", err)
	}
}
