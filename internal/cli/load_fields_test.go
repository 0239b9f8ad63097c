package cli

import (
	"encoding/json"
	"fmt"
	"strings"

	"github.com/shardsmith/shardsmith/index/mapping"
	"github.com/shardsmith/shardsmith/internal/expect"
	"github.com/shardsmith/shardsmith/internal/load"
)

// expectTypes checks those of some fields, which are given as "path:type".
func (r remote) expectTypes(index string, wanted ...string) {
	r.Helper()
	var reply map[string]struct {
		Mappings map[string]struct {
			Mapping map[string]struct{ Type string }
		}
	}
	expect.Success(r, json.Unmarshal([]byte(r.do("GET", "/"+index+"/_mapping/field/*", "")), &reply))
	for _, want := range wanted {
		path, typ, _ := strings.Cut(want, ":")
		if got := reply[index].Mappings[path].Mapping[path[strings.LastIndexByte(path, '.')+1:]].Type; got != typ {
			r.Errorf("%s has the type %q for %s", index, got, want)
		}
	}
}

func (r remote) expectSum(index, field string, want float64) {
	r.Helper()
	var reply struct {
		Aggregations struct{ Sum struct{ Value float64 } }
	}
	expect.Success(r, json.Unmarshal([]byte(r.do("POST", "/"+index+"/_search", `{"aggs":{"sum":{"sum":{"field":"`+field+`"}}}}`)), &reply))
	if got := reply.Aggregations.Sum.Value; got != want {
		r.Errorf("the sum of %s in %s is %v, not %v", field, index, got, want)
	}
}

func loadTypesAsBuildDoes(r remote) {
	table := "price;day;count;share\n" + strings.Repeat("5;2024-01-03;1;0,5\n", 299) + "9,25;unknown;2;0,25\n"
	write(r.T, "prices.csv", table)
	for index, input := range map[string]string{"t-file": "prices.csv", "t-pipe": "-"} {
		r.counts(r.load(table, "--index", index, "--batch-size", "20", input), load.Counts{Read: 300, Indexed: 300})
		r.expectTypes(index, "price:double", "day:text", "count:long", "share:float")
		r.expectSum(index, "price", 1504.25)
	}

	r.do("PUT", "/t-old", `{"aliases":{"t-both":{}}}`)
	r.do("PUT", "/t-own", `{"aliases":{"t-both":{"is_write_index":true}},"mappings":{
		"dynamic_templates":[{"words":{"match_mapping_type":"string","mapping":{"type":"keyword"}}}],
		"properties":{"items":{"type":"nested","properties":{"sku":{"type":"keyword"}}},"shut":{"type":"object","dynamic":false}}}}`)
	write(r.T, "own.ndjson", `{"items":{"sku":"a"}}
		{"items":{"n":1},"code":7,"shut":{"x":1}}
		{"items":{"n":1.5},"code":"x"}
		{"_index":"t-other","code":7}`)
	r.counts(r.load("", "--index", "t-both", "own.ndjson"), load.Counts{Read: 4, Indexed: 4})
	r.expectTypes("t-own", "items.sku:keyword", "items.n:double", "code:keyword", "shut.x:")
	r.expectTypes("t-old", "code:")
	r.expectTypes("t-other", "code:long")
	indices, err := r.client.Indices(r.Context(), "t-own")
	expect.Success(r, err)
	if m := load.ReadMapping(fmt.Appendf(nil, `{"mappings":%s}`, indices["t-own"].Mappings), mapping.OpenSearch); !m.HasNested() {
		r.Error("the objects are no longer nested")
	}
}

func loadGuardsNumbers(r remote) {
	const records = 33 // which are more than a load holds back
	lines := strings.Repeat(`{"n":1,"share":0.5}`+"\n", records) + `{"n":2.5}` + "\n" + `{"late":1}` + "\n" + `{"late":1.5}`
	o := r.load(lines, "--index", "t-long", "--batch-size", "2", "-")
	o.mustFail(r.T, failure, `stdin:34: field "n": the type that other records have given it does not hold 2.5`)
	r.counts(o, load.Counts{Read: records + 3, Indexed: records + 2, Rejected: 1})
	r.expectTypes("t-long", "n:long", "share:double", "late:double")

	o = r.load(`{"n":1.5}`+"\n"+`{"n":2.75}`, "--index", "t-long", "-")
	if o.mustFail(r.T, success, `stdin:1: the type of field "n" in t-long does not hold 1.5`); strings.Count(o.stderr, "does not hold") != 1 {
		r.Errorf("got %s", o.stderr)
	}
	lines = strings.Repeat(`{"n":1.5,"price":10}`+"\n", 16) + `{"n":1.5,"price":10.99}`
	r.load(lines, "--index", "t-long", "--batch-size", "1", "-").mustFail(r.T, failure, `stdin:17: field "price"`)
	r.load(`{"v":1.5}`+"\n"+`{"v":9007199254740993}`, "--index", "t-long", "-").mustFail(r.T, failure, `stdin:2: field "v"`)

	r.do("PUT", "/t-ruled", `{"aliases":{"t-alias":{}},"mappings":{"dynamic_templates":[{"whole":{"match":"n_*","mapping":{"type":"integer"}}}]}}`)
	lines = `{"_index":"t-alias","a":1,"n_a":10.5}` + "\n" + `{"_index":"t-ruled","a":1.5}`
	r.load(lines, "-").mustFail(r.T, success, `the type of field "n_a" in t-alias does not hold 10.5`)
	r.expectTypes("t-ruled", "a:double", "n_a:integer")
}

func loadNotesRepeatedRows(r remote) {
	for i, table := range []string{"item,n\nbread,1\nmilk,2\n", "item,n\nbread,1\nmilk,2\n", "item,n\nbread,1\neggs,6\n"} {
		write(r.T, "sales.csv", table)
		o := r.load("", "--index", "t-sales", "sales.csv")
		if o.status != success || strings.Contains(o.stderr, "1 replaced the same content") != (i == 2) {
			r.Errorf("load %d: %+v", i, o)
		}
	}
}

func loadDoubtsADumpsIndex(r remote) {
	r.do("PUT", "/t-live/_doc/1", `{"is":"newer"}`)
	const dump = `{"_index":"t-live","_id":"1","_source":{"is":"older"}}`
	r.load(dump, "--index", "t-copy", "-").mustFail(r.T, wrongCall, "--own-index ignore")
	r.counts(r.load(dump, "--index", "t-copy", "--own-index", "ignore", "-"), load.Counts{Read: 1, Indexed: 1})
	if live, copied := r.do("GET", "/t-live/_source/1", ""), r.do("GET", "/t-copy/_source/1", ""); live+copied != `{"is":"newer"}{"is":"older"}` {
		r.Errorf("the index has %s, and its copy %s", live, copied)
	}
	r.counts(r.load(dump, "--index", "t-copy", "--own-index", "keep", "-"), load.Counts{Read: 1, Indexed: 1, Replaced: 1})
	r.do("PUT", "/t-live/_alias/t-alias", "")
	r.counts(r.load(dump, "--index", "t-alias", "-"), load.Counts{Read: 1, Indexed: 1, Replaced: 1})
	r.counts(r.load(`{"_index":"t-live","_id":"1"}`, "--index", "t-copy", "-"), load.Counts{Read: 1, Indexed: 1, Replaced: 1})
}

func exportIsRecentAndVerbatim(r remote) {
	r.do("PUT", "/t-posts", `{"settings":{"refresh_interval":-1}}`)
	r.do("PUT", "/t-posts/_doc/1", `{"_type":"post","_mapping":"m","type":"t"}`)
	want := []string{`{"_id":"1","_version":1,"_source":{"_type":"post","_mapping":"m","type":"t"}}` + "\n"}
	r.same(r.export("t-posts"), want)
	r.counts(r.load(want[0], "--index", "t-copy", "-"), load.Counts{Read: 1, Indexed: 1})
	r.same(r.export("t-copy"), want)
	decode[any](r.T, run(r.T, want[0], "build", "--index", "posts", "-"))
	r.same(exported(r.T, ""), want)
}
