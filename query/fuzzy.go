package query

import (
	"cmp"
	"math"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/shardsmith/shardsmith/index/mapping"
	"github.com/shardsmith/shardsmith/internal/automaton"
	"github.com/shardsmith/shardsmith/internal/dsl"
	"github.com/shardsmith/shardsmith/internal/fault"
	"github.com/shardsmith/shardsmith/internal/filter"
	"github.com/shardsmith/shardsmith/internal/plan"
)

func init() { readers["fuzzy"] = readFuzzy }

// Fuzzy matches the documents with a term that is a few edits from Value.
type Fuzzy struct {
	Field, Value string
	Fuzziness    Fuzziness
	// PrefixLength is the number of characters at the start that are not edited.
	PrefixLength int
	// MaxExpansions is the number of terms to search for. The default is 50.
	MaxExpansions int
	// NoTranspositions counts a swap of neighbours as two edits.
	NoTranspositions bool
	// Rewrite is by default "top_terms_blended_freqs_N", where N is MaxExpansions.
	Rewrite Rewrite
}

func (q Fuzzy) lower(e *Env) plan.Node {
	const defaultExpansions = 50
	checkCount("prefix_length", q.PrefixLength)
	checkCount("max_expansions", q.MaxExpansions)
	edits := q.Fuzziness.edits(q.Value)
	f := e.valueField(q.Field)
	if f == nil {
		return plan.None{}
	}
	needStrings(f, "fuzzy")
	e.expensive("fuzzy")
	word := normalized(f.Normalizer, q.Value)
	return q.Rewrite.of(f, filter.Expansion{
		Automaton: automaton.Fuzzy(word, edits, q.PrefixLength, !q.NoTranspositions), Length: utf8.RuneCountInString(word),
		Best: cmp.Or(q.MaxExpansions, defaultExpansions), Scoring: filter.ByBlend,
	})
}

// Fuzziness is a number of edits, which counts as 2 if it is more. "AUTO:3,6" allows one edit from 3
// characters on, and two from 6. So does "AUTO", which is the default of [Fuzzy].
type Fuzziness string

func (z Fuzziness) edits(word string) int {
	text := strings.ToUpper(string(z))
	if text == "" || text == "AUTO" {
		text = "AUTO:3,6"
	}
	if lengths, auto := strings.CutPrefix(text, "AUTO:"); auto {
		low, high, _ := strings.Cut(lengths, ",")
		one, errOne := strconv.Atoi(low)
		two, errTwo := strconv.Atoi(high)
		switch length := utf8.RuneCountInString(word); {
		case errOne != nil || errTwo != nil || one < 0 || two < one:
		case length < one:
			return 0
		case length < two:
			return 1
		default:
			return 2
		}
	} else if n, err := strconv.ParseFloat(text, 32); err == nil && n >= 0 && !math.IsInf(n, 0) {
		return int(min(n, 2))
	}
	fault.Refuse(fault.IllegalArgument, "the fuzziness [%.40s] must be 0, 1, 2, AUTO or like AUTO:3,6", z)
	return 0
}

// Rewrite says how the terms that fit a pattern are scored:
//
//	constant_score             each match scores 1, which is the default; also constant_score_blended
//	constant_score_boolean     the same, for at most [MaxClauses] terms
//	scoring_boolean            BM25 of at most [MaxClauses] terms
//	top_terms_N                BM25 of the N closest terms, and among equals the first
//	top_terms_blended_freqs_N  the same, as if each were as common as the commonest
//	top_terms_boost_N          the closeness of those terms
type Rewrite string

// of returns the node for a pattern. Unless x has Best set, the default is a constant score.
func (r Rewrite) of(f *mapping.Field, x filter.Expansion) plan.Node {
	constant := r == "" && x.Best == 0
	switch r {
	case "":
	case "constant_score", "constant_score_blended":
		constant = true
	case "scoring_boolean", "constant_score_boolean":
		x.Best, x.Scoring = 0, filter.ByTerm
	default:
		x.Best, x.Scoring = r.topTerms()
	}
	if constant || !f.Indexed {
		return &filter.Terms{Field: f.Segment, Choice: x.Automaton}
	}
	if x.Field = f.Path; r == "constant_score_boolean" {
		return &plan.Constant{Node: new(x)}
	}
	return new(x)
}

var topTerms = map[string]filter.Scoring{
	"top_terms_": filter.ByTerm, "top_terms_blended_freqs_": filter.ByBlend, "top_terms_boost_": filter.ByCloseness,
}

func (r Rewrite) topTerms() (best int, scoring filter.Scoring) {
	name := strings.TrimRight(string(r), "0123456789")
	n, err := strconv.ParseInt(string(r[len(name):]), 10, 32)
	scoring, known := topTerms[name]
	if !known || err != nil || n < 1 {
		fault.Refuse(fault.IllegalArgument, "the rewrite [%.40s] is unknown", r)
	}
	return int(n), scoring
}

func readFuzzy(body dsl.Value) Query {
	var o FuzzyOptions
	field, value, c := readFieldValue(body, "term", func(key string, v dsl.Value) bool { return o.read(keysInFuzzy, key, v) })
	return c.wrap(o.of(field, readQueryText(value)))
}
