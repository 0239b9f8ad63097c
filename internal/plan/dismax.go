package plan

import (
	"math"
	"strings"

	"github.com/shardsmith/shardsmith/internal/java"
	"github.com/shardsmith/shardsmith/internal/window"
)

// DisMax matches what any of Nodes does. Its score is the best of theirs, plus TieBreaker times the rest.
type DisMax struct {
	Nodes []Node
	// TieBreaker is from 0 to 1.
	TieBreaker float32
}

func (d *DisMax) String() string {
	text := "(" + strings.Join(describe("", d.Nodes), " | ") + ")"
	if d.TieBreaker != 0 {
		text += "~" + java.Float(d.TieBreaker)
	}
	return text
}

// Children implements [Parent].
func (d *DisMax) Children() []Node { return d.Nodes }

// Weigh implements [Node].
func (d *DisMax) Weigh(shard *Shard, boost float32, scored bool) Weight {
	shard.descend()
	w := &disMaxWeight{make([]Weight, len(d.Nodes)), d.TieBreaker}
	for i, node := range d.Nodes {
		w.parts[i] = node.Weigh(shard, boost, scored)
	}
	return shard.ascend(w)
}

type disMaxWeight struct {
	parts      []Weight
	tieBreaker float32
}

func (w *disMaxWeight) Open(seg *Segment) Scorer {
	switch all := open(seg, w.parts, optional, 0); len(all) {
	case 0:
		return nil
	case 1:
		return all[0].Scorer
	default:
		d := &disMax{tieBreaker: float64(w.tieBreaker)}
		d.init(seg, all, 1)
		return d.wrap(d)
	}
}

func (w *disMaxWeight) Explain(seg *Segment, doc int) *Explanation {
	parts := explainEach(w.parts, seg, doc)
	if len(parts) == 0 {
		return nil
	}
	var b blend
	for _, part := range parts {
		b.add(part.Value)
	}
	description := "max of:"
	if w.tieBreaker != 0 {
		description = "max plus " + java.Float(w.tieBreaker) + " times others of:"
	}
	return Explain(b.score(float64(w.tieBreaker)), description, parts...)
}

// blend is the best of some scores, and the sum of the others.
type blend struct{ best, others float64 }

func (b *blend) add(score float32) {
	b.best, b.others = max(b.best, float64(score)), b.others+min(b.best, float64(score))
}

func (b *blend) score(tieBreaker float64) float32 {
	return float32(b.best + float64(b.others*tieBreaker))
}

type disMax struct {
	clauses
	tieBreaker float64
	total      float64 // of the clauses' bounds
}

func (d *disMax) Bound(w int) float32 {
	var b blend
	for i := range d.optional {
		bound := min(d.optional[i].Bound(w), math.MaxFloat32)
		d.optional[i].bound = float64(bound)
		b.add(bound)
	}
	d.total = b.best + b.others
	return b.score(d.tieBreaker)
}

func (d *disMax) Score(in window.Set, floor float32) Hits {
	if d.Bound(int(in.Window)) < floor {
		return Hits{}
	}
	// A document that reaches the floor is among the hits of its best clause.
	need := needed(floor) - d.tieBreaker*d.total*(1+1.0/(1<<40))
	floorFor := func(c *clause) float32 { return floorOf(need + d.tieBreaker*c.bound) }
	docs := d.mem.List(d.mem.Union(in.Span, len(d.optional), func(i int) window.Set {
		if c := &d.optional[i]; floorFor(c) > 0 {
			return in.OfList(c.Score(in, floorFor(c)).Docs)
		}
		return narrow(d.optional[i].Scorer, in)
	}))
	if len(docs) == 0 {
		return Hits{}
	}
	blends, matched := window.Zeroes[blend](d.mem, len(docs)), window.Zeroes[bool](d.mem, len(docs))
	for i, mark := 0, d.mem.Mark(); i < len(d.optional); i++ {
		hits := d.optional[i].Score(in.OfList(docs), 0)
		for j, index := range hits.indexesIn(docs, d.mem) {
			blends[index].add(hits.Scores[j])
			matched[index] = true
		}
		d.mem.Release(mark)
	}
	hits, n := Hits{window.Make[uint16](d.mem, len(docs)), window.Make[float32](d.mem, len(docs))}, 0
	for i, doc := range docs {
		if hits.Docs[n], hits.Scores[n] = doc, blends[i].score(d.tieBreaker); matched[i] {
			n++
		}
	}
	return Hits{hits.Docs[:n], hits.Scores[:n]}
}
