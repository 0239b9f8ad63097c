//go:build servers

package analysis

import (
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"unicode"
	"unicode/utf8"

	"github.com/shardsmith/shardsmith/analysis/internal/chars"
	"github.com/shardsmith/shardsmith/internal/oracle"
)

type serverToken struct {
	Token, Type    string
	Position       int
	Start          int `json:"start_offset"`
	End            int `json:"end_offset"`
	PositionLength int // 0 for 1
}

func (s serverToken) String() string {
	return fmt.Sprintf("%+.80q@%d+%d[%d:%d]%s", s.Token, s.Position, max(s.PositionLength, 1), s.Start, s.End, s.Type)
}

// comparison is an index with analysis settings on a server.
type comparison struct {
	oracle.Server
	index string
}

func newComparison(t *testing.T, s oracle.Server, settings any) comparison {
	if s.Product != "opensearch" {
		t.Skip("the comparison is with OpenSearch, whose distribution has every component")
	}
	c := comparison{s, fmt.Sprintf("/analysis-%x", rand.Uint64())}
	s.Do(t, "PUT", c.index, map[string]any{"settings": map[string]any{
		"number_of_replicas": 0, "analyze.max_token_count": 10_000_000, "analysis": settings,
		"max_ngram_diff": caseMaxDiff, "max_shingle_diff": caseMaxDiff,
	}}, nil)
	t.Cleanup(func() { s.Do(t, "DELETE", c.index, nil, nil) })
	return c
}

func eachServer(t *testing.T, test func(*testing.T, comparison)) {
	oracle.Each(t, func(t *testing.T, s oracle.Server) { test(t, newComparison(t, s, json.RawMessage(testSettings))) })
}

// compare checks texts as the values of one field, which also checks End and the position gap.
func (c comparison) compare(t *testing.T, kind, name string, texts []string) {
	t.Helper()
	var a *Analyzer
	positionGap := 0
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
		if difference := c.difference(t, a, positionGap, kind, name, batch); difference != "" {
			t.Fatalf("%s: %s", name, difference)
		}
	}
}

// difference describes how a and the server differ on texts, by the first text that shows it alone if there is one.
func (c comparison) difference(t *testing.T, a *Analyzer, gap int, kind, name string, texts []string) string {
	t.Helper()
	var reply struct{ Tokens []serverToken }
	c.Do(t, "POST", c.index+"/_analyze?filter_path=tokens", map[string]any{kind: name, "text": texts}, &reply)
	got, origins := listTokens(a, gap, texts)
	want, i := reply.Tokens, 0
	for i < min(len(got), len(want)) && got[i] == want[i] {
		i++
	}
	if i == len(got) && i == len(want) {
		return ""
	}
	before, after := origins[max(i-1, 0)], min(origins[i], len(texts)-1)
	if len(texts) == 1 {
		before = 0
	}
	for n := min(before, after); len(texts) > 1 && n <= after; n++ {
		if alone := c.difference(t, a, gap, kind, name, texts[n:n+1]); alone != "" {
			return alone
		}
	}
	around := func(list []serverToken) []serverToken { return list[max(i-2, 0):min(i+4, len(list))] }
	return fmt.Sprintf("token %d of %+.1000q:\n got %v\nwant %v", i, texts[min(before, after):after+1], around(got), around(want))
}

// listTokens returns the tokens as the server would, and the number of each one's text, with one more at the end.
func listTokens(a *Analyzer, gap int, texts []string) (list []serverToken, origins []int) {
	tokens, bare := Tokens{WantOffsets: true, InUnits: true, WantTypes: true}, Tokens{}
	position, offset := 0, 0
	for n, text := range texts {
		a.Analyze(&tokens, []byte(text))
		a.Analyze(&bare, []byte(text))
		if describe(&tokens) != describe(&bare) {
			list, origins = append(list, serverToken{Token: "without offsets: " + describe(&bare)}), append(origins, n)
		}
		for i, at := range tokens.Offsets {
			token := serverToken{string(tokens.Term(i)), tokens.Type(i).String(), position + int(tokens.Position(i)), offset + int(at.Start), offset + int(at.End), 0}
			if tokens.Length(i) > 1 {
				token.PositionLength = int(tokens.Length(i))
			}
			list, origins = append(list, token), append(origins, n)
		}
		position, offset = position+int(tokens.End)+gap, offset+int(tokens.EndOffset)+1
	}
	return list, append(origins, len(texts))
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
