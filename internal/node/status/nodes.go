package status

import (
	"net"
	"net/http"

	"github.com/shardsmith/shardsmith/internal/failure"
	"github.com/shardsmith/shardsmith/internal/meta"
	"github.com/shardsmith/shardsmith/internal/node"
)

// Host returns the one at which clients reach a node.
func Host(m *meta.Member) string {
	host, _, _ := net.SplitHostPort(m.Address)
	return host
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
