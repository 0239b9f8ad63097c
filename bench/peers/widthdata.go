package main

import (
	"bytes"
	"encoding/json"
	"fmt"
	"math"
	"math/rand/v2"
)

// dataShape is a kind of data, or a way to spread it. Every document has the fields of commonFields.
type dataShape struct {
	name      string
	documents int
	// words is the length of the field text, in the letters of one of the alphabets.
	words     int
	alphabets []alphabet
	// more appends further members to a document.
	more func(doc []byte, r *rand.Rand) []byte
	// fields and requests are further mappings, each with a comma in front, and further searches.
	fields   string
	requests []requestCase
	// shards and indices are 1 if they are 0.
	shards, indices int
	// rewrites is how many times each document is overwritten. Half of them are then deleted.
	rewrites int
}

const commonFields = `"key":{"type":"keyword"},"group":{"type":"keyword"},"n":{"type":"long"},"at":{"type":"date"},"text":{"type":"text"}`

// alphabet is a run of letters.
type alphabet struct{ first, count rune }

var latin = []alphabet{{'a', 26}}

var dataShapes = []dataShape{
	{name: "tiny", documents: 10, words: 20},
	{name: "huge", documents: 6, words: 1_500_000},
	{name: "wide", documents: 3000, words: 20, more: func(doc []byte, r *rand.Rand) []byte {
		for field := range 1000 {
			doc = appendField(doc, field, r)
		}
		return doc
	}},
	{name: "sparse", documents: 100_000, words: 10, more: func(doc []byte, r *rand.Rand) []byte {
		for fifth := range 5 {
			doc = appendField(doc, fifth*400+r.IntN(400), r)
		}
		return doc
	}},
	{name: "distinct", documents: 1_000_000, words: 2},
	{name: "scripts", documents: 50_000, words: 60, alphabets: []alphabet{{'а', 32}, {'α', 17}, {'ا', 20}, {'क', 20}, {'가', 2000}, {'一', 3000}}},
	{name: "shards", documents: 100_000, words: 20, shards: 500},
	{name: "indices", documents: 100_000, words: 20, indices: 500},
	{name: "deletes", documents: 100_000, words: 20, rewrites: 3},
	{name: "points", documents: 500_000, words: 2, fields: `,"place":{"type":"geo_point"}`,
		more: func(doc []byte, r *rand.Rand) []byte {
			return fmt.Appendf(doc, `,"place":[%.5f,%.5f]`, r.Float64()*360-180, r.Float64()*160-80)
		},
		requests: []requestCase{
			request("box", `{"size":0,"query":{"geo_bounding_box":{"place":{"top_left":[13,53],"bottom_right":[14,52]}}}}`),
			request("circle", `{"size":0,"query":{"geo_distance":{"distance":"100km","place":[13,52]}}}`),
			request("nearest", `{"sort":{"_geo_distance":{"place":[13,52]}}}`),
		}},
	{name: "nested", documents: 4000, words: 20, fields: `,"parts":{"type":"nested","properties":{"kind":{"type":"keyword"},"size":{"type":"integer"}}}`,
		more: func(doc []byte, r *rand.Rand) []byte {
			doc = append(doc, `,"parts":[`...)
			for range 100 {
				doc = fmt.Appendf(doc, `{"kind":"k%d","size":%d},`, r.IntN(1000), r.IntN(1000))
			}
			return append(doc[:len(doc)-1], ']')
		},
		requests: []requestCase{
			request("inner", `{"sort":"key","query":{"nested":{"path":"parts","inner_hits":{},"query":{"term":{"parts.kind":"k7"}}}}}`),
			request("parts", `{"size":0,"aggs":{"a":{"nested":{"path":"parts"},"aggs":{"b":{"sum":{"field":"parts.size"}}}}}}`),
		}},
}

func request(name, body string) requestCase {
	return requestCase{Case: name, Body: json.RawMessage(body)}
}

// appendField appends a field that no mapping has: a number or a word.
func appendField(doc []byte, field int, r *rand.Rand) []byte {
	if field%2 == 0 {
		return fmt.Appendf(doc, `,"f%d":%d`, field, r.IntN(1000))
	}
	return fmt.Appendf(doc, `,"f%d":"v%d"`, field, r.IntN(1000))
}

// word spells the word of a rank.
func (d dataShape) word(text []byte, rank int) []byte {
	alphabets := latin
	if d.alphabets != nil {
		alphabets = d.alphabets
	}
	letters := alphabets[rank%len(alphabets)]
	for code := uint64(rank+1) * 7919; code > 0; code /= uint64(letters.count) {
		text = append(text, string(letters.first+rune(code%uint64(letters.count)))...)
	}
	return text
}

// config is the body that creates one of the indices.
func (d dataShape) config() []byte {
	return fmt.Appendf(nil, `{"settings":{"number_of_shards":%d,"number_of_replicas":0,"mapping.total_fields.limit":5000},"mappings":{"properties":{%s%s}}}`,
		max(d.shards, 1), commonFields, d.fields)
}

// index is the name of the index that holds a document.
func (d dataShape) index(document int) string {
	if d.indices == 0 {
		return indexName
	}
	return fmt.Sprintf("%s-%d", indexName, document%d.indices)
}

// tenth has a tenth of whatever the shape has most of.
func (d dataShape) tenth() dataShape {
	if d.words > d.documents {
		d.words /= 10
	} else {
		d.documents, d.shards, d.indices = d.documents/10, d.shards/10, d.indices/10
	}
	return d
}

// generate returns the writes in rounds, of which none has an id twice, and the documents that they leave.
func (d dataShape) generate() (rounds []bulk, left []byte) {
	r := rand.New(rand.NewPCG(1, 2))
	deleted := func(document int) bool { return d.rewrites > 0 && document%2 == 1 }
	write := func(b *bulk, action string, document int, source []byte) {
		b.text = append(fmt.Appendf(b.text, "{%q:{\"_index\":%q,\"_id\":\"%d\"}}\n", action, d.index(document), document), source...)
		b.ends = append(b.ends, len(b.text))
	}
	var source []byte
	var deletes bulk
	rounds = make([]bulk, d.rewrites+1)
	for document := range d.documents {
		for i := range rounds {
			source = fmt.Appendf(source[:0], `{"key":"%016x","group":"g%d","n":%d,"at":%d,"text":"`, r.Uint64(), document%50, document, 1.7e12+r.Int64N(3e10))
			for range d.words { // by Zipf's law, of 100,000
				source = append(d.word(source, int(math.Pow(1e5, r.Float64()))), ' ')
			}
			if source = append(bytes.TrimSpace(source), '"'); d.more != nil {
				source = d.more(source, r)
			}
			source = append(source, "}\n"...)
			write(&rounds[i], "index", document, source)
		}
		if deleted(document) {
			write(&deletes, "delete", document, nil)
		} else {
			left = fmt.Appendf(left, `{"_id":"%d",%s`, document, source[1:])
		}
	}
	if d.rewrites > 0 {
		rounds = append(rounds, deletes)
	}
	return rounds, left
}

// searches are those of every shape, and its own.
func (d dataShape) searches() []requestCase {
	words := fmt.Sprintf("%s %s", d.word(nil, 1), d.word(nil, 13))
	source := `"_source":true`
	if d.words > 1e5 {
		source = `"_source":["key"]`
	}
	all := []requestCase{
		request("match", fmt.Sprintf(`{%s,"query":{"match":{"text":%q}}}`, source, words)),
		request("phrase", fmt.Sprintf(`{"size":0,"query":{"match_phrase":{"text":%q}}}`, words)),
		request("phrase-top", fmt.Sprintf(`{"_source":false,"query":{"match_phrase":{"text":%q}}}`, words)),
		request("many-fields", fmt.Sprintf(`{"size":0,"query":{"simple_query_string":{"query":"%s v7","fields":["text","f*1"]}}}`, d.word(nil, 300))),
		request("fuzzy", fmt.Sprintf(`{"size":0,"query":{"fuzzy":{"text":{"value":"%s","fuzziness":1}}}}`, d.word(nil, 300))),
		request("prefix", `{"size":0,"query":{"prefix":{"key":"a1"}}}`),
		request("wildcard", `{"size":0,"query":{"wildcard":{"key":"*abc*"}}}`),
		request("point", `{"size":0,"query":{"term":{"n":4}}}`),
		request("range", `{"size":0,"query":{"range":{"at":{"gte":1710000000000,"lt":1710010000000}}}}`),
		request("exists", `{"size":0,"query":{"exists":{"field":"f2"}}}`),
		request("sort-key", fmt.Sprintf(`{%s,"sort":"key"}`, source)),
		request("sort-date", fmt.Sprintf(`{%s,"sort":{"at":"desc"}}`, source)),
		request("deep-page", `{"_source":false,"sort":"n","from":5000}`),
		request("collapse", `{"_source":false,"sort":"key","collapse":{"field":"group"}}`),
		request("terms", `{"size":0,"aggs":{"a":{"terms":{"field":"key"}}}}`),
		request("composite", `{"size":0,"aggs":{"a":{"composite":{"size":100,"sources":[{"k":{"terms":{"field":"key"}}}]}}}}`),
		request("histogram", `{"size":0,"aggs":{"a":{"date_histogram":{"field":"at","calendar_interval":"month"},"aggs":{"b":{"avg":{"field":"n"}}}}}}`),
		{Case: "cardinality", Body: json.RawMessage(`{"size":0,"aggs":{"a":{"cardinality":{"field":"key"}}}}`), Error: 0.05},
	}
	if d.words < 1e5 { // the server highlights no longer text
		all = append(all, request("highlight", fmt.Sprintf(`{"query":{"match":{"text":%q}},"highlight":{"fields":{"*":{}}}}`, words)),
			request("fields", `{"_source":false,"sort":"n","fields":["*"]}`))
	}
	return append(all, d.requests...)
}
