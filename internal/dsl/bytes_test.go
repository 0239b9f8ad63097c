package dsl_test

import (
	"testing"

	"github.com/shardsmith/shardsmith/internal/dsl"
)

func FuzzParseBytes(f *testing.F) {
	const refused = -1
	for text, want := range map[string]int64{
		"0": 0, "7b": 7, "1kb": 1024, " 1.5 G": 3 << 29, "2PB": 2 << 50,
		"": refused, "5": refused, "kb": refused, "-1kb": refused, "1bb": refused, "1km": refused, "nanb": refused, "9000pb": refused,
	} {
		if got, err := dsl.ParseBytes(text); (err != nil) != (want == refused) || err == nil && got != want {
			f.Errorf("%q: got %d, %v, want %d", text, got, err, want)
		}
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		if n, _ := dsl.ParseBytes(text); n < 0 {
			t.Errorf("%q is %d bytes", text, n)
		}
	})
}
