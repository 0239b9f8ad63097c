package query

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"github.com/shardsmith/shardsmith/analysis"
	"github.com/shardsmith/shardsmith/index/mapping"
	"github.com/shardsmith/shardsmith/internal/datetime"
	"github.com/shardsmith/shardsmith/internal/dsl"
	"github.com/shardsmith/shardsmith/internal/fault"
	"github.com/shardsmith/shardsmith/internal/java"
	"github.com/shardsmith/shardsmith/internal/plan"
	"github.com/shardsmith/shardsmith/query/internal/syntax"
)

// clauseSearch lowers the clauses of a [QueryString]. A clause without terms becomes nil.
// Wherever a field is named, the empty name stands for the listed fields.
type clauseSearch struct {
	stringSearch
	q             *QueryString
	listed        []boostedField
	quoteAnalyzer *analysis.Analyzer
}

// newClauseSearch also returns the field of the clauses that name none.
func newClauseSearch(e *Env, q *QueryString) (s *clauseSearch, field string) {
	list := e.fieldsOrDefault(q.Fields)
	searchesAll := namesAllFields(list)
	switch {
	case q.DefaultField != "":
		list, field, searchesAll = nil, q.DefaultField, q.DefaultField == "*"
	case searchesAll && len(q.Fields) == 0:
		list, field = nil, "*"
	}
	s = &clauseSearch{q: q, listed: e.resolveFields(keepingBoosts(list)), quoteAnalyzer: e.analyzerNamed(q.QuoteAnalyzer)}
	s.stringSearch = stringSearch{env: e, patterns: q.Fuzzy, rewrite: cmp.Or(q.Rewrite, "constant_score_blended"), textSearch: textSearch{
		analyzer: e.analyzerNamed(q.Analyzer), operator: q.DefaultOperator, slop: q.PhraseSlop,
		noGaps: q.NoPositionIncrements, tieBreaker: q.Type.tieBreaker(q.TieBreaker), noSynonymPhrases: q.NoSynonymPhrases,
		lenient: dsl.Or(q.Lenient, searchesAll || e.Config.Mapping.SearchSettings().Lenient),
	}}
	s.check()
	s.patterns.check()
	if q.TimeZone != "" {
		must(datetime.ParseZone(q.TimeZone))
	}
	return s, field
}

func (s *clauseSearch) fieldsOf(name, suffix string) (fields []boostedField) {
	switch {
	case name == "":
		return s.env.withSuffix(s.listed, suffix)
	case !strings.Contains(name, "*"):
		if f := s.env.textField(name); f != nil {
			fields = append(fields, boostedField{f, 1})
		}
		return s.env.withSuffix(fields, suffix)
	}
	s.env.CheckContext()
	for _, f := range s.env.Config.Mapping.Fields(name) {
		if !f.IsObject() && !isHidden(f) && (name != "*" || takesText(f)) && s.env.unaliased(f, name) == f {
			fields = append(fields, boostedField{f, 1})
		}
	}
	if len(fields) > MaxClauses {
		refuseFields(len(fields))
	}
	return s.env.withSuffix(fields, suffix)
}

// markedNode is a lowered clause, and what its group demands of it.
type markedNode struct {
	node plan.Node
	mark syntax.Mark
}

// group joins clauses. Operators have no precedence: each only changes the marks of its two neighbours.
func (s *clauseSearch) group(clauses []syntax.Clause, field string) plan.Node {
	usual := syntax.Unmarked
	if s.operator == And {
		usual = syntax.Required
	}
	var first plan.Node
	parts := make([]markedNode, 0, 8)
	for i := range clauses {
		c := &clauses[i]
		node := s.clause(c, cmp.Or(c.Field, field))
		if i == 0 && c.Mark == syntax.Unmarked {
			first = node
		}
		if last := len(parts) - 1; last >= 0 && parts[last].mark != syntax.Excluded {
			if c.Join == syntax.And {
				parts[last].mark = syntax.Required
			} else if c.Join == syntax.Or && s.operator == And {
				parts[last].mark = syntax.Unmarked
			}
		}
		if b, isBool := node.(*plan.Bool); isBool && c.Kind == syntax.Words {
			for _, word := range slices.Concat(b.Must, b.Should) {
				parts = append(parts, markedNode{word, usual})
			}
		} else if node != nil {
			parts = append(parts, markedNode{node, markOf(c, usual)})
		}
	}
	if len(parts) == 0 || len(parts) == 1 && first != nil {
		return first
	}
	return boolOf(parts)
}

func markOf(c *syntax.Clause, usual syntax.Mark) syntax.Mark {
	switch {
	case c.Mark == syntax.Excluded:
		return c.Mark
	case c.Join == syntax.Or && usual == syntax.Required:
		return syntax.Unmarked
	case c.Join == syntax.And || c.Mark == syntax.Required:
		return syntax.Required
	}
	return usual
}

func boolOf(parts []markedNode) plan.Node {
	plan.CheckClauses(len(parts))
	b := new(plan.Bool)
	lists := [...]*[]plan.Node{syntax.Unmarked: &b.Should, syntax.Required: &b.Must, syntax.Excluded: &b.MustNot}
	for _, part := range parts {
		*lists[part.mark] = append(*lists[part.mark], part.node)
	}
	completeNegative(b)
	return b
}

func (s *clauseSearch) clause(c *syntax.Clause, field string) (node plan.Node) {
	switch {
	case field == "_exists_" && c.Kind <= syntax.Phrase:
		node = s.env.part(Exists{Field: c.Text})
	case c.Kind == syntax.Group:
		node = s.group(c.Clauses, field)
	case c.Kind == syntax.Phrase:
		node = s.quoted(c, field)
	case c.Kind == syntax.Prefix:
		node = s.prefix(c.Text, field)
	case c.Kind == syntax.Wildcard:
		node = s.wildcard(c.Text, field)
	case c.Kind == syntax.Regexp:
		node = s.regexp(c.Text, field)
	case c.Kind == syntax.Fuzzy:
		node = s.fuzzyIn(s.fieldsOf(field, ""), c.Text, cmp.Or(Fuzziness(c.Distance), s.patterns.Fuzziness).edits(c.Text))
	case c.Kind == syntax.Range:
		node = s.between(c, field)
	default:
		node = s.text(c.Text, field)
	}
	if node == nil {
		return nil
	}
	return plan.Boosted(node, c.Boost)
}

func (s *clauseSearch) text(text, field string) plan.Node {
	if field != "" && len(text) > 1 {
		bound, inclusive := text[1:], len(text) > 2 && text[1] == '='
		if inclusive {
			bound = text[2:]
		}
		switch f := s.env.Config.Mapping.Field(field); {
		case text[0] == '>':
			return s.between(&syntax.Clause{Text: bound, Upper: "*", WithLower: inclusive}, field)
		case text[0] == '<':
			return s.between(&syntax.Clause{Text: "*", Upper: bound, WithUpper: inclusive}, field)
		case s.q.TimeZone != "" && f != nil && f.Kind == mapping.Date:
			return s.between(&syntax.Clause{Text: text, Upper: text, WithLower: true, WithUpper: true}, field)
		}
	}
	return s.inAll(s.env, s.q.Type, s.fieldsOf(field, ""), text)
}

func (s *clauseSearch) quoted(c *syntax.Clause, field string) plan.Node {
	phrase := s.textSearch
	phrase.analyzer = cmp.Or(s.quoteAnalyzer, s.analyzer)
	if slop, err := strconv.ParseFloat(c.Distance, 32); err == nil {
		phrase.slop = int(java.ToInt(slop))
	}
	return phrase.inAll(s.env, PhraseFields, s.fieldsOf(field, s.q.QuoteFieldSuffix), c.Text)
}

func (s *clauseSearch) between(c *syntax.Clause, field string) plan.Node {
	return s.each(s.fieldsOf(field, ""), func(f *mapping.Field) plan.Node {
		r := Range{Field: f.Path}
		set := func(open, closed *any, bound string, inclusive bool) {
			if inclusive {
				open = closed
			}
			if bound != "*" {
				*open = normalized(s.normalizerOf(f), bound)
			}
		}
		set(&r.GT, &r.GTE, c.Text, c.WithLower)
		set(&r.LT, &r.LTE, c.Upper, c.WithUpper)
		if f.Kind == mapping.Date || f.Type == "date_range" {
			r.TimeZone = s.q.TimeZone
		} else if (f.SearchAnalyzer != nil || f.IsKeyword()) && c.Text == "*" {
			r.GTE = "" // Without bounds, it would also match the values that have no terms, and highlight nothing.
		}
		return s.env.part(r)
	})
}

func (s *clauseSearch) prefix(start, field string) plan.Node {
	return s.each(s.fieldsOf(field, ""), func(f *mapping.Field) plan.Node {
		switch {
		case f.Type == "binary":
			return plan.None{}
		case f.SearchAnalyzer == nil:
			return s.prefixOf(f, start)
		case s.q.AnalyzeWildcard:
			tokens, _ := appendTokens(nil, cmp.Or(s.analyzer, f.SearchAnalyzer), start, false)
			return s.endingInPrefix(f, tokens, s.normalizerOf(f))
		}
		return s.prefixOf(f, normalized(s.normalizerOf(f), start))
	})
}

func (s *clauseSearch) wildcard(pattern, field string) plan.Node {
	switch {
	case pattern == "*" && field == "*":
		return plan.All{}
	case pattern == "*" && field != "":
		return s.env.part(Exists{Field: field})
	}
	fields := s.fieldsOf(field, "")
	if s.q.NoLeadingWildcard && pattern != "*" && (pattern[0] == '*' || pattern[0] == '?') && len(fields) > 0 {
		fault.Refuse(fault.QueryShard, "the pattern %q starts with a wildcard, and [allow_leading_wildcard] is false", pattern)
	}
	return s.each(fields, func(f *mapping.Field) plan.Node {
		normalizer := f.Normalizer
		switch {
		case pattern == "*":
			return s.env.part(Exists{Field: f.Path})
		case !f.Indexed && s.analyzer != nil && (s.q.AnalyzeWildcard || f.SearchAnalyzer != nil):
			return plan.None{}
		case !f.Indexed: // Unlike a wildcard query, this never reads doc values on the server.
			fault.Refuse(fault.QueryShard, "a wildcard in a query string needs an indexed field, which [%s] is not", f.Path)
		case f.SearchAnalyzer != nil:
			normalizer = s.normalizerOf(f)
		case s.analyzer == nil || !s.q.AnalyzeWildcard:
		case !f.IsKeyword():
			return plan.None{}
		default:
			normalizer = s.analyzer.Normalizer()
		}
		value := editLiterals(pattern, func(text string) string { return normalized(normalizer, text) })
		return s.env.part(Wildcard{Field: f.Path, Value: value, Rewrite: s.rewrite})
	})
}

func (s *clauseSearch) regexp(expression, field string) plan.Node {
	return s.each(s.fieldsOf(field, ""), func(f *mapping.Field) plan.Node {
		return s.env.part(Regexp{
			Field: f.Path, Value: normalized(s.normalizerOf(f), expression),
			MaxDeterminizedStates: s.q.MaxDeterminizedStates, Rewrite: s.rewrite,
		})
	})
}
