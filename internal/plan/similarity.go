package plan

import (
	"github.com/shardsmith/shardsmith/index/mapping"
	"github.com/shardsmith/shardsmith/internal/fault"
	"github.com/shardsmith/shardsmith/internal/postings"
	"github.com/shardsmith/shardsmith/segment/native"
)

// similarity returns that of a field, or nil for BM25 with its default parameters.
func (s *Shard) similarity(field string) *mapping.Similarity {
	if s.Mapping == nil || !s.Mapping.HasSimilarities() {
		return nil
	}
	if f := s.Mapping.Field(field); f != nil {
		return f.Similarity
	}
	return nil
}

// unusual returns the scoring of a field that has a similarity. The boolean one is BM25 with a k1 of 0, and without rarity.
func (f *field) unusual(part *native.Field, boost, rarity float32) bm25 {
	s := f.similarity
	if s.Type == "boolean" {
		rarity = 1
	} else if s.Type != "BM25" {
		fault.Refuse(fault.IllegalArgument, "the field [%s] has the similarity [%s] of the type [%s], and only BM25 and boolean can score here",
			f.name, s.Name, s.Type)
	}
	b := bm25{weight: boost * rarity, lengths: part.Lengths(), yields: postings.NewYieldsWith(s.K1, s.B, f.meanLength)}
	// The segment's levels assume the usual parameters. No document with a posting has the length 0.
	for length := 1; length < len(b.yields); length++ {
		b.drift = max(b.drift, b.yields[length]/postings.Yield(byte(length), part.MeanLength)*rounding)
	}
	return b
}
