package sieve_test

import (
	"testing"

	"github.com/shardsmith/shardsmith/internal/expect"
	"github.com/shardsmith/shardsmith/internal/jsonscan"
	"github.com/shardsmith/shardsmith/internal/sieve"
)

func TestCopiesKeepTheirSpellingAndStoredSourcesTheServers(t *testing.T) {
	var tape jsonscan.Tape
	expect.Success(t, tape.Scan([]byte(`{"c": [1.50, -0, 1e400], "b": {"z": "\u00e9😀\u0001\n", "y": 1}, "a": {"z": 1, "x": 2, "y": {}}, "d": 4}`)))
	filter := &sieve.Filter{Excludes: []string{"d", "a.x"}}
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
