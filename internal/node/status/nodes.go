package status

import (
	"maps"
	"net"
	"net/http"
	"slices"
	"strings"

	"github.com/shardsmith/shardsmith/internal/failure"
	"github.com/shardsmith/shardsmith/internal/meta"
	"github.com/shardsmith/shardsmith/internal/names"
	"github.com/shardsmith/shardsmith/internal/node"
)

// Host returns the one at which clients reach a node.
func Host(m *meta.Member) string {
	host, _, _ := net.SplitHostPort(m.Address)
	return host
}

// Attributes returns those that a node was given.
func Attributes(m *meta.Member) map[string]string {
	given := map[string]string{}
	maps.Copy(given, m.Attributes)
	maps.DeleteFunc(given, func(name, _ string) bool { return slices.Contains(meta.OwnAttributes, name) })
	return given
}

// Manager returns the id of the node that counts as that: the first, which does the allocation that only time makes due.
func Manager(n *node.Node, state *meta.State) string {
	if nodes := n.Members(state); len(nodes) > 0 {
		return nodes[0].ID
	}
	return ""
}

// Select returns the nodes that some filters, such as "_local", "node-*" or "data:false", choose, or all without any.
// Each can undo those before it.
func Select(n *node.Node, state *meta.State, filters []string) []*meta.Member {
	manager := Manager(n, state)
	ids := map[string]string{"_local": n.Info.ID, "_master": manager, "_cluster_manager": manager}
	return slices.DeleteFunc(n.Members(state), func(m *meta.Member) bool {
		chosen := len(filters) == 0
		for _, filter := range filters {
			key, value, isPair := strings.Cut(filter, ":")
			switch {
			case filter == "_all", filter == m.ID, ids[filter] == m.ID, names.Fits(filter, m.Name), names.Fits(filter, Host(m)):
				chosen = true
			case !isPair:
			case key == "data" || key == "master" || key == "cluster_manager":
				chosen = value == "true"
			default:
				for name, given := range Attributes(m) {
					chosen = chosen || names.Fits(key, name) && names.Fits(value, given)
				}
			}
		}
		return !chosen
	})
}

// CheckQuorum returns the server's error for a node in a minority, whose state may be out of date.
func CheckQuorum(n *node.Node) error {
	if n.Cluster == nil || n.Cluster.Quorum() == nil {
		return nil
	}
	kind := "master_not_discovered_exception"
	if n.Info.OpenSearch {
		kind = "cluster_manager_not_discovered_exception"
	}
	return failure.New(http.StatusServiceUnavailable, kind, "the node [%s] is not with the majority of its cluster", n.Info.Name)
}
