package mapping

import (
	"slices"
	"strings"

	"github.com/shardsmith/shardsmith/internal/jsonscan"
	"github.com/shardsmith/shardsmith/internal/sieve"
)

// sourceRules say what a document keeps of its source.
type sourceRules struct {
	storesSource  bool
	sourceFilter  sieve.Filter
	streamsSource bool // the filter keeps the order of keys
}

func (c *compiler) sourceRules(definition object) (r sourceRules) {
	p := newParams("mappings: _source", definition, c.problems)
	r.storesSource = p.flag("enabled", true)
	includes, excludes := p.texts("includes"), p.texts("excludes")
	r.sourceFilter = sieve.NewFilter(includes, excludes)
	r.streamsSource = c.dialect == Elasticsearch && !strings.Contains(strings.Join(excludes, ""), "*")
	if c.dialect == OpenSearch {
		// These shape the copy that a server keeps of its latest writes. No restored document is among those.
		p.flag("recovery_source_enabled", true)
		p.texts("recovery_source_includes")
		p.texts("recovery_source_excludes")
	}
	p.finish()
	return r
}

// StoresSource reports whether documents keep their _source, or a part of it.
func (m *Mapping) StoresSource() bool { return m.storesSource }

// FiltersSource reports whether documents keep only a part of their _source.
func (m *Mapping) FiltersSource() bool { return m.storesSource && m.sourceFilter.Filters() }

// KeepsInSource reports whether documents keep what they have at a path that is not an object's.
func (m *Mapping) KeepsInSource(path string) bool {
	return m.storesSource && m.sourceFilter.Keeps(path)
}

// StoredSource returns a copy of what a document keeps of a source that it was parsed from, which may be nil.
func (m *Mapping) StoredSource(source []byte) ([]byte, error) {
	if !m.storesSource {
		return nil, nil
	} else if !m.FiltersSource() {
		return slices.Clone(source), nil
	}
	var tape jsonscan.Tape
	if err := tape.Scan(source); err != nil {
		return nil, err
	}
	return new(sieve.Sieve).Stored(&m.sourceFilter, &tape, m.streamsSource), nil
}
