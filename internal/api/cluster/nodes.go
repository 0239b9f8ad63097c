package cluster

import (
	"maps"
	"net"
	"os"
	"runtime"
	"slices"
	"strings"

	"github.com/shardsmith/shardsmith/internal/failure"
	"github.com/shardsmith/shardsmith/internal/names"
	"github.com/shardsmith/shardsmith/internal/rest"
)

// infoMetrics are those that the servers have. Clients ask for several at once, so one that means nothing here is only left out.
var infoMetrics = strings.Fields("settings os process runtime http plugins jvm thread_pool transport ingest aggregations indices search_pipelines")

func (a *api) nodeRoutes() []rest.Route {
	return []rest.Route{
		get("nodes.info", "flat_settings", a.nodesInfo, "/_nodes", "/_nodes/{node_id}", "/_nodes/{node_id}/{metric}", "/_nodes/{node_id}/info/{metric}"),
		get("nodes.stats", "level", a.nodesStats,
			"/_nodes/stats", "/_nodes/stats/{metric}", "/_nodes/stats/{metric}/{index_metric}",
			"/_nodes/{node_id}/stats", "/_nodes/{node_id}/stats/{metric}", "/_nodes/{node_id}/stats/{metric}/{index_metric}"),
	}
}

func (a *api) host() string {
	host, _, _ := net.SplitHostPort(a.Info.Address)
	return host
}

func (a *api) roles() []string {
	if a.Info.OpenSearch {
		return []string{"cluster_manager", "data"}
	}
	return []string{"data", "master"}
}

// identity is what every description of the node starts with.
func (a *api) identity() object {
	return object{"name": a.Info.Name, "host": a.host(), "ip": a.host(), "roles": a.roles(), "attributes": orEmpty(a.Info.Attributes)}
}

// isChosen reports whether some filters, such as "_local", "node-*" or "data:false", choose the node. Each can undo those before it.
func (a *api) isChosen(filters []string) bool {
	chosen := len(filters) == 0
	for _, filter := range filters {
		key, value, isPair := strings.Cut(filter, ":")
		fits := func(text string) bool { return names.Fits(filter, text) }
		switch {
		case slices.Contains([]string{"_all", "_local", "_master", "_cluster_manager", a.Info.ID}, filter), fits(a.Info.Name), fits(a.host()):
			chosen = true
		case !isPair:
		case key == "data" || key == "master" || key == "cluster_manager":
			chosen = value == "true"
		default:
			for name, given := range a.Info.Attributes {
				chosen = chosen || names.Fits(key, name) && names.Fits(value, given)
			}
		}
	}
	return chosen
}

// ofNodes returns a response that describes the node if the filters choose it.
func (a *api) ofNodes(r *rest.Request, filters []string, described object) object {
	nodes := object{}
	if a.isChosen(filters) {
		nodes[a.Info.ID] = described
	}
	return readable(r, object{"_nodes": answered(len(nodes)), "cluster_name": a.Info.Cluster, "nodes": nodes})
}

func answered(nodes int) object { return object{"total": nodes, "successful": nodes, "failed": 0} }

func (a *api) nodesInfo(r *rest.Request) (any, error) {
	filters, parameter := r.List("node_id"), "metric"
	if other := r.Text("node_id"); other == "hot_threads" || other == "usage" { // which would pass for a node's name
		return nil, failure.Invalid("the API [_nodes/%s] is not supported", other)
	}
	if !r.Has("metric") && !slices.ContainsFunc(filters, func(word string) bool { return !slices.Contains(infoMetrics, word) }) {
		filters, parameter = nil, "node_id" // as in /_nodes/http
	}
	wants := readMetrics(r, parameter, infoMetrics)
	described := a.build()
	described["version"], described["shardsmith"] = a.Info.Version, a.product()
	maps.Copy(described, a.identity())
	for metric, value := range (object{
		"settings": r.Settings(a.nodeSettings()),
		"os":       object{"name": runtime.GOOS, "arch": runtime.GOARCH, "available_processors": runtime.NumCPU(), "allocated_processors": runtime.GOMAXPROCS(0)},
		"process":  object{"id": os.Getpid()},
		"runtime":  object{"version": runtime.Version(), "start_time": a.Info.Started.UnixMilli()},
		"http":     object{"bound_address": []string{a.Info.Address}, "publish_address": a.Info.Address, "max_content_length_in_bytes": a.Limits.BodyBytes},
		"plugins":  []any{},
	}) {
		if wants(metric) {
			described[metric] = value
		}
	}
	return a.ofNodes(r, filters, described), nil
}

// nodeSettings returns what the node was started with, by the names that the servers have for it.
func (a *api) nodeSettings() object {
	all := object{"cluster.name": a.Info.Cluster, "node.name": a.Info.Name}
	if a.Info.DataPath != "" {
		all["path.data"] = []string{a.Info.DataPath}
	}
	if len(a.RepoRoots) > 0 {
		all["path.repo"] = a.RepoRoots
	}
	for name, value := range a.Info.Attributes {
		all["node.attr."+name] = value
	}
	return all
}
