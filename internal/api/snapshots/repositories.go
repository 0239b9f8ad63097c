package snapshots

import (
	"github.com/shardsmith/shardsmith/internal/dsl"
	"github.com/shardsmith/shardsmith/internal/failure"
	"github.com/shardsmith/shardsmith/internal/meta"
	"github.com/shardsmith/shardsmith/internal/node/backup"
	"github.com/shardsmith/shardsmith/internal/rest"
)

func readRepository(body dsl.Value) meta.Repository {
	repo := meta.Repository{Settings: map[string]string{}}
	for key, v := range body.Members() {
		switch key {
		case "type":
			repo.Type = v.Text()
		case "settings":
			for name, setting := range v.Members() {
				if !setting.IsNull() {
					repo.Settings[name] = setting.Text()
				}
			}
		default:
			v.Unknown()
		}
	}
	return repo
}

func (a api) register(r *rest.Request) (any, error) {
	repo, err := dsl.Parse(r.Body, readRepository)
	if err != nil {
		return nil, err
	}
	if repo.Type == "" {
		return nil, failure.Validation("type is missing")
	}
	return rest.Acknowledged, a.backups.Register(r.Context, r.Text("repository"), repo, r.Bool("verify", true))
}

func (a api) repositories(r *rest.Request) (any, error) {
	state := a.node.Meta.State()
	names, err := backup.Repositories(state, r.List("repository"))
	found := map[string]meta.Repository{}
	for _, name := range names {
		found[name] = state.Repositories[name]
	}
	return found, err
}

func (a api) unregister(r *rest.Request) (any, error) {
	names := r.List("repository")
	if len(names) == 0 {
		return nil, failure.Validation("name is missing")
	}
	return rest.Acknowledged, a.backups.Unregister(r.Context, names)
}

func (a api) verify(r *rest.Request) (any, error) {
	members, err := a.backups.Verify(r.Context, r.Text("repository"))
	nodes := object{}
	for _, m := range members {
		nodes[m.ID] = object{"name": m.Name}
	}
	return object{"nodes": nodes}, err
}

func (a api) cleanUp(r *rest.Request) (any, error) {
	r.Yield()
	blobs, bytes, err := a.backups.CleanUp(r.Context, r.Text("repository"))
	return object{"results": object{"deleted_bytes": bytes, "deleted_blobs": blobs}}, err
}
