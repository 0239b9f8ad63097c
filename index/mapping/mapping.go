// Package mapping answers: which values does a JSON document give to which fields?
//
// [ParseConfig] reads a create-index body, and refuses what cannot be reproduced exactly. A [Parser]
// turns JSON into a [segment.Document] with the very fields that the server would index, and
// rejects what the server would reject. An [Inference] finds types for the fields that the mapping
// lacks, from all of their values. docs/mappings.md is the reference.
package mapping

import (
	"encoding/json"

	"github.com/shardsmith/shardsmith/analysis"
	"github.com/shardsmith/shardsmith/segment"
)

// Dialect is the product whose rules apply.
type Dialect uint8

// The dialects.
const (
	OpenSearch Dialect = iota
	Elasticsearch
)

// String returns the product's name.
func (d Dialect) String() string {
	if d == Elasticsearch {
		return "Elasticsearch"
	}
	return "OpenSearch"
}

// Mapping is an index's fields, and its rules for new ones. It is immutable, and safe for
// concurrent use.
type Mapping struct {
	*environment
	rootRules
	root     *node
	nodes    map[string]*node // by path, with multi-fields and without the root
	schema   segment.Schema
	nested   int
	clashes  map[string]*clash
	catalog  func() *catalog
	likeness func() Likeness
	report   func() json.RawMessage
	asked    func(pattern string) // or nil: see [Config.Watched]

	hasSimilarities bool
	// settled marks the result of an inference, which gains no more fields for the records that it saw.
	settled bool
}

// environment is what a mapping takes from the rest of the config.
type environment struct {
	dialect      Dialect
	onNode       bool
	forServer    bool
	exactNumbers bool
	analyzers    *analysis.Registry
	similarities map[string]*Similarity
	order        segment.Order
	staysFlat    bool // since it is sorted
	search       SearchSettings

	coerce, ignoreMalformed bool // the defaults for fields

	maxFields, maxDepth, maxNameLength, maxNestedFields, maxNestedDocs int
}

// MarshalJSON returns the "mappings" object of a create-index body.
func (m *Mapping) MarshalJSON() ([]byte, error) { return json.Marshal(m.root.definition) }

// Schema returns the fields that a [Parser] gives values to. It is read-only.
// The metadata fields come first: see [FieldID].
func (m *Mapping) Schema() segment.Schema { return m.schema }

// Dialect returns the product whose rules the mapping follows.
func (m *Mapping) Dialect() Dialect { return m.dialect }

// HasNested reports whether any object is of the type nested.
func (m *Mapping) HasNested() bool { return m.nested > 0 }

// RequiresRouting reports whether every document must have a _routing.
func (m *Mapping) RequiresRouting() bool { return m.routingRequired }

// Kind is the sort of value that a field expects.
type Kind uint8

// The kinds of field.
const (
	Unmapped Kind = iota
	String        // the kinds of text and keyword, ip and binary
	Number
	Boolean
	Date
	Other // objects, flattened ones too, geo_point, ranges and aliases
)

// Kind returns the kind of value that a document gives the field at a dotted path: for a token_count, that is a text.
func (m *Mapping) Kind(path string) Kind {
	if n := m.nodes[path]; n != nil && n.counter != nil {
		return String
	} else if n != nil && n.keyed != nil {
		return Other
	} else if n != nil {
		return n.typ.kind
	}
	return Unmapped
}

// IsFloat reports whether path is a field of numbers that may have fractions.
func (m *Mapping) IsFloat(path string) bool {
	n := m.nodes[path]
	return n != nil && n.typ.kind == Number && n.typ.class != integerClass && n.typ.class != unsignedClass
}

// AcceptsDate reports whether path is a date field that can hold text.
func (m *Mapping) AcceptsDate(path string, text []byte) bool {
	n := m.nodes[path]
	if n == nil || n.typ.kind != Date {
		return false
	}
	_, ok := n.date(text)
	return ok
}
