package plan

import (
	"slices"

	"github.com/shardsmith/shardsmith/internal/fault"
	"github.com/shardsmith/shardsmith/internal/postings"
	"github.com/shardsmith/shardsmith/internal/window"
	"github.com/shardsmith/shardsmith/segment"
)

// Term matches the documents that have a term, and scores them with BM25.
type Term struct {
	Field string
	Term  []byte
	// Docs, unless it is 0, replaces the number of the shard's documents that have the term.
	Docs int
}

func (t *Term) String() string { return t.Field + ":" + string(t.Term) }

// Weigh implements [Node].
func (t *Term) Weigh(shard *Shard, boost float32, scored bool) Weight {
	w := shard.termWeights.one()
	w.node, w.field, w.boost, w.scored = t, shard.field(t.Field), boost, scored
	if !scored { // so no statistics are needed, and a segment is asked only if it comes to that
		return w
	}
	if w.lists, w.docs = shard.find(w.field, t.Term); t.Docs > 0 {
		if shard.Corpus != nil {
			fault.Refuse(fault.IllegalArgument, "[dfs_query_then_fetch] cannot score fuzzy or cross_fields queries on several shards")
		}
		w.docs = t.Docs
	}
	w.rarity = w.field.rarity(w.docs)
	return w
}

// LookUpCount returns the number of a node's matches if dictionaries have it: for one term, in segments that hide no document.
func LookUpCount(node Node, views []View) (count int, known bool) {
	if constant, ok := node.(*Constant); ok {
		node = constant.Node
	}
	t, isTerm := node.(*Term)
	if !isTerm || slices.ContainsFunc(views, func(v View) bool { return v.Live != nil }) {
		return 0, false
	}
	for i := range views {
		views[i].Guard(func() {
			if part := views[i].Field(t.Field); part != nil {
				count += part.Terms().Find(t.Term).Docs
			}
		})
	}
	return count, true
}

type termWeight struct {
	node          *Term
	field         *field
	lists         []postings.List
	docs          int
	boost, rarity float32
	scored        bool
}

func (w *termWeight) Open(seg *Segment) Scorer {
	var list *postings.List
	if w.scored {
		list = &w.lists[seg.Index]
	} else if part := w.field.parts[seg.Index]; part != nil {
		list = seg.Shard.lists.one()
		*list = part.Terms().Find(w.node.Term)
	}
	if list == nil || list.Docs == 0 {
		return nil
	}
	t := seg.Shard.termScorers.one()
	t.mem, t.docs, t.hasFreqs = seg.Scratch(), list.Docs, list.Detail >= segment.Freqs
	if seg.Shard.start(&t.cursor, list); w.scored {
		t.bm25 = w.field.bm25(seg, w.boost, w.rarity)
	}
	return t
}

func (w *termWeight) Explain(seg *Segment, doc int) *Explanation {
	t, ok := w.Open(seg).(*termScorer)
	if !ok || t.Match(seg.Only(doc)).N == 0 {
		return nil
	}
	const freqName = "freq, occurrences of term within document"
	freq := uint32(1)
	// Without scores the server reads no frequencies, but that of a lone document is in its dictionary.
	if t.hasFreqs && (w.scored || t.docs == 1) {
		freq = t.cursor.Freq(t.cursor.Postings(seg.Only(doc).List(), t.mem)[0])
	}
	if !w.scored {
		return explainUnscored(w.node, doc, 0, Explain(float32(freq), freqName))
	}
	return w.field.explain(w.node, seg, doc, w.boost, w.field.explainRarity(w.docs), Explain(float32(freq), freqName))
}

type termScorer struct {
	cursor postings.Cursor
	bm25
	mem      *window.Scratch
	docs     int
	hasFreqs bool
}

func (t *termScorer) Cost() int      { return t.docs }
func (t *termScorer) Next(w int) int { return t.cursor.Seek(w) }

func (t *termScorer) Match(in window.Set) window.Set {
	if t.cursor.Seek(int(in.Window)) != int(in.Window) {
		return in.Empty()
	}
	return t.mem.And(in, t.cursor.Set(in.Span))
}

func (t *termScorer) Bound(w int) float32 {
	switch {
	case t.cursor.Seek(w) != w:
		return 0
	case !t.hasFreqs && t.lengths == nil:
		return t.score(t.yields[1])
	}
	return t.bound(t.cursor.Level())
}

func (t *termScorer) Score(in window.Set, floor float32) Hits {
	if t.cursor.Seek(int(in.Window)) != int(in.Window) {
		return Hits{}
	}
	if t.hasFreqs {
		docs, found := t.cursor.Find(in, t.leastLevel(floor), t.mem)
		if len(docs) == 0 {
			return Hits{}
		}
		return t.hits(docs, t.cursor.Impacts(docs, found, t.lengthsIn(in.Span), t.yields, t.mem), floor, t.mem)
	}
	if t.lengths == nil {
		if score := t.score(t.yields[1]); score >= floor {
			return uniformHits(t.Match(in), score, t.mem)
		}
		return Hits{}
	}
	docs, lengths := t.mem.List(t.Match(in)), t.lengthsIn(in.Span)
	impacts := window.Make[float32](t.mem, len(docs))
	for i, doc := range docs {
		impacts[i] = t.yields[lengths[doc]]
	}
	return t.hits(docs, impacts, floor, t.mem)
}
