package automaton_test

import (
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/shardsmith/shardsmith/internal/automaton"
	"github.com/shardsmith/shardsmith/internal/searchtest"
)

// The alphabet is wide, so that outlines rule out most terms. Words come in families, and have any length.
func TestOutlinesLoseNoTerm(t *testing.T) {
	alphabet, rng := []rune("abcdefghijklmnopqrstuvwxyz0éя語"), rand.New(rand.NewPCG(3, 4))
	edit := func(word []rune, intN func(int) int) []rune {
		word, at, c := slices.Clone(word), intN(len(word)+1), alphabet[intN(len(alphabet))]
		switch kind := intN(4); {
		case kind == 0 || at == len(word):
			return slices.Insert(word, at, c)
		case kind == 1:
			return slices.Delete(word, at, at+1)
		case kind == 2 || at == 0:
			word[at] = c
		default:
			word[at-1], word[at] = word[at], word[at-1]
		}
		return word
	}
	var words []string
	for range 250 {
		root := make([]rune, rng.IntN(20))
		for i := range root {
			root[i] = alphabet[rng.IntN(len(alphabet))]
		}
		for range 20 {
			words = append(words, string(edit(edit(root, rng.IntN), rng.IntN)))
		}
	}
	terms := searchtest.Build(t, searchtest.Of(`{"mappings":{"properties":{"k":{"type":"keyword"}}}}`,
		`{"k":["`+strings.Join(words, `","`)+`"]}`), searchtest.Options{}).Shards[0][0].Field("k").Terms()
	slices.Sort(words)
	words = slices.Compact(words)

	if terms.Outlines(terms.Len(), func() {}) != nil {
		t.Fatal("one search has the terms outlined")
	}
	outlines := terms.Outlines(100*terms.Len(), func() {})
	if near, ok := outlines.NearTwo([]byte("outlines"), 0, len(words), len(words)); !ok || len(near) > len(words)/100 {
		t.Fatalf("the outlines leave %d of %d terms", len(near), len(words))
	}
	rapid.Check(t, func(t *rapid.T) {
		intN := func(n int) int { return rapid.IntRange(0, n-1).Draw(t, "n") }
		word := string(edit([]rune(rapid.SampledFrom(words).Draw(t, "word")), intN))
		a := automaton.Fuzzy(word, 2, intN(3), intN(2) == 0)
		var got []string
		edits := a.Meter()
		for c, n := range a.Near(terms, func() {}) {
			if got = append(got, words[c.Ordinal()]); n != edits(c.Term()) {
				t.Fatalf("%s: %q takes %d edits, not %d", a.Key(), c.Term(), edits(c.Term()), n)
			}
		}
		if want := slices.DeleteFunc(slices.Clone(words), func(w string) bool { return edits([]byte(w)) < 0 }); !slices.Equal(got, want) {
			t.Fatalf("%s: finds %q, want %q", a.Key(), got, want)
		}
	})
}
