package filter

import (
	"fmt"
	"math"

	"github.com/shardsmith/shardsmith/internal/plan"
	"github.com/shardsmith/shardsmith/internal/window"
)

// ScoreMode is how the scores of nested documents make that of their parent.
type ScoreMode uint8

// The score modes.
const (
	Average ScoreMode = iota
	Sum
	Least
	Most
	Zero
)

// Nested matches the documents of the nested path Scope, or the roots, that hold a document of Path that
// matches Child.
type Nested struct {
	Scope, Path string
	Child       plan.Node
	Mode        ScoreMode
	// Explained is Child in the shape that explanations show.
	Explained plan.Node
}

// Children implements [plan.Parent].
func (n *Nested) Children() []plan.Node { return []plan.Node{n.Child} }

func (n *Nested) String() string { return fmt.Sprintf("ToParentBlockJoinQuery (%v)", n.Explained) }

// Weigh implements [plan.Node].
func (n *Nested) Weigh(shard *plan.Shard, boost float32, scored bool) plan.Weight {
	w := &nestedWeight{Nested: n, mode: n.Mode, boost: boost, scored: scored}
	if !scored {
		w.mode = Zero
	}
	w.child = n.Child.Weigh(shard, boost, w.mode != Zero)
	return w
}

type nestedWeight struct {
	*Nested
	mode             ScoreMode
	boost            float32
	scored           bool
	child, explainer plan.Weight
}

func (w *nestedWeight) Open(seg *plan.Segment) plan.Scorer {
	if j := w.open(seg); j != nil {
		return j
	}
	return nil
}

func (w *nestedWeight) open(seg *plan.Segment) *join {
	child := w.child.Open(seg)
	if child == nil {
		return nil
	}
	return &join{child, LevelOf(seg, w.Scope), LevelOf(seg, w.Path), w.mode, seg.Scratch()}
}

func (w *nestedWeight) Explain(seg *plan.Segment, doc int) *plan.Explanation {
	j := w.open(seg)
	if j == nil {
		return nil
	}
	hits := j.Score(seg.Only(doc), 0)
	if len(hits.Docs) == 0 {
		return nil
	}
	if w.explainer == nil && w.mode == Zero {
		w.explainer = plan.Simplify(&plan.Constant{Node: w.Explained}).Weigh(seg.Shard, 0, w.scored)
	} else if w.explainer == nil {
		w.explainer = w.Explained.Weigh(seg.Shard, w.boost, true)
	}
	var shown *plan.Explanation
	score, matches := hits.Scores[0], 0
	for children := range j.parents.Children(seg.Only(doc), j.children, j.mem) {
		for _, child := range j.mem.List(children) {
			if e := w.explainer.Explain(seg, children.Base()+int(child)); e != nil {
				if matches++; shown == nil || w.mode == Least && e.Value < shown.Value || w.mode != Least && e.Value > shown.Value {
					shown = e
				}
			}
		}
	}
	return plan.Explain(score, fmt.Sprintf("Score based on %d child docs in range from %d to %d, using score mode %s",
		matches, seg.Base+j.parents.Start(doc), seg.Base+doc-1, [...]string{"Avg", "Total", "Min", "Max", "None"}[w.mode]), shown)
}

// join is the scorer of [Nested].
type join struct {
	child             plan.Scorer
	parents, children *Level
	mode              ScoreMode
	mem               *window.Scratch
}

// firstWindow returns where the documents start that those of a window hold.
func (j *join) firstWindow(w int) int {
	return j.parents.Start(min(w*window.Size, j.parents.docs)) / window.Size
}

func (j *join) Cost() int { return min(j.child.Cost(), j.parents.Len()) }

func (j *join) Next(w int) int { return max(w, j.child.Next(j.firstWindow(w))) }

// Narrow makes the scorer [plan.Costly], so that only the children of likely parents are looked at.
func (j *join) Narrow(in window.Set) window.Set { return in }

func (j *join) Match(in window.Set) window.Set {
	in = j.mem.And(in, j.parents.In(in.Span))
	var holders *window.Bits
	for children := range j.parents.Children(in, j.children, j.mem) {
		matches := j.child.Match(children)
		if matches.N == 0 {
			continue
		}
		if holders == nil {
			holders = j.mem.NewBits(in.Span)
		}
		if matches.Window < in.Window {
			holders.Add(uint16(firstOf(in)))
		} else {
			j.parents.addHolders(holders, matches, j.mem)
		}
	}
	if holders == nil {
		return in.Empty()
	}
	return in.OfBits(holders)
}

func (j *join) Bound(w int) (bound float32) {
	for from := j.firstWindow(w); from <= w && j.mode != Zero; from++ {
		bound = max(bound, j.child.Bound(from))
	}
	if j.mode == Sum && bound > 0 {
		return float32(math.Inf(1))
	}
	return bound
}

func (j *join) Score(in window.Set, floor float32) plan.Hits {
	if j.mode == Zero {
		docs := j.mem.List(j.Match(in))
		return plan.Hits{Docs: docs, Scores: window.Zeroes[float32](j.mem, len(docs))}
	}
	if j.mode != Most {
		floor = 0
	}
	in = j.mem.And(in, j.parents.In(in.Span))
	hits := plan.Hits{Docs: window.Make[uint16](j.mem, in.N)[:0], Scores: window.Make[float32](j.mem, in.N)[:0]}
	parent, count, score := -1, 0, 0.0
	flush := func() {
		if j.mode == Average {
			score /= float64(count)
		}
		if count > 0 {
			hits.Docs, hits.Scores = append(hits.Docs, uint16(parent)), append(hits.Scores, float32(score))
		}
	}
	for children := range j.parents.Children(in, j.children, j.mem) {
		found, base := j.child.Score(children, floor), children.Base()
		for i, child := range found.Docs {
			switch doc, own := base+int(child), float64(found.Scores[i]); {
			case doc > parent:
				flush()
				parent, count, score = j.parents.Parent(doc), 0, own
			case j.mode == Least:
				score = min(score, own)
			case j.mode == Most:
				score = max(score, own)
			default:
				score += own
			}
			count++
		}
	}
	flush()
	return hits
}
