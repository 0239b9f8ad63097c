package analysis

import (
	"errors"
	"fmt"
)

// parts holds what custom analyzers and normalizers are made of.
type parts struct {
	tokenizers  catalog[Tokenizer]
	filters     catalog[Filter]
	charFilters catalog[CharFilter]
}

// Part is a tokenizer or a filter, by its Name or else by a Definition as index settings have one.
type Part struct {
	Name       string
	Definition map[string]any
}

// recipe is a custom analyzer as it was asked for, before any of its parts are fused or dropped.
type recipe struct {
	names     []string // the tokenizer's, and then the filters'
	tokenizer Tokenizer
	filters   []Filter

	charNames   []string
	charFilters []CharFilter

	references *int // counts the filters that other filters have named
}

// A boundFilter depends on the parts before it, as synonyms do, or on other definitions, which are in p.parts.
type boundFilter interface {
	// bind returns the filter for one analyzer, which p describes. It must not keep before, which still grows.
	bind(p *Params, before *recipe) Filter
}

var keywordPart = Part{Name: "keyword"}

// Compose returns a custom analyzer that the settings need not define. With a nil tokenizer it takes the
// text as one token, and only the filters that a normalizer may have.
func (r *Registry) Compose(charFilters []Part, tokenizer *Part, filters []Part) (*Analyzer, error) {
	p := r.root.child("custom analyzer", nil)
	a := p.parts.assemble(p, charFilters, tokenizer, filters)
	if len(p.problems) > 0 {
		return nil, errors.Join(p.problems...)
	}
	if unfit := a.recipe.unfitForNormalizer(); tokenizer == nil && len(unfit) > 0 {
		return nil, fmt.Errorf("Custom normalizer may not use filter [%s]", unfit[0]) //nolint:staticcheck // the server's words
	}
	return a, nil
}

// use finds or builds a part for the component that p describes. It returns the zero value for a part that
// was refused, here or where it is defined.
func use[T any](p *Params, c *catalog[T], part Part) (built T, name string) {
	if part.Definition != nil {
		own := p.child("anonymous "+c.kind, part.Definition)
		typeName, _ := part.Definition["type"].(string)
		built = c.build(own)
		p.problems = append(p.problems, own.finish()...)
		return built, "__anonymous__" + typeName
	}
	built, err := c.find(part.Name)
	if err != nil {
		p.Refuse("%w", err)
	}
	return built, part.Name
}

func namedParts(p *Params, key string) (parts []Part) {
	for _, name := range p.List(key, nil) {
		parts = append(parts, Part{Name: name})
	}
	return parts
}

func (s *parts) analyzer(p *Params) *Analyzer {
	tokenizer := keywordPart
	if name, ok := p.scalar("tokenizer"); ok {
		tokenizer.Name = name
	} else {
		p.Refuse("a type or a tokenizer must be given, and a custom analyzer needs the tokenizer")
	}
	a := s.assemble(p, namedParts(p, "char_filter"), &tokenizer, namedParts(p, "filter"))
	a.positionGap = positionGap(p)
	return a
}

func (s *parts) normalizer(p *Params) *Normalizer {
	a := s.assemble(p, namedParts(p, "char_filter"), nil, namedParts(p, "filter"))
	for _, name := range a.recipe.unfitForNormalizer() {
		p.Refuse("filter %q cannot be used in a normalizer", name)
	}
	for i, f := range a.charFilters {
		if !charFilterNormalizes(f) {
			p.Refuse("char_filter %q cannot be used in a normalizer", a.recipe.charNames[i])
		}
	}
	if len(p.problems) > 0 {
		a = NewAnalyzer(keywordTokenizer{})
	}
	return &Normalizer{analyzer: a}
}

// unfitForNormalizer names the filters that a normalizer may not have.
func (r *recipe) unfitForNormalizer() (names []string) {
	for i, f := range r.filters {
		if n, ok := f.(NormalizingFilter); !ok || !n.Normalizes() {
			names = append(names, r.names[1+i])
		}
	}
	return names
}

// assemble is [Registry.Compose], and leaves out what it refuses.
func (s *parts) assemble(p *Params, charFilters []Part, tokenizer *Part, filters []Part) *Analyzer {
	r := &recipe{names: []string{keywordPart.Name}, tokenizer: keywordTokenizer{}}
	if tokenizer != nil {
		if t, name := use(p, &s.tokenizers, *tokenizer); t != nil {
			r.tokenizer, r.names[0] = t, name
		}
	}
	for _, part := range charFilters {
		if f, name := use(p, &s.charFilters, part); f != nil {
			r.charFilters, r.charNames = append(r.charFilters, f), append(r.charNames, name)
		}
	}
	for _, part := range filters {
		f, name := use(p, &s.filters, part)
		if bound, ok := f.(boundFilter); ok {
			f = bound.bind(p, r)
		}
		if f == nil {
			continue
		}
		if n := len(r.filters); n > 0 && traitsOf(r.filters[n-1]).last {
			p.Refuse("filter %q must be the last, since the server does not index what %q makes of its tokens", r.names[n], name)
		}
		r.filters, r.names = append(r.filters, f), append(r.names, name)
	}
	a := NewAnalyzer(r.tokenizer, r.filters...)
	a.charFilters, a.recipe = r.charFilters, r
	return a
}
