//go:build servers

package conformance

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/shardsmith/shardsmith/internal/oracle"
)

// pageSize is the number of hits that a search returns by default.
const pageSize = 10

// field is a leaf of a mapping, as the server shows it.
type field struct {
	name, kind string
	source     string // the path of its values in documents
	nested     string // the innermost nested object that it is in, if any
	params     object
}

func fieldsOf(parent object, path, nested string) (fields []field) {
	properties, _ := parent["properties"].(object)
	for _, key := range sortedKeys(properties) {
		params, name := properties[key].(object), join(path, key)
		switch kind, _ := params["type"].(string); kind {
		case "", "object":
			fields = append(fields, fieldsOf(params, name, nested)...)
		case "nested":
			fields = append(fields, fieldsOf(params, name, name)...)
		case "alias":
		default:
			fields = append(fields, field{name, kind, name, nested, params})
			for _, sub := range fieldsOf(object{"properties": params["fields"]}, name, nested) {
				sub.source = name
				fields = append(fields, sub)
			}
		}
	}
	return fields
}

func (f field) hasDocValues() bool {
	return cmp.Or(f.params["doc_values"], any(!f.isText() && f.kind != "binary" && f.kind != "constant_keyword")) == true
}

func (f field) isText() bool {
	return f.kind == "text" || f.kind == "match_only_text" || f.kind == "search_as_you_type"
}

// rangeBounds has a bound for each type of range.
var rangeBounds = map[string]any{
	"integer_range": 40, "long_range": 40, "float_range": 4, "double_range": 4, "date_range": "2020-02-01", "ip_range": "10.0.3.0",
}

// ranked returns a query as two searches: one counts every hit, and one may skip by impacts.
func ranked(query object) []object {
	return []object{{"query": query, "track_total_hits": true}, {"query": query, "track_total_hits": false}}
}

// searches returns searches that use each of the field's structures, given some of its values.
func (f field) searches(values []any) (searches []object) {
	add := func(kind string, clause any) {
		query := object{kind: clause}
		if f.nested != "" {
			query = object{"nested": object{"path": f.nested, "query": query, "score_mode": "max"}}
		}
		searches = append(searches, ranked(query)...)
	}
	add("exists", object{"field": f.name})
	for _, value := range values {
		switch {
		case f.params["index"] == false && !f.hasDocValues(), f.kind == "binary", f.kind == "geo_point", f.kind == "token_count",
			rangeBounds[f.kind] != nil:
		case f.isText():
			words := strings.Fields(fmt.Sprint(value))
			middle := words[len(words)/2:]
			add("match", object{f.name: strings.Join(spread(words, 5), " ")})
			add("match", object{f.name: object{"query": strings.Join(spread(words, 3), " "), "operator": "and"}})
			add("match_phrase", object{f.name: strings.Join(middle[:min(len(middle), 3)], " ")})
			add("match_phrase", object{f.name: object{"query": strings.Join(spread(words, 2), " "), "slop": 110}})
		default:
			add("term", object{f.name: value})
			add("range", object{f.name: object{"gte": value}})
		}
	}
	if f.kind == "geo_point" {
		add("geo_distance", object{"distance": "3000km", f.name: "45,10"})
		add("geo_bounding_box", object{f.name: object{"top_left": "60,100", "bottom_right": "-20,-80"}})
	}
	if bound, holdsRanges := rangeBounds[f.kind]; holdsRanges {
		for _, relation := range []string{"intersects", "within", "contains"} {
			if f.params["index"] != false && f.params["format"] == nil {
				add("range", object{f.name: object{"gte": bound, "relation": relation}})
			}
		}
	} else if f.hasDocValues() && f.kind != "binary" {
		searches = append(searches, f.columnSearches()...)
	}
	return searches
}

// columnSearches returns sorts and aggregations whose results do not depend on the order of documents.
func (f field) columnSearches() (searches []object) {
	for _, order := range []string{"asc", "desc"} {
		key, by := f.name, object{"order": order}
		if f.kind == "geo_point" {
			key, by[f.name] = "_geo_distance", "45,10"
		}
		// OpenSearch 3.5 never answers if a date's format cannot print the default for a missing
		// value. Elasticsearch's default for a narrow integer depends on the version that made the index.
		if slices.Contains([]string{"date", "date_nanos", "byte", "short", "integer"}, f.kind) {
			by["missing"] = 0
		}
		if f.nested != "" {
			by["nested"] = object{"path": f.nested}
		}
		// A nested sort that need not count skips documents by the wrong points.
		searches = append(searches, object{"sort": object{key: by}, "track_total_hits": order == "asc" || f.nested != ""})
	}
	kinds := []string{"value_count", "terms", "cardinality", "min", "max"}
	switch f.kind {
	case "geo_point":
		kinds = []string{"value_count", "geo_bounds", "geohash_grid"}
	case "keyword", "ip":
		kinds = kinds[:3]
	case "byte", "short", "integer":
		kinds = append(kinds, "sum")
	}
	aggs := object{}
	for _, kind := range kinds {
		aggs[kind] = object{kind: object{"field": f.name}}
	}
	if f.nested != "" {
		aggs = object{"in": object{"nested": object{"path": f.nested}, "aggs": aggs}}
	}
	return append(searches, object{"size": 0, "aggs": aggs})
}

// mappingSearches returns searches for the fields of the mapping, with values from the documents.
func (p *pair) mappingSearches() (searches []object) {
	maxFields, maxValues := 30, 2
	if oracle.Full() {
		maxFields, maxValues = 1000, 10
	}
	values := map[string][]any{}
	for _, d := range spread(p.docs, 200) {
		d.leaves(func(path string, value any) {
			if value != nil {
				values[path] = append(values[path], value)
			}
		})
	}
	var ids []string
	for _, d := range spread(p.docs, pageSize-1) {
		ids = append(ids, d.id)
	}
	fetch := func(what string, fields ...string) {
		searches = append(searches, object{"query": object{"ids": object{"values": ids}}, "version": true, what: fields})
	}
	if len(ids) > 0 {
		fetch("stored_fields", "*", "_source")
	}
	for _, f := range spread(fieldsOf(p.reworded, "", ""), maxFields) {
		searches = append(searches, f.searches(spread(values[f.source], maxValues))...)
		if f.hasDocValues() && rangeBounds[f.kind] == nil && f.nested == "" && len(ids) > 0 {
			fetch("docvalue_fields", f.name)
		}
	}
	for _, meta := range []string{"_id", "_routing", "_ignored"} {
		searches = append(searches, ranked(object{"exists": object{"field": meta}})...)
	}
	return searches
}

type searchReply struct {
	Status int
	Error  any
	Shards struct{ Failed int } `json:"_shards"`
	Hits   struct {
		Total    any
		MaxScore any `json:"max_score"`
		Hits     []object
	}
	Aggregations any
}

// normalize removes what depends on the index's name or the order of its documents.
func (r *searchReply) normalize() {
	r.Error = nil
	hits := r.Hits.Hits
	rank := func(hit object) string { return encode([]any{hit["_score"], hit["sort"]}) }
	for start, end := 0, 0; start < len(hits); start = end {
		for end < len(hits) && rank(hits[end]) == rank(hits[start]) {
			delete(hits[end], "_index")
			end++
		}
		slices.SortFunc(hits[start:end], func(a, b object) int { return cmp.Compare(encode(a), encode(b)) })
		// The page may end inside a tie, with any of its documents.
		for i := start; end == pageSize && i < end; i++ {
			hits[i] = object{"rank": rank(hits[i])}
		}
	}
}

func (p *pair) search(index string, searches []object) (replies []searchReply) {
	for batch := range slices.Chunk(searches, 100) {
		var body strings.Builder
		for _, search := range batch {
			if search["stored_fields"] == nil {
				search["_source"] = false
			}
			body.WriteString("{}\n" + encode(search) + "\n")
		}
		var reply struct{ Responses []searchReply }
		p.do("POST", "/"+index+"/_msearch", body.String(), &reply)
		replies = append(replies, reply.Responses...)
	}
	return replies
}

// compareSearches also sends searches that the mapping does not allow, which both must refuse.
func (p *pair) compareSearches() {
	searches := append(p.mappingSearches(), p.searches...)
	ours, theirs := p.search(p.ours, searches), p.search(p.theirs, searches)
	answered, differences := 0, 0
	for i, search := range searches {
		if len(theirs[i].Hits.Hits) > 0 || theirs[i].Aggregations != nil {
			answered++
		}
		failure := encode(ours[i].Error)
		ours[i].normalize()
		theirs[i].normalize()
		if diff := diffJSON(ours[i], theirs[i]); diff != "" {
			if differences++; differences <= 5 {
				p.Errorf("%.500s differs at %s\nerror: %.500s", encode(search), diff, failure)
			}
		}
	}
	p.Logf("%d of %d searches found something", answered, len(searches))
	if len(p.docs) > 0 && answered < len(searches)/4 {
		p.Errorf("only %d of %d searches found anything to compare", answered, len(searches))
	}
}
