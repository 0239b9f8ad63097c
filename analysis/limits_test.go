package analysis

import (
	"errors"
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

func TestFiltersRewriteOnlySoManyTokens(t *testing.T) {
	var tokens Tokens
	analyzerOf(t, filtered("whitespace", "shingle")).Analyze(&tokens, []byte(strings.Repeat("a ", maxRewritten+1)))
	if expect.Error(t, tokens.Err(), "more than 4194304 tokens"); cap(tokens.taken) > 0 {
		t.Errorf("it has made room for %d tokens", cap(tokens.taken))
	}
	// Removed tokens count too.
	for _, filter := range []string{
		"shingle", "ngram", "edge_ngram", "common_grams", "word_delimiter", "word_delimiter_graph", "flatten_graph", "unique", "fingerprint",
		"min_hash", "concatenate_graph", "keyword_repeat", "cjk_bigram", `{"type": "multiplexer", "filters": ["uppercase"]}`,
		`{"type": "synonym", "synonyms": ["a, b c"]}`, `{"type": "synonym_graph", "synonyms": ["a, b c"]}`,
	} {
		NewAnalyzer(lateTokenizer{}, analyzerOf(t, filtered("keyword", filter)).filters...).Analyze(&tokens, []byte("a"))
		expect.Error(t, tokens.Err(), "more than 4194304 tokens")
	}
	analyzerOf(t, filtered("keyword", "word_delimiter")).Analyze(&tokens, []byte(strings.Repeat("a1", maxCutBytes)))
	expect.Error(t, tokens.Err(), "more than 2 MiB")
}

func TestFiltersEmitOnlySoManyTokens(t *testing.T) {
	tokens := Tokens{Terms: make([]Span, maxEmitted-1, maxEmitted)}
	tokens.Emit(Token{Position: maxEmitted - 1})
	expect.Success(t, tokens.Err())
	tokens.Emit(Token{Position: maxEmitted})
	expect.Error(t, tokens.Err(), "limit of 8388608 tokens")
}

// lateTokenizer puts a text at a position beyond the limit.
type lateTokenizer struct{}

func (lateTokenizer) Tokenize(t *Tokens, text []byte) {
	t.Emit(Token{Term: text, Position: maxRewritten})
}

// spender is a filter that takes steps.
type spender int

func (f spender) Filter(t *Tokens) { t.spend(int(f)) }

func TestAllFiltersShareTheirSteps(t *testing.T) {
	const left = 1 << 16
	many := strings.Repeat("a ", 1000)
	for filter, text := range map[string]string{
		`{"type": "synonym", "synonyms": ["` + many[:400] + `b => c"]}`:                                                            many,
		`{"type": "dictionary_decompounder", "word_list": ["` + strings.Repeat("b", 200) + `"], "max_subword_size": 200}`:          strings.Repeat("a", 200),
		`{"type": "min_hash", "hash_count": 99}`:                                                                                   many,
		`{"type": "predicate_token_filter", "script": {"source": "int n = 0; for (int i = 0; i < 99; i++) { n++ } return n > 0"}}`: many,
	} {
		var tokens Tokens
		a := analyzerOf(t, filtered("whitespace", filter))
		a.Analyze(&tokens, []byte(text))
		expect.Success(t, tokens.Err())
		NewAnalyzer(a.tokenizer, spender(maxWork/4), spender(maxWork/4), spender(maxWork/4), spender(maxWork/4-left), a.filters[0]).Analyze(&tokens, []byte(text))
		if !errors.Is(tokens.Err(), errTooMuchWork) {
			t.Errorf("%.50s: got the error %v", filter, tokens.Err())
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
