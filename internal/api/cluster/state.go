package cluster

import (
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/shardsmith/shardsmith/internal/meta"
	"github.com/shardsmith/shardsmith/internal/node/status"
	"github.com/shardsmith/shardsmith/internal/rest"
	"github.com/shardsmith/shardsmith/replication"
)

var stateMetrics = []string{"version", "master_node", "cluster_manager_node", "nodes", "blocks", "metadata", "routing_table", "routing_nodes", "customs"}

func (a *api) state(r *rest.Request) (any, error) {
	wants := readMetrics(r, "metric", stateMetrics)
	response := object{"cluster_name": a.Info.Cluster}
	if r.Has("wait_for_metadata_version") {
		version := r.Int("wait_for_metadata_version", 0)
		ctx, done := a.waiting(r)
		defer done()
		reached, err := status.Poll(ctx, a.Node, r.Duration("wait_for_timeout", time.Minute), func(s *meta.State) (bool, error) { return s.Version >= version, nil })
		if response["wait_for_timed_out"] = !reached; !reached {
			return response, err
		}
	}
	maps.Copy(response, a.describeState(r, a.current(r), wants))
	return response, nil
}

func (a *api) describeState(r *rest.Request, state *meta.State, wants func(string) bool) object {
	indices := a.locate(r, state, meta.Selection{Open: true, Closed: true, Hidden: listsAll(r), IgnoreUnavailable: true, AllowNoIndices: true})
	if a.Cluster == nil && wants("metadata") { // only its shards know their terms
		a.measure(r, indices)
	}
	nodes, described := a.Members(state), object{"cluster_uuid": state.ClusterUUID}
	if wants("version") {
		described["version"], described["state_uuid"] = state.Version, fmt.Sprintf("%s-%d", state.ClusterUUID, state.Version)
	}
	for metric, describe := range map[string]func() any{
		"master_node":          func() any { return status.Manager(a.Node, state) },
		"cluster_manager_node": func() any { return status.Manager(a.Node, state) },
		"nodes":                func() any { return a.identities(nodes) },
		"blocks":               func() any { return blocks(indices) },
		"metadata":             func() any { return metadata(r, state, indices) },
		"routing_table":        func() any { return routingTable(indices) },
		"routing_nodes":        func() any { return routingNodes(nodes, indices) },
	} {
		if wants(metric) {
			described[metric] = describe()
		}
	}
	return described
}

func (a *api) identities(nodes []*meta.Member) object {
	all := object{}
	for _, m := range nodes {
		all[m.ID] = a.identity(m)
	}
	return all
}

// listsAll reports whether a request names no indices, so that even hidden ones belong to its answer.
func listsAll(r *rest.Request) bool { return r.Text("index") == "" || r.Text("index") == "_all" }

func blocks(indices []status.Index) object {
	blocked := object{}
	for _, x := range indices {
		byID := object{}
		for _, b := range x.Blocks() {
			var levels []string
			for access, level := range []string{meta.Read: "read", meta.Write: "write", meta.ReadMetadata: "metadata_read", meta.WriteMetadata: "metadata_write"} {
				if b.Forbids(meta.Access(access)) {
					levels = append(levels, level)
				}
			}
			byID[b.ID] = object{"description": b.Description, "retryable": false, "levels": levels}
		}
		if x.Closed {
			byID["4"] = object{"description": "index closed", "retryable": false, "levels": []string{"read", "write"}}
		}
		if len(byID) > 0 {
			blocked[x.Name] = byID
		}
	}
	if len(blocked) == 0 {
		return blocked
	}
	return object{"indices": blocked}
}

func metadata(r *rest.Request, state *meta.State, indices []status.Index) object {
	described := object{}
	for _, x := range indices {
		terms, inSync := map[int]int64{}, map[int][]replication.ID{}
		for _, s := range x.Shards {
			if p := s.Placement; p != nil {
				terms[s.Number], inSync[s.Number] = p.Term, append([]replication.ID{}, p.InSync...)
			} else if s.Copies[0].Measured {
				terms[s.Number] = s.Copies[0].PrimaryTerm
			}
		}
		described[x.Name] = object{
			"version": x.Version, "routing_num_shards": x.Config.Routing.RoutingShards(), "state": stateName(x.Index),
			"settings": r.Settings(status.Settings(state, x.Index)), "mappings": object{"_doc": x.Config.Mapping.Report()},
			"aliases": append([]string{}, slices.Sorted(maps.Keys(x.Config.Aliases))...), "primary_terms": terms, "rollover_info": orEmpty(x.Rollovers),
			"in_sync_allocations": inSync,
		}
	}
	all := object{"cluster_uuid": state.ClusterUUID, "cluster_uuid_committed": true, "version": state.Version, "indices": described, "templates": object{}}
	if listsAll(r) {
		all["templates"], all["stored_scripts"], all["repositories"] = orEmpty(state.Templates), orEmpty(state.Scripts), orEmpty(state.Repositories)
		all["index_template"] = object{"index_template": orEmpty(state.IndexTemplates)}
		all["component_template"] = object{"component_template": orEmpty(state.ComponentTemplates)}
	}
	return all
}

func orEmpty[V any](members map[string]V) map[string]V {
	if members == nil {
		return map[string]V{}
	}
	return members
}

func stateName(x *meta.Index) string {
	if x.Closed {
		return "close"
	}
	return "open"
}
