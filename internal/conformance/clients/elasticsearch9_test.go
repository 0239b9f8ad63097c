package clients

import (
	"encoding/json"
	"errors"
	"testing"
	"time"

	"github.com/elastic/go-elasticsearch/v9"
	"github.com/elastic/go-elasticsearch/v9/esapi"
	"github.com/elastic/go-elasticsearch/v9/esutil"
	"github.com/elastic/go-elasticsearch/v9/typedapi/types"

	"github.com/shardsmith/shardsmith/internal/expect"
	"github.com/shardsmith/shardsmith/server/servertest"
)

func TestElasticsearch9Plain(t *testing.T) {
	es := must(elasticsearch.New(elasticsearch.WithAddresses(servertest.New(t).URL()), elasticsearch.WithCompatibilityMode()))
	read := func(response *esapi.Response, err error) plainReply {
		t.Helper()
		expect.Success(t, err)
		return readPlain(t, response.StatusCode, response.Body)
	}
	expect.Success(t, es.DiscoverNodes())
	equal(t, "create", read(es.Indices.Create("books", es.Indices.Create.WithBody(body(booksConfig)))).status, 200)

	indexer := must(esutil.NewBulkIndexer(esutil.BulkIndexerConfig{Client: es, Index: "books", NumWorkers: 2, FlushBytes: 8 << 10}))
	for n := range books {
		expect.Success(t, indexer.Add(t.Context(), esutil.BulkIndexerItem{Action: "index", DocumentID: idOf(n), Body: sourceOf(n)}))
	}
	expect.Success(t, indexer.Close(t.Context()))
	equal(t, "indexed", indexer.Stats().NumIndexed, books)
	equal(t, "refresh", read(es.Indices.Refresh()).status, 200)

	found := read(es.Search(es.Search.WithIndex("books"), es.Search.WithBody(body(longestPoetry))))
	equal(t, "total", found.Hits.Total.Value, books/3)
	equal(t, "hits", found.Hits.Hits, []plainHit{{bookOf(books - 1)}})

	seen := map[book]bool{}
	page := read(es.Search(es.Search.WithSize(250), es.Search.WithScroll(time.Minute)))
	for ; len(page.Hits.Hits) > 0; page = read(es.Scroll(es.Scroll.WithScrollID(page.ScrollID), es.Scroll.WithScroll(time.Minute))) {
		for _, hit := range page.Hits.Hits {
			seen[hit.Source] = true
		}
	}
	equal(t, "scrolled", len(seen), books)

	equal(t, "get", read(es.Get("books", idOf(7))).Source, bookOf(7))
	equal(t, "second create", read(es.Create("books", idOf(7), sourceOf(7))).status, 409)
	equal(t, "delete", read(es.Delete("books", idOf(7))).status, 200)
	equal(t, "exists", read(es.Exists("books", idOf(7))).status, 404)
}

func TestElasticsearch9Typed(t *testing.T) {
	es, ctx := must(elasticsearch.NewTyped(elasticsearch.WithAddresses(servertest.New(t).URL()))), t.Context()
	equal(t, "version", must(es.Info().Do(ctx)).Version.Int, "8.19.0")
	equal(t, "create", must(es.Indices.Create("books").Raw(body(booksConfig)).Do(ctx)).Acknowledged, true)
	equal(t, "health", must(es.Cluster.Health().Do(ctx)).Status.String(), "green")
	_, isKeyword := must(es.Indices.Get("books").Do(ctx))["books"].Mappings.Properties["genre"].(*types.KeywordProperty)
	equal(t, "genre is a keyword", isKeyword, true)

	bulk := es.Bulk().Index("books")
	for n := range books {
		expect.Success(t, bulk.CreateOp(types.CreateOperation{Id_: new(idOf(n))}, bookOf(n)))
	}
	equal(t, "bulk errors", must(bulk.Do(ctx)).Errors, false)
	must(es.Indices.Refresh().Do(ctx))
	equal(t, "count", must(es.Count().Index("books").Do(ctx)).Count, books)
	equal(t, "stats", must(es.Indices.Stats().Do(ctx)).Indices["books"].Primaries.Docs.Count, books)
	equal(t, "cat", *must(es.Cat.Indices().Do(ctx))[0].Index, "books")

	pit := must(es.OpenPointInTime("books").KeepAlive("1m").Do(ctx))
	found := must(es.Search().Pit(&types.PointInTimeReference{Id: pit.Id}).Size(1).
		Query(&types.Query{Match: map[string]types.MatchQuery{"title": {Query: "poetry"}}}).
		Aggregations(map[string]types.Aggregations{"genres": {Terms: &types.TermsAggregation{Field: new("genre")}}}).Do(ctx))
	equal(t, "total", found.Hits.Total.Value, books/3)
	genres := found.Aggregations["genres"].(*types.StringTermsAggregate).Buckets.([]types.StringTermsBucket)
	equal(t, "bucket", []any{len(genres), genres[0].Key, genres[0].DocCount}, []any{1, "poetry", int64(books / 3)})
	equal(t, "closed", must(es.ClosePointInTime().Id(pit.Id).Do(ctx)).Succeeded, true)

	equal(t, "index", must(es.Index("books").Id(idOf(7)).Document(bookOf(8)).Do(ctx)).Result.String(), "updated")
	equal(t, "update", must(es.Update("books", idOf(7)).Doc(bookOf(9)).Do(ctx)).Version_, 3)
	var got book
	expect.Success(t, json.Unmarshal(must(es.Get("books", idOf(7)).Do(ctx)).Source_, &got))
	equal(t, "get", got, bookOf(9))
	equal(t, "delete", must(es.Delete("books", idOf(7)).Do(ctx)).Result.String(), "deleted")
	equal(t, "found", must(es.Get("books", idOf(7)).Do(ctx)).Found, false)

	_, err := es.Search().Index("missing").Do(ctx)
	if failure, ok := errors.AsType[*types.ElasticsearchError](err); !ok || failure.Status != 404 || failure.ErrorCause.Type != "index_not_found_exception" {
		t.Errorf("a missing index gives %v", err)
	}
}
