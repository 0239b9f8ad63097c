// Package templates answers: what do the APIs of templates and of rollover take and answer?
package templates

import (
	"net/http"
	"strings"

	"github.com/shardsmith/shardsmith/internal/meta"
	"github.com/shardsmith/shardsmith/internal/node"
	"github.com/shardsmith/shardsmith/internal/rest"
)

type api struct{ *node.Node }

// Routes returns the APIs, and what ends their background work.
func Routes(n *node.Node) (routes []rest.Route, stop func()) {
	a := api{n}
	routes = []rest.Route{
		{Name: "indices.simulate_index_template", Paths: []string{"POST /_index_template/_simulate_index/{name}"}, Params: "create cause", Body: rest.OptionalBody, Handle: a.simulateIndex},
		{Name: "indices.simulate_template", Paths: []string{"POST /_index_template/_simulate", "POST /_index_template/_simulate/{name}"}, Params: "create cause", Body: rest.OptionalBody, Handle: a.simulateTemplate},
		{Name: "indices.rollover", Paths: []string{"POST /{alias}/_rollover", "POST /{alias}/_rollover/{new_index}"}, Params: "dry_run wait_for_active_shards", Body: rest.OptionalBody, Changes: true, Handle: a.rollover},
	}
	for _, k := range kinds {
		routes = append(routes, a.routesOf(k)...)
	}
	return routes, func() {}
}

// kind is what the APIs of one kind of template differ in.
type kind struct {
	// name has %s in place of the verb.
	name, path, putParams string
	// put reads a request, and returns its change.
	put    func(*rest.Request) (func(*meta.State) (warning string, err error), error)
	names  func(s *meta.State, patterns []string) []string
	show   func(r *rest.Request, s *meta.State, names []string) (any, error)
	remove func(s *meta.State, patterns []string) error
}

var kinds = []kind{
	{
		name: "indices.%s_template", path: "/_template", putParams: "order",
		put: func(r *rest.Request) (func(*meta.State) (string, error), error) {
			t, err := meta.ParseTemplate(r.Body, int(r.Int("order", 0)))
			name, create := r.Text("name"), r.Bool("create", false)
			return func(s *meta.State) (string, error) { return s.PutTemplate(name, t, create) }, err
		},
		names: func(s *meta.State, patterns []string) []string { return meta.TemplateNames(s.Templates, patterns) },
		show:  showLegacy, remove: (*meta.State).DeleteTemplates,
	},
	{
		name: "indices.%s_index_template", path: "/_index_template",
		put: func(r *rest.Request) (func(*meta.State) (string, error), error) {
			t, err := meta.ParseIndexTemplate(r.Body)
			name, create := r.Text("name"), r.Bool("create", false)
			return func(s *meta.State) (string, error) { return s.PutIndexTemplate(name, t, create) }, err
		},
		names: func(s *meta.State, patterns []string) []string { return meta.TemplateNames(s.IndexTemplates, patterns) },
		show:  showComposable, remove: (*meta.State).DeleteIndexTemplates,
	},
	{
		name: "cluster.%s_component_template", path: "/_component_template",
		put: func(r *rest.Request) (func(*meta.State) (string, error), error) {
			t, err := meta.ParseComponentTemplate(r.Body)
			name, create := r.Text("name"), r.Bool("create", false)
			return func(s *meta.State) (string, error) { return "", s.PutComponentTemplate(name, t, create) }, err
		},
		names: func(s *meta.State, patterns []string) []string {
			return meta.TemplateNames(s.ComponentTemplates, patterns)
		},
		show: showComponents, remove: (*meta.State).DeleteComponentTemplates,
	},
}

func (a api) routesOf(k kind) []rest.Route {
	name := func(verb string) string { return strings.Replace(k.name, "%s", verb, 1) }
	named := " " + k.path + "/{name}"
	put := func(r *rest.Request) (any, error) {
		change, err := k.put(r)
		if err != nil {
			return nil, err
		}
		var warning string
		_, err = a.Meta.Update(r.Context, func(s *meta.State) (err error) {
			warning, err = change(s)
			return err
		})
		if err == nil && warning != "" {
			r.Warn(warning)
		}
		return rest.Acknowledged, err
	}
	get := func(r *rest.Request) (any, error) {
		s := a.Meta.State()
		found := k.names(s, r.List("name"))
		body, err := k.show(r, s, found)
		if len(found) == 0 && r.Has("name") {
			return rest.Reply{Status: http.StatusNotFound, Body: body}, err
		}
		return body, err
	}
	remove := func(r *rest.Request) (any, error) {
		patterns := r.List("name")
		_, err := a.Meta.Update(r.Context, func(s *meta.State) error { return k.remove(s, patterns) })
		return rest.Acknowledged, err
	}
	return []rest.Route{
		{Name: name("put"), Paths: []string{"PUT,POST" + named}, Params: "create cause " + k.putParams, Body: rest.RequiredBody, Changes: true, Handle: put},
		{Name: name("get"), Paths: []string{"GET " + k.path, "GET" + named}, Params: "flat_settings local", Handle: get},
		{Name: name("exists"), Paths: []string{"HEAD" + named}, Params: "flat_settings local", Handle: get},
		{Name: name("delete"), Paths: []string{"DELETE" + named}, Changes: true, Handle: remove},
	}
}
