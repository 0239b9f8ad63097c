package breaks

import (
	"slices"
	"testing"
	"unicode/utf8"

	"pgregory.net/rapid"

	"github.com/shardsmith/shardsmith/internal/java"
)

func split(text string, around func(*Text, int) (start, end int)) (parts []string) {
	var t Text
	t.Reset(text)
	for unit := 0; unit < t.Len(); {
		start, end := around(&t, unit)
		parts, unit = append(parts, text[t.Byte(start):t.Byte(end)]), end
	}
	return parts
}

func TestSentences(t *testing.T) {
	for _, want := range [][]string{
		{"It rains. ", "Dr. ", "Who, e.g. in 3.5 days, left!? ", "so (it seems.) ", "Yes"},
		{"one.  ", "two\nthree\u2029", "四。", "五"},
		{"He said \"no.\" ", "(Twice.)"},
	} {
		if got := split(join(want), (*Text).Sentence); !slices.Equal(got, want) {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}

func TestWords(t *testing.T) {
	want := []string{"It's", "  ", "well-known", ",", " \r\n", "$1,000.50", " ", "7%", "😀", "漢字", "かな", "カード", "e\u0301.g", "."}
	if got := split(join(want), (*Text).Word); !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestWordsFromAnywhereAreThoseFromTheStart(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		var x Text
		x.Reset(rapid.StringOfN(rapid.RuneFrom([]rune("ab1  .,-$\n\u0301\u200d漢か𝒜")), 1, 100, -1).Draw(t, "text"))
		unit := rapid.IntRange(0, x.Len()-1).Draw(t, "unit")
		start, end := x.Word(unit)
		if wantStart, wantEnd := x.around(unit, &x.words, wordEnd); start != wantStart || end != wantEnd {
			t.Fatalf("got [%d, %d), want [%d, %d)", start, end, wantStart, wantEnd)
		}
	})
}

func join(parts []string) (text string) {
	for _, part := range parts {
		text += part
	}
	return text
}

func FuzzBoundariesCoverWholeCharacters(f *testing.F) {
	f.Add("😀.:1 a.\"(2 𝒜\u0301. (B\u200d")
	f.Fuzz(func(t *testing.T, text string) {
		if !utf8.ValidString(text) {
			t.Skip()
		}
		var x Text
		x.Reset(text)
		for unit := range x.Len() {
			start, end := x.Sentence(unit)
			wordStart, wordEnd := x.Word(unit)
			seen, seenEnd := x.SentenceSeenFrom(unit)
			if max(start, seen, wordStart) > unit || min(end, seenEnd, wordEnd) <= unit {
				t.Fatalf("unit %d lies in [%d or %d, %d) and [%d, %d)", unit, start, seen, end, wordStart, wordEnd)
			}
			for _, offset := range []int{start, end, wordStart, wordEnd, seen, seenEnd, x.WordEndSeenFrom(unit)} {
				if x.Offset(x.Byte(offset)) != offset || java.Length(text[:x.Byte(offset)]) != offset {
					t.Fatalf("%d is inside a character", offset)
				}
			}
		}
	})
}
