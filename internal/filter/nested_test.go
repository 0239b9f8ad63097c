package filter_test

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/shardsmith/shardsmith/internal/filter"
	"github.com/shardsmith/shardsmith/internal/plan"
	"github.com/shardsmith/shardsmith/internal/searchtest"
)

// families has two nested levels and a sibling. One root's objects fill more than a window.
func families(t searchtest.Failer) *searchtest.Index {
	random := rand.New(rand.NewPCG(1, 2))
	objects := func(n int, rest func() string) string {
		list := make([]string, n)
		for i := range list {
			list[i] = fmt.Sprintf(`{"t":"%s"%s}`, strings.Repeat("x ", random.IntN(3))+strings.Repeat("y ", 1+random.IntN(2)), rest())
		}
		return "[" + strings.Join(list, ",") + "]"
	}
	leaf := func() string { return "" }
	docs := make([]string, 5000)
	for i := range docs {
		count := random.IntN(4)
		if i == 3000 {
			count = 50_000
		}
		docs[i] = `{"a":` + objects(count, func() string { return `,"b":` + objects(random.IntN(4), leaf) }) + `,"c":` + objects(random.IntN(2), leaf) + "}"
	}
	const text = `"type":"nested","properties":{"t":{"type":"text"}`
	return searchtest.Build(t, searchtest.Of(`{"settings":{"mapping.nested_objects.limit":200000},"mappings":{"properties":{
		"a":{`+text+`,"b":{`+text+`}}}},"c":{`+text+`}}}}}`, docs...), searchtest.Options{Deleted: func(doc int) bool { return doc%9 == 1 }})
}

// scoresOf returns the score of each document, or -1.
func scoresOf(seg *plan.Segment, node plan.Node) []float32 {
	scores, scorer := slices.Repeat([]float32{-1}, seg.Docs()), node.Weigh(seg.Shard, 1, true).Open(seg)
	for w := 0; w<<16 < seg.Docs(); w++ {
		hits := scorer.Score(seg.Span(w).All(), 0)
		for i, doc := range hits.Docs {
			scores[w<<16+int(doc)] = hits.Scores[i]
		}
	}
	return scores
}

func TestNestedAgreesWithWalkingEachFamily(t *testing.T) {
	shard := families(t).Shard()
	seg, mem := &shard.Segments[0], &shard.Scratch
	paths := make([]string, seg.Docs())
	for _, path := range []string{"a", "a.b", "c"} {
		for doc, score := range scoresOf(seg, &plan.Term{Field: "_nested_path", Term: []byte(path)}) {
			if score >= 0 {
				paths[doc] = path
			}
		}
	}
	rapid.Check(t, func(t *rapid.T) {
		defer mem.Release(mem.Mark())
		levels := rapid.SampledFrom([][2]string{{"", "a"}, {"", "a.b"}, {"a", "a.b"}, {"", "c"}}).Draw(t, "levels")
		node := &filter.Nested{
			Scope: levels[0], Path: levels[1], Mode: filter.ScoreMode(rapid.IntRange(0, 4).Draw(t, "mode")),
			Child: rapid.SampledFrom([]plan.Node{&plan.Term{Field: levels[1] + ".t", Term: []byte("x")}, plan.All{}}).Draw(t, "child"),
		}
		want := map[int]float32{}
		var found []float32
		sum := 0.0
		for doc, score := range scoresOf(seg, node.Child) {
			if paths[doc] == node.Path && score >= 0 {
				found, sum = append(found, score), sum+float64(score)
			} else if paths[doc] == node.Scope && len(found) > 0 {
				want[doc] = [...]float32{float32(sum / float64(len(found))), float32(sum), slices.Min(found), slices.Max(found), 0}[node.Mode]
				found, sum = found[:0], 0
			}
		}
		scorer := node.Weigh(shard, 1, true).Open(seg)
		for range 4 {
			in := drawCandidates(t, seg)
			docs := slices.DeleteFunc(slices.Clone(mem.List(in)), func(doc uint16) bool {
				_, matches := want[in.Base()+int(doc)]
				return !matches
			})
			if in.N == 0 {
				continue
			}
			hits, w := scorer.Score(in, 0), int(in.Window)
			if !slices.Equal(mem.List(scorer.Match(in)), docs) || !slices.Equal(hits.Docs, docs) || len(docs) > 0 && scorer.Next(w) != w {
				t.Fatalf("%d hits and %d matches, want %d", len(hits.Docs), scorer.Match(in).N, len(docs))
			}
			for i, doc := range docs {
				if score := hits.Scores[i]; score != want[in.Base()+int(doc)] || score > scorer.Bound(w) {
					t.Fatalf("%d scores %v, want %v within %v", doc, score, want[in.Base()+int(doc)], scorer.Bound(w))
				}
			}
		}
	})
}
