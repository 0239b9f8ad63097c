//go:build servers

package analysis

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"unicode"
	"unicode/utf16"
	"unicode/utf8"

	"github.com/shardsmith/shardsmith/analysis/internal/chars"
	"github.com/shardsmith/shardsmith/internal/oracle"
)

type serverToken struct {
	Token, Type string
	Position    int
	Start       int `json:"start_offset"`
	End         int `json:"end_offset"`
}

// comparison is an index with testSettings on a server.
type comparison struct {
	oracle.Server
	index string
}

func eachServer(t *testing.T, test func(*testing.T, comparison)) {
	oracle.Each(t, func(t *testing.T, s oracle.Server) {
		if s.Product != "opensearch" {
			t.Skip("the comparison is with OpenSearch, whose distribution has every component")
		}
		c := comparison{s, fmt.Sprintf("/analysis-%x", rand.Uint64())}
		s.Do(t, "PUT", c.index, `{"settings": {"number_of_replicas": 0, "analyze.max_token_count": 10000000,
			"analysis": `+testSettings+`}}`, nil)
		defer s.Do(t, "DELETE", c.index, nil, nil)
		test(t, c)
	})
}

// compare checks texts as the values of one field, which also checks End and the position gap.
func (c comparison) compare(t *testing.T, kind, name string, texts []string) {
	t.Helper()
	var a *Analyzer
	offsetGap, positionGap := 1, 0
	if kind == "analyzer" {
		a = testAnalyzer(t, name)
		positionGap = a.PositionGap()
	} else if n, err := testRegistry(t).Normalizer(name); err == nil {
		a = n.analyzer
	}
	batchSize := 200
	if name == "ones" { // Where the server gives up on a value, it also misplaces the offsets of the next.
		batchSize, texts = 1, texts[:len(texts)/4]
	}
	for batch := range slices.Chunk(texts, batchSize) {
		var reply struct{ Tokens []serverToken }
		c.Do(t, "POST", c.index+"/_analyze", map[string]any{kind: name, "text": batch}, &reply)
		want, position, offset := reply.Tokens, 0, 0
		tokens, bare := Tokens{WantOffsets: true, WantTypes: true}, Tokens{}
		for _, text := range batch {
			a.Analyze(&tokens, []byte(text))
			a.Analyze(&bare, []byte(text))
			units := unitOffsets(text)
			for i, span := range tokens.Offsets {
				got := serverToken{string(bare.Term(i)), tokens.Type(i).String(), position + int(bare.Position(i)), offset + units[span.Start], offset + units[span.End]}
				if len(want) == 0 || got != want[0] || got.Token != string(tokens.Term(i)) {
					t.Fatalf("%s, token %d of %+.2000q:\n got %#v\nwant %#v", name, i, text, got, want[:min(1, len(want))])
				}
				want = want[1:]
			}
			position += int(bare.End) + positionGap
			offset += units[len(text)] + offsetGap
		}
		if len(want) > 0 {
			t.Fatalf("%s: missing %#v", name, want[0])
		}
	}
}

// unitOffsets turns offsets in bytes into offsets in UTF-16 units.
func unitOffsets(text string) []int {
	offsets := make([]int, len(text)+1)
	for at, r := range text {
		offsets[at+utf8.RuneLen(r)] = offsets[at] + utf16.RuneLen(r)
	}
	return offsets
}

func size(quick, full int) int {
	if oracle.Full() {
		return full
	}
	return quick
}

func TestServersOnTrickyText(t *testing.T) {
	eachServer(t, func(t *testing.T, c comparison) {
		rng := rand.New(rand.NewPCG(3, 4))
		texts := func(n int) (texts []string) {
			for range n {
				texts = append(texts, trickyText(rng))
			}
			return texts
		}
		c.compare(t, "analyzer", "standard", texts(size(2000, 50_000)))
		for _, name := range testAnalyzers {
			c.compare(t, "analyzer", name, texts(size(300, 4000)))
		}
		for _, name := range testNormalizers {
			c.compare(t, "normalizer", name, texts(size(100, 2000)))
		}
	})
}

func TestServersOnSuffixes(t *testing.T) {
	rng, pieces := rand.New(rand.NewPCG(5, 6)), alphabets[len(alphabets)-1]
	texts := make([]string, size(300, 4000))
	for i := range texts {
		for range 100 {
			for range rng.IntN(5) {
				texts[i] += pieces[rng.IntN(1+rng.IntN(len(pieces)))]
			}
			texts[i] += pieces[rng.IntN(len(pieces))] + " "
		}
	}
	eachServer(t, func(t *testing.T, c comparison) { c.compare(t, "analyzer", "english", texts) })
}

func TestServersOnCorpora(t *testing.T) {
	english := corpusField(t, "text", "text", size(300, 10_000))
	var multilingual []string
	for i, text := range corpusField(t, "multilingual", "text", -1) {
		if i%size(20, 1) == 0 {
			multilingual = append(multilingual, text)
		}
	}
	eachServer(t, func(t *testing.T, c comparison) {
		for _, name := range []string{"standard", "english"} {
			c.compare(t, "analyzer", name, english)
		}
		for _, name := range []string{"standard", "folded"} {
			c.compare(t, "analyzer", name, multilingual)
		}
	})
}

// TestServersOnCodePoints tries every code point at full size, and else those where properties change.
func TestServersOnCodePoints(t *testing.T) {
	eachServer(t, func(t *testing.T, c comparison) {
		sameJava := strings.HasPrefix(c.Version, "2.")
		var codePoints []rune
		for r := rune(1); r <= unicode.MaxRune; r++ {
			if utf8.ValidRune(r) && (sameJava || !dependsOnJava(r)) && (oracle.Full() || chars.Of(r) != chars.Of(r-1)) {
				codePoints = append(codePoints, r)
			}
		}
		texts := func(pattern string) (texts []string) {
			for group := range slices.Chunk(codePoints, 64) {
				var text strings.Builder
				for _, r := range group {
					text.WriteString(strings.ReplaceAll(pattern, "%", string(r)))
				}
				texts = append(texts, text.String())
			}
			return texts
		}
		c.compare(t, "analyzer", "standard", texts("%% a%b 1%2 "))
		c.compare(t, "analyzer", "simple", texts("% "))
		c.compare(t, "analyzer", "whitespace", texts("%"))
		for _, name := range testNormalizers {
			c.compare(t, "normalizer", name, texts("%"))
		}
	})
}

// dependsOnJava reports whether r became a letter or gained a case after Java 21's Unicode 15.0.
func dependsOnJava(r rune) bool {
	return slices.ContainsFunc([][2]rune{
		{0x19B, 0x19B}, {0x264, 0x264}, {0x1C89, 0x1C8A}, {0xA7CB, 0xA7CD}, {0xA7DA, 0xA7DC},
		{0x105C0, 0x105F3}, {0x10D4A, 0x10D65}, {0x10D6F, 0x10D85}, {0x10EC2, 0x10EC4}, {0x11380, 0x11389},
		{0x1138B, 0x1138B}, {0x1138E, 0x1138E}, {0x11390, 0x113B5}, {0x113B7, 0x113B7}, {0x113D1, 0x113D1},
		{0x113D3, 0x113D3}, {0x11BC0, 0x11BE0}, {0x13460, 0x143FA}, {0x16100, 0x1611D}, {0x16D40, 0x16D6C},
		{0x18CFF, 0x18CFF}, {0x1E5D0, 0x1E5ED}, {0x1E5F0, 0x1E5F0}, {0x2EBF0, 0x2EE5D},
	}, func(span [2]rune) bool { return span[0] <= r && r <= span[1] })
}
