//go:build servers

package searches

import (
	"fmt"
	"strings"
	"testing"
)

func TestComparisonAllowsOnlyRounding(t *testing.T) {
	// page turns "a=1 b=2" into a response with those ids and scores.
	page := func(hits string) string {
		var list []string
		for hit := range strings.FieldsSeq(hits) {
			id, score, _ := strings.Cut(hit, "=")
			list = append(list, fmt.Sprintf(`{"_id":%q,"_score":%s}`, id, score))
		}
		return `{"hits":{"hits":[` + strings.Join(list, ",") + `]}}`
	}
	for _, c := range []struct{ got, want, path string }{
		{`{"took":1}`, `{"took":2}`, ""},
		{`{"a":null}`, `{}`, "a"},
		{`{"a":[1]}`, `{"a":[1,2]}`, "a"},
		{`{"sort":[9007199254740993]}`, `{"sort":[9007199254740992]}`, "sort.0"},
		{`{"sort":[1.0000001]}`, `{"sort":[1.0]}`, "sort.0"},
		{`{"aggregations":{"sum":0.30000000000000004}}`, `{"aggregations":{"sum":0.3}}`, ""},
		{`{"aggregations":{"key":0.30000000000000004}}`, `{"aggregations":{"key":0.3}}`, "aggregations.key"},
		{`{"aggregations":{"sum":0.3000001}}`, `{"aggregations":{"sum":0.3}}`, "aggregations.sum"},
		{page("a=1.0000001"), page("a=1.0"), ""},
		{page("a=1.00001"), page("a=1.0"), "hits.hits.0._score"},
		{page("b=1.0000001 a=1.0"), page("a=1.0000001 b=1.0"), ""},
		{page("a=2.0 b=1.0000001"), page("a=2.0 c=1.0"), ""},
		{page("b=1.0 a=1.0"), page("a=1.0 b=1.0"), "hits.hits.(order)"},
		{page("a=2.0 b=1.0"), page("a=2.0 c=1.0"), "hits.hits.(order)"},
		{page("b=2.0 a=1.0"), page("a=2.0 b=1.0"), "hits.hits.0._score"},
	} {
		var d differ
		same := d.sameObject(decodeJSON(t, []byte(c.got)).(obj), decodeJSON(t, []byte(c.want)).(obj))
		if same != (c.path == "") || strings.Join(d.Path, ".") != c.path {
			t.Errorf("%s against %s: same is %v, at %v", c.got, c.want, same, d.Path)
		}
	}
}

func TestServerHoldsTheCorpora(t *testing.T) {
	eachCorpus(t, allCorpora, func(t *testing.T, c *corpus) {
		for _, f := range c.AllFields[:min(len(c.AllFields), 40)] {
			if f.Scope == "" && f.Type != "binary" && !hasMatch(c.AskServer(t, obj{"size": 0, "query": obj{"exists": obj{"field": f.Name}}})[0]) {
				t.Errorf("the server has no value of %s", f.Name)
			}
		}
	})
}
