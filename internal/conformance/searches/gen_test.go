//go:build servers

package searches

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"time"
	"unicode"
)

// obj is a JSON object.
type obj = map[string]any

// gen makes the parts of one request. Most of the values that it picks are from one document, so that
// conjunctions match too.
type gen struct {
	*rand.Rand
	*corpus
	// Scope is the nested path whose fields are picked. See [gen.Within].
	Scope string
	// Depth counts the compound generators that are running.
	Depth int

	anchor int
}

// Chance is true with the probability p.
func (g *gen) Chance(p float64) bool { return g.Float64() < p }

// Between returns an integer from least to most, both included.
func (g *gen) Between(least, most int) int { return least + g.IntN(most-least+1) }

// pick returns one of the choices.
func pick[T any](g *gen, choices ...T) T { return choices[g.IntN(len(choices))] }

// Maybe sets o[key] to one of the choices with the probability p, and returns o.
func (g *gen) Maybe(p float64, o obj, key string, choices ...any) obj {
	if g.Chance(p) {
		o[key] = pick(g, choices...)
	}
	return o
}

// Within returns a generator for the fields of a nested path, or for those of the root if it is empty.
func (g *gen) Within(path string) *gen {
	inner := *g
	inner.Scope = path
	return &inner
}

// Fields returns the scope's fields of some types, or all of them if no type is given.
func (g *gen) Fields(types ...string) (fields []*field) {
	for _, f := range g.AllFields {
		if f.Scope == g.Scope && (len(types) == 0 || slices.Contains(types, f.Type)) {
			fields = append(fields, f)
		}
	}
	return fields
}

// Field returns one of [gen.Fields], or nil if there is none.
func (g *gen) Field(types ...string) *field {
	if fields := g.Fields(types...); len(fields) > 0 {
		return pick(g, fields...)
	}
	return nil
}

// ID returns the _id of a live document.
func (g *gen) ID() string {
	return g.Ours.IDs[g.samples[pick(g, g.anchor, g.IntN(len(g.samples)))]]
}

// Value returns one of a field's values as the source has it: a string, a json.Number, a bool or an obj.
func (g *gen) Value(f *field) any {
	if values := f.values[g.anchor]; len(values) > 0 && g.Chance(0.75) {
		return pick(g, values...)
	}
	return g.AnyValue(f)
}

// AnyValue is like [gen.Value], but favours no document.
func (g *gen) AnyValue(f *field) any { return pick(g, f.values[pick(g, f.holders...)]...) }

// Text returns a value as a string.
func (g *gen) Text(f *field) string { return fmt.Sprint(g.Value(f)) }

// Number returns a value of a numeric field.
func (g *gen) Number(f *field) float64 { return asFloat(g.Value(f)) }

// Time returns a value of a date field.
func (g *gen) Time(f *field) time.Time {
	value := g.Value(f)
	for _, layout := range []string{time.RFC3339Nano, time.DateOnly} {
		if instant, err := time.Parse(layout, fmt.Sprint(value)); err == nil {
			return instant.UTC()
		}
	}
	return time.UnixMilli(int64(asFloat(value))).UTC()
}

// Point returns a value of a geo_point field.
func (g *gen) Point(f *field) (lat, lon float64) {
	point := g.Value(f).(obj)
	return asFloat(point["lat"]), asFloat(point["lon"])
}

// allWords returns the words of a value, of which there is at least one, as they are written.
func (g *gen) allWords(f *field) []string {
	words := strings.FieldsFunc(g.Text(f), func(r rune) bool { return !unicode.In(r, unicode.L, unicode.M, unicode.N) })
	if len(words) == 0 {
		return []string{"nothing"}
	}
	return words
}

// Word returns a word of a value, in lower case.
func (g *gen) Word(f *field) string { return strings.ToLower(pick(g, g.allWords(f)...)) }

// Words returns n results of [gen.Word].
func (g *gen) Words(f *field, n int) []string {
	words := make([]string, n)
	for i := range words {
		words[i] = g.Word(f)
	}
	return words
}

// Phrase returns from 1 to n words that follow each other in a value, as they are written.
func (g *gen) Phrase(f *field, n int) []string {
	words := g.allWords(f)
	n = min(n, len(words))
	return words[g.IntN(len(words)-n+1):][:n]
}

// registry holds the generators of one kind of part. A generator returns nil if the corpus does not suit it.
// Files add theirs in init functions.
type registry struct{ generators []generator }

type generator struct {
	weight   int
	compound bool
	generate func(*gen) obj
}

// The registries. What a generator of features returns is members of a request's body, such as
// {"highlight": {...}}. Its members must be valid beside a query, aggregations and a page of hits.
var queries, sorts, aggregations, features registry

// Add registers a generator. A weight of 10 is usual.
func (r *registry) Add(weight int, generate func(*gen) obj) {
	r.generators = append(r.generators, generator{weight, false, generate})
}

// AddCompound registers a generator that draws on its own registry. Such ones nest at most maxGenDepth deep.
func (r *registry) AddCompound(weight int, generate func(*gen) obj) {
	r.generators = append(r.generators, generator{weight, true, generate})
}

const maxGenDepth = 2

// draw returns the result of a random generator, or fallback if none suits.
func (r *registry) draw(g *gen, fallback obj) obj {
	var urn []generator
	for _, candidate := range r.generators {
		if !candidate.compound || g.Depth < maxGenDepth {
			urn = append(urn, slices.Repeat([]generator{candidate}, candidate.weight)...)
		}
	}
	for range min(len(urn), 20) {
		chosen, inner := pick(g, urn...), *g
		if chosen.compound {
			inner.Depth++
		}
		if part := chosen.generate(&inner); part != nil {
			return part
		}
	}
	return fallback
}

// Query returns any query, such as {"match": {...}}.
func (g *gen) Query() obj { return queries.draw(g, obj{"match_all": obj{}}) }

// Sort returns any key of a sort, such as {"price": {"order": "desc"}}.
func (g *gen) Sort() obj { return sorts.draw(g, obj{"_doc": "asc"}) }

// Aggregation returns any aggregation without its name, such as {"terms": {...}, "aggs": {...}}.
func (g *gen) Aggregation() obj { return aggregations.draw(g, obj{"filter": g.Query()}) }
