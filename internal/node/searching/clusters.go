package searching

import (
	"maps"
	"slices"
	"strings"

	"github.com/shardsmith/shardsmith/internal/failure"
	"github.com/shardsmith/shardsmith/internal/meta"
	"github.com/shardsmith/shardsmith/internal/names"
	"github.com/shardsmith/shardsmith/internal/node/remotes"
)

// SpansClusters reports whether one of some expressions names another cluster.
func SpansClusters(expressions []string) bool { return slices.ContainsFunc(expressions, isRemote) }

// RefuseRemotes is for an API that knows only this cluster, where a remote's pattern would quietly find nothing.
func RefuseRemotes(expressions []string) error {
	if at := slices.IndexFunc(expressions, isRemote); at >= 0 {
		return failure.Invalid("[%s] names a remote cluster, which is not supported here: only a search without a scroll or a point in time, "+
			"a count and field capabilities can span clusters", expressions[at])
	}
	return nil
}

func isRemote(expression string) bool {
	_, _, found := cutCluster(expression)
	return found
}

// cutCluster takes the cluster off an expression such as "remote:logs-*". Date math and "::" have other colons.
func cutCluster(expression string) (cluster, index string, found bool) {
	cluster, index, found = strings.Cut(expression, ":")
	if !found || cluster == "" || strings.Contains(cluster, "<") || strings.HasPrefix(index, ":") {
		return "", expression, false
	}
	return cluster, index, true
}

// Cluster is one of those that a request names.
type Cluster struct {
	// Name is empty for this one.
	Name    string
	Indices []string
	// Optional says that the request goes on without it if it fails.
	Optional bool
}

// Clusters deals expressions to the clusters that they name, which it returns in order of name.
func Clusters(state *meta.State, expressions []string) (clusters []Cluster, err error) {
	if len(expressions) > meta.MaxExpressions {
		return nil, failure.Invalid("a request may name at most %d indices and patterns", meta.MaxExpressions)
	}
	known, byName, excluded := remotes.Names(state), map[string][]string{}, map[string]bool{}
	for _, expression := range expressions {
		pattern, index, found := cutCluster(expression)
		if !found {
			byName[""] = append(byName[""], index)
			continue
		}
		if isRemote(index) {
			return nil, failure.Invalid("[%s] names a remote's remote, which is not supported", expression)
		}
		pattern, excludes := strings.CutPrefix(pattern, "-")
		if index == "" || excludes && index != "*" {
			return nil, failure.Invalid("[%s] needs an index after its colon, and * if it excludes a cluster", expression)
		}
		if !strings.Contains(pattern, "*") && !slices.Contains(known, pattern) {
			_, err := remotes.Lookup(state, pattern)
			return nil, err
		}
		for _, name := range known {
			if fits := names.Fits(pattern, name); fits && excludes {
				excluded[name] = true
			} else if fits {
				byName[name] = append(byName[name], index)
			}
		}
	}
	for _, name := range slices.Sorted(maps.Keys(byName)) {
		remote, err := remotes.Lookup(state, name)
		if !excluded[name] {
			clusters = append(clusters, Cluster{name, byName[name], err == nil && remote.SkipUnavailable})
		}
	}
	return clusters, nil
}
