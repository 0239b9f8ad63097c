package server

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"time"

	"github.com/shardsmith/shardsmith/index/mapping"
	"github.com/shardsmith/shardsmith/internal/api/ccr"
	"github.com/shardsmith/shardsmith/internal/api/cluster"
	"github.com/shardsmith/shardsmith/internal/api/documents"
	"github.com/shardsmith/shardsmith/internal/api/indices"
	"github.com/shardsmith/shardsmith/internal/api/inspection"
	"github.com/shardsmith/shardsmith/internal/api/policies"
	"github.com/shardsmith/shardsmith/internal/api/searches"
	"github.com/shardsmith/shardsmith/internal/api/snapshots"
	"github.com/shardsmith/shardsmith/internal/api/templates"
	"github.com/shardsmith/shardsmith/internal/location"
	"github.com/shardsmith/shardsmith/internal/member"
	"github.com/shardsmith/shardsmith/internal/node"
	"github.com/shardsmith/shardsmith/internal/node/backup"
	"github.com/shardsmith/shardsmith/internal/release"
	"github.com/shardsmith/shardsmith/internal/rest"
	"github.com/shardsmith/shardsmith/internal/shards"
	"github.com/shardsmith/shardsmith/internal/vfs"
)

// areas each return some APIs, and what ends their background work.
var areas = []func(*node.Node) ([]rest.Route, func()){
	cluster.Routes, indices.Routes, templates.Routes, inspection.Routes, backupRoutes, searches.Routes, documents.Routes, ccr.Routes,
}

// backupRoutes joins the two areas that take snapshots.
func backupRoutes(n *node.Node) ([]rest.Route, func()) {
	backups := backup.New(n)
	routes, stop := policies.Routes(n, backups)
	return append(routes, snapshots.Routes(n, backups)...), func() { stop(); backups.Stop() }
}

// openNode opens the data folder of a node that clients reach at an address.
func (s *Server) openNode(started time.Time, address string) (n *node.Node, err error) {
	o := &s.opts
	n = &node.Node{
		Info: node.Info{
			Name: o.Name, Cluster: o.Cluster, Address: address, Started: started,
			OwnVersion: cmp.Or(release.Version(), "(devel)"), Attributes: maps.Clone(o.Attributes),
		},
		Limits: node.Limits{
			BodyBytes: o.Limits.BodyBytes, RequestBytes: o.Limits.RequestBytes,
			OpenContexts: o.Limits.OpenContexts, ResultCacheBytes: o.Limits.ResultCacheBytes,
		},
		Log: o.Log, Clock: o.Clock,
	}
	if n.ReadFile, err = analysisFiles(o.AnalysisDir); err != nil {
		return nil, fmt.Errorf("%w: the folder of analysis files: %w", ErrOptions, err)
	}
	for _, root := range o.RepoRoots {
		if root == "" {
			continue // it would stand for the working folder
		}
		if location.IsURL(root) {
			_, err = location.Open(root)
		} else {
			root, err = filepath.Abs(root)
		}
		if err != nil {
			return nil, fmt.Errorf("%w: a root of repositories: %w", ErrOptions, err)
		}
		n.RepoRoots = append(n.RepoRoots, root)
	}
	dir, hosting := vfs.Memory(), shards.Options{BufferBytes: o.Limits.BufferBytes, Attributes: o.attributes(address), Log: o.Log}
	if o.Data != "" {
		if n.Info.DataPath, err = filepath.Abs(o.Data); err == nil {
			dir, err = vfs.MakePrivateFolder(n.Info.DataPath)
		}
		if err != nil {
			return nil, fmt.Errorf("the data folder: %w", err)
		}
		hosting.Space = shards.SpaceOf(n.Info.DataPath)
	}
	if o.Peers != nil {
		return n, s.joinCluster(n, dir, hosting)
	}
	if err := member.CheckLone(dir); err != nil {
		return nil, err
	}
	host, err := shards.OpenHost(dir, hosting)
	if err != nil {
		return nil, err
	}
	s.closers = append(s.closers, host.Close)
	n.Meta, n.Shards, n.Info.ID = host.Meta(), host, host.NodeID()
	return n, nil
}

// analysisFiles reads the files in a folder. That is opened each time, since it may have been replaced.
func analysisFiles(folder string) (_ mapping.ReadFile, err error) {
	if folder == "" {
		return func(string) ([]byte, error) {
			return nil, errors.New("the node has no folder for such files: start it with --analysis-dir")
		}, nil
	}
	if folder, err = filepath.Abs(folder); err == nil {
		_, err = os.ReadDir(folder)
	}
	return func(name string) ([]byte, error) {
		root, err := os.OpenRoot(folder)
		if err != nil {
			return nil, err
		}
		defer func() { _ = root.Close() }()
		content, err := mapping.FilesIn(root.FS())(name)
		if errors.Is(err, fs.ErrNotExist) {
			err = errors.New("it is not in the node's --analysis-dir")
		}
		return content, err
	}, err
}

func (s *Server) routes(n *node.Node) (all []rest.Route) {
	for _, area := range areas {
		routes, stop := area(n)
		all = append(all, routes...)
		s.closers = append(s.closers, func() error { stop(); return nil })
	}
	return all
}

func (s *Server) restoreBuild(ctx context.Context, n *node.Node) error {
	if s.opts.Repo == "" {
		return nil
	}
	if err := snapshots.ServeBuild(ctx, n, s.opts.Repo); err != nil {
		return fmt.Errorf("serve the build in %s: %w", s.opts.Repo, err)
	}
	return nil
}
