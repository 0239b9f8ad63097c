package input

import "testing"

func TestSearchHits(t *testing.T) {
	const hit = `{"_index":"x","_type":"_doc","_id":"1","_score":null,"_source":{"a":1},"sort":[1]}`
	const record = `1 {"a":1} id=1 index=x`
	runCases(t, []textCase{
		{name: "lines", text: hit + `
{"_source":{},"_id":"2","_type":"t","_version":3,"fields":{"_routing":"r"}}
{"_id":"3","_source":{},"extra":1}
{"_id":"4"}`, want: []string{record, "2 {} id=2 routing=r type=t version=3", `3 {"_id":"3"… bad: …"extra" is not supported`, `4 {"_id":"4"} bad: …_source…`}},
		{name: "array", text: "[" + hit + "]", want: []string{record}},
		{name: "the first record decides", text: "{}\n" + hit, want: []string{"1 {}", "2 " + hit}},
		{name: "plain documents", text: hit, opts: Options{Format: "ndjson"}, want: []string{"1 " + hit}},
	})
}
