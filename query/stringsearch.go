package query

import (
	"strconv"

	"github.com/shardsmith/shardsmith/analysis"
	"github.com/shardsmith/shardsmith/index/mapping"
	"github.com/shardsmith/shardsmith/internal/fault"
	"github.com/shardsmith/shardsmith/internal/java"
	"github.com/shardsmith/shardsmith/internal/plan"
)

// MaxQueryStringLength is how many UTF-16 units the text of a [QueryString] or [SimpleQueryString] may have.
const MaxQueryStringLength = 32000

func checkQueryString(text string) {
	checkText(text)
	if java.LongerThan(text, MaxQueryStringLength) {
		fault.Refuse(fault.QueryShard, "the query string has %d characters: the limit is %d", java.Length(text), MaxQueryStringLength)
	}
}

// stringSearch is what the two kinds of query string have in common.
type stringSearch struct {
	textSearch
	env *Env
	// patterns has the options of fuzzy words. Other words are never fuzzy.
	patterns FuzzyOptions
	rewrite  Rewrite
}

// each joins what lower makes of each field, which may be nil. What does not suit a field is excused.
func (s *stringSearch) each(fields []boostedField, lower func(*mapping.Field) plan.Node) plan.Node {
	if len(fields) == 0 {
		return plan.None{}
	}
	nodes := make([]plan.Node, 0, len(fields))
	for _, f := range fields {
		if node := s.excuse(func() plan.Node { return lower(f.Field) }); node != nil {
			nodes = append(nodes, plan.Boosted(node, f.boost))
		}
	}
	return bestOf(nodes, s.tieBreaker)
}

// normalizerOf returns what is done to the words that are not analysed. It may be nil.
func (s *stringSearch) normalizerOf(f *mapping.Field) *analysis.Normalizer {
	switch {
	case s.analyzer != nil:
		return s.analyzer.Normalizer()
	case f.SearchAnalyzer != nil:
		return f.SearchAnalyzer.Normalizer()
	}
	return f.Normalizer
}

func (s *stringSearch) fuzzyIn(fields []boostedField, word string, edits int) plan.Node {
	options := s.patterns
	options.Fuzziness = Fuzziness(strconv.Itoa(edits))
	return s.each(fields, func(f *mapping.Field) plan.Node {
		return s.env.part(options.of(f.Path, normalized(s.normalizerOf(f), word)))
	})
}

func (s *stringSearch) prefixOf(f *mapping.Field, start string) plan.Node {
	return s.env.part(Prefix{Field: f.Path, Value: start, Rewrite: s.rewrite})
}

// endingInPrefix searches for tokens, of which the last is a prefix. It returns nil if there are none.
// The normalizer, which may be nil, applies if several tokens share the last place.
func (s *stringSearch) endingInPrefix(f *mapping.Field, tokens []token, normalizer *analysis.Normalizer) plan.Node {
	s.env.spend(len(tokens))
	var clauses []plan.Node
	for rest := tokens; len(rest) > 0; {
		var place []token
		if place, rest = cutPlace(rest); len(rest) > 0 {
			clauses = append(clauses, s.place(s.env, f, place, false))
			continue
		}
		prefixes := make([]plan.Node, len(place))
		for i, t := range place {
			start := string(t.term)
			if len(place) > 1 {
				start = normalized(normalizer, start)
			}
			prefixes[i] = s.prefixOf(f, start)
		}
		if clauses = append(clauses, prefixes[0]); len(prefixes) > 1 {
			clauses[len(clauses)-1] = &plan.Bool{Should: prefixes}
		}
	}
	switch {
	case len(tokens) == 0:
		return nil
	case len(tokens) == 1:
		return clauses[0]
	case s.operator == And:
		return &plan.Bool{Must: clauses}
	}
	return &plan.Bool{Should: clauses}
}
