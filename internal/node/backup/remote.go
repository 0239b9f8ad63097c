package backup

import (
	"errors"
	"fmt"
	"strings"

	"github.com/shardsmith/shardsmith/internal/location"
	"github.com/shardsmith/shardsmith/internal/meta"
	"github.com/shardsmith/shardsmith/internal/node"
	"github.com/shardsmith/shardsmith/snapshot/store"
)

// locateRemote returns the store of an s3 or hdfs repository, which must lie under one of the node's roots.
// The endpoint and the credentials are the process's, and no setting can change them.
func locateRemote(n *node.Node, r meta.Repository) (store.Store, error) {
	u, err := urlOf(r)
	if err != nil {
		return nil, err
	}
	for _, root := range n.RepoRoots {
		if allowed, err := location.Parse(root); err == nil && allowed.Holds(u) {
			return u.Open()
		}
	}
	return nil, fmt.Errorf("location [%s] doesn't match any of the locations specified by --repo-root", u)
}

func urlOf(r meta.Repository) (location.URL, error) {
	host, path := r.Settings["bucket"], r.Settings["base_path"]
	if r.Type == location.HDFS {
		rest, isHDFS := strings.CutPrefix(r.Settings["uri"], "hdfs://")
		if host, path = strings.TrimSuffix(rest, "/"), r.Settings["path"]; !isHDFS || !strings.HasPrefix(path, "/") {
			return location.URL{}, errors.New("[uri] must start with hdfs://, and [path] with a slash")
		}
	}
	if strings.Contains(host, "/") {
		return location.URL{}, errors.New("[bucket] or [uri] must have no path: that goes in [base_path] or [path]")
	}
	return location.Parse(r.Type + "://" + host + "/" + strings.TrimLeft(path, "/"))
}
