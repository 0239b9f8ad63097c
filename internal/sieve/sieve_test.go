package sieve_test

import (
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/shardsmith/shardsmith/internal/expect"
	"github.com/shardsmith/shardsmith/internal/jsonscan"
	"github.com/shardsmith/shardsmith/internal/sieve"
)

func TestCopiesKeepTheirSpellingAndStoredSourcesTheServers(t *testing.T) {
	var tape jsonscan.Tape
	expect.Success(t, tape.Scan([]byte(`{"c": [1.50, -0, 1e400], "b": {"z": "\u00e9😀\u0001\n", "y": 1}, "a": {"z": 1, "x": 2, "y": {}}, "d": 4}`)))
	filter := new(sieve.NewFilter(nil, []string{"d", "a.x"}))
	if got, want := filter.Copy(&tape, jsonscan.Root, "", nil), `{"c":[1.50, -0, 1e400],"b":{"z": "\u00e9😀\u0001\n", "y": 1},"a":{"z":1,"y":{}}}`; string(got) != want {
		t.Errorf("got %s, want %s", got, want)
	}
	var s sieve.Sieve
	for range 2 {
		if got, want := s.Stored(filter, &tape, false), `{"a":{"y":{},"z":1},"b":{"z":"é\uD83D\uDE00\u0001\n","y":1},"c":[1.5,0,"Infinity"]}`; string(got) != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
	if got, want := s.Stored(filter, &tape, true), `{"c":[1.5,0,"Infinity"],"b":{"z":"é\uD83D\uDE00\u0001\n","y":1},"a":{"z":1,"y":{}}}`; string(got) != want {
		t.Errorf("streamed: got %s, want %s", got, want)
	}
}

func TestOnlyAWholeSourcePasses(t *testing.T) {
	expect.Error(t, sieve.Definition{Excludes: []string{"a"}}.CheckWhole(nil), "excludes")
	expect.Error(t, sieve.Definition{Enabled: false}.CheckWhole(nil), "disables")
	expect.Error(t, sieve.Definition{}.CheckWhole("DISABLED"), "disables")
	expect.Success(t, sieve.Definition{Enabled: true, Includes: []string{}}.CheckWhole("synthetic"))
}

func TestRepeatingPatternsChangesNothing(t *testing.T) {
	var tape jsonscan.Tape
	expect.Success(t, tape.Scan([]byte(`{"a":{"b":[{"c":1,"a":2},3],"c":{}},"a.b":{"c":4},"b":5,"ab":{"b.c":6}}`)))
	few := rapid.SliceOfN(rapid.SampledFrom(strings.Fields("a b ab a.b a.c a.b.c ab.b ab.b.c a* *.c a.*.a x")), 0, 4)
	rapid.Check(t, func(t *rapid.T) {
		includes, excludes := few.Draw(t, "includes"), few.Draw(t, "excludes")
		short, long := sieve.NewFilter(includes, excludes), sieve.NewFilter(slices.Repeat(includes, 20), slices.Repeat(excludes, 20))
		if got, want := long.Copy(&tape, jsonscan.Root, "", nil), short.Copy(&tape, jsonscan.Root, "", nil); string(got) != string(want) {
			t.Fatalf("got %s, want %s", got, want)
		}
	})
}
