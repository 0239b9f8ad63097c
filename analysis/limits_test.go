package analysis

import (
	"strings"
	"testing"

	"github.com/shardsmith/shardsmith/internal/expect"
)

func TestEndlessWorkIsRefused(t *testing.T) {
	const named = `{"rereads": {"type": "pattern_replace", "pattern": "a*+b"}}`
	for _, c := range []struct{ analyzer, text, want string }{
		{ // 2^60 paths lead to an empty token.
			filtered("whitespace", `{"type": "synonym", "synonyms": ["a, b"]}`, `{"type": "pattern_replace", "pattern": "x"}`, "concatenate_graph"),
			strings.Repeat("a ", 60) + "x", "max_graph_expansions",
		},
		{filtered("keyword", "snowball"), strings.Repeat("y", 1<<20), "too long to stem"},
		{filtered("pattern", `{"type": "multiplexer", "filters": ["snowball"]}`), strings.Repeat(strings.Repeat("b", 30_000)+" ", 3), "too long to stem"},
		{filtered("pattern", `{"type": "multiplexer", "filters": ["rereads"]}`), strings.Repeat(strings.Repeat("a", 8000)+" ", 10), "backtracks more"},
		{filtered("standard", `{"type": "min_hash", "hash_count": 1000000, "bucket_count": 1}`), strings.Repeat("a ", 1000), "read the same parts again"},
	} {
		a, err := serverCase{Analyzer: c.analyzer, Filters: named}.build(t, 0)
		if err != nil {
			t.Fatal(err)
		}
		var tokens Tokens
		a.Analyze(&tokens, []byte(c.text))
		expect.Error(t, tokens.Err(), c.want)
		if a.Analyze(&tokens, []byte("a")); tokens.Err() != nil {
			t.Errorf("%s fails the next text too: %v", c.analyzer, tokens.Err())
		}
	}
}

func TestLongerTermsCountTowardsTheLimit(t *testing.T) {
	var tokens Tokens
	tokens.Add([]byte("a"), Span{})
	tokens.SetTerm(0, make([]byte, MaxTermBytes))
	expect.Error(t, tokens.Err(), "more than 256 MiB")
}

// A search through the rest of the position from each of its tokens would take minutes.
func TestShinglesOfManyTokensAtOnePosition(t *testing.T) {
	var tokens Tokens
	analyzerOf(t, filtered("keyword", "ngram")).ShinglePrefixes(2, 1).Analyze(&tokens, []byte(strings.Repeat("a", 150_000)))
	if want := 2 * (2*150_000 - 1); len(tokens.Terms) != want || tokens.Err() != nil {
		t.Errorf("got %d tokens and the error %v, want %d", len(tokens.Terms), tokens.Err(), want)
	}
}
