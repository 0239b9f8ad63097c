package aggs

import (
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/shardsmith/shardsmith/internal/fieldformat"
	"github.com/shardsmith/shardsmith/internal/java"
	"github.com/shardsmith/shardsmith/internal/jsonscan"
	"github.com/shardsmith/shardsmith/query/hits"
)

// AppendJSON appends the results as the server writes them.
func (r Results) AppendJSON(dst []byte) []byte { return r.AppendStyled(dst, hits.Style{}, nil) }

// AppendStyled is [Results.AppendJSON] in another style. Typed keys need the set that these are the results of.
func (r Results) AppendStyled(dst []byte, style hits.Style, of Set) []byte {
	w := &writer{out: append(dst, '{'), style: style, set: of}
	w.results(r)
	return append(w.out, '}')
}

// MarshalJSON returns the results as the server writes them.
func (r Results) MarshalJSON() ([]byte, error) { return r.AppendJSON(nil), nil }

// writer writes JSON, and finds the places for commas itself.
type writer struct {
	out   []byte
	style hits.Style
	set   Set // whose results are being written
}

func (w *writer) separate() {
	if last := w.out[len(w.out)-1]; last != '{' && last != '[' && last != ':' {
		w.out = append(w.out, ',')
	}
}

// name starts a member.
func (w *writer) name(name string) *writer {
	w.separate()
	w.out = append(jsonscan.AppendQuoted(w.out, name), ':')
	return w
}

func (w *writer) open(bracket byte) {
	w.separate()
	w.out = append(w.out, bracket)
}

func (w *writer) close(bracket byte) { w.out = append(w.out, bracket) }
func (w *writer) null()              { w.out = append(w.out, "null"...) }
func (w *writer) integer(n int64)    { w.out = strconv.AppendInt(w.out, n, 10) }
func (w *writer) text(text string)   { w.out = jsonscan.AppendQuoted(w.out, text) }

func (w *writer) number(x float64) { w.out = java.AppendJSON(w.out, x, 64) }

func (w *writer) numberIf(known bool, x float64) {
	if known {
		w.number(x)
	} else {
		w.null()
	}
}

func (w *writer) optional(name, text string) {
	if text != "" {
		w.name(name).text(text)
	}
}

// formatted writes a number as a format gives it, which is not always as a string.
func (w *writer) formatted(x float64, format *fieldformat.Format) {
	switch {
	case format.Quoted():
		w.text(numberText(x, format))
	case format.Kind == fieldformat.Boolean:
		w.value(x != 0)
	default:
		w.number(x)
	}
}

func (w *writer) value(value any) {
	switch v := value.(type) {
	case string:
		w.text(v)
	case int64:
		w.integer(v)
	case uint64:
		w.out = strconv.AppendUint(w.out, v, 10)
	case float64:
		w.number(v)
	case bool:
		w.out = strconv.AppendBool(w.out, v)
	default:
		w.null()
	}
}

func (w *writer) results(r Results) {
	names := make([]string, 0, 8)
	for name := range r {
		names = append(names, name)
	}
	slices.Sort(names)
	set := w.set
	for _, name := range names {
		result := r[name]
		if w.style.TypedKeys {
			agg := set[name]
			name, w.set = typeName(agg, result)+"#"+name, agg.children()
		}
		w.name(name).open('{')
		if meta := result.annotation().Meta; meta != nil {
			w.name("meta")
			w.out = append(w.out, meta...)
		}
		result.write(w)
		w.close('}')
	}
	w.set = set
}

func (b *Buckets) write(w *writer) {
	if b.style.terms {
		w.name("doc_count_error_upper_bound").integer(b.CountError)
		w.name("sum_other_doc_count").integer(b.Others)
	}
	if b.AfterKey != nil {
		b.writeKey(w.name("after_key"), b.AfterKey)
	}
	brackets := [...]string{"[]", "{}"}[bit(b.style.keyed)]
	w.name("buckets").open(brackets[0])
	for i := range b.List {
		bucket := &b.List[i]
		if b.style.keyed {
			w.name(bucket.name())
		}
		if w.open('{'); !b.style.named {
			b.writeKey(w.name("key"), bucket.Key)
			w.optional("key_as_string", bucket.KeyText)
		}
		bucket.From.write(w, "from", b.style.edges)
		bucket.To.write(w, "to", b.style.edges)
		if b.style.showErrors {
			w.name("doc_count_error_upper_bound").integer(bucket.CountError)
		}
		bucket.write(w)
		w.close('}')
	}
	w.close(brackets[1])
}

func (b *Buckets) writeKey(w *writer, key any) {
	parts, isComposite := key.(map[string]any)
	if !isComposite {
		w.value(key)
		return
	}
	w.open('{')
	for i := range b.style.sources {
		name := b.style.sources[i].Name
		w.name(name).value(parts[name])
	}
	w.close('}')
}

// name returns a bucket's name as the member of an object.
func (b *Bucket) name() string {
	if name, isText := b.Key.(string); isText {
		return name
	}
	if b.KeyText == "" {
		return numberText(b.Key, plainFormat)
	}
	return b.KeyText
}

func (e *Edge) write(w *writer, name string, format *fieldformat.Format) {
	if e == nil {
		return
	}
	if w.name(name).number(e.Value); e.Text != "" && format != nil {
		w.name(name+"_as_string").formatted(e.Value, format)
	}
}

func (b *Bucket) write(w *writer) {
	w.name("doc_count").integer(b.Count)
	w.results(b.Aggs)
}

func (n *Number) write(w *writer) {
	if w.name("value"); n.isCount {
		w.integer(int64(n.Value))
	} else {
		w.numberIf(!n.Null, n.Value)
	}
	w.optional("value_as_string", n.Text)
}

type member struct {
	name  string
	value float64
}

func (s *Statistics) write(w *writer) {
	known := s.Count > 0
	formatted := known && s.format != nil && s.format.Kind != fieldformat.Raw
	w.name("count").integer(s.Count)
	members := []member{{"min", s.Min}, {"max", s.Max}, {"avg", s.Avg}, {"sum", s.Sum}}
	e := s.Extended
	if e != nil {
		members = append(members, member{"sum_of_squares", e.SumOfSquares},
			member{"variance", e.Population.Variance}, member{"variance_population", e.Population.Variance},
			member{"variance_sampling", e.Sample.Variance}, member{"std_deviation", e.Population.Deviation},
			member{"std_deviation_population", e.Population.Deviation}, member{"std_deviation_sampling", e.Sample.Deviation})
	}
	for _, m := range members {
		w.name(m.name).numberIf(known || m.name == "sum", m.value)
		if formatted && strings.HasPrefix(m.name, "std_") {
			w.name(m.name + "_as_string").text(numberText(m.value, s.format))
		} else if formatted {
			w.name(m.name+"_as_string").formatted(m.value, s.format)
		}
	}
	if e != nil {
		e.writeBounds(w.name("std_deviation_bounds"), func(x float64) { w.numberIf(known, x) })
		if formatted {
			e.writeBounds(w.name("std_deviation_bounds_as_string"), func(x float64) { w.text(numberText(x, s.format)) })
		}
	}
}

func (e *Extended) writeBounds(w *writer, write func(float64)) {
	w.open('{')
	for _, m := range []member{
		{"upper", e.Population.Upper}, {"lower", e.Population.Lower},
		{"upper_population", e.Population.Upper}, {"lower_population", e.Population.Lower},
		{"upper_sampling", e.Sample.Upper}, {"lower_sampling", e.Sample.Lower},
	} {
		w.name(m.name)
		write(m.value)
	}
	w.close('}')
}

func (q *Quantiles) write(w *writer) {
	brackets := [...]string{"{}", "[]"}[bit(q.listed)]
	w.name("values").open(brackets[0])
	for i, value := range q.Values {
		name, known := java.Double(q.Percents[i]), !math.IsNaN(value)
		if q.listed {
			w.open('{')
			w.name("key").number(q.Percents[i])
			name = "value"
		}
		w.name(name).numberIf(known, value)
		if known && q.format != nil && q.format.Kind != fieldformat.Raw {
			w.name(name + "_as_string").text(numberText(value, q.format))
		}
		if q.listed {
			w.close('}')
		}
	}
	w.close(brackets[1])
}

func (h *Hits) write(w *writer) {
	w.name("hits")
	w.out = h.AppendStyled(w.out, w.style)
}
