// Package indices answers: what do the APIs for indices and data streams, and for their mappings, settings and aliases, take and answer?
package indices

import (
	"github.com/shardsmith/shardsmith/internal/api/params"
	"github.com/shardsmith/shardsmith/internal/meta"
	"github.com/shardsmith/shardsmith/internal/node"
	"github.com/shardsmith/shardsmith/internal/rest"
)

// What the APIs select unless a request says otherwise.
var (
	openIndices   = meta.Selection{Open: true, AllowNoIndices: true}
	closedIndices = meta.Selection{Closed: true, AllowNoIndices: true}
	anyIndices    = meta.Selection{Open: true, Closed: true, AllowNoIndices: true}
	someIndices   = meta.Selection{Open: true, Closed: true}
	namedIndices  = meta.Selection{Open: true, Closed: true, AllowNoIndices: true, IgnoreAliases: true}
	hiddenToo     = meta.Selection{Open: true, Closed: true, Hidden: true, AllowNoIndices: true}
	activeIndices = meta.Selection{Open: true, AllowNoIndices: true, ForbidClosed: true}
)

type handlers struct {
	*node.Node
	// merging is held by the one forced merge that runs.
	merging chan struct{}
}

// Routes returns the APIs, and what ends their background work.
func Routes(n *node.Node) (routes []rest.Route, stop func()) {
	h := &handlers{n, make(chan struct{}, 1)}
	read := func(name string, handle func(*rest.Request) (any, error), params string, paths ...string) rest.Route {
		return rest.Route{Name: "indices." + name, Paths: paths, Params: params, Handle: handle}
	}
	change := func(name string, handle func(*rest.Request) (any, error), body rest.BodyRule, params string, paths ...string) rest.Route {
		return rest.Route{Name: "indices." + name, Paths: paths, Params: params, Body: body, Changes: true, Handle: handle}
	}
	const selects, looks = rest.SelectionParams, rest.SelectionParams + "local "
	return []rest.Route{
		change("create", h.create, rest.OptionalBody, "wait_for_active_shards", "PUT /{index}"),
		change("delete", h.delete, rest.NoBody, selects, "DELETE /{index}"),
		read("exists", h.exists, looks+"flat_settings include_defaults", "HEAD /{index}"),
		read("get", h.get, looks+"flat_settings include_defaults features", "GET /{index}"),
		change("open", h.open, rest.NoBody, selects+"wait_for_active_shards wait_for_completion", "POST /{index}/_open"),
		change("close", h.close, rest.NoBody, selects+"wait_for_active_shards", "POST /{index}/_close"),
		change("add_block", h.addBlock, rest.NoBody, selects, "PUT /{index}/_block/{block}"),
		read("resolve_index", h.resolve, "expand_wildcards", "GET /_resolve/index/{name}"),

		change("create_data_stream", h.createStream, rest.NoBody, "", "PUT /_data_stream/{name}"),
		change("delete_data_stream", h.deleteStreams, rest.NoBody, "expand_wildcards", "DELETE /_data_stream/{name}"),
		change("modify_data_stream", h.modifyStreams, rest.RequiredBody, "", "POST /_data_stream/_modify"),
		read("get_data_stream", h.getStreams, "expand_wildcards include_defaults verbose", "GET /_data_stream", "GET /_data_stream/{name}"),
		read("data_streams_stats", h.streamStats, "expand_wildcards", "GET /_data_stream/_stats", "GET /_data_stream/{name}/_stats"),

		change("put_mapping", h.putMapping, rest.RequiredBody, selects+"write_index_only", "PUT,POST /{index}/_mapping", "PUT,POST /{index}/_mappings"),
		read("get_mapping", h.getMapping, looks, "GET /_mapping", "GET /_mappings", "GET /{index}/_mapping", "GET /{index}/_mappings"),
		read("get_field_mapping", h.getFieldMapping, looks+"include_defaults", "GET /_mapping/field/{fields}", "GET /{index}/_mapping/field/{fields}"),
		change("put_settings", h.putSettings, rest.RequiredBody, selects+"preserve_existing flat_settings", "PUT /_settings", "PUT /{index}/_settings"),
		read("get_settings", h.getSettings, looks+"flat_settings include_defaults",
			"GET /_settings", "GET /_settings/{name}", "GET /{index}/_settings", "GET /{index}/_settings/{name}"),

		change("update_aliases", h.updateAliases, rest.RequiredBody, "", "POST /_aliases"),
		change("put_alias", h.putAlias, rest.OptionalBody, "",
			"PUT,POST /{index}/_alias/{name}", "PUT,POST /{index}/_aliases/{name}", "PUT /{index}/_alias", "PUT /{index}/_aliases",
			"PUT,POST /_alias/{name}", "PUT,POST /_aliases/{name}", "PUT /_alias"),
		change("delete_alias", h.deleteAlias, rest.NoBody, "", "DELETE /{index}/_alias/{name}", "DELETE /{index}/_aliases/{name}"),
		read("get_alias", h.getAlias, looks, "GET /_alias", "GET /_aliases", "GET /_alias/{name}", "GET /{index}/_alias", "GET /{index}/_alias/{name}"),
		read("exists_alias", h.getAlias, looks, "HEAD /_alias/{name}", "HEAD /{index}/_alias", "HEAD /{index}/_alias/{name}"),

		change("refresh", h.refresh, rest.NoBody, selects, "GET,POST /_refresh", "GET,POST /{index}/_refresh"),
		change("flush", h.flush, rest.NoBody, selects+"force wait_if_ongoing", "GET,POST /_flush", "GET,POST /{index}/_flush"),
		change("forcemerge", h.forceMerge, rest.NoBody, selects+"max_num_segments only_expunge_deletes flush primary_only wait_for_completion",
			"POST /_forcemerge", "POST /{index}/_forcemerge"),
		change("clear_cache", h.clearCache, rest.NoBody, selects+"index query request fielddata fields file", "POST /_cache/clear", "POST /{index}/_cache/clear"),
	}, func() {}
}

// update changes the state, and acknowledges that.
func (h *handlers) update(r *rest.Request, change func(*meta.State) error) (any, error) {
	state, err := h.Meta.Update(r.Context, change)
	if err != nil {
		return nil, err
	} else if !params.Acknowledged(r, h.Node, state) {
		return object{"acknowledged": false}, nil
	}
	return rest.Acknowledged, nil
}

type object = map[string]any

// describe answers with an object for each of the request's indices. One that has nil is left out.
func (h *handlers) describe(r *rest.Request, defaults meta.Selection, describe func(*meta.Index) object) (object, error) {
	indices, err := h.Meta.State().ResolveFor(meta.ReadMetadata, r.List("index"), r.Selection(defaults))
	if err != nil {
		return nil, err
	}
	reply := make(object, len(indices))
	for _, x := range indices {
		if description := describe(x); description != nil {
			reply[x.Name] = description
		}
	}
	return reply, nil
}
