package mapping

import (
	"math"
	"slices"
	"strings"

	"github.com/shardsmith/shardsmith/analysis"
	"github.com/shardsmith/shardsmith/internal/datetime"
	"github.com/shardsmith/shardsmith/internal/names"
	"github.com/shardsmith/shardsmith/segment"
)

// Field is what a search needs to know about a field or an object. It is read-only.
type Field struct {
	// Name is what the field has been asked for by. For an alias, all the rest describes its target.
	Name, Path string
	// Type is the "type" parameter, such as "keyword" or "nested". A metadata field's is its name.
	Type string
	Kind Kind
	// Segment says which structures hold the values. It is nil for objects, _index and a constant_keyword.
	Segment *segment.Field

	Indexed, Stored, DocValues, Fielddata bool
	// Metadata marks the fields that the server adds, such as _id.
	Metadata bool
	// Scope is the path of the nearest nested object, itself included, or empty.
	Scope string
	// Included marks a nested object whose values its parent or the root has too.
	Included bool
	// Parent is the field whose values a multi-field takes, or empty.
	Parent string
	// CopiedFrom lists the fields that name this one in "copy_to".
	CopiedFrom []string

	// Only text has analyzers: for its values, for queries, and for phrases.
	Analyzer, SearchAnalyzer, QuoteAnalyzer *analysis.Analyzer
	PositionGap                             int
	// Similarity is nil for BM25 with its default parameters.
	Similarity *Similarity

	Normalizer               *analysis.Normalizer // or nil
	SplitQueriesOnWhitespace bool
	IgnoreAbove              int
	// NullValue is "null_value" as decoded JSON with numbers of the type json.Number, or nil.
	NullValue any

	// Format reads dates. PrintFormat and Locale are those parameters, or empty.
	Format              *datetime.Format
	PrintFormat, Locale string
	ScalingFactor       float64

	// Subfield marks a field that indexes the text of its Parent once more, as prefixes or as shingles.
	Subfield bool
	// Prefixes may be nil. Shingles has the subfields for 2 words, for 3, and so on.
	Prefixes *Prefixes
	Shingles []*Field
	// Ends describes the bounds of a field that holds ranges, and is otherwise nil.
	Ends *Field
	// A Key within a flattened field is like a keyword. Keyed has the terms of all keys, and is nil for other fields.
	Key   string
	Keyed *segment.Field

	node           *node  // with coerce on
	alias          object // its definition
	searchAnalysis string // of a subfield
}

// IsText reports whether the field's values are analysed.
func (f *Field) IsText() bool { return f.node.typ.class == textClass }

// IsObject reports whether the field is an object, nested or not.
func (f *Field) IsObject() bool { return f.node.isObject() }

// Field returns the field, multi-field, object or metadata field at a dotted path, or nil.
// For a key of a flattened field, each call returns a new one.
func (m *Mapping) Field(path string) *Field {
	if m.asked != nil {
		m.asked(path)
	}
	c := m.catalog()
	if f := c.byPath[path]; f != nil {
		return f
	}
	return c.keyAt(path)
}

// Fields returns, in order of path, whatever [Mapping.Field] finds at the paths that fit a pattern.
// In that, * stands for any characters, and finds no key of a flattened field.
func (m *Mapping) Fields(pattern string) (fields []*Field) {
	if !strings.Contains(pattern, "*") {
		if f := m.Field(pattern); f != nil {
			fields = append(fields, f)
		}
		return fields
	}
	if m.asked != nil {
		m.asked(pattern)
	}
	for _, f := range m.catalog().ordered {
		if names.Fits(pattern, f.Name) {
			fields = append(fields, f)
		}
	}
	return fields
}

// Analyzers returns the built-in analyzers and those that the settings define.
func (m *Mapping) Analyzers() *analysis.Registry { return m.analyzers }

// catalog is built on the first search, since inference compiles many mappings that are never searched.
type catalog struct {
	byPath  map[string]*Field
	ordered []*Field
	// analyzers makes fields that name the same one share it, so that they can be compared.
	analyzers map[string]*analysis.Analyzer
}

func (m *Mapping) newCatalog() *catalog {
	c := &catalog{byPath: map[string]*Field{}, analyzers: map[string]*analysis.Analyzer{}}
	for path, n := range m.nodes {
		c.byPath[path] = c.describe(m, n)
	}
	for _, f := range describeMetadata() {
		c.byPath[f.Path] = f
	}
	for _, path := range sortedKeys(c.byPath) {
		f := c.byPath[path]
		c.ordered, f.Name = append(c.ordered, f), path
		c.linkSubfields(f)
		for _, multiField := range f.node.multiFields {
			c.byPath[multiField.path].Parent = path
		}
		for _, to := range f.node.copyTo {
			if target := c.byPath[to]; target != nil && !slices.Contains(target.CopiedFrom, path) {
				target.CopiedFrom = append(target.CopiedFrom, path)
			}
		}
	}
	c.resolveAliases()
	return c
}

func (c *catalog) describe(m *Mapping, n *node) *Field {
	parameter := (&Field{node: n}).Parameter
	lenient := *n
	lenient.coerce = true
	f := &Field{
		Path: n.path, Type: n.typ.name, Kind: n.typ.kind, Segment: n.field, Scope: n.scope, Included: n.inParent || n.inRoot,
		Indexed: n.indexed, Stored: n.stored, DocValues: n.docValues, Fielddata: parameter("fielddata") == "true",
		Analyzer: n.analyzer, PositionGap: n.positionGap, Normalizer: n.normalizer,
		SplitQueriesOnWhitespace: parameter("split_queries_on_whitespace") == "true",
		IgnoreAbove:              n.ignoreAbove, NullValue: n.definition["null_value"],
		Format: n.format, PrintFormat: parameter("print_format"), Locale: parameter("locale"),
		ScalingFactor: n.scalingFactor, node: &lenient,
	}
	if n.typ.class != keywordClass && n.keyed == nil {
		f.IgnoreAbove = math.MaxInt32
	}
	if n.similarity != nil && !n.similarity.isUsual() {
		f.Similarity = n.similarity
	}
	if n.ends != nil {
		f.Ends = c.describe(m, n.ends)
		f.Ends.Locale = f.Locale
	}
	if n.typ.class == textClass {
		searching := []string{parameter("search_analyzer"), "default_search", parameter("analyzer"), "default"}
		quoting := slices.Concat([]string{parameter("search_quote_analyzer"), "default_search_quoted"}, searching)
		if m.dialect == Elasticsearch { // which prefers whatever the field names to the index's defaults
			searching = []string{parameter("search_analyzer"), parameter("analyzer"), "default_search", "default"}
			quoting = slices.Concat([]string{parameter("search_quote_analyzer")}, searching[:2], []string{"default_search_quoted"}, searching[2:])
		}
		f.SearchAnalyzer, f.QuoteAnalyzer = c.firstAnalyzer(m, searching...), c.firstAnalyzer(m, quoting...)
	}
	return f
}

// firstAnalyzer returns the first of the analyzers that exists.
func (c *catalog) firstAnalyzer(m *Mapping, names ...string) *analysis.Analyzer {
	for _, name := range names {
		if analyzer := c.analyzers[name]; analyzer != nil {
			return analyzer
		}
		if analyzer, err := m.analyzers.Analyzer(name); err == nil {
			c.analyzers[name] = analyzer
			return analyzer
		}
	}
	return analysis.Standard()
}

func describeMetadata() []*Field {
	keyword, long := &node{typ: typeNamed("keyword")}, &node{typ: typeNamed("long"), coerce: true}
	fields := []*Field{{Path: "_index", Indexed: true}}
	for i := range metadataFields {
		if s := &metadataFields[i]; i != FieldPrimaryTerm {
			fields = append(fields, &Field{
				Path: s.Name, Segment: s, DocValues: s.DocValues,
				Indexed: s.Postings != segment.NoPostings || s.Points != segment.NoPoints,
				Stored:  slices.Contains([]int{FieldID, FieldSource, FieldRouting, fieldIgnored}, i),
			})
		}
	}
	for _, f := range fields {
		if f.node = keyword; f.DocValues {
			f.node = long
		}
		f.Type, f.Kind, f.Metadata, f.IgnoreAbove = f.Path, f.node.typ.kind, true, math.MaxInt32
	}
	return fields
}
