package meta

import (
	"encoding/json"

	"github.com/shardsmith/shardsmith/index/mapping"
	"github.com/shardsmith/shardsmith/internal/dsl"
	"github.com/shardsmith/shardsmith/internal/failure"
	"github.com/shardsmith/shardsmith/internal/fault"
)

// Layer is what a template gives to a new index. Its JSON is a create-index body.
type Layer struct {
	// Settings has flat keys that start with "index.". A value is a string, a list of them, or nil for the default.
	Settings map[string]any           `json:"settings,omitzero"`
	Mappings json.RawMessage          `json:"mappings,omitempty"`
	Aliases  map[string]mapping.Alias `json:"aliases,omitzero"`
}

// Template is a legacy index template. It is stored as JSON, as the two below are.
type Template struct {
	Order    int      `json:"order"`
	Version  *int64   `json:"version,omitempty"`
	Patterns []string `json:"index_patterns"`
	Layer
}

// IndexTemplate is a composable index template.
type IndexTemplate struct {
	Patterns   []string `json:"index_patterns"`
	Layer      *Layer   `json:"template,omitempty"`
	ComposedOf []string `json:"composed_of"`
	// Optional names the components that need not exist.
	Optional []string `json:"ignore_missing_component_templates,omitempty"`
	Priority *int64   `json:"priority,omitempty"`
	// AllowAutoCreate, unless nil, overrides action.auto_create_index.
	AllowAutoCreate *bool `json:"allow_auto_create,omitempty"`
	// DataStream, unless nil, has the template make data streams in place of indices.
	DataStream *StreamOptions `json:"data_stream,omitempty"`
	Notes
}

// ComponentTemplate is a part of index templates.
type ComponentTemplate struct {
	Layer *Layer `json:"template"`
	Notes
}

// Notes is what a template only carries for its users.
type Notes struct {
	Version    *int64          `json:"version,omitempty"`
	Meta       json.RawMessage `json:"_meta,omitempty"`
	Deprecated *bool           `json:"deprecated,omitempty"`
}

func (t *IndexTemplate) priority() int64 { return dsl.Or(t.Priority, 0) }

// ParseTemplate reads a legacy template. order is its order unless it states one.
func ParseTemplate(body []byte, order int) (*Template, error) {
	return dsl.Parse(body, func(v dsl.Value) *Template {
		t := &Template{Order: order}
		for key, member := range v.Members() {
			switch key {
			case "index_patterns":
				t.Patterns = dsl.List(member, dsl.Value.Text)
			case "order":
				t.Order = member.Int()
			case "version":
				t.Version = readInteger(member)
			default:
				t.read(key, member)
			}
		}
		needPatterns(t.Patterns)
		return t
	})
}

// ParseIndexTemplate reads a composable template.
func ParseIndexTemplate(body []byte) (*IndexTemplate, error) {
	return dsl.Parse(body, func(v dsl.Value) *IndexTemplate {
		t := &IndexTemplate{ComposedOf: []string{}}
		for key, member := range v.Members() {
			switch key {
			case "index_patterns":
				t.Patterns = dsl.List(member, dsl.Value.Text)
			case "template":
				t.Layer = readLayer(member)
			case "composed_of":
				t.ComposedOf = append(t.ComposedOf, dsl.List(member, dsl.Value.Text)...)
			case "ignore_missing_component_templates":
				t.Optional = dsl.List(member, dsl.Value.Text)
			case "priority":
				t.Priority = readInteger(member)
			case "allow_auto_create":
				t.AllowAutoCreate = new(member.Bool())
			case "data_stream":
				t.DataStream = readStreamOptions(member)
			default:
				t.read(key, member)
			}
		}
		if needPatterns(t.Patterns); t.priority() < 0 {
			fault.Raise(failure.Validation("index template priority must be >= 0"))
		}
		return t
	})
}

// ParseComponentTemplate reads a component template.
func ParseComponentTemplate(body []byte) (*ComponentTemplate, error) {
	return dsl.Parse(body, func(v dsl.Value) *ComponentTemplate {
		t := new(ComponentTemplate)
		for key, member := range v.Members() {
			if key == "template" {
				t.Layer = readLayer(member)
			} else {
				t.read(key, member)
			}
		}
		if t.Layer == nil {
			v.Fail("needs [template]")
		}
		return t
	})
}

func needPatterns(patterns []string) {
	if len(patterns) == 0 {
		fault.Raise(failure.Validation("index patterns are missing"))
	}
}

func readInteger(v dsl.Value) *int64 {
	if v.IsNull() {
		return nil
	}
	n, err := json.Number(v.Text()).Int64()
	if err != nil {
		v.Fail("must be an integer of 64 bits")
	}
	return &n
}

func readObject(v dsl.Value) json.RawMessage {
	if !v.IsObject() {
		v.Fail("must be an object")
	}
	return v.Raw()
}

func (n *Notes) read(key string, v dsl.Value) {
	switch key {
	case "version":
		n.Version = readInteger(v)
	case "_meta":
		n.Meta = readObject(v)
	case "deprecated":
		n.Deprecated = new(v.Bool())
	default:
		v.Unknown()
	}
}

func readLayer(v dsl.Value) *Layer {
	layer := new(Layer)
	for key, member := range v.Members() {
		layer.read(key, member)
	}
	return layer
}
