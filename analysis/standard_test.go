package analysis

import (
	"bytes"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"
)

// checkFastPath compares the standard analyzer with the automaton alone, followed by the filter.
func checkFastPath(t interface{ Fatalf(string, ...any) }, text string) {
	var fast, plain Tokens
	Standard().Analyze(&fast, []byte(text))
	plain.mirror([]byte(text))
	standardTokenizer{maxLength: defaultTokenLength}.follow(&plain, []byte(text), 0, len(text))
	plain.finishMirror()
	lowercase.Filter(&plain)
	if got, want := describe(&fast), describe(&plain); got != want {
		t.Fatalf("%+q:\n fast %s\nplain %s", text, got, want)
	}
}

func TestFastPathEqualsAutomaton(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 2))
	for range 5000 {
		checkFastPath(t, strings.Repeat(" ", rng.IntN(blockSize))+trickyText(rng))
	}
	for b := range rune(0x80) {
		for shift := blockSize - 12; shift <= blockSize; shift++ {
			checkFastPath(t, strings.Repeat(" ", shift)+strings.ReplaceAll("a%a 1%1 % a%1", "%", string(b)))
		}
	}
	for _, unit := range []string{"a ", "Ab.c d", "x"} {
		for length := stretch - 2; length < stretch+blockSize+3; length++ {
			checkFastPath(t, strings.Repeat(unit, length)[:length])
		}
	}
}

func FuzzFastPath(f *testing.F) {
	f.Add(strings.Repeat("It's 1,000.5 _a_ b.é ", 5))
	f.Fuzz(func(t *testing.T, text string) { checkFastPath(t, strings.ToValidUTF8(text, "é")) })
}

func TestScanBlocksEqualsItsPortableTwin(t *testing.T) {
	common := rapid.SampledFrom([]byte("aaZZ19  .,':;"))
	rapid.Check(t, func(t *rapid.T) {
		text := rapid.SliceOfN(common, 200, 300).Draw(t, "text")
		for _, b := range rapid.SliceOfN(rapid.Byte(), 0, 4).Draw(t, "others") {
			text[rapid.IntRange(0, len(text)-1).Draw(t, "at")] = b
		}
		first := rapid.IntRange(0, len(text)).Draw(t, "first")
		caseBit := rapid.SampledFrom([]byte{0, 0x20}).Draw(t, "caseBit")
		got := append(bytes.Clone(text), make([]byte, blockSize)...)
		want := bytes.Clone(got)
		gotEdges, wantEdges := make([]uint32, 2*len(got)), make([]uint32, 2*len(got))
		n, obstacle := scanBlocks(got, gotEdges, first, len(text), caseBit)
		wantN, wantObstacle := scanBlocksPortable(want, wantEdges, first, len(text), caseBit)
		if obstacle != wantObstacle || !slices.Equal(gotEdges[:n], wantEdges[:wantN]) || !bytes.Equal(got, want) {
			t.Fatalf("got %q %v %d\nwant %q %v %d", got, gotEdges[:n], obstacle, want, wantEdges[:wantN], wantObstacle)
		}
	})
}
