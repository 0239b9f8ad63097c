package plan

import (
	"slices"

	"github.com/shardsmith/shardsmith/internal/window"
)

// A compound asks its clauses about a document several times: to find candidates, and to score them.
// So that this does not multiply from level to level, some levels of a deep tree remember their answers.
const (
	firstMemoDepth = 6 // below the compounds of most queries, since nothing is skipped under a memo
	memoSpacing    = 3
)

// descend begins the weighing of a compound, and ascend ends it.
func (s *Shard) descend() { s.depth++ }

func (s *Shard) ascend(compound Weight) Weight {
	if s.depth--; s.depth+1 >= firstMemoDepth && (s.depth+1)%memoSpacing == 0 {
		return memoWeight{compound}
	}
	return compound
}

type memoWeight struct{ Weight }

func (w memoWeight) Open(seg *Segment) Scorer {
	inner := w.Weight.Open(seg)
	if inner == nil {
		return nil
	}
	m := &memo{Scorer: inner, shard: seg.Shard, bounded: -1}
	if isCostly(inner) {
		return &costlyScorer{m, m.narrow}
	}
	return m
}

// memo asks a scorer each kind of question at most once about each document of the present window.
type memo struct {
	Scorer
	shard                     *Shard
	bounded                   int
	bound                     float32
	narrowed, matched, scored answers
}

func (m *memo) Bound(w int) float32 {
	if w != m.bounded {
		m.bounded, m.bound = w, m.Scorer.Bound(w)
	}
	return m.bound
}

func (m *memo) Match(in window.Set) window.Set  { return m.filter(&m.matched, in, match) }
func (m *memo) narrow(in window.Set) window.Set { return m.filter(&m.narrowed, in, narrow) }

func (m *memo) filter(known *answers, in window.Set, test func(Matcher, window.Set) window.Set) window.Set {
	return in.OfList(known.about(in, m.shard, func(unknown window.Set) Hits {
		return uniformHits(test(m.Scorer, unknown), 0, &m.shard.Scratch)
	}).Docs)
}

func (m *memo) Score(in window.Set, _ float32) Hits {
	return m.scored.about(in, m.shard, func(unknown window.Set) Hits { return m.Scorer.Score(unknown, 0) })
}

// answers has the documents of one window that have been asked about, in order, and a score for each.
type answers struct {
	base   int
	docs   []uint16
	scores []float32
}

const notAHit = -1

// about returns the hits among the candidates. It calls ask with those that it does not know.
func (a *answers) about(in window.Set, shard *Shard, ask func(unknown window.Set) Hits) Hits {
	shard.CheckContext()
	if a.base != in.Base() {
		*a = answers{in.Base(), a.docs[:0], a.scores[:0]}
	}
	mem := &shard.Scratch
	mark := mem.Mark()
	from, to := in.Clip(a.docs)
	if unknown := mem.AndNot(in, in.OfList(a.docs[from:to])); unknown.N > 0 {
		a.learn(mem.List(unknown), ask(unknown))
	}
	mem.Release(mark)
	hits := Hits{window.Make[uint16](mem, in.N)[:0], window.Make[float32](mem, in.N)[:0]}
	defer mem.Release(mem.Mark())
	docs, indexes := mem.Locate(mem.List(in), a.docs)
	for i, index := range indexes {
		if score := a.scores[index]; score != notAHit {
			hits.Docs, hits.Scores = append(hits.Docs, docs[i]), append(hits.Scores, score)
		}
	}
	return hits
}

// learn merges in new documents, of which some are hits.
func (a *answers) learn(docs []uint16, hits Hits) {
	old, hit := len(a.docs)-1, len(hits.Docs)-1
	a.docs = append(a.docs, docs...)
	a.scores = slices.Grow(a.scores, len(docs))[:len(a.docs)]
	for i, doc := range slices.Backward(docs) {
		for ; old >= 0 && a.docs[old] > doc; old-- {
			a.docs[old+i+1], a.scores[old+i+1] = a.docs[old], a.scores[old]
		}
		score := float32(notAHit)
		if hit >= 0 && hits.Docs[hit] == doc {
			score = hits.Scores[hit]
			hit--
		}
		a.docs[old+i+1], a.scores[old+i+1] = doc, score
	}
}
