package aggs_test

import (
	"cmp"
	"fmt"
	"maps"
	"math"
	"reflect"
	"slices"
	"strconv"
	"time"

	"github.com/shardsmith/shardsmith/query"
	"github.com/shardsmith/shardsmith/query/aggs"
)

// This file evaluates aggregations in the plainest way, over documents in Go.

// value is a number or a text.
type value struct {
	number float64
	text   string
}

func (v value) compare(w value) int {
	return cmp.Or(cmp.Compare(v.number, w.number), cmp.Compare(v.text, w.text))
}
func (v value) String() string { return cmp.Or(v.text, strconv.FormatFloat(v.number+0, 'f', -1, 64)) }

func valueOf(given any) value {
	if text, isText := given.(string); isText {
		return value{text: text}
	}
	return value{number: reflect.ValueOf(given).Convert(reflect.TypeFor[float64]()).Float()}
}

// null is the key of a composite's missing bucket.
var null = value{math.Inf(-1), "null"}

type document struct {
	index    int // of its root in the corpus
	values   [len(fields)][]value
	parent   *document
	children []*document
}

func (d *document) read(v aggs.Values) []value {
	values := d.values[slices.IndexFunc(fields[:], func(f field) bool { return f.name == v.Field })]
	if len(values) == 0 && v.Missing != nil {
		return []value{valueOf(v.Missing)}
	}
	return values
}

type model struct {
	all, live []*document
	score     func(doc int) float32
}

func describeAll(set aggs.Set, describe func(name string) string) (text string) {
	for _, name := range slices.Sorted(maps.Keys(set)) {
		text += " " + name + "(" + describe(name) + ")"
	}
	return text
}

func (m *model) evaluate(set aggs.Set, docs []*document) string {
	return describeAll(set, func(name string) string { return m.evaluateOne(set[name], docs) })
}

func (m *model) bucket(key any, children aggs.Set, docs []*document) string {
	return fmt.Sprintf("\n%v=%d%s", key, len(docs), m.evaluate(children, docs))
}

func where(docs []*document, holds func(*document) bool) []*document {
	return slices.DeleteFunc(slices.Clone(docs), func(d *document) bool { return !holds(d) })
}

func hasBetween(v aggs.Values, from, to any) func(*document) bool {
	return func(d *document) bool {
		return slices.ContainsFunc(d.read(v), func(x value) bool {
			return (from == nil || x.compare(valueOf(from)) >= 0) && (to == nil || x.compare(valueOf(to)) < 0)
		})
	}
}

func hasTerm(q query.Query) func(*document) bool {
	term := q.(query.Term)
	return hasBetween(aggs.Field(term.Field), term.Value, term.Value.(string)+"\x00")
}

func (m *model) evaluateOne(agg aggs.Aggregation, docs []*document) (text string) {
	switch a := agg.(type) {
	case aggs.Terms:
		return m.terms(a, docs)
	case aggs.Histogram:
		return m.histogram(aggs.Source{Values: a.Values, Interval: a.Interval}, a.Aggs, docs)
	case aggs.DateHistogram:
		return m.histogram(aggs.Source{Values: a.Values, Period: a.Period}, a.Aggs, docs)
	case aggs.Composite:
		return m.composite(a, docs)
	case aggs.Range:
		for _, r := range a.Ranges {
			text += m.bucket(r.Key, a.Aggs, where(docs, hasBetween(a.Values, r.From, r.To)))
		}
	case aggs.Filters:
		rest := docs
		for _, q := range a.List {
			text += m.bucket(null, a.Aggs, where(docs, hasTerm(q)))
			rest = slices.DeleteFunc(slices.Clone(rest), hasTerm(q))
		}
		return text + m.bucket(null, a.Aggs, rest)
	case aggs.Filter:
		return m.bucket(null, a.Aggs, where(docs, hasTerm(a.Query)))
	case aggs.Missing:
		return m.bucket(null, a.Aggs, where(docs, func(d *document) bool { return len(d.read(a.Values)) == 0 }))
	case aggs.Global:
		return (&model{m.all, m.live, func(int) float32 { return 1 }}).bucket(null, a.Aggs, m.live)
	case aggs.Nested:
		var children []*document
		for _, d := range docs {
			children = append(children, d.children...)
		}
		return m.bucket(null, a.Aggs, children)
	case aggs.ReverseNested:
		var parents []*document
		for _, d := range docs {
			parents = append(parents, d.parent)
		}
		return m.bucket(null, a.Aggs, slices.Compact(parents))
	case aggs.TopHits:
		best := slices.SortedFunc(slices.Values(docs), func(a, b *document) int { return cmp.Compare(m.score(b.index), m.score(a.index)) })
		for _, d := range best[:min(len(best), 3)] {
			text += fmt.Sprint(m.score(d.index), " ")
		}
		return fmt.Sprint(text, len(docs))
	default:
		return metric(agg, docs)
	}
	return text
}

func metric(agg aggs.Aggregation, docs []*document) string {
	var values []value
	source := reflect.ValueOf(agg).FieldByName("Values").Interface().(aggs.Values)
	for _, d := range docs {
		values = append(values, d.read(source)...)
	}
	least, most, sum, squares := math.Inf(1), math.Inf(-1), 0.0, 0.0
	for _, v := range values {
		least, most, sum, squares = min(least, v.number), max(most, v.number), sum+v.number, squares+v.number*v.number
	}
	switch agg.(type) {
	case aggs.Min:
		return fmt.Sprint(least + 0*least) // NaN if there is none
	case aggs.Max:
		return fmt.Sprint(most + 0*most)
	case aggs.Sum:
		return fmt.Sprint(sum)
	case aggs.Avg:
		return fmt.Sprint(sum / float64(len(values)))
	case aggs.ValueCount:
		return fmt.Sprint(float64(len(values)))
	case aggs.Cardinality:
		distinct := map[value]bool{}
		for _, v := range values {
			distinct[v] = true
		}
		return fmt.Sprint(float64(len(distinct)))
	}
	return fmt.Sprintf("%d %v %v %v %.6g", len(values), least, most, sum, squares)
}

// keysOf returns the distinct keys that a source gives to a document.
func keysOf(s aggs.Source, d *document) (keys []value) {
	for _, v := range d.read(s.Values) {
		if s.Interval != 0 {
			v.number = math.Floor(v.number/s.Interval) * s.Interval
		} else if s.Period.Calendar != "" {
			y, month, day := time.UnixMilli(int64(v.number)).In(zone).Date()
			if s.Period.Calendar == "month" {
				day = 1
			}
			v.number = float64(time.Date(y, month, day, 0, 0, 0, 0, zone).UnixMilli())
		}
		if !slices.Contains(keys, v) {
			keys = append(keys, v)
		}
	}
	if keys == nil && s.MissingBucket {
		return []value{null}
	}
	return keys
}

func group(s aggs.Source, docs []*document) (keys []value, groups map[value][]*document) {
	groups = map[value][]*document{}
	for _, d := range docs {
		for _, key := range keysOf(s, d) {
			groups[key] = append(groups[key], d)
		}
	}
	return slices.SortedFunc(maps.Keys(groups), value.compare), groups
}

func (m *model) histogram(s aggs.Source, children aggs.Set, docs []*document) (text string) {
	keys, groups := group(s, docs)
	for _, key := range keys {
		text += m.bucket(key, children, groups[key])
	}
	return text
}

func (m *model) terms(a aggs.Terms, docs []*document) (text string) {
	keys, groups := group(aggs.Source{Values: a.Values}, docs)
	if a.MinDocCount != nil {
		keys, _ = group(aggs.Source{Values: a.Values}, m.all)
	}
	if a.Exclude != nil {
		keys = slices.DeleteFunc(keys, func(k value) bool { return slices.Contains(a.Exclude.List, k.String()) })
	}
	order, ranks := a.Order[0], map[value]float64{}
	for i, key := range keys {
		if ranks[key] = float64(len(groups[key])); order.By == aggs.ByKey {
			ranks[key] = float64(i)
		} else if order.By != aggs.ByCount {
			ranks[key], _ = strconv.ParseFloat(metric(a.Aggs[order.By], groups[key]), 64)
		}
		if order.Descending {
			ranks[key] *= -1
		}
	}
	slices.SortStableFunc(keys, func(a, b value) int { return cmp.Compare(ranks[a], ranks[b]) })
	others := 0
	for i, key := range keys {
		if i < a.Size {
			text += m.bucket(key, a.Aggs, groups[key])
		} else {
			others += len(groups[key])
		}
	}
	return fmt.Sprint(text, " others ", others)
}

func (m *model) composite(a aggs.Composite, docs []*document) (text string) {
	left := *a.Size
	var walk func(prefix []value, docs []*document, onEdge bool)
	walk = func(prefix []value, docs []*document, onEdge bool) {
		if len(prefix) == len(a.Sources) {
			if !onEdge {
				text, left = text+m.bucket(prefix, a.Aggs, docs), left-1
			}
			return
		}
		s := a.Sources[len(prefix)]
		keys, groups := group(s, docs)
		after, sign := null, 1
		if a.After[s.Name] != nil {
			after = valueOf(a.After[s.Name])
		}
		if s.Descending {
			slices.Reverse(keys)
			sign = -1
		}
		for _, key := range keys {
			if order := sign * key.compare(after); left > 0 && (!onEdge || order >= 0) {
				walk(append(prefix, key), groups[key], onEdge && order == 0)
			}
		}
	}
	walk(nil, docs, a.After != nil)
	return text
}

// describe writes results as the model does.
func describe(set aggs.Set, results aggs.Results) string {
	return describeAll(set, func(name string) (text string) {
		var children aggs.Set
		if f := reflect.ValueOf(set[name]).FieldByName("Aggs"); f.IsValid() {
			children = f.Interface().(aggs.Set)
		}
		bucket := func(b *aggs.Bucket) string {
			return fmt.Sprintf("\n%v=%d%s", describeKey(b.Key), b.Count, describe(children, b.Aggs))
		}
		switch r := results[name].(type) {
		case *aggs.Bucket:
			return bucket(r)
		case *aggs.Buckets:
			for i := range r.List {
				text += bucket(&r.List[i])
			}
			if _, isTerms := set[name].(aggs.Terms); isTerms {
				text += fmt.Sprint(" others ", r.Others)
			}
		case *aggs.Number:
			return fmt.Sprint(r.Value)
		case *aggs.Statistics:
			return fmt.Sprintf("%d %v %v %v %.6g", r.Count, r.Min, r.Max, r.Sum, r.Extended.SumOfSquares)
		case *aggs.Hits:
			for _, hit := range r.Hits {
				text += fmt.Sprint(hit.Score, " ")
			}
			return fmt.Sprint(text, r.Total.Value)
		}
		return text
	})
}

func describeKey(key any) any {
	parts, isComposite := key.(map[string]any)
	if key == nil {
		return null
	} else if !isComposite {
		return valueOf(key)
	}
	var list []any
	for _, name := range slices.Sorted(maps.Keys(parts)) {
		list = append(list, describeKey(parts[name]))
	}
	return list
}
