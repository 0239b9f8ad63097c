package scoring

import (
	"fmt"

	"github.com/shardsmith/shardsmith/internal/fault"
	"github.com/shardsmith/shardsmith/internal/java"
	"github.com/shardsmith/shardsmith/internal/plan"
	"github.com/shardsmith/shardsmith/internal/script"
	"github.com/shardsmith/shardsmith/internal/window"
)

// ScriptScore matches what Query does, with the score that a script returns.
type ScriptScore struct {
	Query     plan.Node
	QueryName string
	Script    *Script
	MinScore  *float32
}

func (n *ScriptScore) String() string {
	return fmt.Sprintf("script_score (%v, script: {%v}", n.Query, n.Script)
}

// Children implements [plan.Parent].
func (n *ScriptScore) Children() []plan.Node { return []plan.Node{n.Query} }

// Weigh implements [plan.Node].
func (n *ScriptScore) Weigh(shard *plan.Shard, boost float32, scored bool) plan.Weight {
	if !scored && n.MinScore == nil {
		return n.Query.Weigh(shard, boost, false)
	}
	return &scriptWeight{n, n.Query.Weigh(shard, 1, n.Script.UsesScore()), boost}
}

type scriptWeight struct {
	*ScriptScore
	query plan.Weight
	boost float32
}

func (w *scriptWeight) Open(seg *plan.Segment) plan.Scorer {
	query := w.query.Open(seg)
	if query == nil {
		return nil
	}
	runner := w.Script.Open(seg)
	return &rescorer{
		Scorer: query, mem: seg.Scratch(), usesScore: w.Script.UsesScore(), most: unbounded, minScore: w.MinScore,
		rewrite: func(in window.Set, scores []float32) {
			for i, result := range runner.Numbers(in, scores) {
				score := float32(result)
				if !(score >= 0) {
					fault.Refuse(fault.IllegalArgument, "[script_score] gives the score %s, and scores must not be negative or NaN", java.Float(score))
				}
				scores[i] = score * w.boost
			}
		},
	}
}

func (w *scriptWeight) Explain(seg *plan.Segment, doc int) *plan.Explanation {
	query := named(w.query.Explain(seg, doc), w.QueryName)
	if query == nil {
		return nil
	}
	unboosted := scriptWeight{&ScriptScore{Script: w.Script}, w.query, 1}
	score := unboosted.Open(seg).Score(seg.Only(doc), 0).Scores[0]
	e := plan.Explain(score, fmt.Sprintf("script score function, computed with script:\"%v\"", w.Script))
	if w.Script.UsesScore() {
		e.Details = append(e.Details, plan.Explain(query.Value, "_score: ", query))
	}
	if w.boost != 1 {
		e = plan.Explain(w.boost*score, "Boosted score, product of:", plan.Explain(w.boost, "boost"), e)
	}
	return atLeast(w.MinScore, w, seg, doc, e)
}

// ScriptFilter matches the documents for which a script returns true, with the score 1.
type ScriptFilter struct{ Script *Script }

func (n *ScriptFilter) String() string { return fmt.Sprintf("ScriptQuery(%v)", n.Script) }

// Weigh implements [plan.Node].
func (n *ScriptFilter) Weigh(shard *plan.Shard, boost float32, _ bool) plan.Weight {
	return shard.ConstantWeight(n, boost, func(seg *plan.Segment) plan.Matcher { return scriptMatcher{n.Script.Open(seg)} })
}

type scriptMatcher struct{ *Runner }

func (m scriptMatcher) Cost() int                     { return m.seg.Docs() }
func (scriptMatcher) Next(w int) int                  { return w }
func (scriptMatcher) Narrow(in window.Set) window.Set { return in }

func (m scriptMatcher) Match(in window.Set) window.Set {
	mem := m.seg.Scratch()
	kept, n := window.Make[uint16](mem, in.N), 0
	inParts(in, mem, func(part window.Set, _, _ int) {
		docs := mem.List(part)
		for i, matches := range m.run(part, nil, script.Bool, nil) {
			kept[n] = docs[i]
			n += int(matches)
		}
	})
	return in.OfList(kept[:n])
}

// ScriptFunction is the [Function] whose value a script returns.
type ScriptFunction struct{ *Script }

func (f ScriptFunction) open(seg *plan.Segment) evaluator {
	runner := f.Open(seg)
	return evaluator{most: infinity, values: func(in window.Set, scores []float32) []float64 {
		results := runner.Numbers(in, scores)
		for _, result := range results {
			if result < 0 {
				fault.Refuse(fault.IllegalArgument, "[script_score] gives %s, and must not be negative", java.Double(result))
			}
		}
		return results
	}}
}

func (f ScriptFunction) explain(c explained) *plan.Explanation {
	description := fmt.Sprintf("script score function%s, computed with script:\"%v\"", inParentheses(c.name), f.Script)
	return plan.Explain(c.value, description, plan.Explain(c.query.Value, "_score: ", c.query))
}
