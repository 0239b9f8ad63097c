package plan_test

import (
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
