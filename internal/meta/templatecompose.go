package meta

import (
	"cmp"
	"encoding/json"
	"maps"
	"slices"
	"strings"

	"github.com/shardsmith/shardsmith/index/mapping"
	"github.com/shardsmith/shardsmith/internal/dsl"
	"github.com/shardsmith/shardsmith/internal/failure"
	"github.com/shardsmith/shardsmith/internal/fault"
	"github.com/shardsmith/shardsmith/internal/names"
)

const hiddenSetting = "index.hidden"

// stack is the layers under a new index, the weakest first.
type stack struct {
	layers []*Layer
	legacy bool
}

// composeBody lays a create-index body over the templates that fit the index's name.
func (s *State) composeBody(name string, body []byte) ([]byte, error) {
	under, err := s.stackFor(name, body)
	if err != nil || len(under.layers) == 0 {
		return body, err
	}
	c, err := under.compose(name, body)
	if err != nil {
		return nil, err
	}
	return c.Body(), nil
}

// stackFor returns the layers of the best composable template, or else those of all legacy ones that fit.
// A template for all indices passes hidden ones over.
func (s *State) stackFor(name string, body []byte) (stack, error) {
	if len(s.IndexTemplates)+len(s.Templates) == 0 {
		return stack{}, nil
	}
	var own mapping.Composition
	if err := own.Add(body); err != nil {
		return stack{}, ConfigError(err)
	}
	hidden, stated := own.Settings()[hiddenSetting]
	if best := s.bestTemplate(name, hidden == "true"); best != "" {
		return s.stackOf(s.IndexTemplates[best]), nil
	}
	var fitting []*Template
	for _, key := range slices.Sorted(maps.Keys(s.Templates)) {
		if t := s.Templates[key]; fitsAny(t.Patterns, name) {
			fitting = append(fitting, t)
		}
	}
	slices.SortStableFunc(fitting, func(a, b *Template) int { return cmp.Compare(a.Order, b.Order) })
	for _, t := range fitting {
		if value, set := t.Settings[hiddenSetting]; set && !stated {
			hidden = value
		}
	}
	under := stack{legacy: true}
	for _, t := range fitting {
		if hidden != "true" || !isGlobal(t.Patterns) {
			under.layers = append(under.layers, &t.Layer)
		}
	}
	return under, nil
}

// bestTemplate returns the name of the composable template for an index, or "". No two that fit have one priority.
func (s *State) bestTemplate(index string, hidden bool) (best string) {
	for name, t := range s.IndexTemplates {
		if fitsAny(t.Patterns, index) && (!hidden || !isGlobal(t.Patterns)) && (best == "" || t.priority() > s.IndexTemplates[best].priority()) {
			best = name
		}
	}
	return best
}

func (s *State) stackOf(t *IndexTemplate) (under stack) {
	if t.DataStream != nil {
		under.layers = append(under.layers, underStream)
	}
	if t == logsTemplate {
		under.layers = append(under.layers, logsLayer)
	}
	for _, name := range t.ComposedOf {
		if component := s.ComponentTemplates[name]; component != nil {
			under.layers = append(under.layers, component.Layer)
		}
	}
	if t.Layer != nil {
		under.layers = append(under.layers, t.Layer)
	}
	if t.DataStream != nil {
		under.layers = append(under.layers, overStream)
	}
	return under
}

// compose lays a body, which may be empty, over the layers.
func (under stack) compose(index string, body []byte) (*mapping.Composition, error) {
	c := &mapping.Composition{LaterRulesFirst: under.legacy}
	for _, layer := range under.layers {
		text, err := json.Marshal(layer.named(index))
		if err == nil {
			err = c.Add(text)
		}
		if err != nil {
			return nil, ConfigError(err)
		}
	}
	return c, ConfigError(c.Add(body))
}

// named returns the layer with an index's name in place of {index} in its aliases.
func (l *Layer) named(index string) Layer {
	aliases := make(map[string]mapping.Alias, len(l.Aliases))
	for _, name := range slices.Sorted(maps.Keys(l.Aliases)) {
		aliases[strings.ReplaceAll(name, "{index}", index)] = l.Aliases[name]
	}
	return Layer{l.Settings, l.Mappings, aliases}
}

// read takes a member of a create-index body.
func (l *Layer) read(key string, v dsl.Value) {
	switch key {
	case "settings":
		var c mapping.Composition
		fault.Check(ConfigError(c.Add(slices.Concat([]byte(`{"settings":`), readObject(v), []byte("}")))))
		l.Settings = c.Settings()
	case "mappings":
		if _, typed := v.Member("_doc"); typed {
			fault.Raise(failure.Invalid("The mapping definition cannot be nested under a type"))
		}
		l.Mappings = v.Raw()
	case "aliases":
		l.Aliases = map[string]mapping.Alias{}
		for name, definition := range v.Members() {
			members, _ := definition.Any().(map[string]any)
			alias, err := mapping.ParseAlias(members)
			if err != nil || members == nil {
				definition.Fail("is not an alias's definition: %v", cmp.Or[any](err, "it must be an object"))
			}
			l.Aliases[name] = alias
		}
	default:
		v.Unknown()
	}
}

func fitsAny(patterns []string, name string) bool {
	return slices.ContainsFunc(patterns, func(pattern string) bool { return names.Fits(pattern, name) })
}

func isGlobal(patterns []string) bool { return slices.Contains(patterns, "*") }

// overlap reports whether some name fits a pattern of each list.
func overlap(these, those []string) bool {
	return slices.ContainsFunc(these, func(a string) bool {
		return slices.ContainsFunc(those, func(b string) bool { return patternsMeet(a, b) })
	})
}

// patternsMeet relies on two patterns with wildcards having room for each other's middles.
func patternsMeet(a, b string) bool {
	headA, _, wildA := strings.Cut(a, "*")
	headB, _, wildB := strings.Cut(b, "*")
	if !wildA {
		return names.Fits(b, a)
	} else if !wildB {
		return names.Fits(a, b)
	}
	tailA, tailB := a[strings.LastIndexByte(a, '*')+1:], b[strings.LastIndexByte(b, '*')+1:]
	return (strings.HasPrefix(headA, headB) || strings.HasPrefix(headB, headA)) &&
		(strings.HasSuffix(tailA, tailB) || strings.HasSuffix(tailB, tailA))
}
