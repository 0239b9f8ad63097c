package searchtest

import (
	"encoding/base64"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
	"time"
)

// Synthetic describes a generated corpus. The same description always gives the same documents, and a
// field's values do not depend on which others are chosen. The _id of a document is its index.
//
//	title     text of 1 to 6 words, with the keyword title.keyword
//	body      text of 1 to 6 sentences; see [Word]
//	notes     sparse text of several values, with the english analyzer
//	color     keyword, one of 8
//	user      keyword, of about Docs/2 values
//	tags      sparse keyword of several values, of 200
//	code      sparse keyword that is in mixed case and has the lowercase normalizer
//	serial    long, the document's index
//	big       sparse long, of any size
//	count     integer below 1000, mostly small
//	sizes     sparse short of several values
//	level     byte from -5 to 5
//	huge      sparse unsigned_long
//	price     double; ratio sparse float; half sparse half_float; cost sparse scaled_float
//	time      date that roughly ascends through 2020 and 2021
//	days      sparse date of several values; instant sparse date_nanos
//	active    sparse boolean
//	address   sparse ip
//	place     sparse geo_point, sometimes of several values
//	blob      sparse binary
//	owner     sparse object of the keyword name and the integer age
//	comments  only if Nested: nested objects of text, author (keyword), stars (integer) and
//	          replies, which are nested objects of text, author and votes (integer)
type Synthetic struct {
	Seed   uint64
	Docs   int
	Nested bool
	// Fields, unless it is empty, chooses among the top-level fields, which makes a large corpus quick.
	Fields []string
}

// Index returns the corpus in one segment, which is built once in a process.
func (s Synthetic) Index(t Failer) *Index {
	t.Helper()
	return Once(fmt.Sprint(s), func() *Index { return Build(t, s.Corpus(), Options{}) })
}

// Corpus generates the corpus.
func (s Synthetic) Corpus() Corpus {
	docs := make([][]byte, s.Docs)
	for i := range docs {
		docs[i] = fmt.Appendf(nil, `{"_id":"%d"`, i)
	}
	var properties []string
	for number, f := range fields {
		if f.name == "comments" && !s.Nested || len(s.Fields) > 0 && f.name != "comments" && !slices.Contains(s.Fields, f.name) {
			continue
		}
		properties = append(properties, fmt.Sprintf("%q:%s", f.name, f.mapping))
		w := writer{Rand: rand.New(rand.NewPCG(s.Seed, uint64(number))), docs: s.Docs}
		for w.doc, w.out = range docs {
			if w.Float64() < f.share {
				w.add(`,"`, f.name, `":`)
				if f.most > 1 && w.IntN(2) == 0 {
					w.list(f.most, f.value)
				} else {
					f.value(&w)
				}
			}
			docs[w.doc] = w.out
		}
	}
	for i := range docs {
		docs[i] = append(docs[i], '}')
	}
	return Corpus{[]byte(`{"mappings":{"properties":{` + strings.Join(properties, ",") + `}}}`), docs}
}

// Colors are the values of the field color, from the most frequent.
var Colors = []string{"red", "green", "blue", "black", "white", "yellow", "orange", "violet"}

var epoch = time.Date(2020, 1, 1, 0, 0, 0, 0, time.UTC)

const twoYears = 731 * 24 * time.Hour

var fields = []struct {
	name, mapping string
	share         float64 // of the documents that have the field
	most          int     // values in a document
	value         func(*writer)
}{
	{"title", `{"type":"text","fields":{"keyword":{"type":"keyword"}}}`, 1, 1, func(w *writer) { w.add(`"`); w.words(1 + w.IntN(6)); w.add(`"`) }},
	{"body", `{"type":"text"}`, 1, 1, func(w *writer) { w.sentences(6) }},
	{"notes", `{"type":"text","analyzer":"english"}`, 0.4, 3, func(w *writer) { w.sentences(2) }},
	{"color", `{"type":"keyword"}`, 1, 1, func(w *writer) { w.quote(Colors[w.zipf(len(Colors))]) }},
	{"user", `{"type":"keyword"}`, 1, 1, func(w *writer) { w.quote("user-" + strconv.Itoa(w.IntN(w.docs/2+1))) }},
	{"tags", `{"type":"keyword"}`, 0.7, 5, func(w *writer) { w.quote(Word(w.zipf(200))) }},
	{"code", `{"type":"keyword","normalizer":"lowercase"}`, 0.3, 1, func(w *writer) { w.format(`"%c%c-%d"`, 'A'+w.IntN(3), 'a'+w.IntN(3), w.IntN(10)) }},
	{"serial", `{"type":"long"}`, 1, 1, func(w *writer) { w.integer(w.doc) }},
	{"big", `{"type":"long"}`, 0.5, 1, func(w *writer) { w.format("%d", int64(w.Uint64())>>w.IntN(64)) }},
	{"count", `{"type":"integer"}`, 1, 1, func(w *writer) { w.integer(w.zipf(1000)) }},
	{"sizes", `{"type":"short"}`, 0.6, 4, func(w *writer) { w.integer(w.IntN(60) - 10) }},
	{"level", `{"type":"byte"}`, 1, 1, func(w *writer) { w.integer(w.IntN(11) - 5) }},
	{"huge", `{"type":"unsigned_long"}`, 0.3, 1, func(w *writer) { w.format("%d", w.Uint64()>>(w.IntN(3)*28)) }},
	{"price", `{"type":"double"}`, 1, 1, func(w *writer) { w.decimal(w.ExpFloat64()*100, 2) }},
	{"ratio", `{"type":"float"}`, 0.8, 1, func(w *writer) { w.decimal(w.Float64()*3-1, 4) }},
	{"half", `{"type":"half_float"}`, 0.3, 1, func(w *writer) { w.decimal(w.Float64()*20-5, 1) }},
	{"cost", `{"type":"scaled_float","scaling_factor":100}`, 0.3, 1, func(w *writer) { w.decimal(w.Float64()*500, 3) }},
	{"time", `{"type":"date"}`, 1, 1, func(w *writer) {
		w.date(twoYears/time.Duration(w.docs)*time.Duration(w.doc)+w.duration(48*time.Hour), "2006-01-02T15:04:05.000Z")
	}},
	{"days", `{"type":"date"}`, 0.4, 3, func(w *writer) { w.date(w.duration(twoYears), time.DateOnly) }},
	{"instant", `{"type":"date_nanos"}`, 0.3, 1, func(w *writer) { w.date(w.duration(twoYears), time.RFC3339Nano) }},
	{"active", `{"type":"boolean"}`, 0.9, 1, func(w *writer) { w.add(strconv.FormatBool(w.IntN(3) > 0)) }},
	{"address", `{"type":"ip"}`, 0.6, 1, func(w *writer) {
		w.format([]string{`"10.0.%d.%d"`, `"10.%d.1.%d"`, `"2001:db8::%x:%x"`}[w.IntN(3)], w.zipf(256), w.zipf(256))
	}},
	{"place", `{"type":"geo_point"}`, 0.8, 2, func(w *writer) { w.format(`{"lat":%.4f,"lon":%.4f}`, w.Float64()*170-85, w.Float64()*360-180) }},
	{"blob", `{"type":"binary"}`, 0.05, 1, func(w *writer) { w.quote(base64.StdEncoding.EncodeToString([]byte(Word(w.zipf(200))))) }},
	{"owner", `{"properties":{"name":{"type":"keyword"},"age":{"type":"integer"}}}`, 0.5, 1, func(w *writer) {
		w.format(`{"name":%q,"age":%d}`, Word(100+w.zipf(50)), 18+w.IntN(60))
	}},
	{"comments", `{"type":"nested","properties":{` + remarkMapping + `,"stars":{"type":"integer"},` +
		`"replies":{"type":"nested","properties":{` + remarkMapping + `,"votes":{"type":"integer"}}}}}`, 0.7, 1, func(w *writer) { w.list(4, comment) }},
}

const remarkMapping = `"text":{"type":"text"},"author":{"type":"keyword"}`

func comment(w *writer) {
	w.remark("stars", 1+w.IntN(5))
	if w.IntN(2) == 0 {
		w.add(`,"replies":`)
		w.list(3, func(w *writer) { w.remark("votes", w.zipf(100)); w.add("}") })
	}
	w.add("}")
}

// writer appends random JSON to one of the documents.
type writer struct {
	*rand.Rand
	doc, docs int
	out       []byte
}

func (w *writer) add(parts ...string) {
	for _, part := range parts {
		w.out = append(w.out, part...)
	}
}

func (w *writer) quote(s string)                    { w.add(`"`, s, `"`) }
func (w *writer) integer(n int)                     { w.out = strconv.AppendInt(w.out, int64(n), 10) }
func (w *writer) format(format string, args ...any) { w.out = fmt.Appendf(w.out, format, args...) }

func (w *writer) decimal(x float64, digits int) {
	w.out = strconv.AppendFloat(w.out, x, 'f', digits, 64)
}

func (w *writer) duration(below time.Duration) time.Duration {
	return time.Duration(w.Int64N(int64(below)))
}

func (w *writer) date(since time.Duration, layout string) { w.quote(epoch.Add(since).Format(layout)) }

// zipf returns a rank below n, whose chance is about inverse to it.
func (w *writer) zipf(n int) int {
	return min(int(math.Exp(w.Float64()*math.Log(float64(n+1)))), n) - 1
}

// list writes an array of up to most values.
func (w *writer) list(most int, value func(*writer)) {
	w.add("[")
	for i := range w.IntN(most + 1) {
		if i > 0 {
			w.add(",")
		}
		value(w)
	}
	w.add("]")
}

// remark writes a comment or a reply, up to its closing brace.
func (w *writer) remark(counter string, n int) {
	w.add(`{"text":`)
	w.sentences(1)
	w.format(`,"author":%q,%q:%d`, Word(100+w.zipf(50)), counter, n)
}

// words writes n words. A word often draws the same one after it, so that some phrases are frequent.
func (w *writer) words(n int) {
	rank := 0
	for i := range n {
		if i > 0 && w.IntN(12) == 0 {
			w.add(",")
		}
		if i > 0 {
			w.add(" ")
		}
		if i > 0 && w.IntN(5) == 0 {
			rank = (rank*7 + 1) % Vocabulary
		} else {
			rank = w.zipf(Vocabulary)
		}
		w.add(Word(rank))
	}
}

func (w *writer) sentences(most int) {
	w.add(`"`)
	for i := range 1 + w.IntN(most) {
		if i > 0 {
			w.add(" ")
		}
		start := len(w.out)
		w.words(2 + w.IntN(18))
		w.out[start] -= 'a' - 'A'
		w.out = append(w.out, "....?!"[w.IntN(6)])
	}
	w.add(`"`)
}
