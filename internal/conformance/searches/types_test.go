//go:build servers

package searches

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/shardsmith/shardsmith/internal/searchtest"
)

func init() {
	ownCorpora["types"] = func() searchtest.Corpus { return searchtest.Types(250) }
	shapes["types"] = shapes["relevance"]
}

var typesCorpus = []string{"types"}

func oneAmong[T any](g *gen, choices ...T) T { return choices[g.IntN(len(choices))] }

// rangeBounds writes a number from -20 to 130 as a bound of each range field.
var rangeBounds = map[string]func(int) any{
	"ints": func(i int) any { return i }, "to.ints": func(i int) any { return fmt.Sprint(i) }, "longs": func(i int) any { return i * i * i },
	"floats": func(i int) any { return float64(i) / 10 }, "doubles": func(i int) any { return float64(i) / 10 },
	"dates": func(i int) any { return fmt.Sprintf("2019-12-01||+%dd/d", i+30) }, "days": func(i int) any { return fmt.Sprintf("2019/12/01||+%dd", i+30) },
	"ips":    func(i int) any { return fmt.Sprintf("10.0.%d.%d", (i+20)/16, (i+20)%16) },
	"blocks": func(i int) any { return fmt.Sprintf("10.0.%d.%d", (i+20)/16, (i+20)%16) },
}

func TestRangeFields(t *testing.T) {
	compare(t, typesCorpus, 80, func(g *gen) obj {
		name := oneAmong(g, "ints", "to.ints", "longs", "floats", "doubles", "dates", "days", "ips", "blocks")
		at, first := rangeBounds[name], g.IntN(120)-20
		bounds := obj{"relation": oneAmong(g, "intersects", "WITHIN", "contains")}
		g.Maybe(0.9, bounds, oneAmong(g, "gt", "gte"), at(first))
		g.Maybe(0.9, bounds, oneAmong(g, "lt", "lte"), at(max(first+g.IntN(25)-1, -20)))
		body := obj{"_source": false, "fields": []any{name}, "stored_fields": []any{name}, "query": oneAmong(g,
			obj{"range": obj{name: bounds}}, obj{"range": obj{name: bounds}}, obj{"range": obj{name: bounds}}, obj{"term": obj{name: at(first)}},
			obj{"terms": obj{name: []any{at(first), at(3)}}}, obj{"match": obj{name: at(first)}}, obj{"exists": obj{"field": name}},
			obj{"nested": obj{"path": "parts", "query": obj{"term": obj{"parts.extent": first}}}})}
		histogram := obj{"histogram": obj{"field": name, "interval": oneAmong(g, 0.7, 5, 13), "offset": g.IntN(3), "hard_bounds": obj{"min": -9, "max": 40}}}
		if name == "dates" {
			histogram = obj{"date_histogram": obj{"field": name, "calendar_interval": oneAmong(g, "week", "month"), "time_zone": oneAmong(g, "UTC", "Asia/Kolkata"),
				"hard_bounds": obj{"min": "2020-01-09", "max": "2020-03-20"}}}
		}
		histogram["aggs"] = obj{"n": obj{"sum": obj{"field": "n"}}}
		switch name {
		case "ips", "days":
			body["aggs"] = obj{"a": obj{oneAmong(g, "missing", "value_count"): obj{"field": name}}}
		case "blocks":
		default:
			body["aggs"] = obj{"a": oneAmong(g, histogram, obj{"terms": obj{"field": "tag", "size": 2}, "aggs": obj{"h": histogram}}), "b": obj{"value_count": obj{"field": name}}}
		}
		return body
	})
}

func TestKindsOfText(t *testing.T) {
	compare(t, typesCorpus, 150, func(g *gen) obj {
		name := oneAmong(g, "body", "to.body", "notes", "brief", "log", "log", "title", "name", "title._2gram", "name._3gram", "title._index_prefix")
		var words []string
		for range 1 + g.IntN(2) + g.IntN(4)/3 {
			words = append(words, oneAmong(g, searchtest.Lookalikes...))
		}
		text, last := strings.Join(words, " "), []rune(words[len(words)-1])
		start := string(last[:1+g.IntN(len(last))])
		typed, slop := strings.Join(append(words[:len(words)-1], start), " "), oneAmong(g, 0, 0, 0, 2, 101)
		body := obj{"_source": false, "query": oneAmong(g,
			obj{"match": obj{name: text}}, obj{"term": obj{name: words[0]}}, obj{"exists": obj{"field": strings.TrimSuffix(name, "._index_prefix")}},
			obj{"prefix": obj{name: start}}, obj{"prefix": obj{name: obj{"value": start, "rewrite": "scoring_boolean"}}},
			obj{"match_phrase": obj{name: obj{"query": text, "slop": slop}}}, obj{"match_phrase": obj{name: text}},
			obj{"match_phrase_prefix": obj{name: obj{"query": typed, "slop": slop}}}, obj{"match_phrase_prefix": obj{name: typed}},
			obj{"match_bool_prefix": obj{name: typed}},
			obj{"multi_match": obj{"query": typed, "type": "bool_prefix", "fields": []any{"title", "title._2gram", "title._3gram"}}},
			obj{"multi_match": obj{"query": text, "fields": []any{oneAmong(g, "*", "t*", "name*")}}},
			obj{"query_string": obj{"query": typed + "*", "default_field": name}})}
		g.Maybe(0.3, body, "highlight", obj{"fields": obj{oneAmong(g, name, "*"): obj{}}})
		if q, _ := body["query"].(obj); q["match_phrase_prefix"] != nil && slices.Contains([]string{"log", "body", "to.body", "notes"}, name) {
			delete(body, "highlight") // The server leaves out the last word.
		}
		return g.Maybe(0.2, body, "fields", []any{name, "body.length", "body.words"})
	})
}

// The server takes the name of the index for the doc value of a constant_keyword, so only queries are compared.
func TestAliasesConstantsAndCounts(t *testing.T) {
	compare(t, typesCorpus, 60, func(g *gen) obj {
		name, kind := oneAmong(g, "to.n", "to.tag", "body.length", "body.words", "big"), oneAmong(g, "kind", "to.kind")
		word := oneAmong(g, "Book", "Book", "book", "Bo", "B*k", "B.*", "C")
		body := obj{"_source": false, "query": oneAmong(g,
			obj{oneAmong(g, "term", "match", "prefix", "wildcard", "regexp"): obj{kind: word}}, obj{"terms": obj{kind: []any{"x", word}}},
			obj{"term": obj{kind: obj{"value": word, "case_insensitive": true}}}, obj{"range": obj{kind: obj{oneAmong(g, "gt", "gte", "lt", "lte"): word}}},
			obj{"range": obj{name: obj{"gte": g.IntN(9)}}}, obj{"exists": obj{"field": name}}, obj{"term": obj{"to.tag": "fox"}},
			obj{"geo_distance": obj{"distance": "2000km", "to.place": "40,40"}},
			obj{"function_score": obj{"gauss": obj{"to.n": obj{"origin": 5, "scale": 20}}}})}
		g.Maybe(0.4, body, "sort", []any{obj{name: oneAmong(g, "asc", "desc")}, "_doc"})
		g.Maybe(0.3, body, "docvalue_fields", []any{name})
		g.Maybe(0.3, body, "fields", []any{oneAmong(g, "to.n", "to.tag", "to.place", "body.*")})
		g.Maybe(0.3, body, "stored_fields", []any{oneAmong(g, "to.tag", "body.length")})
		g.Maybe(0.2, body, "collapse", obj{"field": oneAmong(g, "to.n", "to.tag")})
		return g.Maybe(0.5, body, "aggs", obj{"a": obj{oneAmong(g, "terms", "cardinality", "value_count", "missing"): obj{"field": name}}})
	})
}
