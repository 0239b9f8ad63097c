// Package searches answers: what do the APIs that search take and answer?
package searches

import (
	"github.com/shardsmith/shardsmith/internal/api/params"
	"github.com/shardsmith/shardsmith/internal/node"
	"github.com/shardsmith/shardsmith/internal/node/getting"
	"github.com/shardsmith/shardsmith/internal/node/searching"
	"github.com/shardsmith/shardsmith/internal/rest"
)

type api struct {
	node     *node.Node
	searches *searching.Service
}

// Routes returns the APIs, and what ends their scrolls and points in time.
func Routes(n *node.Node) (routes []rest.Route, stop func()) {
	a := api{n, searching.New(n)}
	getting.Serve(n)
	const where = rest.SelectionParams + " routing preference "
	return []rest.Route{
		{
			Name: "search", Paths: []string{"GET,POST /_search", "GET,POST /{index}/_search"},
			Params: where + searchParams + tuningParams + styleParams + " scroll request_cache search_type",
			Body:   rest.OptionalBody, Queue: rest.Searches, Handle: a.search,
		},
		{
			Name: "count", Paths: []string{"GET,POST /_count", "GET,POST /{index}/_count"},
			Params: where + params.OfQuery + " min_score terminate_after",
			Body:   rest.OptionalBody, Queue: rest.Searches, Handle: a.count,
		},
		{
			Name: "msearch", Paths: []string{"GET,POST /_msearch", "GET,POST /{index}/_msearch"},
			Params: rest.SelectionParams + tuningParams + styleParams + " routing search_type max_concurrent_searches include_named_queries_score",
			Body:   rest.LinesBody, Queue: rest.Searches, Handle: a.multiSearch,
		},
		{Name: "remote.search_step", Paths: []string{"POST " + searching.ErrandPath}, Body: rest.RequiredBody, Queue: rest.Searches, Handle: a.errand},
		{
			Name: "scroll", Paths: []string{"GET,POST /_search/scroll", "GET,POST /_search/scroll/{scroll_id}"},
			Params: "scroll scroll_id rest_total_hits_as_int",
			Body:   rest.OptionalBody, Queue: rest.Searches, Handle: a.scroll,
		},
		{
			Name: "clear_scroll", Paths: []string{"DELETE /_search/scroll", "DELETE /_search/scroll/{scroll_id}"},
			Params: "scroll_id", Body: rest.OptionalBody, Handle: a.clearScroll,
		},
		{
			Name: "create_pit", Paths: []string{"POST /{index}/_search/point_in_time"},
			Params: where + " keep_alive allow_partial_pit_creation", Queue: rest.Searches, Handle: a.createPoint,
		},
		{Name: "get_all_pits", Paths: []string{"GET /_search/point_in_time/_all"}, Handle: a.listPoints},
		{Name: "delete_pit", Paths: []string{"DELETE /_search/point_in_time"}, Body: rest.RequiredBody, Handle: a.deletePoints},
		{Name: "delete_all_pits", Paths: []string{"DELETE /_search/point_in_time/_all"}, Handle: a.deleteAllPoints},
		{
			Name: "open_point_in_time", Paths: []string{"POST /{index}/_pit"},
			Params: where + " keep_alive allow_partial_search_results max_concurrent_shard_requests",
			Body:   rest.OptionalBody, Queue: rest.Searches, Handle: a.openPoint,
		},
		{Name: "close_point_in_time", Paths: []string{"DELETE /_pit"}, Body: rest.RequiredBody, Handle: a.closePoint},
		{
			Name: "explain", Paths: []string{"GET,POST /{index}/_explain/{id}"},
			Params: params.OfQuery + params.OfSource + " stored_fields routing preference",
			Body:   rest.OptionalBody, Queue: rest.Searches, Handle: a.explain,
		},
		{
			Name: "indices.validate_query", Paths: []string{"GET,POST /_validate/query", "GET,POST /{index}/_validate/query"},
			Params: rest.SelectionParams + params.OfQuery + " explain rewrite all_shards",
			Body:   rest.OptionalBody, Queue: rest.Searches, Handle: a.validate,
		},
		{
			Name: "put_script", Paths: []string{"PUT,POST /_scripts/{id}", "PUT,POST /_scripts/{id}/{context}"},
			Params: "context", Body: rest.RequiredBody, Changes: true, Handle: a.putScript,
		},
		{Name: "get_script", Paths: []string{"GET /_scripts/{id}"}, Handle: a.getScript},
		{Name: "delete_script", Paths: []string{"DELETE /_scripts/{id}"}, Changes: true, Handle: a.deleteScript},
	}, a.searches.Close
}

// object is a JSON object.
type object = map[string]any

// shardCounts is the "_shards" of a new point in time.
func shardCounts(p searching.Point) object {
	return object{"total": p.Shards, "successful": p.Shards - p.Missing, "skipped": 0, "failed": p.Missing}
}
