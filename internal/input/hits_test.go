package input

import (
	"strings"
	"testing"
)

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
		{name: "rejects", text: `{"_source":{},"_id":"1"}` + "\n{}\n" + `{"_source":{},"_id":"3"}`, want: []string{"1 {} id=1", "2 {}", "3 {} id=3"}},
		{name: "plain documents", text: hit, opts: Options{Format: "ndjson"}, want: []string{"1 " + hit}},
	})
}

func TestAWrappedArrayGetsANote(t *testing.T) {
	for text, noted := range map[string]bool{`{"data": [ {"a":1}]}`: true, `{"data":[1]}`: false, `{"data":[{}]}` + "\n{}": false} {
		if got := transcript(Options{Stdin: strings.NewReader(text)}, "-"); strings.Contains(strings.Join(got, " "), "one document") != noted {
			t.Errorf("%s: got %q", text, got)
		}
	}
}
