package query

import (
	"slices"

	"github.com/shardsmith/shardsmith/internal/dsl"
	"github.com/shardsmith/shardsmith/internal/fault"
	"github.com/shardsmith/shardsmith/internal/java"
	"github.com/shardsmith/shardsmith/internal/plan"
	"github.com/shardsmith/shardsmith/query/internal/syntax"
)

func init() { readers["query_string"] = readQueryString }

// QueryString is a query in Lucene's syntax, such as `title:(quick OR brown) AND -"lazy dog"~2`.
// Its syntax is checked when it is run.
type QueryString struct {
	Text string
	// Fields or DefaultField, but not both, say where the clauses that name no field are searched.
	// Fields is as in [MultiMatch], and so are Type, TieBreaker and Lenient.
	Fields       []string
	DefaultField string
	Type         MultiMatchType
	TieBreaker   *float32
	Lenient      *bool
	// DefaultOperator joins the clauses that have no operator between them.
	DefaultOperator Operator
	// MinimumShouldMatch is as in [Bool], and counts the outermost clauses.
	MinimumShouldMatch string
	// Analyzer names one that replaces the fields' own. QuoteAnalyzer does so for phrases.
	Analyzer, QuoteAnalyzer string
	// QuoteFieldSuffix has phrases searched in the fields whose names have this suffix more, where those exist.
	QuoteFieldSuffix string
	// PhraseSlop is that of the phrases that state none.
	PhraseSlop int
	// NoPositionIncrements makes a phrase leave no room for the words that analysis removes.
	NoPositionIncrements bool
	// Fuzzy applies to the words that end in ~. Its default Fuzziness is "AUTO".
	Fuzzy FuzzyOptions
	// AnalyzeWildcard cuts the text before a final * into terms.
	AnalyzeWildcard bool
	// NoLeadingWildcard refuses the patterns that start with * or ?, which are slow.
	NoLeadingWildcard bool
	// Rewrite and MaxDeterminizedStates are as in [Regexp], and TimeZone is as in [Range].
	Rewrite               Rewrite
	MaxDeterminizedStates int
	TimeZone              string
	// Escape takes all punctuation in Text as it is.
	Escape bool
	// NoSynonymPhrases is as in [Match].
	NoSynonymPhrases bool
}

func (q QueryString) lower(e *Env) plan.Node {
	if len(q.Fields) > 0 && q.DefaultField != "" {
		fault.Refuse(fault.IllegalArgument, "a [query_string] cannot have both [fields] and [default_field]")
	}
	s, field := newClauseSearch(e, &q)
	text := q.Text
	if q.Escape {
		text = syntax.Escape(text)
	}
	checkQueryString(text)
	if java.Trim(text) == "" {
		return plan.None{}
	}
	node := s.group(syntax.Parse(text, MaxDepth), field)
	if node == nil {
		return plan.None{}
	}
	inner := node
	for b, boosted := inner.(*plan.Boost); boosted; b, boosted = inner.(*plan.Boost) {
		inner = b.Node
	}
	requireShoulds(inner, q.MinimumShouldMatch)
	return node
}

func readQueryString(body dsl.Value) Query {
	var q QueryString
	var c common
	for key, v := range body.Members() {
		if key == "fields" && slices.Contains(dsl.List(v, dsl.Value.IsNull), true) {
			fault.Refuse(fault.Parsing, "[query_string] field name in [fields] cannot be null")
		}
		if !q.readShared(key, v) && !q.readOwn(key, v) {
			c.read(key, v)
		}
	}
	requireKeys(body, "query")
	return c.wrap(q)
}

// readShared takes the members that a simple_query_string has too.
func (q *QueryString) readShared(key string, v dsl.Value) (taken bool) {
	switch key {
	case "query":
		q.Text = v.Text()
	case "fields":
		q.Fields = readFields(v)
	case "default_operator":
		q.DefaultOperator = readOperator(v)
	case "minimum_should_match":
		q.MinimumShouldMatch = readMinimumShould(v)
	case "analyzer":
		q.Analyzer = v.Text()
	case "quote_field_suffix":
		q.QuoteFieldSuffix = v.Text()
	case "analyze_wildcard":
		q.AnalyzeWildcard = v.Bool()
	case "lenient":
		q.Lenient = new(v.Bool())
	case synonymPhrasesKey:
		q.NoSynonymPhrases = !v.Bool()
	case "fuzziness", "fuzzy_rewrite":
		return false
	default:
		return q.Fuzzy.read(keysInString, key, v)
	}
	return true
}

func (q *QueryString) readOwn(key string, v dsl.Value) (taken bool) {
	switch key {
	case "default_field":
		q.DefaultField = v.Text()
	case "type":
		q.Type = readMultiMatchType(v)
	case "tie_breaker":
		q.TieBreaker = new(v.Float32())
	case "quote_analyzer":
		q.QuoteAnalyzer = v.Text()
	case "phrase_slop":
		q.PhraseSlop = readAtLeast(v, 0)
	case "enable_position_increments":
		q.NoPositionIncrements = !v.Bool()
	case "allow_leading_wildcard":
		q.NoLeadingWildcard = !v.Bool()
	case "rewrite":
		q.Rewrite = Rewrite(v.Text())
	case "max_determinized_states":
		q.MaxDeterminizedStates = readAtLeast(v, 1)
	case "time_zone":
		q.TimeZone = v.Text()
	case "escape":
		q.Escape = v.Bool()
	default:
		return q.Fuzzy.read(keysInString, key, v)
	}
	return true
}
