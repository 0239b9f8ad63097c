package plan

import (
	"bytes"
	"maps"
	"math"
	"slices"
	"strings"

	"github.com/shardsmith/shardsmith/internal/java"
	"github.com/shardsmith/shardsmith/internal/window"
)

// GraphPhrase matches the documents in which one path of each step directly follows one of the step before.
// It scores them with BM25, and is as rare as all its terms together. The field has positions.
type GraphPhrase struct {
	Field string
	Steps [][]Path
	// Open says that the last word of each path of the last step is a prefix, which stands for up to MaxExpansions terms.
	Open          bool
	MaxExpansions int
	// Such a prefix with Shortest to Longest characters is instead a term of PrefixField, unless that is empty.
	PrefixField       string
	Shortest, Longest int
}

// Path is words at their distances from its start.
type Path []Word

func (p Path) length() int { return p[len(p)-1].Position + 1 }

func (g *GraphPhrase) String() string {
	steps := make([]string, len(g.Steps))
	for i, step := range g.Steps {
		paths := make([]string, len(step))
		for j, path := range step {
			if paths[j] = (&Phrase{Field: g.Field, Words: path}).String(); g.Open && i == len(steps)-1 {
				paths[j] += "*"
			}
		}
		steps[i] = "spanOr([" + strings.Join(paths, ", ") + "])"
	}
	return "spanNear([" + strings.Join(steps, ", ") + "], 0, true)"
}

// phrase returns that of a path. If the path ends in a prefix, the phrase has the terms which that stands for.
func (g *GraphPhrase) phrase(shard *Shard, path Path, open bool) *Phrase {
	p := &Phrase{Field: g.Field, Words: path}
	if !open {
		return p
	}
	prefix := path[len(path)-1].Terms[0]
	if n := java.Length(string(prefix)); g.PrefixField != "" && g.Shortest <= n && n <= g.Longest {
		p.LastField = g.PrefixField
		return p
	}
	found := map[string][]byte{}
	if g.MaxExpansions > 0 {
		(&PhrasePrefix{Field: g.Field, MaxExpansions: g.MaxExpansions}).complete(shard, prefix, found)
	}
	p.Words = slices.Clone(path)
	p.Words[len(path)-1].Terms = slices.SortedFunc(maps.Values(found), bytes.Compare)
	return p
}

// Weigh implements [Node].
func (g *GraphPhrase) Weigh(shard *Shard, boost float32, scored bool) Weight {
	w := &graphWeight{node: g, phraseScoring: phraseScoring{field: shard.field(g.Field), boost: boost, scored: scored}}
	terms := map[string][][]byte{} // by field
	for i, step := range g.Steps {
		var paths []*phraseWeight
		for _, path := range step {
			phrase := g.phrase(shard, path, g.Open && i == len(g.Steps)-1)
			if weight, occurs := phrase.Weigh(shard, 1, false).(*phraseWeight); occurs {
				paths = append(paths, weight)
			}
			for j, word := range phrase.Words {
				field := g.Field
				if phrase.isApart(j) {
					field = phrase.LastField
				}
				terms[field] = append(terms[field], word.Terms...)
			}
		}
		w.steps = append(w.steps, paths)
	}
	rarity := 0.0
	for _, field := range slices.Sorted(maps.Keys(terms)) {
		slices.SortFunc(terms[field], bytes.Compare)
		for _, term := range slices.CompactFunc(terms[field], bytes.Equal) {
			if _, docs := shard.find(shard.field(field), term); docs > 0 {
				w.docs, rarity = append(w.docs, docs), rarity+float64(w.field.rarity(docs))
			}
		}
	}
	w.rarity = float32(rarity)
	return w
}

type graphWeight struct {
	node  *GraphPhrase
	steps [][]*phraseWeight
	docs  []int // of each term that occurs
	phraseScoring
}

func (w *graphWeight) Open(seg *Segment) Scorer {
	s := &graphScorer{seg: seg, mem: seg.Scratch()}
	for _, step := range w.steps {
		var paths []Path
		var scorers []*phraseScorer
		for _, path := range step {
			if scorer, occurs := path.Open(seg).(*phraseScorer); occurs {
				paths, scorers = append(paths, path.node.Words), append(scorers, scorer)
				s.words = append(s.words, make([]looseWord, len(scorer.words))...)
			}
		}
		if len(paths) == 0 {
			return nil
		}
		s.paths, s.steps = append(s.paths, paths), append(s.steps, scorers)
	}
	if w.scored {
		s.bm25 = w.field.bm25(seg, w.boost, w.rarity)
	}
	return s
}

func (w *graphWeight) Explain(seg *Segment, doc int) *Explanation {
	s, occurs := w.Open(seg).(*graphScorer)
	if !occurs {
		return nil
	}
	found := s.find(seg.Only(doc))
	if len(found.Docs) == 0 {
		return nil
	}
	return w.explain(w.node, seg, doc, found.Scores[0], w.docs)
}

type graphScorer struct {
	paths [][]Path          // those that occur in the segment
	steps [][]*phraseScorer // one for each
	words []looseWord       // of all paths, in order
	walk  GraphWalk
	bm25
	seg *Segment
	mem *window.Scratch
}

func (s *graphScorer) Cost() int {
	least := math.MaxInt
	for _, step := range s.steps {
		cost := 0
		for _, path := range step {
			cost += path.Cost()
		}
		least = min(least, cost)
	}
	return least
}

func (s *graphScorer) Next(w int) int {
	for _, step := range s.steps {
		next := window.None
		for _, path := range step {
			next = min(next, path.Next(w))
		}
		if next > w {
			return next
		}
	}
	return w
}

func (s *graphScorer) Narrow(in window.Set) window.Set {
	for i := 0; i < len(s.steps) && in.N > 0; i++ {
		step, before := s.steps[i], in
		in = s.mem.Union(in.Span, len(step), func(j int) window.Set { return step[j].Narrow(before) })
	}
	return in
}

func (s *graphScorer) Match(in window.Set) window.Set { return in.OfList(s.find(in).Docs) }

func (s *graphScorer) Bound(int) float32 { return s.weight }

func (s *graphScorer) Score(in window.Set, floor float32) Hits {
	found, lengths := s.find(in), s.lengthsIn(in.Span)
	for i, doc := range found.Docs {
		found.Scores[i] *= s.yields[lengths[doc]]
	}
	return s.hits(found.Docs, found.Scores, floor, s.mem)
}

// find returns the matches, with how often each has the phrase in place of its score.
func (s *graphScorer) find(in window.Set) Hits {
	if in = s.Narrow(in); in.N == 0 {
		return Hits{}
	}
	docs := s.mem.List(in)
	found := Hits{window.Make[uint16](s.mem, len(docs))[:0], window.Make[float32](s.mem, len(docs))[:0]}
	for batch := range slices.Chunk(docs, phraseBatch/len(s.words)+1) {
		s.seg.Shard.CheckContext()
		mark := s.mem.Mark()
		s.load(in.OfList(batch))
		for i, doc := range batch {
			var freq float32
			positions := func(word int) []uint32 { w := &s.words[word]; return w.batch[w.ends[i]:w.ends[i+1]] }
			if s.walk.Each(s.paths, positions, func([]Leg) { freq++ }); freq > 0 {
				found = Hits{append(found.Docs, doc), append(found.Scores, freq)}
			}
		}
		s.mem.Release(mark)
	}
	return found
}

func (s *graphScorer) load(in window.Set) {
	words := s.words
	for _, step := range s.steps {
		for _, path := range step {
			for _, word := range path.words {
				words[word.index].load(word.terms, in, s.mem)
			}
			words = words[len(path.words):]
		}
	}
}
