package search

import (
	"cmp"
	"context"
	"slices"

	"github.com/shardsmith/shardsmith/index/mapping"
	"github.com/shardsmith/shardsmith/internal/dsl"
	"github.com/shardsmith/shardsmith/internal/fault"
	"github.com/shardsmith/shardsmith/internal/murmur"
	"github.com/shardsmith/shardsmith/internal/plan"
	"github.com/shardsmith/shardsmith/internal/window"
	"github.com/shardsmith/shardsmith/query/hits"
)

// Slice is one of Max parts of an index, which together hold each document once. ID counts from 0.
// Shards are dealt out to the slices first, and split only if there are more slices than shards.
type Slice struct {
	ID, Max int
	// Field splits a shard by a hash of "_id", which is the default, or of the first value of a number or a date.
	// A document then stays in its slice at any point in time. [hits.ByDoc] is faster, but holds for one only.
	Field string
}

// ReadSlice reads "slice" for the engine's own packages.
func ReadSlice(v dsl.Value) *Slice {
	s := &Slice{ID: -1}
	for key, member := range v.Members() {
		switch key {
		case "id":
			s.ID = member.Int()
		case "max":
			s.Max = member.Int()
		case "field":
			s.Field = member.Text()
		default:
			member.Unknown()
		}
	}
	if s.Max < 2 || s.ID < 0 || s.ID >= s.Max {
		v.Fail("needs a [max] above 1, and an [id] from 0 that is less than that")
	}
	return s
}

// Reaches reports whether the slice has documents of the shard at a place, from 0, among n that are searched.
func (s Slice) Reaches(place, n int) bool {
	if s.Max < n {
		return place%s.Max == s.ID
	}
	return s.ID%n == place
}

// of returns the shards of an index, in which all documents outside the slice are hidden.
func (s Slice) of(ctx context.Context, ix *Index) [][]View {
	s.check(ix.Config.Mapping)
	var searched []int
	for number := range ix.Shards {
		if ix.scope.has(number) {
			searched = append(searched, number)
		}
	}
	shards, n := slices.Clone(ix.Shards), len(searched)
	for place, number := range searched {
		if !s.Reaches(place, n) {
			shards[number] = hidden(shards[number])
		} else if sharing := (s.Max - place + n - 1) / n; s.Max > n && sharing > 1 {
			shards[number] = Slice{s.ID / n, sharing, s.Field}.split(ctx, shards[number], ix.Config.Mapping)
		}
	}
	return shards
}

func (s Slice) check(m *mapping.Mapping) {
	switch f := m.Field(cmp.Or(s.Field, "_id")); {
	case s.ID < 0 || s.ID >= s.Max:
		fault.Refuse(fault.IllegalArgument, "there is no slice %d among %d", s.ID, s.Max)
	case s.Field == hits.ByDoc || f != nil && f.Path == "_id":
	case f == nil || !f.DocValues || f.Kind != mapping.Number && f.Kind != mapping.Date:
		fault.Refuse(fault.IllegalArgument, "the [field] of a [slice] is _id, or a number or a date with doc values, which [%s] is not", s.Field)
	}
}

var noDocs window.Bits

// hidden returns views without any documents.
func hidden(views []View) []View {
	views = slices.Clone(views)
	for i := range views {
		views[i] = View{Segment: views[i].Segment, Live: slices.Repeat([]*window.Bits{&noDocs}, window.Count(views[i].Docs()))}
	}
	return views
}

// split returns the slice of one shard.
func (s Slice) split(ctx context.Context, views []View, m *mapping.Mapping) []View {
	shard, docs := plan.NewShard(ctx, views, nil), 0
	defer shard.Close()
	for _, view := range views {
		docs += view.Docs()
	}
	views = slices.Clone(views)
	shard.Each(func(seg *plan.Segment) {
		const windowWords = len(window.Bits{})
		live := make([]*window.Bits, window.Count(seg.Docs()))
		words := make([]uint64, len(live)*windowWords)
		for w := range live {
			live[w] = (*window.Bits)(words[w*windowWords:])
		}
		switch s.Field {
		case hits.ByDoc:
			s.addRange(live, seg, docs)
		case "", "_id":
			s.addByID(words, seg)
		default:
			s.addByValue(live, seg, m.Field(s.Field).Path)
		}
		for w, alive := range seg.Live {
			for i := range alive {
				live[w][i] &= alive[i]
			}
		}
		views[seg.Index] = View{Segment: seg.Segment, Live: live}
	})
	return views
}

// addRange takes a stretch of a shard's documents.
func (s Slice) addRange(live []*window.Bits, seg *plan.Segment, docs int) {
	for w := range live {
		span := seg.Span(w)
		base := seg.Base + span.Base()
		if from, to := max(docs*s.ID/s.Max-base, 0), min(docs*(s.ID+1)/s.Max-base, span.Len()); from < to {
			live[w].AddRange(from, to)
		}
	}
}

// takes reports whether a hash falls to the slice.
func (s Slice) takes(hash uint32) bool { return int(uint64(hash)*uint64(s.Max)>>32) == s.ID }

func (s Slice) addByID(words []uint64, seg *plan.Segment) {
	const seed, checkEvery = 0x51ce, 1 << 16 // not routing's seed, by which a shard's ids are alike
	ids := seg.Field("_id")
	if ids == nil {
		return
	}
	for cursor := ids.Terms().Cursor(); cursor.Next(); {
		if cursor.Ordinal()%checkEvery == 0 {
			seg.Shard.CheckContext()
		}
		if s.takes(murmur.Sum(cursor.Term(), seed)) {
			docs := cursor.Postings()
			docs.AddTo(words)
		}
	}
}

// addByValue takes a document without a value for one with 0.
func (s Slice) addByValue(live []*window.Bits, seg *plan.Segment, path string) {
	field := seg.Field(path)
	var values []int64
	for doc := range seg.Docs() {
		if doc%window.Size == 0 {
			seg.Shard.CheckContext()
		}
		if values = values[:0]; field != nil {
			values = field.Values().Append(values, doc)
		}
		values = append(values, 0)
		if s.takes(murmur.Avalanche(murmur.Add(uint32(values[0]>>32), uint32(values[0])))) {
			live[doc/window.Size].Add(uint16(doc))
		}
	}
}
