package query

import (
	"net/netip"
	"slices"
	"strconv"
	"strings"
	"unsafe"

	"github.com/shardsmith/shardsmith/index/mapping"
	"github.com/shardsmith/shardsmith/internal/automaton"
	"github.com/shardsmith/shardsmith/internal/dsl"
	"github.com/shardsmith/shardsmith/internal/fault"
	"github.com/shardsmith/shardsmith/internal/filter"
	"github.com/shardsmith/shardsmith/internal/plan"
)

func init() {
	readers["term"] = readTerm
	readers["terms"] = readTerms
	readers["ids"] = readIDs
}

// Term matches the documents that have a value, which is not analysed. On text and booleans it scores
// with BM25, and elsewhere 1.
type Term struct {
	Field string
	// Value is a string, a bool, a json.Number, any of Go's numbers, or a time.Time. That of a date
	// may have date math, and that of an ip may be a block such as "10.0.0.0/8".
	Value any
	// CaseInsensitive ignores the case of ASCII letters. The score is then 1.
	CaseInsensitive bool
}

func (q Term) lower(e *Env) plan.Node {
	f := e.valueField(q.Field)
	switch {
	case f == nil:
		return plan.None{}
	case isConstant(f):
		return allOrNone(e.constantFits(f, textOf(q.Value), q.CaseInsensitive))
	case q.CaseInsensitive && f.Kind == mapping.Boolean && f.Indexed:
		return &plan.Constant{Node: termNode(f, q.Value)}
	case q.CaseInsensitive:
		needStrings(f, "case-insensitive term")
		return &filter.Terms{Field: f.Segment, Choice: automaton.Folded(string(termOf(f, q.Value)))}
	case f.Ends != nil:
		return e.holdingAny(f, q.Value)
	case f.Keyed != nil:
		return e.anyOf(f, q.Value)
	case !hasPostings(f) && f.IsKeyword():
		return &filter.Terms{Field: f.Segment, Choice: filter.Spans{filter.Only(termOf(f, q.Value))}, Unmarked: true}
	case !hasPostings(f) || f.Type == "_id":
		return e.anyOf(f, q.Value)
	case f.IsKeyword() || f.Type == "match_only_text":
		return &plan.Constant{Node: termNode(f, q.Value)}
	}
	return termNode(f, q.Value)
}

// Literal returns the term, if it is a string that a text or keyword field indexes just as it is.
func (q Term) Literal(m *mapping.Mapping) (t plan.Term, ok bool) {
	word, ok := q.Value.(string)
	f := m.Field(q.Field)
	if !ok || q.CaseInsensitive || f == nil || f.Type != "text" && f.Type != "keyword" || f.Normalizer != nil || f.Keyed != nil || !hasPostings(f) {
		return t, false
	}
	return plan.Term{Field: f.Path, Term: unsafe.Slice(unsafe.StringData(word), len(word))}, true
}

func termNode(f *mapping.Field, value any) plan.Node {
	block := new(struct { // in one allocation
		node plan.Term
		room [16]byte
	})
	if word, ok := value.(string); ok && f.Type == "text" {
		block.node.Term = append(block.room[:0], word...)
	} else {
		block.node.Term = termOf(f, value)
	}
	block.node.Field = f.Path
	return &block.node
}

// Terms matches the documents that have any of the values, which are as in [Term].
type Terms struct {
	Field  string
	Values []any
}

func (q Terms) lower(e *Env) plan.Node {
	if len(q.Values) == 0 {
		return plan.None{}
	}
	f := e.valueField(q.Field)
	if f == nil {
		return plan.None{}
	}
	e.checkListed("terms", len(q.Values))
	switch {
	case isConstant(f):
		return allOrNone(slices.ContainsFunc(q.Values, func(v any) bool { return e.constantFits(f, textOf(v), false) }))
	case f.Ends != nil:
		return e.holdingAny(f, q.Values...)
	case f.Kind == mapping.Boolean:
		var wanted [2]bool
		for _, value := range q.Values {
			wanted[must(f.Column(value))] = true
		}
		return e.booleans(f, wanted[0], wanted[1])
	}
	return e.anyOf(f, q.Values...)
}

func (e *Env) checkListed(query string, values int) {
	if limit := e.Config.Mapping.SearchSettings().MaxTermsCount; values > limit {
		fault.Refuse(fault.IllegalArgument, "the [%s] query has %d values: the limit is %d (index.max_terms_count)", query, values, limit)
	}
}

// booleans matches either value of a boolean field, or both.
func (e *Env) booleans(f *mapping.Field, no, yes bool) plan.Node {
	switch {
	case no && yes:
		return hasValue(f)
	case no || yes:
		return Term{Field: f.Path, Value: yes}.lower(e)
	}
	return plan.None{}
}

// anyOf matches the documents with any of the values, with the score 1.
func (e *Env) anyOf(f *mapping.Field, values ...any) plan.Node {
	if f.Kind == mapping.String {
		spans := make([]filter.Span, len(values))
		for i, value := range values {
			if f.Type == "ip" && strings.Contains(textOf(value), "/") {
				spans[i] = addressBlock(f, textOf(value))
			} else {
				spans[i] = filter.Only(termOf(f, value))
			}
		}
		return termsWithin(f, spans...)
	}
	intervals := make([]filter.Interval, 0, len(values))
	for _, value := range values {
		switch f.Kind {
		case mapping.Date:
			e.CheckContext()
			intervals = append(intervals, e.intervals(f, &Range{GTE: value, LTE: value})...)
		case mapping.Boolean:
			column := must(f.Column(value))
			intervals = append(intervals, filter.Interval{Least: column, Most: column})
		default:
			column, possible, err := f.Exact(value)
			if must(column, err); possible {
				intervals = append(intervals, filter.Interval{Least: column, Most: column})
			}
		}
	}
	return filter.NewValues(f, intervals...)
}

// addressBlock reads a block of addresses in CIDR notation.
func addressBlock(f *mapping.Field, text string) filter.Span {
	address, length, _ := strings.Cut(text, "/")
	first := termOf(f, address)
	bits, err := strconv.ParseUint(length, 10, 8)
	isV4 := netip.AddrFrom16([16]byte(first)).Is4In6()
	if isV4 {
		bits += 96
	}
	if err != nil || bits > 128 || isV4 && strings.Contains(address, ":") {
		fault.Refuse(fault.QueryShard, "%.60q is not a block of addresses, such as 10.0.0.0/8, for the field [%s]", text, f.Path)
	}
	last := slices.Clone(first)
	for ; bits < 128; bits++ {
		first[bits/8] &^= 0x80 >> (bits % 8)
		last[bits/8] |= 0x80 >> (bits % 8)
	}
	return filter.Span{From: first, To: filter.After(last)}
}

// IDs matches the documents with those ids.
type IDs struct{ Values []string }

func (q IDs) lower(e *Env) plan.Node {
	if len(q.Values) == 0 {
		return plan.None{}
	}
	e.checkListed("ids", len(q.Values))
	size := 0
	for _, id := range q.Values {
		checkID(id)
		size += len(id) + 2
	}
	spans, terms := make([]filter.Span, len(q.Values)), make([]byte, 0, size)
	for i, id := range q.Values {
		start := len(terms)
		terms = append(mapping.AppendID(terms, []byte(id)), 0)
		spans[i] = filter.Before(terms[start:])
	}
	return &filter.Terms{Field: e.Config.Mapping.Field("_id").Segment, Choice: filter.Join(spans...)}
}

// readFieldValue reads {FIELD: VALUE} or {FIELD: {"value": VALUE, ...}}, where another key may stand for
// "value". option takes the query's own members.
func readFieldValue(body dsl.Value, otherKey string, option func(key string, v dsl.Value) (taken bool)) (field string, value dsl.Value, c common) {
	field, options := body.Only()
	if !options.IsObject() {
		return field, options, c
	}
	found := false
	for key, v := range options.Members() {
		if key == "value" || key == otherKey {
			value, found = v, true
		} else if !option(key, v) {
			c.read(key, v)
		}
	}
	if !found {
		requireKeys(options, "value")
	}
	return field, value, c
}

func readValue(v dsl.Value) any {
	if v.IsNull() {
		v.Fail("must not be null")
	}
	return v.Scalar()
}

func readTerm(body dsl.Value) Query {
	var fold bool
	field, value, c := readFieldValue(body, "term", func(key string, v dsl.Value) bool {
		if key == "case_insensitive" {
			fold = v.Bool()
		}
		return key == "case_insensitive"
	})
	return c.wrap(Term{field, readValue(value), fold})
}

func readTerms(body dsl.Value) Query {
	var q Query
	var c common
	field := ""
	for key, v := range body.Members() {
		switch {
		case v.Kind().IsContainer() && field != "":
			v.Fail("is a second field, after %q", field)
		case v.IsObject():
			q, field = readTermsLookup(key, v), key
		case v.IsArray():
			q, field = Terms{key, dsl.List(v, readValue)}, key
		case key == "value_type":
			v.OneOf("default")
		case key != "boost" && key != "_name":
			v.Fail("must be an array of values")
		default:
			c.read(key, v)
		}
	}
	if field == "" {
		body.Fail("must have a field and an array of values")
	}
	return c.wrap(q)
}

func readIDs(body dsl.Value) Query {
	var q IDs
	var c common
	for key, v := range body.Members() {
		if key == "values" {
			q.Values = dsl.List(v, dsl.Value.Text)
		} else {
			c.read(key, v)
		}
	}
	return c.wrap(q)
}
