package cluster

import (
	"maps"

	"github.com/shardsmith/shardsmith/internal/node/remotes"
	"github.com/shardsmith/shardsmith/internal/node/settings"
	"github.com/shardsmith/shardsmith/internal/rest"
)

func (a *api) getSettings(r *rest.Request) (any, error) {
	state := a.Meta.State()
	response := object{"persistent": r.Settings(remotes.Redact(state.Persistent)), "transient": r.Settings(remotes.Redact(state.Transient))}
	if r.Bool("include_defaults", false) {
		defaults := settings.Defaults(state)
		maps.Copy(defaults, nodeSettings(&a.Info, a.RepoRoots))
		response["defaults"] = r.Settings(defaults)
	}
	return response, nil
}

func (a *api) putSettings(r *rest.Request) (any, error) {
	update, err := settings.Parse(r.Body)
	if err != nil {
		return nil, err
	}
	response := object{"acknowledged": true, "persistent": r.Settings(remotes.Redact(update.Persistent.Set)), "transient": r.Settings(remotes.Redact(update.Transient.Set))}
	_, err = a.Meta.Update(r.Context, update.Apply)
	return response, err
}
