package mapping

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/shardsmith/shardsmith/segment"
)

// Order returns the keys of index.sort, or nil. It is read-only.
func (m *Mapping) Order() segment.Order { return m.order }

// RootMark returns the field that every root document has a value in, and no nested one.
func RootMark() *segment.Field { return &metadataFields[FieldPrimaryTerm] }

// NestedSortError says that index.sort.field names a field of a nested object.
type NestedSortError struct{ Field string }

func (e NestedSortError) Error() string {
	return fmt.Sprintf("index sorting on nested fields is not supported: found nested sort field [%s]", e.Field)
}

var errSortedNested = errors.New("cannot have nested fields when index sort is activated: name OpenSearch 3.5, Elasticsearch 9.0 or a later version as the target")

// sortChoices are the values of the lists beside sort.field.
var sortChoices = map[string][]string{"sort.order": {"asc", "desc"}, "sort.mode": {"min", "max"}, "sort.missing": {"_last", "_first"}}

// order reads the settings of an index sort, whose fields the explicit mapping must have.
func (s settings) order(m *Mapping, opts Options, problems *problems) (order segment.Order) {
	fields := s.list("sort.field")
	orders, modes, missing := s.sortList("sort.order", problems), s.sortList("sort.mode", problems), s.sortList("sort.missing", problems)
	for i, path := range fields {
		key, err := m.sortKey(path, opts)
		if err != nil {
			problems.add(settingName("sort.field"), "%w", err)
			continue
		}
		key.Descending = orders[i] == "desc"
		key.Greatest = modes[i] == "max" || modes[i] == "" && key.Descending
		key.MissingHigh = (missing[i] == "_first") == key.Descending
		order = append(order, key)
	}
	return order
}

// sortList returns a choice for each field of the sort, which is empty unless it is given.
func (s settings) sortList(key string, problems *problems) []string {
	choices, given := make([]string, len(s.list("sort.field"))), s.list(key)
	if s[key] != nil && len(given) != len(choices) {
		problems.add(settingName(key), "has %d values, and index.sort.field has %d", len(given), len(choices))
		return choices
	}
	for i, choice := range given {
		if choices[i] = choice; key != "sort.missing" {
			choices[i] = strings.ToLower(choice)
		}
		if !slices.Contains(sortChoices[key], choices[i]) {
			problems.add(settingName(key), "must be %s, not %q", strings.Join(sortChoices[key], " or "), choice)
		}
	}
	return choices
}

func (m *Mapping) sortKey(path string, opts Options) (key segment.SortKey, err error) {
	n := m.nodes[path]
	switch {
	case n == nil || n.isObject():
		return key, fmt.Errorf("unknown index sort field:[%s]: the mappings must define it", path)
	case n.scope != "":
		return key, NestedSortError{path}
	}
	types := map[class]segment.SortType{
		keywordClass: segment.SortTerms, ipClass: segment.SortTerms, booleanClass: segment.SortInt32, integerClass: segment.SortInt64,
		dateClass: segment.SortInt64, dateNanosClass: segment.SortInt64, floatClass: segment.SortFloat32, doubleClass: segment.SortFloat64,
	}
	if m.dialect == Elasticsearch {
		types[booleanClass] = segment.SortInt64
		delete(types, dateNanosClass) // its releases disagree on the value of a document without one
	}
	if n.typ.points == segment.Int32Points && !opts.LongSort {
		types[integerClass] = segment.SortInt32
	}
	typ, sorts := types[n.typ.class]
	if !sorts {
		return key, fmt.Errorf("invalid index sort field:[%s]: an index cannot be sorted by the type %s", path, n.typ.name)
	} else if !n.docValues {
		return key, fmt.Errorf("docvalues not found for index sort field:[%s]", path)
	}
	return segment.SortKey{Field: n.field, Type: typ}, nil
}
