// Package cluster answers: what do the APIs take and answer that describe and steer the cluster, its nodes and its shards?
//
// Every figure is measured. One that the servers have and that means nothing here is left out.
package cluster

import (
	"context"
	"slices"

	"github.com/shardsmith/shardsmith/internal/fault"
	"github.com/shardsmith/shardsmith/internal/meta"
	"github.com/shardsmith/shardsmith/internal/node"
	"github.com/shardsmith/shardsmith/internal/node/status"
	"github.com/shardsmith/shardsmith/internal/rest"
)

type object = map[string]any

type api struct {
	*node.Node
	// running ends when the node stops.
	running context.Context
}

// Routes returns the APIs, and what ends the requests that wait.
func Routes(n *node.Node) (routes []rest.Route, stop func()) {
	running, stop := context.WithCancel(context.Background())
	a := &api{Node: n, running: running}
	status.Serve(n)
	return slices.Concat(a.infoRoutes(), a.clusterRoutes(), a.nodeRoutes(), a.indexRoutes(), a.catRoutes()), stop
}

// get returns a route that only reads.
func get(name, params string, handle func(*rest.Request) (any, error), paths ...string) rest.Route {
	route := rest.Route{Name: name, Params: params, Handle: handle}
	for _, path := range paths {
		route.Paths = append(route.Paths, "GET "+path)
	}
	return route
}

func always(response any) func(*rest.Request) (any, error) {
	return func(*rest.Request) (any, error) { return response, nil }
}

func (a *api) clusterRoutes() []rest.Route {
	return []rest.Route{
		get("cluster.health", "level local wait_for_status wait_for_active_shards wait_for_nodes wait_for_events "+
			"wait_for_no_relocating_shards wait_for_no_initializing_shards"+rest.SelectionParams,
			a.health, "/_cluster/health", "/_cluster/health/{index}"),
		get("cluster.state", "local flat_settings wait_for_metadata_version wait_for_timeout"+rest.SelectionParams,
			a.state, "/_cluster/state", "/_cluster/state/{metric}", "/_cluster/state/{metric}/{index}"),
		get("cluster.stats", "flat_settings", a.clusterStats, "/_cluster/stats", "/_cluster/stats/nodes/{node_id}"),
		get("cluster.get_settings", "flat_settings include_defaults", a.getSettings, "/_cluster/settings"),
		{
			Name: "cluster.put_settings", Paths: []string{"PUT /_cluster/settings"}, Params: "flat_settings",
			Body: rest.RequiredBody, Changes: true, Handle: a.putSettings,
		},
		{
			Name: "cluster.allocation_explain", Paths: []string{"GET,POST /_cluster/allocation/explain"},
			Body: rest.OptionalBody, Handle: a.explainAllocation,
		},
		{
			Name: "cluster.reroute", Paths: []string{"POST /_cluster/reroute"}, Params: "dry_run explain retry_failed metric",
			Body: rest.OptionalBody, Changes: true, Handle: a.reroute,
		},
		// The request that asks for a change carries it out, so there is no queue of tasks.
		get("cluster.pending_tasks", "local", always(object{"tasks": []any{}}), "/_cluster/pending_tasks"),
	}
}

// current returns the state. In a minority it raises an error, unless the request asks for the node's own view.
func (a *api) current(r *rest.Request) *meta.State {
	if !r.Bool("local", false) {
		fault.Check(status.CheckQuorum(a.Node))
	}
	return a.Meta.State()
}

// locate says where the copies are of the indices that a request names, as of a state.
func (a *api) locate(r *rest.Request, state *meta.State, defaults meta.Selection) []status.Index {
	indices, err := status.Locate(r.Context, a.Node, state, r.List("index"), r.Selection(defaults))
	fault.Check(err)
	return indices
}

// everything says where the copies of all indices are.
func (a *api) everything(r *rest.Request, state *meta.State) []status.Index {
	indices, err := status.Locate(r.Context, a.Node, state, nil, status.Everything)
	fault.Check(err)
	return indices
}

// measure is [status.Measure]. While a node hangs, a request that waits for it must not keep health from its turn.
func (a *api) measure(r *rest.Request, indices []status.Index) []status.Index {
	if a.Cluster != nil {
		r.Yield()
	}
	status.Measure(r.Context, a.Node, indices...)
	return indices
}

// ask is to [status.Ask] what [api.measure] is to status.Measure.
func (a *api) ask(r *rest.Request, nodes []*meta.Member, indices ...status.Index) []*status.Report {
	if a.Cluster != nil {
		r.Yield()
	}
	return status.Ask(r.Context, a.Node, nodes, indices...)
}

// waiting gives up a request's turn, and returns a context that also ends when the node stops. Call done afterwards.
func (a *api) waiting(r *rest.Request) (ctx context.Context, done func()) {
	r.Yield()
	ctx, cancel := context.WithCancel(r.Context)
	forget := context.AfterFunc(a.running, cancel)
	return ctx, func() { forget(); cancel() }
}
