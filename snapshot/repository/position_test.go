package repository

import (
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/shardsmith/shardsmith/internal/expect"
)

func TestParseOffsets(t *testing.T) {
	got, err := ParseOffsets("orders:0:0\norders:2:9223372036854775807, 1:5\n")
	expect.Success(t, err)
	if diff := cmp.Diff(&StreamPosition{Topic: "orders", Offsets: map[int32]int64{0: 0, 1: 5, 2: 1<<63 - 1}}, got); diff != "" {
		t.Error(diff)
	}
	for text, want := range map[string]string{
		"": "no offset", "7": "neither", "0:-1": "neither", "t:0:": "neither", "a:b:0:1": "neither",
		"0:1,0:2": "twice", "a:0:1,b:1:1": "two topics",
	} {
		_, err := ParseOffsets(text)
		expect.Error(t, err, want)
	}
}

func TestImpossiblePositions(t *testing.T) {
	expect.Error(t, new(StreamPosition).Check(), "either")
	expect.Error(t, (&StreamPosition{Time: time.Now().Add(time.Hour)}).Check(), "future")
	expect.Error(t, (&StreamPosition{Offsets: map[int32]int64{0: -2}}).Check(), "negative")
}

func FuzzParseOffsets(f *testing.F) {
	f.Add("t:0:1,1:2")
	f.Fuzz(func(t *testing.T, text string) {
		if p, err := ParseOffsets(text); err == nil {
			expect.Success(t, p.Check())
		}
	})
}
