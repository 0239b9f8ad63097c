package automaton_test

import (
	"math/rand/v2"
	"regexp"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/shardsmith/shardsmith/internal/automaton"
	"github.com/shardsmith/shardsmith/internal/regular"
	"github.com/shardsmith/shardsmith/internal/searchtest"
)

// The terms are long and short, share much and little, and have letters whose bytes are alike.
func TestWalkAgreesWithEachTerm(t *testing.T) {
	parts := []string{"a", "b", "c", "A", "q", "1", "é", "è", "я", "語", "誠", "ing", "somethinglongerthanusual"}
	rng, words := rand.New(rand.NewPCG(1, 2)), make([]string, 6000)
	for i := range words {
		for range 1 + rng.IntN(6) {
			words[i] += parts[rng.IntN(1+rng.IntN(len(parts)))]
		}
	}
	terms := searchtest.Build(t, searchtest.Of(`{"mappings":{"properties":{"k":{"type":"keyword"}}}}`,
		`{"k":["`+strings.Join(words, `","`)+`"]}`), searchtest.Options{}).Shards[0][0].Field("k").Terms()
	slices.Sort(words)
	words = slices.Compact(words)

	rapid.Check(t, func(t *rapid.T) {
		draw := func(more ...string) string {
			return strings.Join(rapid.SliceOfN(rapid.SampledFrom(append(more, parts...)), 0, 4).Draw(t, "parts"), "")
		}
		pattern := draw("*", "?", "*", "?")
		for _, a := range []*automaton.Automaton{
			automaton.Wildcard(pattern, false), automaton.Wildcard("*"+pattern, true), automaton.Wildcard("*"+pattern+"*", false),
			automaton.Regexp(regexp.QuoteMeta(draw())+".{0,3}("+draw("[a-é]", "[è-語]", "[^a]")+"()|"+draw(".")+"())", 0, false, regular.DefaultStates),
			automaton.Fuzzy(draw(), rapid.IntRange(1, 2).Draw(t, "edits"), rapid.IntRange(0, 2).Draw(t, "prefix"), true),
		} {
			var got []string
			for c := range a.Terms(terms, func() {}) {
				if got = append(got, string(c.Term())); words[c.Ordinal()] != string(c.Term()) {
					t.Fatalf("%s: %q has the ordinal of %q", a.Key(), c.Term(), words[c.Ordinal()])
				}
			}
			edits := a.Meter()
			if want := slices.DeleteFunc(slices.Clone(words), func(w string) bool { return edits([]byte(w)) < 0 }); !slices.Equal(got, want) {
				t.Fatalf("%s: finds %d terms, want %d", a.Key(), len(got), len(want))
			}
		}
	})
}
