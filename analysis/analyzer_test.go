package analysis

import (
	"math/rand/v2"
	"slices"
	"strings"
	"sync"
	"testing"
	"unicode/utf8"
)

func TestAnalyzers(t *testing.T) {
	var tokens Tokens
	for _, c := range []struct{ analyzer, text, want string }{
		{"standard", "", "end@0"},
		{"standard", "Don't U.S.A. 1,000.5 a.1 __ _x_ a:b 1;2", "don't@0 u.s.a@1 1,000.5@2 a@3 1@4 _x_@5 a:b@6 1;2@7 end@8"},
		{"standard", "İSTANBUL ΟΔΟΣ ȺȺ Café.Bar", "istanbul@0 οδοσ@1 ⱥⱥ@2 café.bar@3 end@4"},
		{"standard", "漢字カナ ภาษาไทย צה\"ל 👍🏽🇩🇪#\u20e3", "漢@0 字@1 カナ@2 ภาษาไทย@3 צה\"ל@4 👍🏽@5 🇩🇪@6 #\u20e3@7 end@8"},
		{"standard", strings.Repeat("𝐚", 128), strings.Repeat("𝐚", 127) + "@0 𝐚@1 end@2"},
		{"simple", "It's 4X", "it@0 s@1 x@2 end@3"},
		{"whitespace", "A\u00a0b\u2003c,", "A\u00a0b@0 c,@1 end@2"},
		{"stop", "The end of it", "end@1 end@4"},
		{"keyword", "", "@0 end@1"},
		{"english", "The ponies' Owner’s generalizations, hopping happy happy", "poni@1 owner@2 gener@3 hop@4 happi@5 happi@6 end@7"},
		{"english_own", "the running ponies", "the@0 running@1 poni@2 end@3"},
		{"default", "the elephants", "eleph@1 ants@2 end@3"},
		{"threes", "a𝐚𝐚bc", "A𝐚@0 𝐚B@1 C@2 end@3"},
		{"trimmed", " Æon \n", "AEon@0 end@1"},
		{"folded", "the Cafés", "cafe@1 café@1 end@2"},
		{"chain", "THE Cafés Running John's jumping", "cafes@1 cafes@1 cafés@1 running@2 john@3 jump@4 end@5"},
	} {
		testAnalyzer(t, c.analyzer).Analyze(&tokens, []byte(c.text))
		if got := describe(&tokens); got != c.want {
			t.Errorf("%s on %q:\n got %s\nwant %s", c.analyzer, c.text, got, c.want)
		}
	}
}

func TestOffsetsLocateTheOriginalText(t *testing.T) {
	tokens := Tokens{WantOffsets: true}
	testAnalyzer(t, "english").Analyze(&tokens, []byte("The İ Ⱥs running"))
	if want := []Span{{4, 6}, {7, 10}, {11, 18}}; !slices.Equal(tokens.Offsets, want) {
		t.Errorf("got %v, want %v", tokens.Offsets, want)
	}
}

// checkContract checks what Tokens promises, and that neither reuse nor offsets change the result.
func checkContract(t *testing.T, a *Analyzer, reused *Tokens, text string) {
	input := []byte(text)
	fresh := Tokens{WantOffsets: true}
	a.Analyze(&fresh, input)
	a.Analyze(reused, input)
	if got, want := describe(reused), describe(&fresh); got != want || string(input) != text {
		t.Errorf("%+q:\nreused %s\n fresh %s", text, got, want)
	}
	if len(reused.Offsets) > 0 || len(fresh.Offsets) != len(fresh.Terms) || !slices.IsSorted(fresh.Positions) {
		t.Errorf("%+q: offsets %v and %v, positions %v", text, reused.Offsets, fresh.Offsets, fresh.Positions)
	}
	for i := range fresh.Terms {
		if term := fresh.Term(i); cap(term)-len(term) < Padding || !utf8.Valid(term) || fresh.Position(i) >= fresh.End {
			t.Errorf("%+q: token %d, %q, is malformed", text, i, term)
		}
	}
}

func TestContractHoldsConcurrently(t *testing.T) {
	for _, name := range testAnalyzers {
		a := testAnalyzer(t, name)
		var workers sync.WaitGroup
		for seed := range uint64(2) {
			workers.Go(func() {
				rng, reused := rand.New(rand.NewPCG(seed, 1)), new(Tokens)
				for range 100 {
					checkContract(t, a, reused, trickyText(rng))
				}
			})
		}
		workers.Wait()
	}
}

func FuzzAnalyzers(f *testing.F) {
	f.Add("The Cafés' 1,5 İ 👍🏽 hopping")
	f.Add("a\xff\xf0 b\xe2\x80 \xc3")
	var analyzers []*Analyzer
	for _, name := range testAnalyzers {
		analyzers = append(analyzers, testAnalyzer(f, name))
	}
	var reused Tokens
	f.Fuzz(func(t *testing.T, text string) {
		for _, a := range analyzers {
			if utf8.ValidString(text) {
				checkContract(t, a, &reused, text)
			} else {
				a.Analyze(&reused, []byte(text)) // Its terms are unspecified, but it must not panic.
			}
		}
	})
}

func TestNoAllocationOnceWarm(t *testing.T) {
	text := []byte(strings.Repeat("The Cafés' RELATIONAL İȺ running 漢字 internationalizations ", 10))
	for _, name := range testAnalyzers {
		a, tokens := testAnalyzer(t, name), new(Tokens)
		if n := testing.AllocsPerRun(5, func() { a.Analyze(tokens, text) }); n > 0 {
			t.Errorf("%s allocates %v times", name, n)
		}
	}
}

func TestCachedStemsEqualFreshOnes(t *testing.T) {
	a, pieces := NewAnalyzer(keywordTokenizer{}, porterFilter{}), alphabets[len(alphabets)-1]
	var cached, plain Tokens
	for _, root := range []string{"", "a", "tap", "éna", "relat"} {
		for _, first := range pieces {
			for _, second := range pieces {
				word := []byte(root + first + second)
				a.Analyze(&cached, word)
				a.Analyze(&cached, word)
				plain.reset()
				plain.Add(word, Span{})
				if stem(&plain, 0); string(cached.Term(0)) != string(plain.Term(0)) {
					t.Fatalf("%s: cached %s, fresh %s", word, cached.Term(0), plain.Term(0))
				}
			}
		}
	}
}
