package mapping

import (
	"cmp"
	"math"
	"slices"
	"strings"

	"github.com/shardsmith/shardsmith/segment"
)

// Similarity is how the matches of a field are scored. It is read-only.
type Similarity struct {
	Name string
	// Type is "BM25", "boolean", or one of those that only a server can score with.
	Type  string
	K1, B float32

	countsOverlaps bool
}

// The parameters of BM25 by default.
const defaultK1, defaultB = 1.2, 0.75

// isUsual reports whether s scores as a field without a similarity does.
func (s *Similarity) isUsual() bool { return s.Type == "BM25" && s.K1 == defaultK1 && s.B == defaultB }

// HasSimilarities reports whether any field scores otherwise than BM25 with its default parameters.
func (m *Mapping) HasSimilarities() bool { return m.hasSimilarities }

var similarityTypes = []string{"BM25", "boolean", "DFR", "DFI", "IB", "LMDirichlet", "LMJelinekMercer", "scripted", "LegacyBM25"}

// similarities returns those that fields may name.
func (s settings) similarities(dialect Dialect, problems *problems) map[string]*Similarity {
	all := map[string]*Similarity{
		"BM25": {Name: "BM25", Type: "BM25", K1: defaultK1, B: defaultB}, "boolean": {Name: "boolean", Type: "boolean"},
	}
	groups := map[string]object{} // flat, since "normalization" has both a value and members
	for key, v := range s {
		if rest, ok := strings.CutPrefix(key, "similarity."); ok {
			name, parameter, _ := strings.Cut(rest, ".")
			if groups[name] == nil {
				groups[name] = object{}
			}
			groups[name][parameter] = v
		}
	}
	types := similarityTypes
	if dialect == Elasticsearch {
		types = types[:len(types)-1]
	}
	for _, name := range sortedKeys(groups) {
		p := newParams(settingName("similarity."+name), groups[name], problems)
		if slices.Contains(types, name) || name == "classic" {
			p.refuse("a built-in similarity cannot be redefined")
		}
		all[name] = &Similarity{Name: name, Type: required(p, "type", types...)}
		all[name].read(p)
		p.finish()
	}
	return all
}

// required reads a member that must have one of some values.
func required(p *params, key string, values ...string) string {
	if !p.has(key) {
		p.refuse("%q is missing", key)
	}
	return p.oneOf(key, values...)
}

func (s *Similarity) read(p *params) {
	number := func(key string, fallback, most float64) float32 {
		if !p.has(key) {
			return float32(fallback)
		}
		n := p.number(key)
		if n < 0 || n > most {
			p.refuse("%q must be from 0 to %.3g", key, most)
		}
		return float32(n)
	}
	normalization := func() {
		required(p, "normalization", "no", "h1", "h2", "h3", "z")
		for _, key := range []string{"h1.c", "h2.c", "h3.c"} {
			number("normalization."+key, 0, math.MaxFloat32)
		}
		number("normalization.z.z", 0, 0.5)
	}
	switch s.Type {
	case "BM25", "LegacyBM25":
		s.K1, s.B = number("k1", defaultK1, math.MaxFloat32), number("b", defaultB, 1)
		s.countsOverlaps = !p.flag("discount_overlaps", true)
	case "DFR":
		required(p, "basic_model", "g", "if", "in", "ine")
		required(p, "after_effect", "b", "l")
		normalization()
	case "IB":
		required(p, "distribution", "ll", "spl")
		required(p, "lambda", "df", "ttf")
		normalization()
	case "DFI":
		required(p, "independence_measure", "standardized", "saturated", "chisquared")
	case "LMDirichlet":
		number("mu", 0, math.MaxFloat32)
	case "LMJelinekMercer":
		number("lambda", 0, 1)
	case "scripted":
		s.countsOverlaps = !p.flag("discount_overlaps", true)
		for key := range p.unread { // only the server can check these
			if name, _, _ := strings.Cut(key, "."); name == "script" || name == "weight_script" {
				p.take(key)
			}
		}
	}
}

// similarity reads that of a field with postings.
func (c *compiler) similarity(n *node, p *params) {
	n.similarity = cmp.Or(c.similarities["default"], c.similarities["BM25"])
	if name := p.text("similarity", n.similarity.Name); c.similarities[name] != nil {
		n.similarity = c.similarities[name]
	} else {
		p.refuse("the similarity %q is not defined", name)
	}
	if n.similarity.Type == "scripted" && n.field.Norms && n.field.Postings == segment.Docs { // whose lengths depend on the release
		p.refuse(`a scripted similarity with "norms" and "index_options": "docs" is not supported`)
	}
}
