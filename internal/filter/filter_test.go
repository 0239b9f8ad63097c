package filter_test

import (
	"context"
	"math"
	"math/rand/v2"
	"slices"
	"sync"
	"testing"

	"pgregory.net/rapid"

	"github.com/shardsmith/shardsmith/internal/automaton"
	"github.com/shardsmith/shardsmith/internal/filter"
	"github.com/shardsmith/shardsmith/internal/geo"
	"github.com/shardsmith/shardsmith/internal/plan"
	"github.com/shardsmith/shardsmith/internal/searchtest"
	"github.com/shardsmith/shardsmith/internal/window"
	"github.com/shardsmith/shardsmith/segment"
)

// flat has two segments of two windows.
func flat(t searchtest.Failer) *searchtest.Index {
	return searchtest.Once("flat", func() *searchtest.Index {
		c := searchtest.Synthetic{Docs: 140_000, Fields: []string{"serial", "count", "big", "sizes", "user", "tags", "address", "place"}}
		return searchtest.Build(t, c.Corpus(), searchtest.Options{Segments: 2, Deleted: func(doc int) bool { return doc%7 == 0 }})
	})
}

// drawCandidates returns some documents of a span, in any form.
func drawCandidates(t *rapid.T, seg *plan.Segment) window.Set {
	span := seg.Span(rapid.IntRange(0, window.Count(seg.Docs())-1).Draw(t, "window"))
	if rapid.Bool().Draw(t, "part") {
		span.From = rapid.Int32Range(0, (span.To-1)/64).Draw(t, "from") * 64
		span.To = min(span.To, span.From+64*rapid.Int32Range(1, 100).Draw(t, "words"))
	}
	gap := rapid.SampledFrom([]int{0, 0, 1, 3, 100, 5000}).Draw(t, "gap")
	if gap <= 1 {
		return []window.Set{span.All(), seg.Alive(span)}[gap]
	}
	random, docs := rand.New(rand.NewPCG(uint64(gap), 0)), window.Make[uint16](seg.Scratch(), span.Len())[:0]
	for doc := int(span.From) + random.IntN(min(gap, span.Len())); doc < int(span.To); doc += 1 + random.IntN(gap) {
		docs = append(docs, uint16(doc))
	}
	if rapid.Bool().Draw(t, "bitmap") {
		return span.OfBits(seg.Scratch().Bits(span.OfList(docs)))
	}
	return span.OfList(docs)
}

// test is a node, and what it asks of a value of a column.
type test struct {
	node   plan.Node
	field  string
	passes func(seg *plan.Segment) func(value int64) bool
}

func drawValues(t *rapid.T, seg *plan.Segment) test {
	field := rapid.SampledFrom([]string{"serial", "count", "big", "sizes"}).Draw(t, "field")
	ordered := seg.Field(field).Values().Ordered()
	count, most := seg.Field(field).Values().Len(), rapid.SampledFrom([]int{0, 30, 3000, 60000}).Draw(t, "width")
	var intervals []filter.Interval
	for range rapid.SampledFrom([]int{1, 1, 2, 5, 40}).Draw(t, "intervals") {
		rank := rapid.IntRange(0, count-1).Draw(t, "rank")
		intervals = append(intervals, filter.Interval{Least: ordered.Value(rank), Most: ordered.Value(min(rank+most, count-1))})
	}
	if rapid.IntRange(0, 5).Draw(t, "open") == 5 {
		intervals[0].Least, intervals[len(intervals)-1].Most = math.MinInt64, math.MaxInt64
	}
	return test{filter.NewValues(flat(t).Config.Mapping.Field(field), slices.Clone(intervals)...), field, func(*plan.Segment) func(int64) bool {
		return func(v int64) bool {
			return slices.ContainsFunc(intervals, func(i filter.Interval) bool { return i.Least <= v && v <= i.Most })
		}
	}}
}

func drawTerms(t *rapid.T, seg *plan.Segment) test {
	field := seg.Field(rapid.SampledFrom([]string{"user", "tags", "address"}).Draw(t, "field"))
	term := func() []byte {
		c := field.Values().Terms().Cursor()
		c.SeekOrdinal(rapid.IntRange(0, field.Values().Terms().Len()-1).Draw(t, "ordinal"))
		return c.Term()
	}
	var spans []filter.Span
	listed := rapid.Bool().Draw(t, "listed")
	if listed {
		spans = append(spans, filter.Only(append(term(), '?'))) // which no document has
	}
	for range rapid.SampledFrom([]int{1, 3, 9, 40}).Draw(t, "spans") {
		if spans = append(spans, filter.Only(term())); !listed && rapid.IntRange(0, 3).Draw(t, "range") == 3 {
			spans[0].To = rapid.SampledFrom([][]byte{nil, term()}).Draw(t, "to")
		}
	}
	node := &filter.Terms{Field: new(field.Field), Choice: filter.Join(slices.Clone(spans)...)}
	accepts := func(term []byte) bool {
		return slices.ContainsFunc(spans, func(s filter.Span) bool {
			return string(s.From) <= string(term) && (s.To == nil || string(term) < string(s.To))
		})
	}
	if pattern := rapid.SampledFrom([]string{"", "", "", "user-1*", "*1?", "*e*", "t*", "user-77*7"}).Draw(t, "pattern"); pattern != "" && field.Name != "address" {
		node.Choice = automaton.Wildcard(pattern, false)
		accepts = node.Accepts
	}
	if rapid.IntRange(0, 3).Draw(t, "unindexed") == 3 {
		node.Field.Postings = segment.NoPostings
	}
	return test{node, field.Name, func(seg *plan.Segment) func(int64) bool {
		var chosen []bool
		for c := seg.Field(field.Name).Values().Terms().Cursor(); c.Next(); {
			chosen = append(chosen, accepts(c.Term()))
		}
		return func(ordinal int64) bool { return chosen[ordinal] }
	}}
}

func drawArea(t *rapid.T, _ *plan.Segment) test {
	degrees := func(most int) float64 { return float64(rapid.IntRange(-most, most).Draw(t, "degrees")) }
	lat, lon := degrees(90), degrees(180)
	box := &filter.Box{Field: "place", South: lat, North: min(lat+1+math.Abs(degrees(90)), 90), West: lon, East: degrees(180)}
	node, holds := plan.Node(box), func(lat, lon float64) bool {
		return box.South <= lat && lat <= box.North &&
			(box.West <= lon && lon <= box.East || box.West > box.East && (box.West <= lon || lon <= box.East))
	}
	if radius := rapid.SampledFrom([]float64{0, 0, 1e5, 1e6, 8e6, 19e6, 3e7}).Draw(t, "radius"); radius > 0 {
		node = &filter.Circle{Field: "place", Lat: lat, Lon: lon, Radius: radius}
		holds = func(y, x float64) bool { return geo.Arc(lat, lon, y, x) <= radius }
	}
	return test{node, "place", func(*plan.Segment) func(int64) bool {
		return func(v int64) bool { return holds(geo.Decode(v)) }
	}}
}

func drawTest(t *rapid.T, seg *plan.Segment) test {
	return []func(*rapid.T, *plan.Segment) test{drawValues, drawTerms, drawArea}[rapid.IntRange(0, 2).Draw(t, "kind")](t, seg)
}

func TestFiltersAgreeWithTestingEachValue(t *testing.T) {
	x := flat(t)
	rapid.Check(t, func(t *rapid.T) {
		shard := x.Shard()
		defer shard.Close()
		seg := &shard.Segments[rapid.IntRange(0, 1).Draw(t, "segment")]
		test := drawTest(t, &shard.Segments[0])
		m, passes, column := test.node.Weigh(shard, 1, false).Open(seg), test.passes(seg), seg.Field(test.field).Values()
		for range 4 {
			in := drawCandidates(t, seg)
			var got, want []uint16
			var room [8]int64
			for _, doc := range shard.Scratch.List(in) {
				if slices.ContainsFunc(column.Append(room[:0], in.Base()+int(doc)), passes) {
					want = append(want, doc)
				}
			}
			if m != nil && m.Next(int(in.Window)) == int(in.Window) {
				got = shard.Scratch.List(m.Match(in))
			}
			if !slices.Equal(got, want) {
				t.Fatalf("%v: got %d documents, want %d", test.node, len(got), len(want))
			}
		}
	})
}

// matches returns a node's live matches in a shard.
func matches(x *searchtest.Index, node plan.Node, cache *filter.Cache) (docs []int) {
	shard := plan.NewShard(context.Background(), x.Shards[0], cache)
	defer shard.Close()
	shard.Rank(node.Weigh(shard, 1, false), plan.Ranking{Matches: func(seg *plan.Segment, set window.Set) {
		for _, doc := range seg.Scratch().List(set) {
			docs = append(docs, seg.Base+set.Base()+int(doc))
		}
	}})
	return docs
}

func TestCachedEqualsUncached(t *testing.T) {
	const limit = 200 << 10
	x, cache := flat(t), filter.NewCache(limit)
	undeleted := &searchtest.Index{Shards: [][]plan.View{{{Segment: x.Shards[0][0].Segment}, {Segment: x.Shards[0][1].Segment}}}}
	rapid.Check(t, func(t *rapid.T) {
		node := drawTest(t, &x.Shard().Segments[0]).node
		var got [3][]int
		var group sync.WaitGroup
		for i := range got {
			group.Go(func() { got[i] = matches(x, node, cache) })
		}
		group.Wait()
		want := matches(x, node, nil)
		if slices.ContainsFunc(got[:], func(docs []int) bool { return !slices.Equal(docs, want) }) ||
			!slices.Equal(matches(undeleted, node, cache), matches(undeleted, node, nil)) {
			t.Fatalf("%v: the cache changes the matches", node)
		}
		if _, bytes := cache.Size(); bytes > limit {
			t.Fatalf("the cache holds %d bytes", bytes)
		}
	})
	if entries, _ := cache.Size(); entries == 0 {
		t.Error("nothing was cached")
	}
}

func TestCacheAdmitsCostlyFiltersThatRecur(t *testing.T) {
	x, cache := flat(t), filter.NewCache(1<<20)
	expect := func(want int, when string) {
		t.Helper()
		if entries, bytes := cache.Size(); entries != want || (bytes > 0) != (want > 0) {
			t.Errorf("%s: %d entries in %d bytes, want %d", when, entries, bytes, want)
		}
	}
	for range 3 {
		matches(x, filter.NewValues(x.Config.Mapping.Field("serial"), filter.Interval{Least: 5, Most: 9}), cache)
	}
	expect(0, "after a cheap filter")
	costly := &filter.Circle{Field: "place", Radius: 1e6}
	matches(x, costly, cache)
	expect(0, "after one use")
	for range 3 {
		matches(x, costly, cache)
	}
	entries, _ := cache.Size() // two segments' filters can, rarely, keep displacing each other's hashes
	expect(max(entries, 1), "after several")
	cache.Drop(x.Shards[0][0].Segment)
	cache.Drop(x.Shards[0][1].Segment)
	expect(0, "after dropping the segments")
}
