package query

import (
	"cmp"

	"github.com/shardsmith/shardsmith/index/mapping"
	"github.com/shardsmith/shardsmith/internal/dsl"
	"github.com/shardsmith/shardsmith/internal/fault"
	"github.com/shardsmith/shardsmith/internal/jsonscan"
	"github.com/shardsmith/shardsmith/internal/plan"
)

func init() {
	readers["match"] = readMatch
	readers["match_bool_prefix"] = readMatchBoolPrefix
	readers["match_phrase"] = readMatchPhrase
	readers["match_phrase_prefix"] = readMatchPhrasePrefix
}

// Operator says whether a document needs any of a text's terms, or all of them.
type Operator uint8

// The operators.
const (
	Or Operator = iota
	And
)

// Match searches a field for the terms of a text. For a field that is not analysed, the text is one value.
type Match struct {
	Field, Text string
	Operator    Operator
	// MinimumShouldMatch is as in [Bool], and counts the terms.
	MinimumShouldMatch string
	// Analyzer names one that replaces the field's own.
	Analyzer string
	Fuzzy    FuzzyOptions
	// Lenient makes a text that does not suit the field match nothing, instead of being an error.
	Lenient bool
	// ZeroTermsMatchAll makes a text without terms match everything, instead of nothing.
	ZeroTermsMatchAll bool
	// NoSynonymPhrases lets the words of a synonym match anywhere in the field, instead of as a phrase.
	NoSynonymPhrases bool
}

func (q Match) lower(e *Env) plan.Node {
	s := textSearch{
		analyzer: e.analyzerNamed(q.Analyzer), operator: q.Operator, minimumShould: q.MinimumShouldMatch,
		fuzzy: q.Fuzzy, lenient: q.Lenient, withoutTerms: allOrNone(q.ZeroTermsMatchAll), noSynonymPhrases: q.NoSynonymPhrases,
	}
	return s.inNamed(e, q.Field, q.Text)
}

// MatchBoolPrefix is a [Match] whose last term is a prefix, unless anything follows it in the text.
type MatchBoolPrefix struct {
	Field, Text        string
	Operator           Operator
	MinimumShouldMatch string
	Analyzer           string
	Fuzzy              FuzzyOptions
}

func (q MatchBoolPrefix) lower(e *Env) plan.Node {
	s := textSearch{
		shape: asWordsAndPrefix, analyzer: e.analyzerNamed(q.Analyzer), operator: q.Operator,
		minimumShould: q.MinimumShouldMatch, fuzzy: q.Fuzzy, withoutTerms: plan.None{},
	}
	return s.inNamed(e, q.Field, q.Text)
}

// MatchPhrase searches a field for the terms of a text in their order.
type MatchPhrase struct {
	Field, Text string
	// Slop is how many moves by one position may bring the terms into place.
	Slop int
	// Analyzer and ZeroTermsMatchAll are as in [Match].
	Analyzer          string
	ZeroTermsMatchAll bool
}

func (q MatchPhrase) lower(e *Env) plan.Node {
	s := textSearch{
		shape: asPhrase, analyzer: e.analyzerNamed(q.Analyzer), slop: q.Slop, withoutTerms: allOrNone(q.ZeroTermsMatchAll),
	}
	return s.inNamed(e, q.Field, q.Text)
}

// MatchPhrasePrefix is a [MatchPhrase] whose last term is a prefix.
type MatchPhrasePrefix struct {
	Field, Text string
	Slop        int
	// MaxExpansions is how many of a shard's terms the prefix stands for. The default is 50.
	// A negative number is the server's 0, which takes only the first term that is found.
	MaxExpansions     int
	Analyzer          string
	ZeroTermsMatchAll bool
}

func (q MatchPhrasePrefix) lower(e *Env) plan.Node {
	s := textSearch{
		shape: asPhrasePrefix, analyzer: e.analyzerNamed(q.Analyzer), slop: q.Slop, maxExpansions: q.MaxExpansions,
		withoutTerms: allOrNone(q.ZeroTermsMatchAll),
	}
	return s.inNamed(e, q.Field, q.Text)
}

func allOrNone(all bool) plan.Node {
	if all {
		return plan.All{}
	}
	return plan.None{}
}

// FuzzyOptions lets each term of a text match those that are a few edits away. They are as in [Fuzzy].
type FuzzyOptions struct {
	Fuzziness        Fuzziness
	PrefixLength     int
	MaxExpansions    int
	NoTranspositions bool
	Rewrite          Rewrite
}

func (o *FuzzyOptions) of(field, term string) Query {
	return Fuzzy{
		Field: field, Value: term, Fuzziness: o.Fuzziness, PrefixLength: o.PrefixLength,
		MaxExpansions: o.MaxExpansions, NoTranspositions: o.NoTranspositions, Rewrite: o.Rewrite,
	}
}

func (o *FuzzyOptions) check() {
	checkCount("prefix_length", o.PrefixLength)
	checkCount("max_expansions", o.MaxExpansions)
	o.Fuzziness.edits("")
}

// fuzzyKeys names the options that queries spell differently.
type fuzzyKeys struct{ prefixLength, maxExpansions, transpositions, rewrite string }

var (
	keysInFuzzy  = fuzzyKeys{"prefix_length", "max_expansions", "transpositions", "rewrite"}
	keysInMatch  = fuzzyKeys{"prefix_length", "max_expansions", "fuzzy_transpositions", "fuzzy_rewrite"}
	keysInString = fuzzyKeys{"fuzzy_prefix_length", "fuzzy_max_expansions", "fuzzy_transpositions", "fuzzy_rewrite"}
)

// read takes a member of a query's body, if it is one of the options.
func (o *FuzzyOptions) read(keys fuzzyKeys, key string, v dsl.Value) (taken bool) {
	switch key {
	case "fuzziness":
		o.Fuzziness = Fuzziness(v.Text())
	case keys.prefixLength:
		o.PrefixLength = readAtLeast(v, 0)
	case keys.maxExpansions:
		o.MaxExpansions = readAtLeast(v, 1)
	case keys.transpositions:
		o.NoTranspositions = !v.Bool()
	case keys.rewrite:
		o.Rewrite = Rewrite(v.Text())
	default:
		return false
	}
	return true
}

func readAtLeast(v dsl.Value, least int) int {
	n := v.Int()
	if n < least {
		v.Fail("must be at least %d, not %d", least, n)
	}
	return n
}

func readOperator(v dsl.Value) Operator {
	if v.OneOf("or", "and") == "and" {
		return And
	}
	return Or
}

func readZeroTerms(v dsl.Value) (matchAll bool) { return v.OneOf("none", "all") == "all" }

// readQueryText returns a string, or a number or boolean as the server prints it.
func readQueryText(v dsl.Value) string {
	text := v.Text()
	if v.Kind() != jsonscan.String {
		var err error
		if text, err = mapping.ValueText(v.Scalar()); err != nil {
			fault.Refuse(fault.Parsing, "%s: %v", v.Place(), err)
		}
	}
	return text
}

// readFieldText reads {FIELD: TEXT} or {FIELD: {"query": TEXT, ...}}. option takes the query's own members.
func readFieldText(body dsl.Value, option func(key string, v dsl.Value) (taken bool)) (field, text string, c common) {
	field, options := body.Only()
	if !options.IsObject() {
		return field, readQueryText(options), c
	}
	for key, v := range options.Members() {
		if key == "query" {
			text = readQueryText(v)
		} else if !option(key, v) {
			c.read(key, v)
		}
	}
	requireKeys(options, "query")
	return field, text, c
}

// readTermOption takes the members that match shares with match_bool_prefix.
func (q *Match) readTermOption(key string, v dsl.Value) (taken bool) {
	switch key {
	case "operator":
		q.Operator = readOperator(v)
	case "minimum_should_match":
		q.MinimumShouldMatch = readMinimumShould(v)
	case "analyzer":
		q.Analyzer = v.Text()
	default:
		return q.Fuzzy.read(keysInMatch, key, v)
	}
	return true
}

// readOption takes the members that match shares with multi_match.
func (q *Match) readOption(key string, v dsl.Value) (taken bool) {
	switch key {
	case "lenient":
		q.Lenient = v.Bool()
	case "zero_terms_query":
		q.ZeroTermsMatchAll = readZeroTerms(v)
	case synonymPhrasesKey:
		q.NoSynonymPhrases = !v.Bool()
	default:
		return q.readTermOption(key, v)
	}
	return true
}

const synonymPhrasesKey = "auto_generate_synonyms_phrase_query"

func readMatch(body dsl.Value) Query {
	var q Match
	field, text, c := readFieldText(body, q.readOption)
	q.Field, q.Text = field, text
	return c.wrap(q)
}

func readMatchBoolPrefix(body dsl.Value) Query {
	var m Match
	field, text, c := readFieldText(body, m.readTermOption)
	return c.wrap(MatchBoolPrefix{field, text, m.Operator, m.MinimumShouldMatch, m.Analyzer, m.Fuzzy})
}

func (q *MatchPhrase) readOption(key string, v dsl.Value) (taken bool) {
	switch key {
	case "slop":
		q.Slop = readAtLeast(v, 0)
	case "analyzer":
		q.Analyzer = v.Text()
	case "zero_terms_query":
		q.ZeroTermsMatchAll = readZeroTerms(v)
	default:
		return false
	}
	return true
}

func readMatchPhrase(body dsl.Value) Query {
	var q MatchPhrase
	field, text, c := readFieldText(body, q.readOption)
	q.Field, q.Text = field, text
	return c.wrap(q)
}

func readMatchPhrasePrefix(body dsl.Value) Query {
	var p MatchPhrase
	var expansions int
	field, text, c := readFieldText(body, func(key string, v dsl.Value) bool {
		if key != "max_expansions" {
			return p.readOption(key, v)
		}
		expansions = cmp.Or(readAtLeast(v, 0), -1)
		return true
	})
	return c.wrap(MatchPhrasePrefix{field, text, p.Slop, expansions, p.Analyzer, p.ZeroTermsMatchAll})
}
