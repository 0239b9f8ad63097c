// Package inspection answers: what do _analyze, _field_caps and _search_shards take and answer?
package inspection

import (
	"github.com/shardsmith/shardsmith/index/mapping"
	"github.com/shardsmith/shardsmith/internal/dsl"
	"github.com/shardsmith/shardsmith/internal/failure"
	"github.com/shardsmith/shardsmith/internal/meta"
	"github.com/shardsmith/shardsmith/internal/node"
	"github.com/shardsmith/shardsmith/internal/node/inspect"
	"github.com/shardsmith/shardsmith/internal/node/remotes"
	"github.com/shardsmith/shardsmith/internal/node/searching"
	"github.com/shardsmith/shardsmith/internal/rest"
)

type api struct {
	*node.Node
	remotes *remotes.Clients
}

// Routes returns the APIs, and what ends their background work.
func Routes(n *node.Node) (routes []rest.Route, stop func()) {
	a := api{n, remotes.NewClients(n.Meta)}
	route := func(name, endpoint, params string, body rest.BodyRule, queue rest.Queue, handle func(*rest.Request) (any, error)) rest.Route {
		paths := []string{"GET,POST /" + endpoint, "GET,POST /{index}/" + endpoint}
		return rest.Route{Name: name, Paths: paths, Params: params, Body: body, Queue: queue, Handle: handle}
	}
	return []rest.Route{
		route("indices.analyze", "_analyze", "index", rest.RequiredBody, rest.Searches, a.analyze),
		route("field_caps", "_field_caps", "fields include_unmapped"+rest.SelectionParams, rest.OptionalBody, rest.Searches, a.fieldCaps),
		route("search_shards", "_search_shards", "preference routing local"+rest.SelectionParams, rest.OptionalBody, rest.Management, a.searchShards),
	}, a.remotes.Close
}

func (a api) analyze(r *rest.Request) (any, error) {
	analysis, err := inspect.ParseAnalysis(r.Body)
	if err != nil {
		return nil, err
	}
	var config *mapping.Config
	if name := r.Text("index"); name != "" {
		indices, err := a.Meta.State().ResolveFor(meta.Read, []string{name}, meta.Selection{Open: true, ForbidClosed: true})
		if err != nil {
			return nil, err
		}
		if len(indices) != 1 {
			return nil, failure.Invalid("[%s] has more than one index associated with it, and _analyze needs a single one", name)
		}
		config = indices[0].Config
	}
	return analysis.Run(r.Context, config)
}

func (a api) fieldCaps(r *rest.Request) (any, error) {
	q := inspect.Question{Indices: r.List("index"), Patterns: r.List("fields"), Unmapped: r.Bool("include_unmapped", false)}
	if len(r.Body) > 0 {
		for key, v := range dsl.Root(r.Body).Members() {
			switch key {
			case "index_filter":
				q.Filter.ReadMember("query", v)
				q.FilterJSON = v.Raw()
			case "fields":
				q.Patterns = append(q.Patterns, dsl.List(v, dsl.Value.Text)...)
			default:
				v.Unknown()
			}
		}
	}
	if len(q.Patterns) == 0 {
		return nil, failure.Validation("no fields specified")
	}
	if q.Selection = r.Selection(searching.Defaults); searching.SpansClusters(q.Indices) {
		r.Yield() // as the others may be waiting for this cluster
	}
	return q.Answer(r.Context, a.Node, a.remotes)
}
