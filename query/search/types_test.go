package search_test

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/shardsmith/shardsmith/internal/searchtest"
	"github.com/shardsmith/shardsmith/query/search"
)

// reply returns the response to a body as JSON, and the sorted ids of its hits.
func reply(t searchtest.Failer, ix *search.Index, body string) (text string, ids []string) {
	t.Helper()
	response, err := ix.Search(context.Background(), parse(t, body))
	if err != nil {
		t.Fatal(body, err)
	}
	var decoded struct {
		Hits struct {
			Hits []struct {
				ID string `json:"_id"`
			}
		}
	}
	raw := response.AppendJSON(nil)
	if err := json.Unmarshal(raw, &decoded); err != nil {
		t.Fatal(err)
	}
	for _, hit := range decoded.Hits.Hits {
		ids = append(ids, hit.ID)
	}
	slices.Sort(ids)
	return string(raw), ids
}

func TestRangeFieldsMatchByRelation(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		span := rapid.Custom(func(t *rapid.T) [2]int {
			first := rapid.IntRange(-260, 260).Draw(t, "first")
			return [2]int{first, first + rapid.IntRange(0, 300).Draw(t, "length")}
		})
		kind := rapid.SampledFrom([]string{"integer", "long", "float", "double"}).Draw(t, "type")
		docs, q := rapid.SliceOfN(rapid.SliceOfN(span, 1, 3), 1, 9).Draw(t, "docs"), span.Draw(t, "query")
		corpus := searchtest.Of(`{"mappings":{"properties":{"r":{"type":"` + kind + `_range"}}}}`)
		for _, doc := range docs {
			var list []string
			for _, r := range doc {
				list = append(list, fmt.Sprintf(`{"gte":%d,"lte":%d}`, r[0], r[1]))
			}
			corpus.Docs = append(corpus.Docs, []byte(`{"r":[`+strings.Join(list, ",")+`]}`))
		}
		ix := indexOf("ranges", searchtest.Build(t, corpus, searchtest.Options{Segments: 2}))
		for relation, holds := range map[string]func([2]int) bool{
			"intersects": func(r [2]int) bool { return r[0] <= q[1] && q[0] <= r[1] },
			"contains":   func(r [2]int) bool { return r[0] <= q[0] && q[1] <= r[1] },
			"within":     func(r [2]int) bool { return q[0] <= r[0] && r[1] <= q[1] },
		} {
			var want []string
			for i, doc := range docs {
				if slices.ContainsFunc(doc, holds) {
					want = append(want, fmt.Sprint(i))
				}
			}
			body := fmt.Sprintf(`{"query":{"range":{"r":{"gte":%d,"lte":%d,"relation":%q}}}}`, q[0], q[1], relation)
			if _, got := reply(t, ix, body); !slices.Equal(got, want) {
				t.Fatalf("%s: got %v, want %v", relation, got, want)
			}
		}
	})
}

// The kinds of text find what plain text does, in nested documents too.
func TestKindsOfTextFindTheSame(t *testing.T) {
	const definition = `{"type":"text","fields":{"lean":{"type":"match_only_text"},"quick":{"type":"text","index_prefixes":{}}}}`
	words := rapid.Map(rapid.SliceOfN(rapid.SampledFrom([]string{"a", "ab", "abc", "b", "abcdefg"}), 1, 4), func(w []string) string { return strings.Join(w, " ") })
	corpus := searchtest.Of(`{"mappings":{"properties":{"t":` + definition + `,"in":{"type":"nested","properties":{"t":` + definition + `}}}}}`)
	for i := range 60 {
		corpus.Docs = append(corpus.Docs, fmt.Appendf(nil, `{"in":[{"t":%q},{"t":%q}],"t":[%q,%q]}`,
			words.Example(4*i), words.Example(4*i+1), words.Example(4*i+2), words.Example(4*i+3)))
	}
	ix := indexOf("texts", searchtest.Build(t, corpus, searchtest.Options{Segments: 2}))
	rapid.Check(t, func(t *rapid.T) {
		query := fmt.Sprintf(`{%q:{"FIELD":{"query":%q,"slop":%d}}}`, rapid.SampledFrom([]string{"match_phrase", "match_phrase_prefix"}).Draw(t, "type"),
			words.Draw(t, "text"), rapid.SampledFrom([]int{0, 0, 2, 101}).Draw(t, "slop"))
		if rapid.Bool().Draw(t, "nested") {
			query = `{"nested":{"path":"in","query":` + strings.Replace(query, "FIELD", "in.FIELD", 1) + `}}`
		}
		find := func(field string) []string {
			_, ids := reply(t, ix, `{"size":99,"query":`+strings.Replace(query, "FIELD", field, 1)+`}`)
			return ids
		}
		for _, field := range []string{"t.lean", "t.quick"} {
			if got, want := find(field), find("t"); !slices.Equal(got, want) {
				t.Fatalf("%s in %s: got %v, want %v", query, field, got, want)
			}
		}
	})
}

func TestAliasesConstantsAndRangesInResults(t *testing.T) {
	ix := indexOf("types", searchtest.Build(t, searchtest.Of(string(searchtest.Types(0).Body),
		`{"n":4,"tag":"x","body":"the quick fox","title":"quick brown fox","ints":[{"gte":1,"lt":10},{"gte":7,"lte":12}]}`,
		`{"n":2,"ints":{"gt":9},"dates":{"gte":"2020-01-31","lte":"2020-02-01"}}`), searchtest.Options{}))
	for body, want := range map[string]string{
		`{"sort":"to.n","docvalue_fields":["to.n"],"size":1}`:                             `"fields":{"to.n":[2]},"sort":[2]`,
		`{"query":{"match":{"to.body":"fox"}},"highlight":{"fields":{"to.body":{}}}}`:     `"to.body":["the quick <em>fox</em>"]`,
		`{"fields":["body.length"],"size":1}`:                                             `"body.length":[3]`,
		`{"fields":["dates"]}`:                                                            `[{"gte":"2020-01-31T00:00:00.000Z","lte":"2020-02-01T00:00:00.000Z"}]`,
		`{"query":{"prefix":{"kind":"Bo"}},"aggs":{"a":{"terms":{"field":"to.kind"}}}}`:   `{"key":"Book","doc_count":2}`,
		`{"script_fields":{"s":{"script":"doc['kind'].value"}}}`:                          `"s":["Book"]`,
		`{"query":{"match_phrase_prefix":{"title":"quick brown f"}}}`:                     `"total":{"value":1,`,
		`{"aggs":{"a":{"cardinality":{"field":"ints"}}}}`:                                 `"a":{"value":2}`,
		`{"aggs":{"a":{"date_histogram":{"field":"dates","calendar_interval":"month"}}}}`: `"2020-02-01T00:00:00.000Z","doc_count":1}]`,
		`{"aggs":{"a":{"histogram":{"field":"ints","interval":5,"hard_bounds":{"max":15}}}}}`: `[{"key":0.0,"doc_count":1},{"key":5.0,"doc_count":1},` +
			`{"key":10.0,"doc_count":2},{"key":15.0,"doc_count":1}]`,
	} {
		if got, _ := reply(t, ix, body); !strings.Contains(got, want) {
			t.Errorf("%s\n got %s\nwant %s", body, got, want)
		}
	}
	for body, want := range map[string]string{
		`{"aggs":{"a":{"histogram":{"field":"ints","interval":5}}}}`: "buckets",
		`{"aggs":{"a":{"terms":{"field":"ints"}}}}`:                  "does not support the field [ints]",
		`{"sort":"ints"}`: "cannot be sorted by",
		`{"query":{"range":{"ints":{"gte":2,"lte":1}}}}`: "starts after its end",
		`{"query":{"fuzzy":{"kind":"Bool"}}}`:            "need a keyword or text field",
	} {
		if _, err := ix.Search(t.Context(), parse(t, body)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %s", body, err, want)
		}
	}
}

func TestAPhraseNeedsItsTextInAFilteredSource(t *testing.T) {
	const lean = `{"type":"match_only_text"}`
	ix := indexOf("filtered", searchtest.Build(t, searchtest.Of(`{"mappings":{"_source":{"excludes":["gone"]},"properties":{"kept":`+lean+`,"all":`+lean+`,
		"gone":{"type":"match_only_text","copy_to":"all","fields":{"again":`+lean+`}},"in":{"type":"nested","properties":{"t":`+lean+`}}}}}`,
		`{"kept":"red car","gone":"red car","in":{"t":"red car"}}`), searchtest.Options{}))
	if _, ids := reply(t, ix, `{"query":{"match_phrase":{"kept":"red car"}}}`); len(ids) != 1 {
		t.Errorf("got %v", ids)
	}
	for _, query := range []string{
		`{"match_phrase":{"gone":"red car"}}`, `{"match_phrase":{"gone.again":"red car"}}`, `{"match_phrase_prefix":{"all":"red c"}}`,
		`{"nested":{"path":"in","query":{"match_phrase":{"in.t":"red car"}}}}`,
	} {
		if _, err := ix.Search(t.Context(), parse(t, `{"query":`+query+`}`)); err == nil || !strings.Contains(err.Error(), "includes or excludes") {
			t.Errorf("%s: got %v", query, err)
		}
	}
}
