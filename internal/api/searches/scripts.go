package searches

import (
	"net/http"

	"github.com/shardsmith/shardsmith/internal/node/searching"
	"github.com/shardsmith/shardsmith/internal/rest"
)

func (a api) putScript(r *rest.Request) (any, error) {
	change, err := searching.PutScript(r.Text("id"), r.Text("context"), r.Body)
	if err == nil {
		_, err = a.node.Meta.Update(r.Context, change)
	}
	return rest.Acknowledged, err
}

func (a api) getScript(r *rest.Request) (any, error) {
	id := r.Text("id")
	if stored, found := a.node.Meta.State().Scripts[id]; found {
		return object{"_id": id, "found": true, "script": stored}, nil
	}
	return rest.Reply{Status: http.StatusNotFound, Body: object{"_id": id, "found": false}}, nil
}

func (a api) deleteScript(r *rest.Request) (any, error) {
	_, err := a.node.Meta.Update(r.Context, searching.DeleteScript(r.Text("id")))
	return rest.Acknowledged, err
}
