package query

import (
	"cmp"
	"encoding/json"
	"strconv"
	"strings"

	"github.com/shardsmith/shardsmith/index/mapping"
	"github.com/shardsmith/shardsmith/internal/dsl"
	"github.com/shardsmith/shardsmith/internal/fault"
	"github.com/shardsmith/shardsmith/internal/java"
	"github.com/shardsmith/shardsmith/internal/plan"
	"github.com/shardsmith/shardsmith/query/internal/syntax"
)

func init() { readers["simple_query_string"] = readSimpleQueryString }

// SimpleQueryString is a query in a syntax that has no errors, such as `"fried eggs" +(eggplant | pot*) -toast`.
// It suits what users type into a search box.
type SimpleQueryString struct {
	Text string
	// Flags lists the operators that have a meaning, such as "OR|AND|PREFIX". The default is "ALL".
	Flags string

	// The others are as in [QueryString]. Fuzzy's Fuzziness and Rewrite must be empty.
	Fields             []string
	Lenient            *bool
	DefaultOperator    Operator
	MinimumShouldMatch string
	Analyzer           string
	QuoteFieldSuffix   string
	Fuzzy              FuzzyOptions
	AnalyzeWildcard    bool
	NoSynonymPhrases   bool
}

func (q SimpleQueryString) lower(e *Env) plan.Node {
	list := e.fieldsOrDefault(q.Fields)
	s := simpleSearch{q: &q, fields: e.resolveFields(keepingBoosts(list))}
	s.stringSearch = stringSearch{env: e, patterns: q.Fuzzy, textSearch: textSearch{
		analyzer: e.analyzerNamed(q.Analyzer), operator: q.DefaultOperator, tieBreaker: 1,
		lenient: dsl.Or(q.Lenient, namesAllFields(list)), noSynonymPhrases: q.NoSynonymPhrases,
	}}
	s.check()
	s.patterns.check()
	if q.Fuzzy.Fuzziness != "" || q.Fuzzy.Rewrite != "" {
		fault.Refuse(fault.IllegalArgument, "a [simple_query_string] takes neither [fuzziness] nor [fuzzy_rewrite]")
	}
	operators := operatorsOf(q.Flags)
	checkQueryString(q.Text)
	if java.Trim(q.Text) == "*" {
		return plan.All{}
	}
	node, _ := s.group(syntax.ParseSimple(q.Text, operators, MaxDepth))
	if node == nil {
		return plan.None{}
	}
	return requireShoulds(node, q.MinimumShouldMatch)
}

var simpleFlags = map[string]syntax.Operators{
	"ALL": syntax.AllOperators, "NONE": 0, "AND": syntax.AndOperator, "OR": syntax.OrOperator, "NOT": syntax.NotOperator,
	"PREFIX": syntax.PrefixOperator, "PHRASE": syntax.PhraseOperator, "PRECEDENCE": syntax.PrecedenceOperator,
	"ESCAPE": syntax.EscapeOperator, "WHITESPACE": syntax.WhitespaceOperator, "FUZZY": syntax.FuzzyOperator,
	"NEAR": syntax.NearOperator, "SLOP": syntax.NearOperator,
}

func operatorsOf(flags string) (on syntax.Operators) {
	if flags == "" {
		return syntax.AllOperators
	}
	for name := range strings.FieldsFuncSeq(strings.ToUpper(flags), func(r rune) bool { return r == '|' }) {
		operators, known := simpleFlags[name]
		if !known {
			fault.Refuse(fault.IllegalArgument, "[%s] is not among the [flags] of a [simple_query_string]", name)
		}
		if on |= operators; name == "ALL" || name == "NONE" {
			return operators
		}
	}
	return on
}

// simpleSearch lowers the clauses of a [SimpleQueryString]. A clause without terms becomes nil.
type simpleSearch struct {
	stringSearch
	q      *SimpleQueryString
	fields []boostedField
}

// group joins clauses from left to right: where the operator changes, all that came before is one clause.
// It also returns how deep that nests them.
func (s *simpleSearch) group(clauses []syntax.Clause) (joined plan.Node, depth int) {
	var open *plan.Bool
	var pending syntax.Join // It waits for a clause that has terms.
	for i := range clauses {
		c := &clauses[i]
		if pending == syntax.Adjacent && joined != nil {
			pending = c.Join
		}
		node, inner := s.clause(c)
		if c.Kind == syntax.Void {
			pending = syntax.Adjacent
		}
		if node == nil {
			continue
		}
		if c.Mark == syntax.Excluded {
			node = &plan.Bool{Should: []plan.Node{plan.All{}}, MustNot: []plan.Node{node}}
		}
		switch all := pending == syntax.And || pending == syntax.Adjacent && s.operator == And; {
		case joined == nil:
			joined = node
		case open != nil && all && open.Must != nil:
			open.Must = append(open.Must, node)
		case open != nil && !all && open.Should != nil:
			open.Should = append(open.Should, node)
		default:
			if open = (&plan.Bool{Should: []plan.Node{joined, node}}); all {
				open.Must, open.Should = open.Should, nil
			}
			joined, depth = open, depth+1
		}
		pending, depth = syntax.Adjacent, max(depth, inner+1)
		checkDepth(depth)
	}
	return joined, depth
}

func (s *simpleSearch) clause(c *syntax.Clause) (node plan.Node, depth int) {
	distance, _ := strconv.Atoi(cmp.Or(c.Distance, "0"))
	switch c.Kind {
	case syntax.Group, syntax.Void:
		return s.group(c.Clauses)
	case syntax.Phrase:
		phrase := s.textSearch
		phrase.slop, phrase.tieBreaker = distance, 0
		return phrase.inAll(s.env, PhraseFields, s.env.withSuffix(s.fields, s.q.QuoteFieldSuffix), c.Text), 0
	case syntax.Fuzzy:
		return s.fuzzyIn(s.fields, c.Text, distance), 0
	case syntax.Prefix:
		if node := s.each(s.fields, func(f *mapping.Field) plan.Node { return s.prefix(f, c.Text) }); node != nil {
			return node, 0
		}
		return plan.None{}, 0
	}
	return s.inAll(s.env, MostFields, s.fields, c.Text), 0
}

func (s *simpleSearch) prefix(f *mapping.Field, start string) plan.Node {
	a := s.analyzerOf(f)
	switch {
	case !s.q.AnalyzeWildcard:
		return s.prefixOf(f, normalized(s.normalizerOf(f), start))
	case f.SearchAnalyzer == nil && !f.IsKeyword() || !f.Indexed:
		return plan.None{}
	case a == nil:
		return s.prefixOf(f, start)
	}
	tokens, _ := appendTokens(nil, a, start, false)
	normalizer := a.Normalizer()
	for i, t := range tokens { // This changes the originals that a filter has preserved.
		tokens[i].term = []byte(normalized(normalizer, string(t.term)))
	}
	return s.endingInPrefix(f, tokens, nil)
}

func readSimpleQueryString(body dsl.Value) Query {
	var q QueryString
	var flags string
	var c common
	for key, v := range body.Members() {
		if key == "flags" {
			flags = readFlags(v)
		} else if !q.readShared(key, v) {
			c.read(key, v)
		}
	}
	requireKeys(body, "query")
	return c.wrap(SimpleQueryString{
		q.Text, flags, q.Fields, q.Lenient, q.DefaultOperator, q.MinimumShouldMatch, q.Analyzer, q.QuoteFieldSuffix,
		q.Fuzzy, q.AnalyzeWildcard, q.NoSynonymPhrases,
	})
}

// readFlags takes names, or a number that has a bit for each and is negative for all.
func readFlags(v dsl.Value) string {
	if _, isNumber := v.Scalar().(json.Number); !isNumber {
		operatorsOf(v.Text())
		return v.Text()
	}
	bits := v.Int()
	if bits < 0 {
		return "ALL"
	}
	flags := "|"
	for bit, name := range []string{"AND", "NOT", "OR", "PREFIX", "PHRASE", "PRECEDENCE", "ESCAPE", "WHITESPACE", "FUZZY", "NEAR"} {
		if bits>>bit&1 != 0 {
			flags += name + "|"
		}
	}
	return flags
}
