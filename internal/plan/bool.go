package plan

import (
	"slices"
	"strconv"
	"strings"
)

// Bool matches the documents that match all of Must and Filter, none of MustNot, and at least MinShould
// of Should. Without Must and Filter it takes at least one of Should, even if there are none.
// Its score is the sum of those of Must and Should.
type Bool struct {
	Must, Filter, Should, MustNot []Node
	MinShould                     int
}

func (b *Bool) String() string {
	text := strings.Join(slices.Concat(describe("+", b.Must), describe("-", b.MustNot), describe("", b.Should), describe("#", b.Filter)), " ")
	if b.MinShould > 0 {
		return "(" + text + ")~" + strconv.Itoa(b.MinShould)
	}
	return text
}

func describe(prefix string, nodes []Node) (texts []string) {
	for _, node := range nodes {
		if _, compound := node.(*Bool); compound {
			texts = append(texts, prefix+"("+node.String()+")")
		} else {
			texts = append(texts, prefix+node.String())
		}
	}
	return texts
}

// Children implements [Parent].
func (b *Bool) Children() []Node { return slices.Concat(b.Must, b.Should, b.Filter) }

// Weigh implements [Node].
func (b *Bool) Weigh(shard *Shard, boost float32, scored bool) Weight {
	shard.descend()
	w := shard.boolWeights.one()
	w.minShould, w.boost, w.scored = b.MinShould, boost, scored
	all := shard.weights.take(len(b.Must) + len(b.Filter) + len(b.Should) + len(b.MustNot))[:0]
	weigh := func(nodes []Node, scored bool) []Weight {
		for _, node := range nodes {
			all = append(all, node.Weigh(shard, boost, scored))
		}
		return all[len(all)-len(nodes):]
	}
	w.must, w.filter, w.mustNot = weigh(b.Must, scored), weigh(b.Filter, false), weigh(b.MustNot, false)
	if len(b.Must)+len(b.Filter) == 0 {
		w.minShould = max(w.minShould, 1)
	}
	if scored || w.minShould > 0 {
		w.should = weigh(b.Should, scored)
	} else {
		w.idle = b.Should
	}
	return shard.ascend(w)
}

type boolWeight struct {
	must, filter, should, mustNot []Weight
	idle                          []Node // optional clauses that only an explanation needs
	minShould                     int
	boost                         float32
	scored                        bool
}

// open returns the clauses of those weights that can match in a segment, with room for more.
func open(seg *Segment, weights []Weight, r role, room int) []clause {
	return appendClauses(seg.Shard.clauses.take(len(weights) + room)[:0], seg, weights, r)
}

func appendClauses(dst []clause, seg *Segment, weights []Weight, r role) []clause {
	for _, w := range weights {
		if s := w.Open(seg); s != nil {
			dst = append(dst, newClause(s, r))
		}
	}
	return dst
}

func (w *boolWeight) Open(seg *Segment) Scorer {
	if len(w.must) == 1 && len(w.filter)+len(w.should)+len(w.mustNot)+w.minShould == 0 {
		return w.must[0].Open(seg)
	}
	var few [4]clause
	excluded := appendClauses(few[:0], seg, w.mustNot, excluding)
	if slices.ContainsFunc(excluded, func(c clause) bool { return isEverything(c.Scorer) }) {
		return nil
	}
	const room = 1
	others := len(w.filter) + len(w.mustNot) + room
	clauses := open(seg, nil, required, len(w.must)+others)
	for _, must := range w.must {
		s := must.Open(seg)
		if s == nil {
			return nil
		}
		clauses = append(clauses, newClause(s, required))
	}
	should := open(seg, w.should, optional, others)
	switch {
	case len(should) < w.minShould:
		return nil
	case len(w.must)+len(w.filter) == 0 && w.minShould == 1:
		clauses = should
	case len(should) > 0:
		// The two kinds of clause are each summed and rounded first.
		if len(clauses) > 1 && w.scored {
			clauses = append(open(seg, nil, required, others+1), newClause(newSum(seg, clauses, 0), required))
		}
		role := optional
		if w.minShould > 0 {
			role = required
		}
		clauses = append(clauses, newClause(newSum(seg, should, w.minShould), role))
	}
	before := len(clauses)
	if clauses = appendClauses(clauses, seg, w.filter, filtering); len(clauses)-before < len(w.filter) {
		return nil
	}
	return newSum(seg, append(clauses, excluded...), 0)
}

func (w *boolWeight) Explain(seg *Segment, doc int) *Explanation {
	var score float32
	if w.scored {
		var matches bool
		if score, matches = scoreOf(w, seg, doc); !matches {
			return nil
		}
	} else if m := w.Open(seg); m == nil || m.Match(seg.Only(doc)).N == 0 {
		return nil
	}
	parts := append(explainEach(w.must, seg, doc), explainEach(w.should, seg, doc)...)
	for _, node := range w.idle {
		parts = append(parts, explainEach([]Weight{node.Weigh(seg.Shard, w.boost, false)}, seg, doc)...)
	}
	for _, filter := range explainEach(w.filter, seg, doc) {
		parts = append(parts, Explain(0, "match on required clause, product of:", Explain(0, "# clause"), filter))
	}
	return Explain(score, "sum of:", parts...)
}

// explainEach explains those of weights that match a document.
func explainEach(weights []Weight, seg *Segment, doc int) (explanations []*Explanation) {
	for _, w := range weights {
		if e := w.Explain(seg, doc); e != nil {
			explanations = append(explanations, e)
		}
	}
	return explanations
}
