package plan_test

import (
	"cmp"
	"math"
	"slices"
	"testing"

	"pgregory.net/rapid"

	"github.com/shardsmith/shardsmith/internal/plan"
)

// ranked returns the best hits of a node.
func (m *model) ranked(node plan.Node, size int) []plan.Hit {
	shard := m.Shard()
	defer shard.Close()
	hits, _ := shard.Rank(node.Weigh(shard, 1, true), plan.Ranking{Size: size})
	return slices.Clone(hits)
}

// checkScores fails unless a node ranks the live documents as scores does.
func (m *model) checkScores(t *rapid.T, node plan.Node, scores []float32) {
	var want []plan.Hit
	for doc, score := range scores {
		if score != noMatch && !m.deleted(doc) {
			want = append(want, plan.Hit{Doc: doc, Score: score})
		}
	}
	slices.SortStableFunc(want, func(a, b plan.Hit) int { return cmp.Compare(b.Score, a.Score) })
	for _, size := range []int{5, len(scores)} {
		if got, want := m.ranked(node, size), want[:min(size, len(want))]; !slices.Equal(got, want) {
			t.Fatalf("%v gives\n%v, want\n%v", node, got[:min(len(got), 20)], want[:min(len(want), 20)])
		}
	}
}

func TestSimplifyOnlyChangesRounding(t *testing.T) {
	m := models["tiny segments"](t)
	rapid.Check(t, func(t *rapid.T) {
		pool := []plan.Node{drawNode(t, 2), drawNode(t, 1), drawNode(t, 0), plan.All{}}
		some := func() []plan.Node { return rapid.SliceOfN(rapid.SampledFrom(pool), 0, 2).Draw(t, "clauses") }
		for range rapid.IntRange(1, 3).Draw(t, "bools") {
			pool = append(pool, &plan.Bool{
				Must: some(), Filter: some(), Should: append(some(), some()...), MinShould: rapid.IntRange(0, 2).Draw(t, "min"),
				MustNot: rapid.SampledFrom([][]plan.Node{nil, nil, some()}).Draw(t, "excluded"),
			})
		}
		node := pool[len(pool)-1]
		written, simple := node.String(), plan.Simplify(node)
		if s, changed := simple.(*plan.Simplified); changed {
			simple = s.Simple
		}
		got := m.scores(simple, 1)
		for doc, want := range m.scores(node, 1) {
			if math.Abs(float64(got[doc]-want)) > 1e-4*math.Abs(float64(want)) {
				t.Fatalf("%v becomes %v, and document %d scores %v, not %v", node, simple, doc, got[doc], want)
			}
		}
		if node.String() != written {
			t.Fatalf("%s has been changed to %v", written, node)
		}
	})
}

func TestBoostingEqualsPlainScoring(t *testing.T) {
	for _, name := range []string{"tiny segments", "most deleted"} {
		m := models[name](t)
		rapid.Check(t, func(t *rapid.T) {
			b := &plan.Boosting{Positive: drawNode(t, 1), Negative: drawNode(t, 0), Factor: rapid.SampledFrom([]float32{0, 0.3, 4}).Draw(t, "factor")}
			boost := rapid.SampledFrom([]float32{1, 0, 1.7}).Draw(t, "boost")
			scores, negative := m.scores(b.Positive, 1), m.scores(b.Negative, 1)
			for doc, score := range scores {
				factor := 1.0
				if negative[doc] != noMatch {
					factor = float64(b.Factor)
				}
				scores[doc] = scoreIf(score != noMatch, float32(float64(score)*factor*float64(boost)))
			}
			m.checkScores(t, &plan.Boost{Node: b, By: boost}, scores)
		})
	}
}

// A term that is its own synonym counts twice, and one that no document has counts for nothing.
func TestSynonymsAddUpFrequencies(t *testing.T) {
	m := models["tiny segments"](t)
	rapid.Check(t, func(t *rapid.T) {
		field, word := rapid.SampledFrom(modelFields).Draw(t, "field"), drawWord(t)
		alone := m.scores(&plan.Term{Field: field, Term: word}, 1)
		m.checkScores(t, &plan.Synonyms{Field: field, Terms: [][]byte{[]byte("absent"), word}}, alone)
		for _, hit := range m.ranked(&plan.Synonyms{Field: field, Terms: [][]byte{word, word}}, 10) {
			if once := alone[hit.Doc]; hit.Score <= once || hit.Score >= 2*once {
				t.Fatalf("%v, and the term alone scores %v", hit, once)
			}
		}
	})
}
