package templates

import (
	"encoding/json"
	"net/http"
	"strings"

	"github.com/shardsmith/shardsmith/index/mapping"
	"github.com/shardsmith/shardsmith/internal/failure"
	"github.com/shardsmith/shardsmith/internal/meta"
	"github.com/shardsmith/shardsmith/internal/rest"
)

// shown returns a layer, which may be nil, with its settings in the form that the request asks for.
func shown(r *rest.Request, layer *meta.Layer) *meta.Layer {
	if layer == nil || layer.Settings == nil {
		return layer
	}
	return &meta.Layer{Settings: r.Settings(layer.Settings), Mappings: layer.Mappings, Aliases: layer.Aliases}
}

func showLegacy(r *rest.Request, s *meta.State, names []string) (any, error) {
	all := map[string]meta.Template{}
	for _, name := range names {
		t := *s.Templates[name]
		if t.Layer = *shown(r, &t.Layer); t.Settings == nil {
			t.Settings = map[string]any{}
		}
		if t.Mappings == nil {
			t.Mappings = json.RawMessage("{}")
		}
		if t.Aliases == nil {
			t.Aliases = map[string]mapping.Alias{}
		}
		all[name] = t
	}
	return all, nil
}

func showComposable(r *rest.Request, s *meta.State, names []string) (any, error) {
	return list(r, "index_template", names, func(name string) any {
		t := *s.IndexTemplates[name]
		t.Layer = shown(r, t.Layer)
		return t
	})
}

func showComponents(r *rest.Request, s *meta.State, names []string) (any, error) {
	return list(r, "component_template", names, func(name string) any {
		t := *s.ComponentTemplates[name]
		t.Layer = shown(r, t.Layer)
		return t
	})
}

// list fails if a name without a wildcard has found nothing.
func list(r *rest.Request, kind string, names []string, template func(name string) any) (any, error) {
	if sought := r.Text("name"); len(names) == 0 && sought != "" && !strings.Contains(sought, "*") {
		return nil, failure.New(http.StatusNotFound, "resource_not_found_exception", "%s matching [%s] not found", strings.ReplaceAll(kind, "_", " "), sought)
	}
	items := make([]map[string]any, len(names))
	for i, name := range names {
		items[i] = map[string]any{"name": name, kind: template(name)}
	}
	return map[string]any{kind + "s": items}, nil
}
