package plan_test

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"sync"

	"pgregory.net/rapid"

	"github.com/shardsmith/shardsmith/internal/plan"
	"github.com/shardsmith/shardsmith/internal/searchtest"
	"github.com/shardsmith/shardsmith/segment"
)

// model scores documents one at a time, from their words.
type model struct {
	*searchtest.Index
	docs    [][]int
	deleted func(int) bool
}

const modelWords = 400

// modelFields hold the same words, with positions and norms, with frequencies alone, and with norms alone.
var modelFields = []string{"full", "freqs", "norms"}

func newModel(docs, segments, deletedPercent int) func(searchtest.Failer) *model {
	var once sync.Once
	m := &model{deleted: func(doc int) bool { return int(uint32(doc)*2654435761>>8)%100 < deletedPercent }}
	return func(t searchtest.Failer) *model {
		once.Do(func() {
			r := rand.New(rand.NewPCG(uint64(docs), 0))
			corpus := searchtest.Of(`{"mappings": {"properties": {
				"full": {"type": "text", "copy_to": ["freqs", "norms"]},
				"freqs": {"type": "text", "index_options": "freqs", "norms": false},
				"norms": {"type": "text", "index_options": "docs"}}}}`)
			for doc := range docs {
				// Texts lengthen, so that the bounds of each segment assume another mean than the shard's.
				words := make([]int, 1+r.IntN(3+12*doc/docs)*(1+9*(r.IntN(50)/49)))
				var text strings.Builder
				for i := range words {
					words[i] = int(math.Pow(modelWords, r.Float64()*r.Float64())) - 1
					fmt.Fprintf(&text, "w%d ", words[i])
				}
				m.docs, corpus.Docs = append(m.docs, words), append(corpus.Docs, fmt.Appendf(nil, `{"full": %q}`, text.String()))
			}
			opts := searchtest.Options{Segments: segments}
			if deletedPercent > 0 {
				opts.Deleted = m.deleted
			}
			m.Index = searchtest.Build(t, corpus, opts)
		})
		return m
	}
}

func drawWord(t *rapid.T) []byte {
	return fmt.Appendf(nil, "w%d", rapid.OneOf(rapid.IntRange(0, 5), rapid.IntRange(0, modelWords)).Draw(t, "word"))
}

func drawNode(t *rapid.T, depth int) plan.Node {
	some := func(most int) (nodes []plan.Node) {
		for range rapid.IntRange(0, most).Draw(t, "clauses") {
			nodes = append(nodes, drawNode(t, depth-1))
		}
		return nodes
	}
	kinds := []string{"or", "bool", "and", "dis_max", "bool", "boost", "constant", "phrase", "term", "term", "term", "other", "all"}
	if depth == 0 {
		kinds = kinds[7:]
	}
	switch rapid.SampledFrom(kinds).Draw(t, "kind") {
	case "or":
		return &plan.Bool{Should: append(some(6), drawNode(t, 0)), MinShould: rapid.IntRange(0, 3).Draw(t, "min")}
	case "and":
		return &plan.Bool{Must: append(some(3), drawNode(t, 0))}
	case "bool":
		return &plan.Bool{Must: some(2), Filter: some(1), Should: some(3), MustNot: some(1), MinShould: rapid.IntRange(0, 2).Draw(t, "min")}
	case "dis_max":
		return &plan.DisMax{Nodes: some(3), TieBreaker: rapid.SampledFrom([]float32{0, 0.3, 1}).Draw(t, "tie")}
	case "boost":
		return &plan.Boost{Node: drawNode(t, depth-1), By: rapid.SampledFrom([]float32{0, 0.25, 1.7, 100}).Draw(t, "boost")}
	case "constant":
		return &plan.Constant{Node: drawNode(t, depth-1)}
	case "phrase":
		p := &plan.Phrase{Field: "full"}
		for i, position := 0, 0; i < 2 || i < 4 && rapid.Bool().Draw(t, "more"); i++ {
			p.Words = append(p.Words, plan.Word{Position: position, Terms: [][]byte{drawWord(t)}})
			position += rapid.IntRange(1, 2).Draw(t, "gap")
		}
		if last, other := &p.Words[len(p.Words)-1], drawWord(t); rapid.IntRange(0, 3).Draw(t, "choice") == 3 && !slices.Equal(other, last.Terms[0]) {
			last.Terms = append(last.Terms, other)
		}
		return p
	case "other":
		return &plan.Term{Field: rapid.SampledFrom(modelFields).Draw(t, "field"), Term: drawWord(t)}
	case "all":
		return plan.All{}
	}
	return &plan.Term{Field: "full", Term: drawWord(t)}
}

// noMatch stands in place of a score.
const noMatch = -1

// scores returns the score of every document.
func (m *model) scores(node plan.Node, boost float32) []float32 {
	each := func(score func(doc int) float32) []float32 {
		scores := make([]float32, len(m.docs))
		for doc := range scores {
			scores[doc] = score(doc)
		}
		return scores
	}
	// tally returns, for a document, how many of nodes match, their sum and their best score.
	tally := func(nodes []plan.Node) func(int) (int, float64, float64) {
		var all [][]float32
		for _, node := range nodes {
			all = append(all, m.scores(node, boost))
		}
		return func(doc int) (n int, sum, best float64) {
			for _, scores := range all {
				if score := float64(scores[doc]); score != noMatch {
					n, sum, best = n+1, sum+score, max(best, score)
				}
			}
			return n, sum, best
		}
	}
	switch node := node.(type) {
	case *plan.Term:
		return each(m.bm25(node.Field, []plan.Word{{Terms: [][]byte{node.Term}}}, boost))
	case *plan.Phrase:
		return each(m.bm25(node.Field, node.Words, boost))
	case plan.None:
		return each(func(int) float32 { return noMatch })
	case *plan.Boost:
		return m.scores(node.Node, node.By*boost)
	case *plan.Constant:
		inner := m.scores(node.Node, 1)
		return each(func(doc int) float32 { return scoreIf(inner[doc] != noMatch, boost) })
	case *plan.DisMax:
		parts := tally(node.Nodes)
		return each(func(doc int) float32 {
			n, sum, best := parts(doc)
			return scoreIf(n > 0, float32(best+float64((sum-best)*float64(node.TieBreaker))))
		})
	case *plan.Bool:
		must, filter, should, mustNot := tally(node.Must), tally(node.Filter), tally(node.Should), tally(node.MustNot)
		return each(func(doc int) float32 {
			musts, mustSum, _ := must(doc)
			filters, _, _ := filter(doc)
			shoulds, shouldSum, _ := should(doc)
			mustNots, _, _ := mustNot(doc)
			return scoreIf(musts == len(node.Must) && filters == len(node.Filter) && shoulds >= node.MinShould &&
				mustNots == 0 && musts+filters+shoulds > 0, float32(mustSum)+float32(shouldSum))
		})
	}
	return each(func(int) float32 { return boost })
}

func scoreIf(matches bool, score float32) float32 {
	if matches {
		return score
	}
	return noMatch
}

func (m *model) bm25(field string, phrase []plan.Word, boost float32) func(doc int) float32 {
	length := func(words []int) int {
		if field == "norms" {
			return len(slices.Compact(slices.Sorted(slices.Values(words))))
		}
		return len(words)
	}
	tokens, rarity, choices := 0, 0.0, make([][]int, len(phrase))
	for _, words := range m.docs {
		tokens += length(words)
	}
	for i, word := range phrase {
		for _, term := range word.Terms {
			var rank, docs int
			_, _ = fmt.Sscanf(string(term), "w%d", &rank)
			for _, words := range m.docs {
				if slices.Contains(words, rank) {
					docs++
				}
			}
			if choices[i] = append(choices[i], rank); docs > 0 {
				rarity += float64(float32(math.Log(1 + (float64(len(m.docs)-docs)+0.5)/(float64(docs)+0.5))))
			}
		}
	}
	weight, mean := boost*float32(rarity), float32(float64(tokens)/float64(len(m.docs)))
	return func(doc int) float32 {
		words, freq := m.docs[doc], float32(0)
		for start := range words {
			fits := true
			for i, word := range phrase {
				fits = fits && start+word.Position < len(words) && slices.Contains(choices[i], words[start+word.Position])
			}
			if fits {
				freq++
			}
		}
		if freq == 0 {
			return noMatch
		}
		norm := byte(1)
		for n := uint32(length(words)); field != "freqs" && segment.DecodeLength(norm+1) <= n; {
			norm++
		}
		if field == "norms" {
			freq = 1
		}
		const k1, b float32 = 1.2, 0.75
		return weight - weight/(1+float32(freq*(1/(k1*(1-b+b*float32(segment.DecodeLength(norm))/mean)))))
	}
}
