package analysis

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
)

// Registry holds the analyzers and normalizers of an index, built-in ones included.
// It is immutable and safe for concurrent use.
type Registry struct {
	analyzers   catalog[*Analyzer]
	normalizers catalog[*Normalizer]
	root        *Params
}

// Environment is what analysis depends on beyond its own settings. The zero value has the server's defaults.
type Environment struct {
	Plugins []Plugin
	// Files returns the content of the file that a setting such as stopwords_path names. If it is nil, those are refused.
	Files func(path string) ([]byte, error)
	// Lucene is the major version of the target's Lucene, where tokens depend on that. The default is 10.
	Lucene int
	// MaxNgramDiff and MaxShingleDiff are the index settings of these names, whose defaults are 1 and 3.
	MaxNgramDiff, MaxShingleDiff *int
}

// NewRegistry reads the nested `analysis` object of index settings, which may be nil. Its error
// joins one error for each thing that is wrong or not supported, whether or not a field uses it.
// The registry is usable even then, so that a caller can go on to check the names in a mapping.
func NewRegistry(settings map[string]any, plugins ...Plugin) (*Registry, error) {
	return Environment{Plugins: plugins}.NewRegistry(settings)
}

// NewRegistry is like the function of that name.
func (e Environment) NewRegistry(settings map[string]any) (*Registry, error) {
	e.Lucene, e.MaxNgramDiff, e.MaxShingleDiff = cmp.Or(e.Lucene, 10), cmp.Or(e.MaxNgramDiff, new(1)), cmp.Or(e.MaxShingleDiff, new(3))
	parts := new(parts)
	root := &Params{env: &e, parts: parts}
	parts.tokenizers, parts.filters = newCatalog[Tokenizer](root, "tokenizer"), newCatalog[Filter](root, "filter")
	parts.charFilters = newCatalog[CharFilter](root, "char_filter")
	r := &Registry{newCatalog[*Analyzer](root, "analyzer"), newCatalog[*Normalizer](root, "normalizer"), root}
	for _, plugin := range append([]Plugin{builtin}, e.Plugins...) {
		maps.Copy(parts.charFilters.types, plugin.CharFilters)
		maps.Copy(r.analyzers.types, plugin.Analyzers)
		maps.Copy(parts.tokenizers.types, plugin.Tokenizers)
		maps.Copy(parts.filters.types, plugin.Filters)
	}
	r.normalizers.types["lowercase"] = func(*Params) *Normalizer {
		return &Normalizer{NewAnalyzer(keywordTokenizer{}, lowercase), true}
	}
	r.analyzers.custom, r.normalizers.custom = parts.analyzer, parts.normalizer
	r.analyzers.defined["default"] = standard

	top := root.child("analysis", settings)
	parts.charFilters.define(top)
	parts.tokenizers.define(top)
	parts.filters.define(top)
	r.analyzers.define(top)
	r.normalizers.define(top)
	for _, name := range slices.Sorted(maps.Keys(r.analyzers.defined)) {
		if name == "default_index" {
			top.Refuse(`the server refuses an analyzer named "default_index"; name it "default"`)
		} else if strings.HasPrefix(name, "_") {
			top.Refuse("analyzer name %q must not start with an underscore", name)
		}
	}
	return r, errors.Join(top.finish()...)
}

// Analyzer returns the analyzer that the settings define under name, or else the built-in one.
// The name "default" is the standard analyzer unless the settings define it.
func (r *Registry) Analyzer(name string) (*Analyzer, error) { return r.analyzers.find(name) }

// DefaultSearch returns the analyzer for queries on fields that name none: "default_search" if the
// settings define it, and else "default".
func (r *Registry) DefaultSearch() *Analyzer {
	if a := r.analyzers.defined["default_search"]; a != nil {
		return a
	}
	return r.analyzers.defined["default"]
}

// Normalizer returns the normalizer that the settings define under name, or else the built-in one.
func (r *Registry) Normalizer(name string) (*Normalizer, error) { return r.normalizers.find(name) }

// catalog holds the components of one kind.
type catalog[T any] struct {
	root    *Params
	kind    string // its section of the settings
	types   map[string]func(*Params) T
	custom  func(*Params) T // builds one from parts, if the kind has any
	defined map[string]T    // a definition of unknown type has the zero value
}

func newCatalog[T any](root *Params, kind string) catalog[T] {
	return catalog[T]{root: root, kind: kind, types: map[string]func(*Params) T{}, defined: map[string]T{}}
}

// define builds the components in the catalog's section of the settings.
func (c *catalog[T]) define(top *Params) {
	value := top.take(c.kind)
	section, ok := value.(map[string]any)
	if !ok && value != nil {
		top.Refuse("%s must be an object", c.kind)
	}
	for _, name := range slices.Sorted(maps.Keys(section)) {
		values, ok := section[name].(map[string]any)
		if !ok {
			top.Refuse("%s %q must be an object", c.kind, name)
			continue
		}
		p := top.child(fmt.Sprintf("%s %q", c.kind, name), values)
		c.defined[name] = c.build(p)
		top.problems = append(top.problems, p.finish()...)
	}
}

func (c *catalog[T]) build(p *Params) (component T) {
	switch name := p.String("type", ""); {
	case c.custom != nil && (name == "" || name == "custom"):
		return c.custom(p)
	case c.types[name] != nil:
		return c.types[name](p)
	case name == "":
		p.Refuse("type must be given")
	default:
		p.Refuse("type %q is not supported%s", name, c.choices())
	}
	clear(p.unread) // Its parameters mean nothing to us.
	if c.custom != nil {
		return c.custom(p.child("", nil)) // Keeps the registry usable.
	}
	return component
}

func (c *catalog[T]) find(name string) (component T, err error) {
	if defined, ok := c.defined[name]; ok {
		return defined, nil
	}
	if c.types[name] == nil {
		return component, fmt.Errorf("%s %q is not defined in the settings and not supported as a built-in%s", c.kind, name, c.choices())
	}
	p := c.root.child(fmt.Sprintf("%s %q", c.kind, name), nil)
	p.byName = true
	component = c.types[name](p)
	return component, errors.Join(p.finish()...)
}

func (c *catalog[T]) choices() string {
	if len(c.types) == 0 {
		return ""
	}
	return " (supported: " + strings.Join(slices.Sorted(maps.Keys(c.types)), ", ") + ")"
}
