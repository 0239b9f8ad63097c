package search_test

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"

	"pgregory.net/rapid"

	"github.com/shardsmith/shardsmith/internal/geo"
	"github.com/shardsmith/shardsmith/internal/oracle"
	"github.com/shardsmith/shardsmith/internal/plan"
	"github.com/shardsmith/shardsmith/internal/searchtest"
	"github.com/shardsmith/shardsmith/query"
	"github.com/shardsmith/shardsmith/query/hits"
	"github.com/shardsmith/shardsmith/query/search"
	"github.com/shardsmith/shardsmith/segment"
)

func TestMain(m *testing.M) {
	oracle.SampleProperties(40)
	m.Run()
}

// The model knows each document's values as small integers, which a field spells in its own way.
// It answers a request by sorting all matches.

type modelField struct {
	name, mapping string
	values        func(r *rand.Rand, doc int) []int
}

func one(value func(r *rand.Rand, doc int) int) func(*rand.Rand, int) []int {
	return func(r *rand.Rand, doc int) []int { return []int{value(r, doc)} }
}

func some(most, below int) func(*rand.Rand, int) []int {
	return func(r *rand.Rand, _ int) (values []int) {
		for range r.IntN(most + 1) {
			values = append(values, r.IntN(below))
		}
		return values
	}
}

func skewed(r *rand.Rand, _ int) int { return int(r.ExpFloat64() * 1.5) }

var modelFields = []modelField{
	{"rising", `"type":"long"`, one(func(r *rand.Rand, doc int) int { return doc/3 + r.IntN(50) })},
	{"falling", `"type":"date"`, one(func(_ *rand.Rand, doc int) int { return 1_000_000 - doc })},
	{"random", `"type":"float"`, one(func(r *rand.Rand, _ int) int { return r.IntN(100_000) - 500 })},
	{"few", `"type":"integer"`, one(skewed)},
	{"sparse", `"type":"double"`, some(1, 3000)},
	{"several", `"type":"long"`, some(3, 400)},
	{"unindexed", `"type":"long","index":false`, some(1, 5000)},
	{"unsigned", `"type":"unsigned_long"`, some(1, 900)},
	{"word", `"type":"keyword"`, some(1, 20_000)},
	{"class", `"type":"keyword"`, one(skewed)},
	{"words", `"type":"keyword"`, some(3, 300)},
	{"place", `"type":"geo_point"`, some(2, 170*360)},
}

func (f *modelField) isKeyword() bool { return strings.Contains(f.mapping, "keyword") }

func (f *modelField) spell(value int) any {
	switch {
	case f.isKeyword():
		return fmt.Sprintf("%06d", value)
	case f.name == "unsigned": // on both sides of the sign bit
		return uint64(value) << 54
	case f.name == "place":
		return []int{value%360 - 180, value/360 - 85}
	}
	return value
}

type model struct {
	corpus searchtest.Corpus
	values map[string][][]int // by field and document
}

var theModel = sync.OnceValue(func() *model {
	const docs = 72_000
	m, random := &model{values: map[string][][]int{}}, rand.New(rand.NewPCG(1, 2))
	properties := `"text":{"type":"text"}`
	for _, f := range modelFields {
		properties += fmt.Sprintf(",%q:{%s}", f.name, f.mapping)
	}
	m.corpus.Body = []byte(`{"mappings":{"_source":{"enabled":false},"properties":{` + properties + `}}}`)
	for doc := range docs {
		source := fmt.Appendf(nil, `{"text":"w%d w%d%s"`, skewed(random, 0), skewed(random, 0), strings.Repeat(" x", random.IntN(9)))
		for _, f := range modelFields {
			values := f.values(random, doc)
			m.values[f.name], source = append(m.values[f.name], values), append(source, `,"`+f.name+`":[`...)
			for i, value := range values {
				text, _ := json.Marshal(f.spell(value))
				source = append(append(source, ","[:min(i, 1)]...), text...)
			}
			source = append(source, ']')
		}
		m.corpus.Docs = append(m.corpus.Docs, append(source, '}'))
	}
	return m
})

var deletions = []func(doc int) bool{
	func(int) bool { return false },
	func(doc int) bool { return doc%10 == 3 },
	func(doc int) bool { return doc < 66_000 && doc%997 != 0 }, // as in a queue
	func(doc int) bool { return doc > 3000 && doc%501 != 0 },
}

// drawIndex returns the model's documents in some shape, with some deleted.
func drawIndex(t *rapid.T) (*search.Index, *searchtest.Index) {
	m := theModel()
	layout := rapid.SampledFrom([][2]int{{1, 1}, {2, 5}}).Draw(t, "shards and segments")
	built := searchtest.Once(layout, func() *searchtest.Index {
		return searchtest.Build(t, m.corpus, searchtest.Options{Shards: layout[0], Segments: layout[1]})
	})
	deleted := deletions[rapid.IntRange(0, len(deletions)-1).Draw(t, "deletions")]
	ix := &search.Index{Name: "model", Config: built.Config, Shards: make([][]search.View, len(built.Shards))}
	for shard, views := range built.Shards {
		origins := built.Origins[shard]
		for _, view := range views {
			gone := segment.NewDocSet(view.Docs(), nil)
			for doc := range view.Docs() {
				if deleted(origins[doc]) {
					gone.Add(doc)
				}
			}
			view, err := search.NewView(view.Segment, gone)
			if err != nil {
				t.Fatal(err)
			}
			ix.Shards[shard], origins = append(ix.Shards[shard], view), origins[view.Docs():]
		}
	}
	return ix, built
}

func drawQuery(t *rapid.T) query.Query {
	text := rapid.SampledFrom([]string{"", "", "w0", "x", "w2", "w1 w4", "w7", "w12 w13", "none"}).Draw(t, "text")
	if text == "" {
		return nil
	}
	return query.Match{Field: "text", Text: text}
}

func drawSort(t *rapid.T) hits.Sort {
	s := hits.Sort{Order: rapid.SampledFrom([]hits.Order{hits.Ascending, hits.Descending}).Draw(t, "order")}
	at := rapid.IntRange(0, len(modelFields)+1).Draw(t, "field")
	if at >= len(modelFields) {
		s.Field = []string{hits.ByScore, hits.ByDoc}[at-len(modelFields)]
		return s
	}
	f := &modelFields[at]
	s.Field, s.Mode = f.name, rapid.SampledFrom([]string{"", "", "min", "max"}).Draw(t, "mode")
	if f.name == "place" {
		s.Distance = &hits.Distance{From: []query.GeoPoint{{Lat: rapid.Float64Range(-90, 90).Draw(t, "lat"), Lon: rapid.Float64Range(-180, 180).Draw(t, "lon")}}}
		return s
	}
	s.Missing = rapid.SampledFrom([]any{nil, nil, "_first", f.spell(2), f.spell(150)}).Draw(t, "missing")
	if f.name == "word" && rapid.Bool().Draw(t, "script") { // which stands in for missing values itself
		s.Missing, s.ScriptType, s.Script = f.spell(2), "string", &query.Script{Source: "doc['word'].empty ? '000002' : doc['word'].value"}
	} else if f.name == "unsigned" {
		s.Missing = rapid.SampledFrom([]any{nil, "_first"}).Draw(t, "missing")
	} else if !f.isKeyword() && rapid.IntRange(0, 7).Draw(t, "variant") == 7 {
		s.Mode = "sum"
	} else if !f.isKeyword() {
		s.NumericType = rapid.SampledFrom([]string{"", "", "", "long", "double"}).Draw(t, "numeric type")
	}
	return s
}

// match is a document, and what orders it: keys of which the least come first.
type match struct {
	shard, doc, origin int
	score              float32
	keys               [3]float64
}

// allMatches scores every document.
func allMatches(ix *search.Index, built *searchtest.Index, q query.Query) (all []match) {
	node := (&query.Env{Config: ix.Config}).Lower(q)
	for number, views := range ix.Shards {
		shard := plan.NewShard(context.Background(), views, nil)
		weight := node.Weigh(shard, 1, true)
		shard.Each(func(seg *plan.Segment) {
			if scorer := weight.Open(seg); scorer != nil {
				for in := range seg.Candidates(scorer) {
					scored := scorer.Score(in, 0)
					for i, offset := range scored.Docs {
						doc := seg.Base + in.Base() + int(offset)
						all = append(all, match{shard: number, doc: doc, origin: built.Origins[number][doc], score: scored.Scores[i]})
					}
				}
			}
		})
		shard.Close()
	}
	return all
}

func (m *model) key(s *hits.Sort, of *match) float64 {
	sign := 1.0
	if s.Order == hits.Descending {
		sign = -1
	}
	switch s.Field {
	case hits.ByScore:
		return sign * float64(of.score)
	case hits.ByDoc:
		return sign * float64(of.doc)
	}
	values, key := m.values[s.Field][of.origin], 0.0
	for i, value := range values {
		number := float64(value)
		if s.Distance != nil {
			lat, lon := geo.Decode(geo.Encode(float64(value/360-85), float64(value%360-180)))
			number = geo.Arc(s.Distance.From[0].Lat, s.Distance.From[0].Lon, lat, lon)
		}
		switch {
		case i == 0 || s.Mode == "sum":
			key += number
		case s.Mode == "max" || s.Mode == "" && sign < 0:
			key = max(key, number)
		default:
			key = min(key, number)
		}
	}
	switch {
	case len(values) > 0:
		return sign * key
	case s.Distance != nil:
		return sign * math.Inf(1)
	case s.Field == "unsigned" && (s.Missing == nil) == (sign < 0):
		return 0 // which is the least value of the type
	case s.Missing == nil:
		return math.Inf(1)
	case s.Missing == "_first":
		return math.Inf(-1)
	}
	stand, _ := strconv.Atoi(fmt.Sprint(s.Missing))
	return sign * float64(stand)
}

func (m *model) order(all []match, sorts []hits.Sort) {
	if len(sorts) == 0 {
		sorts = []hits.Sort{{Field: hits.ByScore, Order: hits.Descending}}
	}
	for i := range all {
		for k := range sorts {
			all[i].keys[k] = m.key(&sorts[k], &all[i])
		}
	}
	slices.SortFunc(all, func(a, b match) int {
		if a.keys != b.keys {
			return slices.Compare(a.keys[:], b.keys[:])
		}
		return cmp.Or(a.shard-b.shard, a.doc-b.doc)
	})
}

func run(t searchtest.Failer, ix *search.Index, r *search.Request) *search.Response {
	t.Helper()
	response, err := ix.Search(context.Background(), r)
	if err != nil {
		t.Fatal(err)
	}
	return response
}

func expectHits(t *rapid.T, got []hits.Hit, want []match, size int) {
	t.Helper()
	if want = want[:min(size, len(want))]; len(got) != len(want) {
		t.Fatalf("got %d hits, want %d", len(got), len(want))
	}
	for i, hit := range got {
		if int(hit.Shard) != want[i].shard || int(hit.Doc) != want[i].doc || hit.Score != hits.NoScore && hit.Score != want[i].score {
			t.Fatalf("hit %d is %v with %v, want %+v", i, hit, hit.Sort, want[i])
		}
	}
}

func drawRequest(t *rapid.T, leastSorts int) *search.Request {
	r := &search.Request{Query: drawQuery(t)}
	r.StoredFields = []string{hits.NoFields}
	r.Sort = rapid.SliceOfN(rapid.Custom(drawSort), leastSorts, 3).Draw(t, "sort")
	r.Size = new(rapid.SampledFrom([]int{1, 3, 10, 100, 2000}).Draw(t, "size"))
	r.TrackScores = rapid.Bool().Draw(t, "track scores")
	return r
}

func TestSortsEqualAPlainSort(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		ix, built := drawIndex(t)
		r := drawRequest(t, 1)
		if rapid.IntRange(0, 5).Draw(t, "leads by document") == 5 {
			r.Sort[0] = hits.Sort{Field: hits.ByDoc, Order: r.Sort[0].Order}
		}
		all := allMatches(ix, built, r.Query)
		theModel().order(all, r.Sort)
		page := run(t, ix, r).Hits
		expectHits(t, page.Hits, all, *r.Size)
		if want := (hits.Total{Value: len(all)}); page.Total != want && (len(all) <= 10_000 || page.Total != hits.Total{Value: 10_000, Relation: hits.AtLeast}) {
			t.Fatalf("the total is %v, want %v", page.Total, want)
		}
		r.From = rapid.SampledFrom([]int{1, 7, 1500}).Draw(t, "from")
		expectHits(t, run(t, ix, r).Hits.Hits, all[min(r.From, len(all)):], *r.Size)
		r.From = 0
		// Walk on in leaps, and look at a page after each.
		for leap := 0; leap < 4 && !r.ByScore() && len(page.Hits) > 0; leap++ {
			last := all[len(page.Hits)-1]
			r.SearchAfter = nil
			for _, value := range page.Hits[len(page.Hits)-1].Sort {
				r.SearchAfter = append(r.SearchAfter, value.Any())
			}
			for len(all) > 0 && slices.Compare(all[0].keys[:], last.keys[:]) <= 0 {
				all = all[1:]
			}
			r.Size = new([]int{10, 5000, 2, 30}[leap])
			page = run(t, ix, r).Hits
			expectHits(t, page.Hits, all, *r.Size)
		}
	})
}

func TestCollapseEqualsAPlainWalk(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		ix, built := drawIndex(t)
		r := drawRequest(t, 0)
		if rapid.Bool().Draw(t, "by score") {
			r.Sort = nil
		}
		r.Collapse = &search.Collapse{Field: rapid.SampledFrom([]string{"few", "class", "word", "sparse", "rising", "random", "unsigned"}).Draw(t, "group")}
		r.MinScore = rapid.SampledFrom([]float32{0, 0, 0.4}).Draw(t, "min score")
		all := slices.DeleteFunc(allMatches(ix, built, r.Query), func(m match) bool { return m.score < r.MinScore })
		theModel().order(all, r.Sort)
		seen := map[int]bool{}
		all = slices.DeleteFunc(all, func(m match) bool {
			group := append(theModel().values[r.Collapse.Field][m.origin], -1)[0]
			defer func() { seen[group] = true }()
			return seen[group]
		})
		expectHits(t, run(t, ix, r).Hits.Hits, all, *r.Size)
	})
}

func TestBucketsEqualPlainSorts(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		ix, built := drawIndex(t)
		ix.Shards = ix.Shards[:1]
		r, m := drawRequest(t, 0), theModel()
		r.Size = new(min(*r.Size, 100))
		all := slices.DeleteFunc(allMatches(ix, built, r.Query), func(m match) bool { return m.doc%3 != 0 })
		bucketsOf := func(of match) []int32 { return []int32{int32(m.values["few"][of.origin][0]), 30}[:1+of.doc%2] }

		shard := plan.NewShard(context.Background(), ix.Shards[0], nil)
		defer shard.Close()
		const everyone = 40
		p := r.Lower(&query.Env{Config: ix.Config}, plan.All{})
		collector := p.Collector(shard, 0)
		for rest := all; len(rest) > 0; {
			seg := shard.Find(rest[0].doc)
			span := seg.Span((rest[0].doc - seg.Base) >> 16)
			var batch plan.Hits
			var buckets []int32
			for ; len(rest) > 0 && len(buckets) < 5000 && rest[0].doc < seg.Base+span.Base()+span.Len(); rest = rest[1:] {
				for _, bucket := range bucketsOf(rest[0]) {
					batch.Docs, batch.Scores, buckets = append(batch.Docs, uint16(rest[0].doc-seg.Base)), append(batch.Scores, rest[0].score), append(buckets, bucket)
				}
			}
			if !p.NeedsScores() {
				batch.Scores = nil
			}
			collector.Collect(seg, span, batch.Docs, batch.Scores, buckets)
			if batch.Scores == nil {
				collector.CollectInto(everyone, seg, span.OfList(slices.Compact(batch.Docs)), nil)
			}
		}
		m.order(all, r.Sort)
		if !p.NeedsScores() {
			expectHits(t, collector.Page(everyone).Hits, all, *r.Size)
		}
		for _, bucket := range []int32{0, 1, 5, 12, 30, 31} {
			want := slices.DeleteFunc(slices.Clone(all), func(of match) bool { return !slices.Contains(bucketsOf(of), bucket) })
			page := collector.Page(int(bucket))
			if expectHits(t, page.Hits, want, *r.Size); page.Total.Value != len(want) {
				t.Fatalf("bucket %d counts %d, want %d", bucket, page.Total.Value, len(want))
			}
		}
	})
}
