package aggs_test

import (
	"cmp"
	"flag"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/shardsmith/shardsmith/internal/searchtest"
	"github.com/shardsmith/shardsmith/query"
	"github.com/shardsmith/shardsmith/query/aggs"
	"github.com/shardsmith/shardsmith/query/hits"
)

var zone, _ = time.LoadLocation("America/New_York")

type field struct {
	name, mapping string
	// least and most bound the number of a document's values.
	least, most int
	make        func(random *rand.Rand, doc int) any
}

func word(n int) func(*rand.Rand, int) any {
	return func(r *rand.Rand, _ int) any { return "w" + strconv.Itoa(r.IntN(r.IntN(n)+1)) }
}

// fields are the root's, and then those of the nested objects "in". Their sums are exact in a float64.
var fields = [...]field{
	{"color", "keyword", 1, 1, word(6)},
	{"user", "keyword", 0, 1, word(30000)},
	{"tags", "keyword", 0, 3, word(40)},
	{"level", "byte", 1, 1, func(r *rand.Rand, _ int) any { return r.IntN(11) - 5 }},
	{"step", "integer", 1, 1, func(_ *rand.Rand, doc int) any { return doc / 5000 }},
	{"sizes", "short", 0, 3, func(r *rand.Rand, _ int) any { return r.IntN(30) }},
	{"wide", "long", 0, 1, func(r *rand.Rand, _ int) any { return r.IntN(30000)*100000 - 1e9 }},
	{"ratio", "float", 0, 2, func(r *rand.Rand, _ int) any { return float64(r.IntN(4000)-1000) / 8 }},
	{"time", "date", 1, 1, func(r *rand.Rand, doc int) any { return 5.2e9 + doc*80000 + r.IntN(1e6) }},
	{"days", "date", 0, 2, func(r *rand.Rand, _ int) any { return 2.5e10 + r.IntN(30)*5e7 }},
	{"in.name", "keyword", 0, 2, word(20)},
	{"in.stars", "integer", 1, 1, func(r *rand.Rand, _ int) any { return r.IntN(5) }},
}

const rootFields = len(fields) - 2

// world is a corpus, as an index and as a model.
type world struct {
	*searchtest.Index
	model
}

func newWorld(t *testing.T, size, children int, opts searchtest.Options) *world {
	w, random := &world{model: model{score: scoreOf}}, rand.New(rand.NewPCG(1, 2))
	var corpus searchtest.Corpus
	fill := func(d *document, from, to int) string {
		var members []string
		for i := from; i < to; i++ {
			f, list := fields[i], []string(nil)
			for range f.least + random.IntN(f.most-f.least+1) {
				if v := valueOf(f.make(random, d.index)); v.text == "" {
					d.values[i], list = append(d.values[i], v), append(list, v.String())
				} else if list = append(list, strconv.Quote(v.text)); !slices.Contains(d.values[i], v) {
					d.values[i] = append(d.values[i], v)
				}
			}
			members = append(members, `"`+strings.TrimPrefix(f.name, "in.")+`":[`+strings.Join(list, ",")+`]`)
		}
		w.all = append(w.all, d)
		return strings.Join(members, ",")
	}
	for i := range size {
		d, inner := &document{index: i}, []string(nil)
		for range random.IntN(children + 1) {
			child := &document{index: i, parent: d}
			d.children, inner = append(d.children, child), append(inner, "{"+fill(child, rootFields, len(fields))+"}")
		}
		corpus.Docs = append(corpus.Docs, fmt.Appendf(nil, `{%s,"in":[%s]}`, fill(d, 0, rootFields), strings.Join(inner, ",")))
		if opts.Deleted == nil || !opts.Deleted(i) {
			w.live = append(w.live, d)
		}
	}
	corpus.Body = []byte(`{"mappings":{"properties":{"in":{"type":"nested"}`)
	for _, f := range fields {
		corpus.Body = fmt.Appendf(corpus.Body, `,%q:{"type":%q}`, f.name, f.mapping)
	}
	corpus.Body = append(corpus.Body, "}}}"...)
	w.Index = searchtest.Build(t, corpus, opts)
	return w
}

// maker makes random aggregations.
type maker struct {
	*rand.Rand
	depth   int
	nested  bool
	sharded bool
}

func one[T any](m maker, choices ...T) T { return choices[m.IntN(len(choices))] }

func (m maker) field(types ...string) field {
	from, to := 0, rootFields
	if m.nested {
		from, to = rootFields, len(fields)
	}
	choices := slices.DeleteFunc(slices.Clone(fields[from:to]), func(f field) bool { return len(types) > 0 && !slices.Contains(types, f.mapping) })
	return one(m, choices...)
}

func (m maker) sample(f field) any { return f.make(m.Rand, m.IntN(60000)) }

func (m maker) values(f field) aggs.Values {
	v := aggs.Field(f.name)
	if m.IntN(5) == 0 {
		v.Missing = m.sample(f)
	}
	return v
}

var numeric = []string{"byte", "short", "integer", "long", "float"}

func (m maker) set() aggs.Set {
	set := aggs.Set{}
	for i := range m.IntN(2) + max(1-m.depth, 0) {
		set[strconv.Itoa(i)] = m.aggregation()
	}
	return set
}

func (m maker) children() aggs.Set {
	m.depth++
	return m.set()
}

func (m maker) term() query.Query {
	f := m.field("keyword")
	return query.Term{Field: f.name, Value: m.sample(f)}
}

func (m maker) aggregation() aggs.Aggregation {
	f := m.field(numeric...)
	sparse := aggs.Layout{MinDocCount: 1}
	switch roll := m.IntN(16); {
	case m.depth > 2 || roll < 3 || m.depth > 0 && roll < 5:
		v := m.values(f)
		return one[aggs.Aggregation](m, aggs.Min{Values: v}, aggs.Max{Values: v}, aggs.Sum{Values: v}, aggs.Avg{Values: v}, aggs.ExtendedStats{Values: v},
			aggs.ValueCount{Values: m.values(m.field())}, aggs.Cardinality{Values: m.values(m.field("keyword", "long", "float", "integer")), Threshold: 40000},
			aggs.TopHits{Options: hits.Options{Fetch: hits.Fetch{StoredFields: []string{hits.NoFields}}}})
	case roll < 5:
		return m.composite()
	case roll < 9:
		return m.terms()
	case roll == 9:
		return aggs.Histogram{Values: m.values(f), Interval: intervalOf(f), Layout: sparse, Aggs: m.children()}
	case roll < 12 && !m.nested:
		v := aggs.Values{Field: m.field("date").name, TimeZone: zone.String()}
		return aggs.DateHistogram{Values: v, Period: aggs.Period{Calendar: one(m, "day", "month")}, Layout: sparse, Aggs: m.children()}
	case roll < 12:
		m.nested = false
		return aggs.ReverseNested{Aggs: m.children()}
	case roll == 12:
		cut := m.sample(f)
		return aggs.Range{Values: m.values(f), Ranges: []aggs.Span{{Key: "a", To: m.sample(f)}, {Key: "b", From: cut, To: m.sample(f)}, {Key: "c", From: cut}}, Aggs: m.children()}
	case roll == 13 && !m.nested:
		m.nested, m.depth = true, m.depth-m.IntN(2)*min(m.depth, 1)
		return aggs.Nested{Path: "in", Aggs: m.children()}
	case roll == 14 && m.depth == 0:
		return aggs.Global{Aggs: m.children()}
	}
	children := m.children()
	return one[aggs.Aggregation](m, aggs.Filter{Query: m.term(), Aggs: children}, aggs.Missing{Values: aggs.Field(m.field().name), Aggs: children},
		aggs.Filters{List: []query.Query{m.term(), m.term()}, Other: "rest", Aggs: children})
}

func intervalOf(f field) float64 {
	return cmp.Or(map[string]float64{"wide": 4e8, "ratio": 62.5}[f.name], 4)
}

func (m maker) terms() aggs.Terms {
	f := m.field()
	for m.sharded && m.depth > 0 && slices.Contains([]string{"user", "wide", "time", "ratio"}, f.name) {
		f = m.field() // shards offer all of their terms here
	}
	a := aggs.Terms{Values: m.values(f), Size: one(m, 1, 3, 10), Aggs: m.children()}
	if a.Order = []aggs.Order{{By: one(m, aggs.ByCount, aggs.ByCount, aggs.ByKey, "by"), Descending: m.IntN(3) > 0}}; a.Order[0].By == "by" {
		a.Aggs["by"] = aggs.Sum{Values: aggs.Field(m.field(numeric...).name)}
	}
	if m.sharded {
		a.ShardSize = math.MaxInt32
	}
	if m.depth == 0 && a.Missing == nil && m.IntN(4) == 0 {
		a.MinDocCount = new(0)
	}
	if m.IntN(5) == 0 {
		a.Exclude = &aggs.Choice{List: []string{valueOf(m.sample(f)).String(), valueOf(m.sample(f)).String()}}
	}
	return a
}

func (m maker) composite() aggs.Composite {
	a, after := aggs.Composite{Size: new(one(m, 1, 5, 20)), Aggs: m.children()}, map[string]any{}
	for i := range 1 + m.IntN(3) {
		f := m.field()
		s := aggs.Source{Name: strconv.Itoa(i), Values: aggs.Field(f.name), Descending: m.IntN(2) == 0, MissingBucket: m.IntN(3) == 0}
		if f.mapping == "date" && m.IntN(2) == 0 {
			s.Period.Calendar, s.TimeZone = "day", zone.String()
		} else if slices.Contains(numeric, f.mapping) && m.IntN(3) == 0 {
			s.Interval = intervalOf(f)
		}
		if a.Sources, after[s.Name] = append(a.Sources, s), m.sample(f); s.MissingBucket && m.IntN(3) == 0 {
			after[s.Name] = nil
		}
	}
	if m.IntN(3) > 0 {
		a.After = after
	}
	return a
}

var rounds = flag.Int("rounds", 1, "multiplies the number of random requests")

func TestAggregationsEqualAPlainEvaluation(t *testing.T) {
	some := func(doc int) bool { return doc%10 == 3 }
	for name, shape := range map[string]struct {
		size, children, checks int
		searchtest.Options
	}{
		"two windows":        {67000, 0, 25, searchtest.Options{}},
		"segments":           {12000, 0, 60, searchtest.Options{Segments: 4, Deleted: some}},
		"nested in windows":  {9000, 14, 30, searchtest.Options{Deleted: some}},
		"shards with nested": {1500, 3, 100, searchtest.Options{Shards: 3, Segments: 2, Deleted: some}},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			w := newWorld(t, shape.size, shape.children, shape.Options)
			for seed := range uint64(shape.checks * *rounds) {
				m := maker{Rand: rand.New(rand.NewPCG(seed, uint64(shape.size))), sharded: shape.Shards > 1}
				salt := m.IntN(1000)
				r := request{m.set(), one(m, nil,
					func(doc int) bool { return doc%9 != 0 },
					func(doc int) bool { return doc*salt%7 < 2 },
					func(doc int) bool { return (doc+salt)%300 == 0 },
					func(doc int) bool { return (doc+salt)/1500%8 == 4 },
					func(doc int) bool { return doc < salt/100 })}
				results, err := r.run(w.Index)
				if err != nil {
					t.Fatalf("%+v: %v", r.set, err)
				}
				got := strings.Split(describe(r.set, results), "\n")
				want := strings.Split(w.evaluate(r.set, where(w.live, func(d *document) bool { return r.matches == nil || r.matches(d.index) })), "\n")
				for i := range max(len(got), len(want)) {
					if i >= min(len(got), len(want)) || got[i] != want[i] {
						t.Fatalf("%+v\ndiffers after %d lines:\n%.400q\nwant\n%.400q", r.set, i, strings.Join(got[i:], "|"), strings.Join(want[i:], "|"))
					}
				}
			}
		})
	}
}
