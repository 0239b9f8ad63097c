// Package snapshots answers: what do the APIs of repositories, snapshots and recoveries take and answer?
package snapshots

import (
	"context"

	"github.com/shardsmith/shardsmith/internal/node"
	"github.com/shardsmith/shardsmith/internal/node/backup"
	"github.com/shardsmith/shardsmith/internal/rest"
)

type api struct {
	node    *node.Node
	backups *backup.Service
}

// Routes returns the APIs.
func Routes(n *node.Node, backups *backup.Service) []rest.Route {
	a := api{n, backups}
	const repo, snap = " /_snapshot/{repository}", " /_snapshot/{repository}/{snapshot}"
	return append([]rest.Route{
		{Name: "snapshot.create_repository", Paths: []string{"PUT,POST" + repo}, Params: "verify", Body: rest.RequiredBody, Changes: true, Handle: a.register},
		{Name: "snapshot.get_repository", Paths: []string{"GET /_snapshot", "GET" + repo}, Params: "local", Handle: a.repositories},
		{Name: "snapshot.delete_repository", Paths: []string{"DELETE" + repo}, Changes: true, Handle: a.unregister},
		{Name: "snapshot.verify_repository", Paths: []string{"POST" + repo + "/_verify"}, Changes: true, Handle: a.verify},
		{Name: "snapshot.cleanup_repository", Paths: []string{"POST" + repo + "/_cleanup"}, Changes: true, Handle: a.cleanUp},
		{Name: "snapshot.create", Paths: []string{"PUT,POST" + snap}, Params: "wait_for_completion", Body: rest.OptionalBody, Changes: true, Handle: a.take},
		{Name: "snapshot.get", Paths: []string{"GET" + snap}, Params: "ignore_unavailable verbose", Handle: a.list},
		{Name: "snapshot.delete", Paths: []string{"DELETE" + snap}, Changes: true, Handle: a.delete},
		{Name: "snapshot.clone", Paths: []string{"PUT" + snap + "/_clone/{target_snapshot}"}, Body: rest.RequiredBody, Changes: true, Handle: a.clone},
		{Name: "snapshot.restore", Paths: []string{"POST" + snap + "/_restore"}, Params: "wait_for_completion", Body: rest.OptionalBody, Changes: true, Handle: a.restore},
		{
			Name: "snapshot.status", Params: "ignore_unavailable", Handle: a.status,
			Paths: []string{"GET /_snapshot/_status", "GET" + repo + "/_status", "GET" + snap + "/_status", "GET" + snap + "/{index}/_status"},
		},
		{Name: "indices.recovery", Paths: []string{"GET /_recovery", "GET /{index}/_recovery"}, Params: "active_only" + rest.SelectionParams, Handle: a.recovery},
	}, a.tables()...)
}

// ServeBuild is [backup.ServeBuild].
func ServeBuild(ctx context.Context, n *node.Node, folder string) error {
	return backup.ServeBuild(ctx, n, folder)
}

type object = map[string]any
