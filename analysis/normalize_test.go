package analysis_test

import (
	"testing"

	"github.com/shardsmith/shardsmith/analysis"
)

func TestAnalyzersNormalizeWithSomeOfTheirFilters(t *testing.T) {
	registry, err := analysis.NewRegistry(map[string]any{
		"filter": map[string]any{"both": map[string]any{"type": "asciifolding", "preserve_original": true}},
		"analyzer": map[string]any{
			"folding": map[string]any{"tokenizer": "standard", "filter": []any{"stop", "both", "porter_stem"}},
			"letters": map[string]any{"tokenizer": "lowercase"},
		},
	})
	if err != nil {
		t.Fatal(err)
	}
	for name, want := range map[string]string{
		"standard": "the cafés", "english": "the cafés", "simple": "the cafés", "stop": "the cafés",
		"whitespace": "The Cafés", "letters": "The Cafés", "folding": "The Cafes",
	} {
		a, err := registry.Analyzer(name)
		if err != nil {
			t.Fatal(err)
		}
		if got := a.Normalizer().Normalize(new(analysis.Tokens), []byte("The Cafés")); string(got) != want {
			t.Errorf("%s gives %q, want %q", name, got, want)
		}
	}
	var tokens analysis.Tokens
	analysis.Standard().Normalizer().Split().Analyze(&tokens, []byte("A-b C"))
	if len(tokens.Terms) != 2 || string(tokens.Term(0)) != "a-b" {
		t.Errorf("split, the terms are %v of %q", tokens.Terms, tokens.Bytes)
	}
}
