package inspection_test

import (
	"strings"
	"testing"

	"github.com/shardsmith/shardsmith/internal/node/inspect"
	"github.com/shardsmith/shardsmith/server/servertest"
)

// exchange is a request, and what its response must contain.
type exchange struct{ path, body, want string }

func run(t *testing.T, n *servertest.Node, exchanges []exchange) {
	t.Helper()
	for _, e := range exchanges {
		if r := n.Do("POST", e.path, e.body); r.Status >= 500 || !strings.Contains(r.Body, e.want) {
			t.Errorf("%s %.200s\n got %d %.900s\nwant %s", e.path, e.body, r.Status, r.Body, e.want)
		}
	}
}

func TestAnalyze(t *testing.T) {
	n := servertest.New(t)
	n.Must("PUT", "/a", `{"settings":{"analysis":{"filter":{"keep":{"type":"keyword_marker","keywords":["ponies"]}},
		"analyzer":{"own":{"tokenizer":"whitespace","filter":["keep","porter_stem"]}},"normalizer":{"loud":{"filter":"uppercase"}}}},
		"mappings":{"properties":{"t":{"type":"text","analyzer":"stop","position_increment_gap":5},"k":{"type":"keyword"},"n":{"type":"long"}}}}`)
	run(t, n, []exchange{
		{"/_analyze", `{"text":["😀 É","12"]}`, `{"tokens":[{"token":"😀","start_offset":0,"end_offset":2,"type":"<EMOJI>","position":0},` +
			`{"token":"é","start_offset":3,"end_offset":4,"type":"<ALPHANUM>","position":1},{"token":"12","start_offset":5,"end_offset":7,"type":"<NUM>","position":2}]}`},
		{"/_analyze", `{"text":"!"}`, `{"tokens":[]}`},
		{"/a/_analyze", `{"text":["a","b"],"field":"unmapped"}`, `"position":101}`},
		{"/a/_analyze", `{"text":["x the","y"],"field":"t"}`, `{"token":"y","start_offset":6,"end_offset":7,"type":"word","position":7}`},
		{"/a/_analyze", `{"text":"A b","field":"k","explain":true}`, `"name":"_keyword","tokens":[{"token":"A b"`},
		{"/a/_analyze", `{"text":"a b","normalizer":"loud"}`, `"token":"A B"`},
		{"/a/_analyze", `{"text":"ponies","analyzer":"own","explain":true}`, `{"name":"porter_stem","tokens":[{"token":"ponies","start_offset":0,"end_offset":6,` +
			`"type":"word","position":0,"bytes":"[70 6f 6e 69 65 73]","keyword":true,"positionLength":1,"termFrequency":1}]}`},
		{"/a/_analyze", `{"text":"ponies","tokenizer":{"type":"letter"},"filter":["keep"],"explain":true,"attributes":["KEYWORD"]}`, `"position":0,"keyword":true}`},
		{"/_analyze", `{"text":["<b>😀a</b>","&lt;"],"char_filter":["html_strip",{"type":"mapping","mappings":["a=>bc"]}],"tokenizer":"keyword","explain":true}`,
			`"charfilters":[{"name":"html_strip","filtered_text":["😀a","<"]},{"name":"__anonymous__mapping","filtered_text":["😀bc","<"]}],` +
				`"tokenizer":{"name":"keyword","tokens":[{"token":"😀bc","start_offset":3,"end_offset":10,`},
		{"/_analyze", `{"text":"me@a.org","tokenizer":"uax_url_email"}`, `"type":"<EMAIL>"`},
		{"/a/_analyze", `{"text":"1","field":"n"}`, "only supported on tokenized fields"},
		{"/_analyze", `{"text":"a","analyzer":"own"}`, `analyzer \"own\" is not defined`},
		{"/_analyze", `{"text":"a","tokenizer":"letter","filter":[{"type":"stop","size":1}]}`, `parameter \"size\" is not supported`},
		{"/_analyze", `{"text":"a","analyzer":"stop","filter":["trim"]}`, "cannot define extra components"},
		{"/_analyze", `{"text":"a","field":"t"}`, "requires an index"},
		{"/_analyze", `{"analyzer":"stop"}`, "text is missing"},
		{"/_analyze", `{"text":"` + strings.Repeat("a ", inspect.DefaultMaxTokens+1) + `"}`, "allowed maximum of [10000]"},
		{"/_analyze", `{"text":"` + strings.Repeat("a", inspect.MaxTextBytes) + `"}`, "at most 8 MiB"},
		{"/none/_analyze", `{"text":"a"}`, "index_not_found_exception"},
	})
}

// TestSearchesUseTheRightAnalyzer has the answers of OpenSearch 3.5.0.
func TestSearchesUseTheRightAnalyzer(t *testing.T) {
	n := servertest.New(t)
	n.Must("PUT", "/a", `{"settings":{"analysis":{
		"char_filter":{"plus":{"type":"mapping","mappings":["ß=>ss"]}},
		"tokenizer":{"starts":{"type":"edge_ngram","min_gram":2,"max_gram":9,"token_chars":["letter"]}},
		"normalizer":{"plain":{"char_filter":["plus"],"filter":["lowercase"]}},
		"analyzer":{"starts":{"tokenizer":"starts"},"default_search":{"tokenizer":"keyword"},
			"page":{"char_filter":["html_strip","plus"],"tokenizer":"standard","filter":["lowercase"]}}}},
		"mappings":{"properties":{"starts":{"type":"text","analyzer":"starts","search_analyzer":"simple","search_quote_analyzer":"whitespace"},
			"page":{"type":"text","analyzer":"page","search_analyzer":"page"},"own":{"type":"text","analyzer":"simple"},"word":{"type":"keyword","normalizer":"plain"},"usual":{"type":"text"}}}}`)
	n.Must("PUT", "/a/_doc/1?refresh", `{"starts":"harbour lights","page":"<p>😀 Stra&szlig;e <b>eins</b></p>","word":"Straße","usual":"a b","own":"a b"}`)
	const none = `"hits":[]`
	for query, want := range map[string]string{
		`{"match":{"starts":"HARB"}}`:              `<em>harb</em>our lights`,
		`{"match":{"starts":"haul"}}`:              none,
		`{"match_phrase":{"starts":"HARB"}}`:       none,
		`{"match":{"page":"strasse eins"}}`:        ` <em>Stra&szlig;e</em> <b><em>eins</b></em></p>`,
		`{"query_string":{"query":"page:STRAß*"}}`: ` <em>Stra&szlig;e</em> <b>eins</b></p>`,
		`{"prefix":{"word":"STRAß"}}`:              `<em>strasse</em>`,
		`{"match":{"usual":"a b"}}`:                none,
		`{"match":{"own":"a b"}}`:                  none,
		`{"match_phrase":{"own":"a b"}}`:           none,
	} {
		run(t, n, []exchange{{"/a/_search", `{"query":` + query + `,"highlight":{"fields":{"*":{}}}}`, want}})
	}
}

func TestFieldCapabilities(t *testing.T) {
	n := servertest.New(t)
	n.Must("PUT", "/a", `{"mappings":{"properties":{"o":{"type":"nested","properties":{"t":{"type":"text","fields":{"k":{"type":"keyword"}}}}},"n":{"type":"long"}}}}`)
	n.Must("PUT", "/b", `{"mappings":{"properties":{"n":{"type":"long","index":false}}}}`)
	n.Must("PUT", "/b/_doc/1?refresh", `{"n":1}`)
	run(t, n, []exchange{
		{"/_field_caps?fields=n", ``, `{"indices":["a","b"],"fields":{"n":{"long":{"type":"long","metadata_field":false,"searchable":false,"aggregatable":true,"non_searchable_indices":["b"]}}}}`},
		{"/a/_field_caps?filter_path=fields.*.*.type,fields.**.type", `{"fields":["o.t.k"]}`, `{"fields":{"o":{"nested":{"type":"nested"}},"o.t.k":{"keyword":{"type":"keyword"}}}}`},
		{"/_field_caps?fields=o.t&include_unmapped", ``, `"unmapped":{"type":"unmapped","metadata_field":false,"searchable":false,"aggregatable":false,"indices":["b"]}`},
		{"/_field_caps?fields=_id", ``, `"type":"_id","metadata_field":true,"searchable":true`},
		{"/_field_caps?fields=n", `{"index_filter":{"exists":{"field":"n"}}}`, `{"indices":["b"],`},
		{"/_field_caps?fields=n", `{"index_filter":{"match_all":{}}}`, `{"indices":["a","b"],`},
		{"/_field_caps", ``, "no fields specified"},
	})
}

func TestSearchShardsNamesTheShardOfADocument(t *testing.T) {
	n := servertest.New(t)
	n.Must("PUT", "/a", `{"settings":{"number_of_shards":5},"aliases":{"routed":{"routing":"r","filter":{"prefix":{"k":"v"}}}}}`)
	n.Must("PUT", "/routed/_doc/1?refresh", `{}`)
	r := n.Must("GET", "/routed/_search_shards", "")
	if r.Get("shards.1") != "" || r.Get("indices.a.filter.prefix.k.value") != "v" || r.Get("nodes."+r.Get("shards.0.0.node")+".name") == "" {
		t.Error(r.Body)
	}
	if count := n.Must("GET", "/a/_count?preference=_shards:"+r.Get("shards.0.0.shard"), "").Get("count"); count != "1" {
		t.Errorf("the shard has %s documents", count)
	}
}
