package searches_test

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/shardsmith/shardsmith/server/servertest"
)

func TestFlattenedFields(t *testing.T) {
	t.Parallel()
	n := node{servertest.New(t), t}
	n.want("PUT /a", `{"mappings":{"dynamic_templates":[{"f":{"match":"more","mapping":{"type":"flattened"}}}],"properties":{
		"labels":{"type":"flattened","ignore_above":9,"null_value":"none","depth_limit":2},"tags":{"type":"alias","path":"labels"},
		"kids":{"type":"nested","properties":{"toys":{"type":"flattened","doc_values":false}}}}}}`)
	n.want("POST /a/_bulk?refresh", `{"index":{"_id":"1"}}
{"labels":{"app":"web","app.name":"shop","n":[10,9,true],"long":"far too long","empty":null},"kids":[{"toys":{"a":"ball"}},{"toys":{"b":"ball"}}]}
{"index":{"_id":"2"}}
{"labels":[{"app":{"name":"bank"}},{"n":1.50}],"more":{"x":{"y":"z"}}}
{"index":{"_id":"3"}}
{"labels.app":"db"}
`, "errors", "false")
	for query, want := range map[string]string{
		`"term":{"labels":"shop"}`: "[1]", `"term":{"labels.app":"shop"}`: "[]", `"terms":{"labels.app.name":["shop","bank"]}`: "[1 2]",
		`"term":{"tags.app":"db"}`: "[3]", `"match":{"labels.n":"1.50"}`: "[2]", `"term":{"labels.empty":"none"}`: "[1]",
		`"exists":{"field":"labels.long"}`: "[]", `"exists":{"field":"labels.app"}`: "[1 3]", `"exists":{"field":"labels"}`: "[1 2 3]",
		`"range":{"labels.app":{"gt":"db"}}`: "[1]", `"prefix":{"labels.app":"d"}`: "[3]", `"query_string":{"query":"labels.n:true OR bank"}`: "[1 2]",
		`"term":{"more.x.y":"z"}`: "[2]", `"script":{"script":"doc['labels.n'].size() == 3"}`: "[1]",
		`"nested":{"path":"kids","query":{"bool":{"must":[{"exists":{"field":"kids.toys.a"}},{"exists":{"field":"kids.toys.b"}}]}}}`: "[]",
		`"nested":{"path":"kids","query":{"exists":{"field":"kids.toys"}}}`:                                                          "[1]",
	} {
		if ids, _ := n.page(n.want("GET /a/_search?sort=_id", `{"query":{`+query+`}}`)); fmt.Sprint(ids) != want {
			t.Errorf("%s: got %v, want %s", query, ids, want)
		}
	}
	n.want("GET /a/_search?sort=_id", `{"fields":["labels","labels.app.name","labels.empty","labels.long"],"docvalue_fields":["labels.n"]}`,
		"hits.hits.0.fields.labels.app.name", `["shop"]`, "hits.hits.0.fields.labels.n", `["10","9","true"]`, "hits.hits.0.fields.labels.empty", `["none"]`,
		"hits.hits.0.fields.labels.long", "", "hits.hits.1.fields.labels", `[{"app":{"name":"bank"}},{"n":1.50}]`, "hits.hits.2.fields.labels", `[{"app":"db"}]`)
	n.want("GET /a/_field_caps?fields=lab*,labels.app", "", "fields.labels.flattened.aggregatable", "true", "fields.labels.app.flattened.searchable", "true")
	n.want("GET /a/_mapping", "", "a.mappings.properties.more", `{"type":"flattened"}`)
	n.want("GET /a/_search?sort=kids.toys.a", "", "", "400", "error.root_cause.0.reason", "~no doc values")
	for doc, want := range map[string]string{
		`{"labels":"x"}`: "expected an object", `{"labels":{"a":{"b":{"c":1}}}}`: "depth limit of [2]", `{"labels":{"a\u0000":1}}`: "cannot contain",
		`{"more":{"a":"` + strings.Repeat("x", 32765) + `"}}`: "more than 32766 bytes",
	} {
		n.want("POST /a/_doc", doc, "", "400", "error", "~"+want)
	}
	n.want("PUT /a/_mapping", `{"properties":{"labels":{"type":"flattened","null_value":"none","index":true,"depth_limit":3}}}`)
	n.want("POST /a/_doc", `{"labels":{"a":{"b":{"c":1}}}}`, "", "201")
	for _, wrong := range []string{`"store":true`, `"fields":{}`, `"norms":false`, `"time_series_dimensions":[]`} {
		n.want("PUT /b", `{"mappings":{"properties":{"f":{"type":"flattened",`+wrong+`}}}}`, "", "400", "error.reason", "~not supported for the type flattened")
	}
}

func TestAWildcardFieldTakesValuesOfAnyLength(t *testing.T) {
	t.Parallel()
	n, trace := node{servertest.New(t), t}, strings.Repeat("at main ", 20_000)
	n.want("PUT /a", `{"mappings":{"properties":{"trace":{"type":"wildcard","null_value":"none","fields":{"text":{"type":"match_only_text"}}}}}}`)
	for id, value := range []string{`"` + trace + `Overflow"`, `"` + trace + `Null"`, "null"} {
		n.want(fmt.Sprint("PUT /a/_doc/", id, "?refresh"), `{"trace":`+value+`}`, "", "201")
	}
	for range 2 {
		n.want("GET /a/_search?sort=trace", `{"query":{"wildcard":{"trace":{"value":"*main over*","case_insensitive":true}}}}`,
			"hits.total.value", "1", "hits.hits.0.sort.0", trace+"Overflow")
		n.want("GET /a/_search", `{"query":{"match":{"trace.text":"null"}},"aggs":{"t":{"terms":{"field":"trace"}}}}`, "aggregations.t.buckets.0.key", trace+"Null")
		n.want("GET /a/_count?q=trace:none", "", "count", "1")
		n.want("POST /a/_forcemerge?max_num_segments=1", "")
		n.want("POST /a/_refresh", "")
	}
	n.want("GET /a/_field_caps?fields=trace", "", "fields.trace.wildcard.aggregatable", "true")
}

func TestKeysAndWildcardsAreSearchedAsKeywordsAre(t *testing.T) {
	t.Parallel()
	n := servertest.New(t)
	keyword := `{"type":"keyword"}`
	n.Must("PUT", "/keywords", `{"mappings":{"properties":{"w":`+keyword+`,"f":{"properties":{"a":`+keyword+`,"ab":`+keyword+`,"b.c":`+keyword+`,"absent":`+keyword+`}}}}}`)
	n.Must("PUT", "/own", `{"mappings":{"properties":{"w":{"type":"wildcard"},"f":{"type":"flattened"}}}}`)
	word := rapid.StringMatching(`[abB]{0,2}`)
	words := rapid.SliceOfN(word, 0, 3)
	id := 0
	rapid.Check(t, func(t *rapid.T) {
		doc, _ := json.Marshal(map[string]any{"w": words.Draw(t, "w"), "n": id, "f": map[string]any{
			"a": words.Draw(t, "a"), "ab": word.Draw(t, "ab"), "b": map[string]any{"c": words.Draw(t, "c")},
		}})
		id++
		query := rapid.SampledFrom([]string{
			`"term":{FIELD:WORD}`, `"terms":{FIELD:[WORD,"a"]}`, `"match":{FIELD:WORD}`, `"prefix":{FIELD:WORD}`, `"exists":{"field":FIELD}`,
			`"range":{FIELD:{"gt":WORD}}`, `"range":{FIELD:{"lt":WORD}}`, `"range":{FIELD:{"gte":"a","lte":WORD}}`, `"wildcard":{FIELD:"*b"}`,
			`"regexp":{FIELD:"a.?"}`, `"term":{FIELD:{"value":WORD,"case_insensitive":true}}`, `"fuzzy":{FIELD:{"value":WORD,"fuzziness":1}}`, `"match_all":{}`,
		}).Draw(t, "query")
		body := strings.NewReplacer(
			"FIELD", rapid.SampledFrom([]string{`"w"`, `"f.a"`, `"f.ab"`, `"f.b.c"`, `"f.absent"`}).Draw(t, "field"), "WORD", `"`+word.Draw(t, "word")+`"`,
		).Replace(`{"query":{` + query + `},"sort":[{FIELD:"desc"},"n"],"fields":[FIELD],"docvalue_fields":["f.a"],
			"aggs":{"t":{"terms":{"field":FIELD,"missing":"?"}},"c":{"cardinality":{"field":FIELD}},"v":{"value_count":{"field":FIELD}}}}`)
		var found []string
		for _, index := range []string{"keywords", "own"} {
			n.Must("PUT", fmt.Sprint("/", index, "/_doc/", id, "?refresh"), string(doc))
			r := n.Must("GET", "/"+index+"/_search", body)
			found = append(found, strings.ReplaceAll(r.Get("hits"), index, "")+r.Get("aggregations"))
		}
		if found[0] != found[1] {
			t.Fatalf("%s:\n%s\n%s", body, found[0], found[1])
		}
	})
}
