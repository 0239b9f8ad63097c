package query_test

import (
	"os"
	"testing"

	"github.com/shardsmith/shardsmith/internal/plan"
	"github.com/shardsmith/shardsmith/internal/searchtest"
	"github.com/shardsmith/shardsmith/query"
)

type textCase struct {
	name string
	query.Query
}

func textCases(body string) []textCase {
	match := func(text string) query.Query { return query.Match{Field: body, Text: text} }
	both := []string{"title^2", body}
	multi := func(how query.MultiMatchType, text string) query.Query {
		return query.MultiMatch{Fields: both, Type: how, Text: text}
	}
	quick, brown, fox := match("quick"), match("brown"), match("fox")
	return []textCase{
		{"match_all", query.MatchAll{}},
		{"match_none", query.MatchNone{}},
		{"match", match("brown fox")},
		{"match_and", query.Match{Field: body, Text: "brown fox", Operator: query.And}},
		{"match_minimum", query.Match{Field: body, Text: "the quick brown fox and dog", MinimumShouldMatch: "50%"}},
		{"match_fuzzy", query.Match{Field: body, Text: "quikc browm", Fuzzy: query.FuzzyOptions{Fuzziness: "AUTO"}}},
		{"match_phrase", query.MatchPhrase{Field: body, Text: "the fox"}},
		{"match_phrase_slop", query.MatchPhrase{Field: body, Text: "the fox", Slop: 2}},
		{"match_phrase_prefix", query.MatchPhrasePrefix{Field: body, Text: "the br"}},
		{"match_bool_prefix", query.MatchBoolPrefix{Field: body, Text: "quick bro"}},
		{"best_fields", multi(query.BestFields, "the brown fox")},
		{"most_fields", multi(query.MostFields, "the brown fox")},
		{"cross_fields", multi(query.CrossFields, "the brown fox")},
		{"phrase_fields", multi(query.PhraseFields, "the fox")},
		{"query_string", query.QueryString{Fields: both, Text: `(quick OR brown) AND fox -"of the"`}},
		{"simple_query_string", query.SimpleQueryString{Fields: both, Text: `(quick | brown) + fox`}},
		{"bool", query.Bool{Must: []query.Query{fox}, MustNot: []query.Query{quick}}},
		{"dis_max", query.DisMax{Queries: []query.Query{quick, brown, fox}, TieBreaker: 0.3}},
		{"boosting", query.Boosting{Positive: match("brown fox"), Negative: match("the"), NegativeBoost: 0.5}},
		{"constant_score", query.ConstantScore{Filter: match("brown fox")}},
	}
}

// BenchmarkTextQueries finds the ten best hits: in the corpus "text" if there is shared data.
func BenchmarkTextQueries(b *testing.B) {
	var index *searchtest.Index
	body := "text"
	if os.Getenv("SHARED_DATA") != "" {
		index = searchtest.Whole(b, "text")
	} else {
		index, body = searchtest.Synthetic{Docs: 100000, Fields: []string{"title", "body"}}.Index(b), "body"
	}
	for _, c := range textCases(body) {
		b.Run(c.name, func(b *testing.B) {
			b.ReportAllocs()
			env := query.Env{Config: index.Config}
			for b.Loop() {
				shard := index.Shard()
				shard.Rank(env.Lower(c.Query).Weigh(shard, 1, true), plan.Ranking{Size: 10})
				shard.Close()
			}
		})
	}
}

func BenchmarkTextLowering(b *testing.B) {
	env := query.Env{Config: searchtest.Synthetic{Docs: 1}.Index(b).Config}
	for _, c := range textCases("body") {
		b.Run(c.name, func(b *testing.B) {
			b.ReportAllocs()
			for b.Loop() {
				env.Lower(c.Query)
			}
		})
	}
}
