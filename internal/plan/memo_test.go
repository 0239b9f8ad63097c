package plan_test

import (
	"fmt"
	"math"
	"slices"
	"testing"

	"pgregory.net/rapid"

	"github.com/shardsmith/shardsmith/internal/plan"
)

// Without memos, the work on these trees would double with each level.
func TestDeepTreesEqualPlainScoring(t *testing.T) {
	for name, depth := range map[string]int{"tiny segments": 48, "one segment": 8} {
		m := models[name](t)
		rapid.Check(t, func(t *rapid.T) { checkRank(t, m, drawChain(t, depth)) })
	}
}

func drawChain(t *rapid.T, depth int) plan.Node {
	node := drawNode(t, 1)
	for range depth {
		a, b := drawNode(t, 0), drawNode(t, 0)
		node = rapid.SampledFrom([]plan.Node{
			&plan.DisMax{Nodes: []plan.Node{node, a}, TieBreaker: 0.25},
			&plan.Bool{Should: []plan.Node{node, a}},
			&plan.Bool{Must: []plan.Node{node}, Should: []plan.Node{a}},
			&plan.Bool{Should: []plan.Node{node, a, b}, MinShould: 2},
			&plan.Bool{Must: []plan.Node{a}, MustNot: []plan.Node{node}},
		}).Draw(t, "level")
	}
	return node
}

func word(i int) plan.Node { return &plan.Term{Field: "full", Term: fmt.Appendf(nil, "w%d", 2+i%40)} }

// chains has functions that put a node into a compound with a word.
var chains = map[string]func(node, word plan.Node) plan.Node{
	"or":      func(n, w plan.Node) plan.Node { return &plan.Bool{Should: []plan.Node{n, w}} },
	"quota":   func(n, w plan.Node) plan.Node { return &plan.Bool{Should: []plan.Node{n, w, plan.All{}}, MinShould: 2} },
	"must":    func(n, w plan.Node) plan.Node { return &plan.Bool{Must: []plan.Node{n}, Should: []plan.Node{w}} },
	"dis_max": func(n, w plan.Node) plan.Node { return &plan.DisMax{Nodes: []plan.Node{n, w}, TieBreaker: 0.5} },
}

func chain(name string, depth int) plan.Node {
	node := word(0)
	for i := range depth {
		node = chains[name](node, word(i+1))
	}
	return node
}

func TestDeepTrees(t *testing.T) {
	m := models["one segment"](t)
	for name := range chains {
		node, shard := chain(name, 60), m.Shard()
		hits, _ := shard.Rank(node.Weigh(shard, 1, true), plan.Ranking{Size: 1, CountTo: math.MaxInt})
		if want := slices.Max(m.scores(node, 1)); hits[0].Score != want {
			t.Errorf("%s: the best score is %v, want %v", name, hits[0].Score, want)
		}
	}
}

func BenchmarkDeepTrees(b *testing.B) {
	m := models["two windows"](b)
	for name := range chains {
		for _, depth := range []int{2, 5, 8, 60} {
			node := chain(name, depth)
			b.Run(fmt.Sprint(name, "/", depth), func(b *testing.B) {
				for b.Loop() {
					shard := m.Shard()
					shard.Rank(node.Weigh(shard, 1, true), plan.Ranking{Size: 10})
					shard.Close()
				}
			})
		}
	}
}
