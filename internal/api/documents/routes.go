// Package documents answers: what do the APIs that write and get documents take and answer?
package documents

import (
	"github.com/shardsmith/shardsmith/internal/api/params"
	"github.com/shardsmith/shardsmith/internal/node"
	"github.com/shardsmith/shardsmith/internal/node/rewriting"
	"github.com/shardsmith/shardsmith/internal/node/tasks"
	"github.com/shardsmith/shardsmith/internal/rest"
)

type handlers struct {
	node   *node.Node
	runner *rewriting.Runner
	tasks  tasks.Registry
	order  node.Ask[tasks.Order, []tasks.Report]
}

// The parameters that several APIs take.
const (
	versionParams = " version version_type "
	compareParams = " if_seq_no if_primary_term "
	writeParams   = " routing refresh wait_for_active_shards "
	readParams    = params.OfSource + " routing refresh realtime preference "
	jobParams     = " refresh wait_for_active_shards wait_for_completion requests_per_second scroll slices max_docs "
	byQueryParams = jobParams + rest.SelectionParams + params.OfQuery +
		" conflicts size scroll_size routing preference sort search_type request_cache version "
	taskParams = " nodes actions parent_task_id wait_for_completion group_by "
)

// Routes returns the APIs, and what ends their background work.
func Routes(n *node.Node) (routes []rest.Route, stop func()) {
	h := &handlers{node: n, runner: rewriting.NewRunner(n)}
	h.order = node.Serve(n, "tasks/order", h.tasks.Obey)
	write := func(name string, handle func(*rest.Request) (any, error), body rest.BodyRule, names string, paths ...string) rest.Route {
		return rest.Route{Name: name, Paths: paths, Params: names, Body: body, Changes: true, Queue: rest.Writes, Handle: handle}
	}
	read := func(name string, handle func(*rest.Request) (any, error), body rest.BodyRule, names string, paths ...string) rest.Route {
		return rest.Route{Name: name, Paths: paths, Params: names, Body: body, Queue: rest.Searches, Handle: handle}
	}
	routes = []rest.Route{
		write("index", h.index, rest.RequiredBody, writeParams+versionParams+compareParams+"op_type pipeline require_alias require_data_stream",
			"PUT,POST /{index}/_doc/{id}", "POST /{index}/_doc",
			"POST /{index}/events"), // rsyslog's default type. Taking any would make a document of each misspelt request.
		write("create", h.create, rest.RequiredBody, writeParams+versionParams+compareParams+"op_type pipeline require_alias require_data_stream",
			"PUT,POST /{index}/_create/{id}"),
		write("update", h.update, rest.RequiredBody, writeParams+versionParams+compareParams+params.OfSource+"lang retry_on_conflict require_alias",
			"POST /{index}/_update/{id}"),
		write("delete", h.delete, rest.NoBody, writeParams+versionParams+compareParams, "DELETE /{index}/_doc/{id}"),
		write("bulk", h.bulk, rest.LinesBody, writeParams+params.OfSource+"pipeline require_alias require_data_stream batch_size",
			"POST,PUT /_bulk", "POST,PUT /{index}/_bulk"),

		read("get", h.get, rest.NoBody, readParams+versionParams+"stored_fields", "GET /{index}/_doc/{id}"),
		read("exists", h.get, rest.NoBody, readParams+versionParams+"stored_fields", "HEAD /{index}/_doc/{id}"),
		read("get_source", h.getSource, rest.NoBody, readParams+versionParams, "GET /{index}/_source/{id}"),
		read("exists_source", h.getSource, rest.NoBody, readParams+versionParams, "HEAD /{index}/_source/{id}"),
		read("mget", h.mget, rest.RequiredBody, readParams+"stored_fields", "GET,POST /_mget", "GET,POST /{index}/_mget"),

		write("update_by_query", h.updateByQuery, rest.OptionalBody, byQueryParams+"pipeline", "POST /{index}/_update_by_query"),
		write("delete_by_query", h.deleteByQuery, rest.OptionalBody, byQueryParams, "POST /{index}/_delete_by_query"),
		write("reindex", h.reindex, rest.RequiredBody, jobParams+"require_alias", "POST /_reindex"),

		{Name: "tasks.get", Paths: []string{"GET /_tasks/{task_id}"}, Params: "wait_for_completion", Handle: h.getTask},
		{Name: "tasks.list", Paths: []string{"GET /_tasks"}, Params: taskParams + "detailed", Handle: h.listTasks},
		{Name: "tasks.cancel", Paths: []string{"POST /_tasks/_cancel", "POST /_tasks/{task_id}/_cancel"}, Params: taskParams, Changes: true, Handle: h.cancelTasks},
	}
	for _, api := range []string{"reindex", "update_by_query", "delete_by_query"} {
		routes = append(routes, rest.Route{
			Name: api + "_rethrottle", Paths: []string{"POST /_" + api + "/{task_id}/_rethrottle"},
			Params: "requests_per_second group_by", Changes: true, Handle: h.rethrottle,
		})
	}
	return routes, h.tasks.Stop
}
