package analysis

// parts holds what custom analyzers and normalizers are made of.
type parts struct {
	tokenizers  catalog[Tokenizer]
	filters     catalog[Filter]
	charFilters catalog[struct{}] // has no types, so each is refused by name
}

// use finds a part for the component that p describes. It returns the zero value for a part that
// was refused, here or where it is defined.
func use[T any](p *Params, c *catalog[T], name string) T {
	part, err := c.find(name)
	if err != nil {
		p.Refuse("%w", err)
	}
	return part
}

func (s *parts) analyzer(p *Params) *Analyzer {
	var tokenizer Tokenizer
	if name, ok := p.scalar("tokenizer"); ok {
		tokenizer = use(p, &s.tokenizers, name)
	} else {
		p.Refuse("a type or a tokenizer must be given, and a custom analyzer needs the tokenizer")
	}
	if tokenizer == nil {
		tokenizer = keywordTokenizer{}
	}
	a := NewAnalyzer(tokenizer, s.chain(p, func(string, Filter) {})...)
	a.positionGap = positionGap(p)
	return a
}

func (s *parts) normalizer(p *Params) *Normalizer {
	filters := s.chain(p, func(name string, f Filter) {
		if n, ok := f.(NormalizingFilter); !ok || !n.Normalizes() {
			p.Refuse("filter %q cannot be used in a normalizer", name)
		}
	})
	if len(p.problems) > 0 {
		filters = nil
	}
	return &Normalizer{analyzer: NewAnalyzer(keywordTokenizer{}, filters...)}
}

// chain returns the filters that p lists, and shows each to check.
func (s *parts) chain(p *Params, check func(name string, f Filter)) (filters []Filter) {
	for _, name := range p.List("char_filter", nil) {
		use(p, &s.charFilters, name)
	}
	for _, name := range p.List("filter", nil) {
		if f := use(p, &s.filters, name); f != nil {
			check(name, f)
			filters = append(filters, f)
		}
	}
	return filters
}
