//go:build servers

package analysis

import (
	"cmp"
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"os"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/shardsmith/shardsmith/internal/oracle"
)

type document struct{ Lang, Text string }

// TestServersOnCases has a subtest for each case. CASES keeps it to those whose Analyzer contains one of that
// variable's comma-separated texts, and TEXTS sets how many random texts each gets.
func TestServersOnCases(t *testing.T) {
	var corpus []document
	for _, line := range oracle.Corpus(t, "multilingual", -1) {
		corpus = append(corpus, document{})
		if err := json.Unmarshal(line, &corpus[len(corpus)-1]); err != nil {
			t.Fatal(err)
		}
	}
	oracle.Each(t, func(t *testing.T, s oracle.Server) {
		lucene := 10
		if strings.HasPrefix(s.Version, "2.") {
			lucene = 9
		}
		settings, cases := caseSettings{}, map[int]string{}
		for i, c := range serverCases {
			chosen := slices.ContainsFunc(strings.Split(os.Getenv("CASES"), ","), func(part string) bool { return strings.Contains(c.Analyzer, part) })
			if chosen && cmp.Or(c.Lucene, lucene) == lucene {
				cases[i] = settings.add(t, c)
			}
		}
		server := newComparison(t, s, settings)
		for i, c := range serverCases {
			if name, chosen := cases[i]; chosen {
				t.Run(fmt.Sprintf("%.60s", strings.NewReplacer(`"`, "", " ", "", "/", "").Replace(c.String())), func(t *testing.T) {
					t.Parallel()
					a, err := c.build(t, lucene)
					if err != nil {
						t.Fatal(err)
					}
					batch, texts := 1000, c.sample(corpus)
					if c.Apart {
						batch, texts = 1, texts[:len(c.Texts)+(len(texts)-len(c.Texts))/4]
					}
					for texts := range slices.Chunk(texts, batch) {
						if difference := server.difference(t, a, a.PositionGap(), "analyzer", name, texts); difference != "" {
							t.Fatalf("%s\n%s", c, difference)
						}
					}
				})
			}
		}
	})
}

// sample returns the case's own texts, and then random ones mixed with documents. Cases differ in both.
func (c serverCase) sample(corpus []document) (texts []string) {
	var seed [32]byte
	for i, b := range []byte(c.Analyzer) {
		seed[i%len(seed)] += b
	}
	rng := rand.New(rand.NewChaCha8(seed))
	asked, _ := strconv.Atoi(os.Getenv("TEXTS"))
	for range cmp.Or(asked, size(40, 2000)) {
		texts = append(texts, c.randomText(rng))
	}
	if c.Short {
		return texts[:min(len(texts), 100)]
	}
	for range size(6, 1000) {
		texts = append(texts, corpus[rng.IntN(len(corpus))].Text)
	}
	own := len(texts) + size(10, 1000)
	for _, doc := range corpus {
		if doc.Lang == c.Language && len(texts) < own {
			texts = append(texts, doc.Text)
		}
	}
	rng.Shuffle(len(texts), func(i, j int) { texts[i], texts[j] = texts[j], texts[i] })
	return slices.Concat(c.Texts, slices.DeleteFunc(texts, func(text string) bool { return strings.ContainsFunc(text, dependsOnJava) }))
}
