package cluster

import (
	"maps"
	"net/http"
	"slices"
	"strings"

	"github.com/shardsmith/shardsmith/internal/failure"
	"github.com/shardsmith/shardsmith/internal/meta"
	"github.com/shardsmith/shardsmith/internal/node"
	"github.com/shardsmith/shardsmith/internal/node/status"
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

func (a *api) roles() []string {
	if a.Info.OpenSearch {
		return []string{"cluster_manager", "data"}
	}
	return []string{"data", "master"}
}

// identity is what every description of a node starts with.
func (a *api) identity(m *meta.Member) object {
	described := object{"name": m.Name, "host": status.Host(m), "ip": status.Host(m), "roles": a.roles(), "attributes": status.Attributes(m)}
	if m.PeerAddress != "" {
		described["transport_address"] = m.PeerAddress
	}
	return described
}

// answered returns the reports of the nodes that have answered, and a response's _nodes.
func answered(reports []*status.Report) (sound []*status.Report, counts object) {
	var failures []*failure.Error
	for _, n := range reports {
		if n.Err == nil {
			sound = append(sound, n)
			continue
		}
		e := failure.New(http.StatusInternalServerError, "failed_node_exception", "Failed node [%s]", n.ID).With("node_id", n.ID)
		e.Cause = failure.Of(n.Err)
		failures = append(failures, e)
	}
	if counts = (object{"total": len(reports), "successful": len(sound), "failed": len(failures)}); failures != nil {
		counts["failures"] = failures
	}
	return sound, counts
}

// ofNodes returns a response that describes each node that has answered.
func (a *api) ofNodes(r *rest.Request, reports []*status.Report, describe func(n *status.Report, described object)) object {
	nodes := object{}
	sound, counts := answered(reports)
	for _, n := range sound {
		described := a.identity(n.Member)
		describe(n, described)
		nodes[n.ID] = described
	}
	return readable(r, object{"_nodes": counts, "cluster_name": a.Info.Cluster, "nodes": nodes})
}

func (a *api) nodesInfo(r *rest.Request) (any, error) {
	filters, parameter := r.List("node_id"), "metric"
	if other := r.Text("node_id"); other == "hot_threads" || other == "usage" { // which would pass for a node's name
		return nil, failure.Invalid("the API [_nodes/%s] is not supported", other)
	}
	if !r.Has("metric") && !slices.ContainsFunc(filters, func(word string) bool { return !slices.Contains(infoMetrics, word) }) {
		filters, parameter = nil, "node_id" // as in /_nodes/http
	}
	wants := readMetrics(r, parameter, infoMetrics)
	return a.ofNodes(r, a.ask(r, status.Select(a.Node, a.Meta.State(), filters)), func(n *status.Report, described object) {
		maps.Copy(described, a.build(n.Build))
		described["version"], described["shardsmith"] = n.Info.Version, product(&n.Info)
		for metric, value := range (object{
			"settings": r.Settings(nodeSettings(&n.Info, n.RepoRoots)),
			"os":       object{"name": n.OS, "arch": n.Arch, "available_processors": n.Processors, "allocated_processors": n.UsableProcessors},
			"process":  object{"id": n.PID},
			"runtime":  object{"version": n.Go, "start_time": n.Started.UnixMilli()},
			"http":     object{"bound_address": []string{n.Address}, "publish_address": n.Address, "max_content_length_in_bytes": n.BodyBytes},
			"plugins":  []any{},
		}) {
			if wants(metric) {
				described[metric] = value
			}
		}
		if wants("transport") && n.PeerAddress != "" {
			described["transport"] = object{"bound_address": []string{n.PeerAddress}, "publish_address": n.PeerAddress}
		}
	}), nil
}

// nodeSettings returns what a node was started with, by the names that the servers have for it.
func nodeSettings(info *node.Info, repoRoots []string) object {
	all := object{"cluster.name": info.Cluster, "node.name": info.Name}
	if info.DataPath != "" {
		all["path.data"] = []string{info.DataPath}
	}
	if len(repoRoots) > 0 {
		all["path.repo"] = repoRoots
	}
	for name, value := range info.Attributes {
		all["node.attr."+name] = value
	}
	return all
}
