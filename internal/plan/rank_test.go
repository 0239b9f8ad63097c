package plan_test

import (
	"cmp"
	"context"
	"errors"
	"math"
	"slices"
	"testing"

	"pgregory.net/rapid"

	"github.com/shardsmith/shardsmith/internal/fault"
	"github.com/shardsmith/shardsmith/internal/plan"
	"github.com/shardsmith/shardsmith/internal/searchtest"
	"github.com/shardsmith/shardsmith/internal/window"
)

var models = map[string]func(searchtest.Failer) *model{
	"tiny segments": newModel(300, 9, 20),
	"one segment":   newModel(6000, 1, 0),
	"most deleted":  newModel(9000, 2, 70),
	"two windows":   newModel(140000, 2, 10),
}

func TestRankEqualsPlainScoring(t *testing.T) {
	for name, build := range models {
		t.Run(name, func(t *testing.T) { checkModel(t, build(t)) })
	}
}

func checkModel(t *testing.T, m *model) {
	depth := 3
	if len(m.docs) > window.Size {
		depth = 1
	}
	rapid.Check(t, func(t *rapid.T) {
		node := drawNode(t, rapid.IntRange(0, depth).Draw(t, "depth"))
		t.Log(node)
		checkRank(t, m, node)
	})
}

func checkRank(t *rapid.T, m *model, node plan.Node) {
	var all []plan.Hit
	var docs []int
	for doc, score := range m.scores(node, 1) {
		if score != noMatch && !m.deleted(doc) {
			all, docs = append(all, plan.Hit{Doc: doc, Score: score}), append(docs, doc)
		}
	}
	slices.SortStableFunc(all, func(a, b plan.Hit) int { return cmp.Compare(b.Score, a.Score) })
	shard := m.Shard()
	defer shard.Close()
	for _, size := range []int{0, 1, 10, 100, 3000} {
		r, want := plan.Ranking{Size: size, CountTo: rapid.SampledFrom([]int{0, 50, math.MaxInt}).Draw(t, "count")}, all
		if len(all) > 0 && rapid.IntRange(0, 3).Draw(t, "pages") == 3 {
			skipped := rapid.IntRange(0, len(all)-1).Draw(t, "after")
			r.After, want = &all[skipped], all[skipped+1:]
		}
		var matches []int
		if rapid.IntRange(0, 3).Draw(t, "matches") == 3 {
			r.Matches = func(seg *plan.Segment, set window.Set) {
				for _, doc := range seg.Scratch().List(set) {
					matches = append(matches, seg.Base+set.Base()+int(doc))
				}
			}
		}
		got, total := shard.Rank(node.Weigh(shard, 1, size > 0), r)
		if want = want[:min(size, len(want))]; !slices.Equal(got, want) {
			t.Fatalf("%+v gives\n%.300v, want\n%.300v", r, got[:min(len(got), 20)], want[:min(len(want), 20)])
		}
		if r.CountTo > 0 && total != len(all) && (total <= r.CountTo || total > len(all)) {
			t.Fatalf("%+v counts %d of %d", r, total, len(all))
		}
		if r.Matches != nil && !slices.Equal(matches, docs) {
			t.Fatalf("%+v gives other matches", r)
		}
	}
	if len(all) > 0 {
		hit := all[len(all)/2]
		seg := shard.Find(hit.Doc)
		if e := node.Weigh(shard, 1, true).Explain(seg, hit.Doc-seg.Base); e == nil || e.Value != hit.Score {
			t.Fatalf("%v is explained as %+v", hit, e)
		}
	}
}

func TestSloppyPhrases(t *testing.T) {
	for _, c := range []struct {
		text, phrase string
		slop         int
		freq         float32
	}{
		{"a b", "ab", 1, 1},
		{"a x b", "ab", 1, 0.5},
		{"a x x b", "ab", 1, 0},
		{"b a", "ab", 1, 0},
		{"b a", "ab", 2, 1 / float32(3)},
		{"a a a b", "ab", 3, 1},
		{"a b x x x a x b", "ab", 1, 1.5},
		{"a", "aa", 5, 0},
		{"a x a", "aa", 1, 0.5},
		{"a b x a", "aba", 1, 0.5},
		{"a b", "aba", 9, 0},
	} {
		shard := searchtest.Build(t, searchtest.Of("", `{"f": "`+c.text+`"}`), searchtest.Options{}).Shard()
		p := &plan.Phrase{Field: "f", Slop: c.slop}
		for i := range c.phrase {
			p.Words = append(p.Words, plan.Word{Position: i, Terms: [][]byte{{c.phrase[i]}}})
		}
		freq := float32(0)
		if e := p.Weigh(shard, 1, true).Explain(&shard.Segments[0], 0); e != nil {
			freq = e.Details[0].Details[1].Details[0].Value
		}
		if freq != c.freq {
			t.Errorf("%v occurs %v times in %q, want %v", p, freq, c.text, c.freq)
		}
	}
}

func TestRankEndsWithItsContext(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	shard := plan.NewShard(ctx, models["tiny segments"](t).Shards[0], nil)
	err := fault.Try(func() { shard.Rank(plan.All{}.Weigh(shard, 1, true), plan.Ranking{Size: 1}) })
	if !errors.Is(err, context.Canceled) {
		t.Errorf("got %v", err)
	}
}
