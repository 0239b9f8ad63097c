package segment

import (
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/shardsmith/shardsmith/analysis"
)

func TestSplitNarrowEqualsItsPortableTwin(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 1))
	for range 5000 {
		list, positionBits, base := make([]uint32, rng.IntN(70)), uint(rng.IntN(32)), rng.Uint32N(1000)
		spread := 1 + rng.IntN(31)
		for i := range list {
			list[i] = rng.Uint32() >> spread << rng.IntN(2)
		}
		slices.Sort(list)
		var results [2][3][]uint32
		for i, split := range []func([]uint32, uint, uint32, []uint32, []uint32, []uint32) int{splitNarrow, splitOccurrences[uint32]} {
			var p Postings
			p.reserve(len(list))
			docs := split(list, positionBits, base, spare(p.Docs), spare(p.Freqs), spare(p.Positions))
			results[i] = [3][]uint32{p.Docs[:docs], p.Freqs[:docs], p.Positions[:len(list)]}
		}
		if !slices.EqualFunc(results[0][:], results[1][:], slices.Equal) {
			t.Fatalf("%v with %d position bits: got %v, want %v", list, positionBits, results[0], results[1])
		}
	}
}

func TestLookUpEqualsItsPortableTwin(t *testing.T) {
	rng := rand.New(rand.NewPCG(2, 2))
	var table termTable
	table.grow()
	for range 300 {
		text := make([]byte, 100+analysis.Padding)
		for i := range text {
			text[i] = "a\x00"[rng.IntN(2)]
		}
		spans := make([]analysis.Span, 1+rng.IntN(lookupBatch))
		for i := range spans {
			start := rng.Uint32N(80)
			if spans[i] = (analysis.Span{Start: start, End: start + rng.Uint32N(20)}); rng.IntN(4) == 0 {
				table.id(text[start:spans[i].End])
			}
		}
		var ids [2][lookupBatch]uint32
		var missed [2][lookupBatch]uint8
		got, want := lookUp(table.slots, text, spans, ids[0][:], &missed[0]), lookUpPortable(table.slots, text, spans, ids[1][:], &missed[1])
		if ids[0] != ids[1] || !slices.Equal(missed[0][:got], missed[1][:want]) {
			t.Fatalf("got %v and missed %v, want %v and %v", ids[0], missed[0][:got], ids[1], missed[1][:want])
		}
		for i, span := range spans {
			if term := text[span.Start:span.End]; !slices.Contains(missed[0][:got], uint8(i)) && string(table.term(ids[0][i])) != string(term) {
				t.Fatalf("found %q for %q", table.term(ids[0][i]), term)
			}
		}
	}
}
