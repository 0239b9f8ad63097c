package analysis_test

import (
	"fmt"
	"log"
	"slices"

	"github.com/shardsmith/shardsmith/analysis"
)

func Example() {
	var tokens analysis.Tokens
	analysis.Standard().Analyze(&tokens, []byte("Don't pay £1,000.50!"))
	for i := range tokens.Terms {
		fmt.Printf("%d %s\n", tokens.Position(i), tokens.Term(i))
	}
	// Output:
	// 0 don't
	// 1 pay
	// 2 1,000.50
}

// reverse is a filter that reverses each term.
type reverse struct{}

func (reverse) Filter(t *analysis.Tokens) {
	for i := range t.Terms {
		runes := []rune(string(t.Term(i)))
		slices.Reverse(runes)
		t.SetTerm(i, []byte(string(runes)))
	}
}

func ExampleTokens_offsets() {
	registry, err := analysis.NewRegistry(nil)
	if err != nil {
		panic(err)
	}
	a, err := registry.Compose([]analysis.Part{{Name: "html_strip"}}, &analysis.Part{Name: "uax_url_email"}, nil)
	if err != nil {
		panic(err)
	}
	tokens := analysis.Tokens{WantOffsets: true, WantTypes: true}
	a.Analyze(&tokens, []byte("<p>Caf&eacute; cafe@example.org"))
	for i, at := range tokens.Offsets {
		fmt.Printf("%s %v %d-%d\n", tokens.Term(i), tokens.Type(i), at.Start, at.End)
	}
	// Output:
	// Café <ALPHANUM> 3-14
	// cafe@example.org <EMAIL> 15-31
}

func ExamplePlugin() {
	settings := map[string]any{"analyzer": map[string]any{
		"backwards": map[string]any{"tokenizer": "standard", "filter": []any{"lowercase", "stop", "reverse"}},
	}}
	registry, err := analysis.NewRegistry(settings, analysis.Plugin{
		Filters: map[string]func(*analysis.Params) analysis.Filter{
			"reverse": func(*analysis.Params) analysis.Filter { return reverse{} },
		},
	})
	if err != nil {
		log.Fatal(err)
	}
	backwards, err := registry.Analyzer("backwards")
	if err != nil {
		log.Fatal(err)
	}
	var tokens analysis.Tokens
	backwards.Analyze(&tokens, []byte("The Stressed"))
	fmt.Printf("%d %s\n", tokens.Position(0), tokens.Term(0))
	// Output: 1 desserts
}
