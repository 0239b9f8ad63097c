package plan

import (
	"bytes"
	"fmt"
	"math"
	"sync"

	"github.com/shardsmith/shardsmith/index/mapping"
	"github.com/shardsmith/shardsmith/internal/java"
	"github.com/shardsmith/shardsmith/internal/postings"
	"github.com/shardsmith/shardsmith/internal/simd"
	"github.com/shardsmith/shardsmith/internal/window"
	"github.com/shardsmith/shardsmith/segment"
	"github.com/shardsmith/shardsmith/segment/native"
)

// field is what a shard knows of an indexed field.
type field struct {
	name       string
	parts      []*native.Field // by segment; nil where a segment lacks it
	docs       int
	meanLength float32
	similarity *mapping.Similarity // nil for the usual one

	// yields suits yieldsFor. Both outlive a search, as the next one is likely to want the same.
	yields    *postings.Yields
	yieldsFor float32
}

func (s *Shard) field(name string) *field {
	for i := len(s.fields) - 1; i >= 0; i-- {
		if s.fields[i].name == name {
			return s.fields[i]
		}
	}
	f := extend(&s.fields)
	f.name, f.parts, f.docs = name, f.parts[:0], 0
	f.similarity = s.similarity(name)
	tokens := int64(0)
	for i := range s.Segments {
		part := s.Segments[i].Field(name)
		if f.parts = append(f.parts, part); part != nil {
			f.docs, tokens = f.docs+part.Stats.Docs, tokens+part.Stats.Tokens
		}
	}
	if s.Corpus != nil {
		f.docs, tokens = s.Corpus.Field(s, name)
	}
	f.meanLength = float32(float64(tokens) / float64(max(f.docs, 1)))
	return f
}

// find returns a term's postings in each segment, and how many documents of the shard, or of its corpus, have it.
func (s *Shard) find(f *field, term []byte) (lists []postings.List, docs int) {
	if lists, docs = s.findOwn(f, term); s.Corpus != nil {
		docs = s.Corpus.Term(s, f.name, term)
	}
	return lists, docs
}

func (s *Shard) findOwn(f *field, term []byte) (lists []postings.List, docs int) {
	lists = s.lists.take(len(f.parts))
	// In two rounds, one segment's block of terms is on its way while the next is searched.
	defer s.Scratch.Release(s.Scratch.Mark())
	blocks := window.Make[native.Block](&s.Scratch, len(f.parts))
	s.Each(func(seg *Segment) {
		if part := f.parts[seg.Index]; part != nil {
			blocks[seg.Index] = part.Terms().Approach(term)
		}
	})
	s.Each(func(seg *Segment) {
		if part := f.parts[seg.Index]; part != nil {
			lists[seg.Index] = part.Terms().FindIn(blocks[seg.Index], term)
			docs += lists[seg.Index].Docs
			simd.Prefetch(lists[seg.Index].Data[:min(len(lists[seg.Index].Data), 128)])
		}
	})
	return lists, docs
}

// TermDocs returns how many of the shard's documents have a term, deleted ones included.
func (s *Shard) TermDocs(field string, term []byte) int {
	_, docs := s.findOwn(s.field(field), term)
	return docs
}

// start puts a cursor at the start of a list.
func (s *Shard) start(c *postings.Cursor, list *postings.List) {
	s.expanded = s.encoder.Expand(list, s.expanded)
	c.Start(list)
}

// rarity is the inverse document frequency of a term that docs documents have.
func (f *field) rarity(docs int) float32 {
	return float32(math.Log(1 + (float64(f.docs-docs)+0.5)/(float64(docs)+0.5)))
}

// bm25 scores the postings of one segment's field.
type bm25 struct {
	weight  float32
	lengths []byte // nil if all count as 1
	yields  *postings.Yields
	// drift is at least the ratio of an impact to what the segment's levels took it for.
	drift float32
}

// rounding is more than two ways to compute an impact can differ by.
const rounding = 1.001

func (f *field) bm25(seg *Segment, boost, rarity float32) bm25 {
	if f.similarity != nil {
		return f.unusual(f.parts[seg.Index], boost, rarity)
	}
	if f.yields == nil || f.yieldsFor != f.meanLength {
		f.yields, f.yieldsFor = postings.NewYields(f.meanLength), f.meanLength
	}
	part := f.parts[seg.Index]
	return bm25{boost * rarity, part.Lengths(), f.yields, max(f.meanLength/part.MeanLength, 1) * rounding}
}

func (b *bm25) score(impact float32) float32 { return b.weight - b.weight/(1+impact) }

// unitLengths stands for the lengths of a field without norms.
var unitLengths = sync.OnceValue(func() []byte { return bytes.Repeat([]byte{1}, window.Size+4)[:window.Size] })

// lengthsIn returns the encoded lengths of a window's documents.
func (b *bm25) lengthsIn(span window.Span) []byte {
	if b.lengths == nil {
		return unitLengths()
	}
	return b.lengths[span.Base():]
}

// bound returns the greatest score of a level.
func (b *bm25) bound(level postings.Level) float32 {
	return b.score(float32(postings.Ceiling(level) * b.drift))
}

// leastLevel returns a level below which no posting scores floor.
func (b *bm25) leastLevel(floor float32) postings.Level {
	if floor <= 0 || b.drift > math.MaxFloat32 {
		return 0
	}
	return postings.LevelOf(floor / max(b.weight-floor, 0) / b.drift)
}

// hits turns the impacts of docs into their scores, and keeps those that reach floor.
func (b *bm25) hits(docs []uint16, impacts []float32, floor float32, mem *window.Scratch) Hits {
	saturate(impacts, b.weight)
	return Hits{docs, impacts}.Above(floor, mem)
}

// explain describes the score of a document whose frequency is known.
func (f *field) explain(node Node, seg *Segment, doc int, boost float32, rarity, freq *Explanation) *Explanation {
	b, k1, lengthWeight := f.bm25(seg, boost, rarity.Value), postings.K1, postings.B
	if s := f.similarity; s != nil && s.Type == "boolean" {
		return explainWeight(node, doc, Explain(boost, "score(BooleanWeight), computed from:", Explain(boost, "boost, query boost")))
	} else if s != nil {
		k1, lengthWeight = s.K1, s.B
	}
	length := b.lengthsIn(seg.Span(doc / window.Size))[doc%window.Size]
	impact, lengthName := float32(freq.Value*b.yields[length]), "dl, length of field"
	if segment.DecodeLength(length) >= 40 {
		lengthName += " (approximate)"
	}
	factors := []*Explanation{rarity, Explain(1-1/(1+impact), "tf, computed as freq / (freq + k1 * (1 - b + b * dl / avgdl)) from:",
		freq,
		Explain(k1, "k1, term saturation parameter"),
		Explain(lengthWeight, "b, length normalization parameter"),
		Explain(float32(segment.DecodeLength(length)), lengthName),
		Explain(f.meanLength, "avgdl, average length of field"),
	)}
	if boost != 1 {
		factors = append([]*Explanation{Explain(boost, "boost")}, factors...)
	}
	score := Explain(b.score(impact), "score(freq="+java.Float(freq.Value)+"), computed as boost * idf * tf from:", factors...)
	return explainWeight(node, doc, score)
}

// explainUnscored describes a match within a filter, to which the server gives a stand-in score.
func explainUnscored(node Node, doc int, standIn float32, freq *Explanation) *Explanation {
	return explainWeight(node, doc, Explain(standIn, "score(freq="+java.Float(freq.Value)+"), with freq of:", freq))
}

func explainWeight(node Node, doc int, score *Explanation) *Explanation {
	return Explain(score.Value, fmt.Sprintf("weight(%v in %d) [PerFieldSimilarity], result of:", node, doc), score)
}

func (f *field) explainRarity(docs int) *Explanation {
	return Explain(f.rarity(docs), "idf, computed as log(1 + (N - n + 0.5) / (n + 0.5)) from:",
		Explain(float32(docs), "n, number of documents containing term"),
		Explain(float32(f.docs), "N, total number of documents with field"))
}
