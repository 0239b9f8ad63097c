package plan

import (
	"strings"

	"github.com/shardsmith/shardsmith/internal/java"
	"github.com/shardsmith/shardsmith/internal/window"
)

// Synonyms matches the documents that have any of several terms, and scores them as if those were one,
// which is as rare as the most common of them.
type Synonyms struct {
	Field string
	Terms [][]byte
}

// Children implements [Parent].
func (s *Synonyms) Children() []Node {
	nodes := make([]Node, len(s.Terms))
	for i, term := range s.Terms {
		nodes[i] = &Term{Field: s.Field, Term: term}
	}
	return nodes
}

func (s *Synonyms) String() string {
	return "Synonym(" + strings.Join(describe("", s.Children()), " ") + ")"
}

// Weigh implements [Node].
func (s *Synonyms) Weigh(shard *Shard, boost float32, scored bool) Weight {
	terms := s.Children()
	if !scored {
		return (&Bool{Should: terms}).Weigh(shard, boost, false)
	}
	w := &synonymsWeight{node: s, field: shard.field(s.Field), boost: boost}
	for _, term := range terms {
		part := term.Weigh(shard, 1, scored).(*termWeight)
		w.terms, w.docs = append(w.terms, part), max(w.docs, part.docs)
	}
	return w
}

type synonymsWeight struct {
	node  *Synonyms
	field *field
	terms []*termWeight
	docs  int
	boost float32
}

func (w *synonymsWeight) Open(seg *Segment) Scorer {
	s := &synonymsScorer{mem: seg.Scratch()}
	for _, term := range w.terms {
		if scorer, occurs := term.Open(seg).(*termScorer); occurs {
			s.terms = append(s.terms, scorer)
		}
	}
	if len(s.terms) == 0 {
		return nil
	}
	s.bm25 = w.field.bm25(seg, w.boost, w.field.rarity(w.docs))
	return s
}

func (w *synonymsWeight) Explain(seg *Segment, doc int) *Explanation {
	s, occurs := w.Open(seg).(*synonymsScorer)
	if !occurs {
		return nil
	}
	_, freqs := s.count(seg.Only(doc))
	if len(freqs) == 0 {
		return nil
	}
	return w.field.explain(w.node, seg, doc, w.boost, w.field.explainRarity(w.docs),
		Explain(freqs[0], "termFreq="+java.Float(freqs[0])))
}

type synonymsScorer struct {
	terms []*termScorer
	bm25
	mem *window.Scratch
}

func (s *synonymsScorer) Cost() (docs int) {
	for _, t := range s.terms {
		docs += t.Cost()
	}
	return docs
}

func (s *synonymsScorer) Next(w int) int {
	next := window.None
	for _, t := range s.terms {
		next = min(next, t.Next(w))
	}
	return next
}

func (s *synonymsScorer) Match(in window.Set) window.Set {
	return s.mem.Union(in.Span, len(s.terms), func(i int) window.Set { return s.terms[i].Match(in) })
}

func (s *synonymsScorer) Bound(int) float32 { return s.weight }

func (s *synonymsScorer) Score(in window.Set, floor float32) Hits {
	docs, impacts := s.count(in)
	lengths := s.lengthsIn(in.Span)
	for i, doc := range docs {
		impacts[i] *= s.yields[lengths[doc]]
	}
	return s.hits(docs, impacts, floor, s.mem)
}

// count returns the matches, and how often each has any of the terms.
func (s *synonymsScorer) count(in window.Set) (docs []uint16, freqs []float32) {
	docs = s.mem.List(s.Match(in))
	freqs = window.Zeroes[float32](s.mem, len(docs))
	for _, t := range s.terms {
		own := s.mem.List(match(t, in.OfList(docs)))
		if len(own) == 0 {
			continue
		}
		indexes := Hits{Docs: own}.indexesIn(docs, s.mem)
		if t.hasFreqs {
			for i, posting := range t.cursor.Postings(own, s.mem) {
				freqs[indexes[i]] += float32(t.cursor.Freq(posting))
			}
			continue
		}
		for _, index := range indexes {
			freqs[index]++
		}
	}
	return docs, freqs
}
