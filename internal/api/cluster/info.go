package cluster

import (
	"maps"
	"strings"

	"github.com/shardsmith/shardsmith/internal/node"
	"github.com/shardsmith/shardsmith/internal/node/status"
	"github.com/shardsmith/shardsmith/internal/rest"
)

// luceneVersion is that of the Lucene files which shardsmith writes and restores. Clients need one.
const luceneVersion = "9.12.0"

func (a *api) infoRoutes() []rest.Route {
	routes := []rest.Route{
		get("info", "", a.info, "/"),
		{Name: "ping", Paths: []string{"HEAD /"}, Handle: a.info},
	}
	if a.Info.OpenSearch {
		return routes
	}
	return append(routes,
		get("license.get", "local accept_enterprise", a.license, "/_license"),
		get("xpack.info", "categories accept_enterprise", a.xpack, "/_xpack"))
}

// build describes the program, as the claimed product would.
func (a *api) build(of status.Build) object {
	build := object{"build_type": "shardsmith", "build_hash": of.Hash}
	if !a.Info.OpenSearch {
		build["build_flavor"] = "default"
	}
	return build
}

// oldestCompatible has the first and the last release of the major version before each one that a node may claim.
var oldestCompatible = map[string]struct{ index, wire string }{
	"1": {"6.0.0-beta1", "6.8.0"}, "2": {"7.0.0", "7.10.0"}, "3": {"2.0.0", "2.19.0"},
	"7": {"6.0.0-beta1", "6.8.0"}, "8": {"7.0.0", "7.17.0"}, "9": {"8.0.0", "8.19.0"},
}

func (a *api) info(*rest.Request) (any, error) {
	version := object{"number": a.Info.Version, "build_date": status.Built().Date, "build_snapshot": false, "lucene_version": luceneVersion}
	maps.Copy(version, a.build(status.Built()))
	major, _, _ := strings.Cut(a.Info.Version, ".")
	if oldest, known := oldestCompatible[major]; known { // typed clients insist on these
		version["minimum_wire_compatibility_version"], version["minimum_index_compatibility_version"] = oldest.wire, oldest.index
	}
	tagline := "You Know, for Search"
	if a.Info.OpenSearch {
		version["distribution"], tagline = "opensearch", "The OpenSearch Project: https://opensearch.org/"
	}
	return object{
		"name": a.Info.Name, "cluster_name": a.Info.Cluster, "cluster_uuid": a.Meta.State().ClusterUUID,
		"version": version, "tagline": tagline, "shardsmith": product(&a.Info),
	}, nil
}

func product(info *node.Info) object { return object{"name": "shardsmith", "version": info.OwnVersion} }

// freeTier is what tells shippers that they may go on, and that there is no paid feature.
func (a *api) freeTier() object {
	return object{"uid": a.Meta.State().ClusterUUID, "status": "active", "type": "basic", "mode": "basic"}
}

func (a *api) license(*rest.Request) (any, error) {
	license := a.freeTier()
	license["issuer"], license["issued_to"] = "shardsmith", a.Info.Cluster
	return object{"license": license}, nil
}

// presentFeatures and absentFeatures are those of Elastic's that clients ask about.
const presentFeatures = "ccr data_streams ilm slm"

const absentFeatures = "aggregate_metric analytics archive data_tiers enrich eql esql frozen_indices graph logstash " +
	"ml monitoring rollup searchable_snapshots security spatial sql transform voting_only watcher"

func (a *api) xpack(r *rest.Request) (any, error) {
	features := object{}
	for name := range strings.FieldsSeq(absentFeatures) {
		features[name] = object{"available": false, "enabled": false}
	}
	for name := range strings.FieldsSeq(presentFeatures) {
		features[name] = object{"available": true, "enabled": true}
	}
	response := object{"build": object{"hash": status.Built().Hash, "date": status.Built().Date}, "license": a.freeTier(), "features": features}
	wants := readMetrics(r, "categories", []string{"build", "license", "features"})
	maps.DeleteFunc(response, func(category string, _ any) bool { return !wants(category) })
	response["tagline"] = "You know, for X"
	return response, nil
}
