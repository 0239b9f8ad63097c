package search_test

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/shardsmith/shardsmith/internal/expect"
	"github.com/shardsmith/shardsmith/query"
	"github.com/shardsmith/shardsmith/query/hits"
	"github.com/shardsmith/shardsmith/query/search"
)

func scoped(t testing.TB, ix *search.Index, scope search.Scope) *search.Index {
	t.Helper()
	part, err := ix.Within(t.Context(), scope)
	expect.Success(t, err)
	return part
}

func searched(t testing.TB, r *search.Request, indices ...*search.Index) *search.Response {
	t.Helper()
	response, err := search.Search(t.Context(), r, indices...)
	expect.Success(t, err)
	return response
}

func namesOf(page []hits.Hit) (names []string) {
	for _, hit := range page {
		names = append(names, hit.Index+"/"+hit.ID)
	}
	return names
}

func twoIndices(t *testing.T) []*search.Index {
	other := synthetic(t, 1)
	other.Name = "other"
	return []*search.Index{synthetic(t, 3), other}
}

func TestAFilterBoundsHitsAndGlobalAggregations(t *testing.T) {
	const rest = `"sort":"_id","size":300,"aggs":{"all":{"global":{},"aggs":{"colors":{"terms":{"field":"color"}},"best":{"top_hits":{}}}}}}`
	for _, shards := range []int{1, 3} {
		ix := synthetic(t, shards)
		red := scoped(t, ix, search.Scope{Filter: query.Named{Query: query.Term{Field: "color", Value: "red"}, Name: "hidden"}})
		got := searched(t, parse(t, `{"query":{"match":{"body":"the"}},`+rest), red)
		want := searched(t, parse(t, `{"query":{"bool":{"must":{"match":{"body":"the"}},"filter":{"term":{"color":"red"}}}},`+rest), ix)
		if len(got.Hits.Hits) == 0 || !slices.Equal(namesOf(got.Hits.Hits), namesOf(want.Hits.Hits)) {
			t.Errorf("got %v, want %v", namesOf(got.Hits.Hits), namesOf(want.Hits.Hits))
		}
		text := string(got.AppendJSON(nil))
		reds := searched(t, parse(t, `{"query":{"term":{"color":"red"}}}`), ix).Hits.Total.Value
		if !strings.Contains(text, fmt.Sprintf(`"all":{"doc_count":%d,`, reds)) || strings.Contains(text, "hidden") ||
			!strings.Contains(text, fmt.Sprintf(`"buckets":[{"key":"red","doc_count":%d}]`, reds)) {
			t.Errorf("%d are red: %s", reds, got.Aggregations.AppendJSON(nil))
		}
	}
}

func TestSlicesHoldEachDocumentOnce(t *testing.T) {
	rapid.Check(t, func(r *rapid.T) {
		ix, count := synthetic(t, rapid.SampledFrom([]int{1, 3}).Draw(r, "shards")), rapid.IntRange(1, 8).Draw(r, "slices")
		field, scope := rapid.SampledFrom([]string{"", "_doc", "count", "time"}).Draw(r, "field"), search.Scope{}
		if len(ix.Shards) > 1 && rapid.Bool().Draw(r, "limited") {
			scope.Shards = []int{0, 2}
		}
		request := parse(t, `{"size":300,"_source":false}`)
		want, got := namesOf(searched(t, request, scoped(t, ix, scope)).Hits.Hits), []string{}
		for id := range count {
			scope.Slice = &search.Slice{ID: id, Max: count, Field: field}
			page := searched(t, request, scoped(t, ix, scope)).Hits
			if page.Total.Value != len(page.Hits) || len(page.Hits) == 0 && field != "count" {
				r.Fatalf("slice %d has %d hits of %d", id, len(page.Hits), page.Total.Value)
			}
			got = append(got, namesOf(page.Hits)...)
		}
		slices.Sort(want)
		if slices.Sort(got); !slices.Equal(got, want) {
			r.Fatalf("got %v, want %v", got, want)
		}
	})
}

func TestAScanGivesTheHitsOfOneLargePage(t *testing.T) {
	indices := twoIndices(t)
	cancelled, cancel := context.WithCancel(t.Context())
	cancel()
	for _, body := range []string{``, `"sort":"_doc",`, `"sort":{"_doc":"desc"},`, `"query":{"match":{"body":"the fox"}},`, `"sort":["color",{"count":"desc"}],`} {
		request := parse(t, `{`+body+`"size":550}`)
		want := searched(t, request, indices...).Hits
		scan, err := search.NewScan(request, indices...)
		expect.Success(t, err)
		got := hits.Page{Total: want.Total}
		for n := 1; ; n += 9 {
			page, err := scan.Next(cancelled, n)
			if len(page) > 0 {
				t.Fatal("a cancelled call has hits", err)
			}
			page, err = scan.Next(t.Context(), n)
			expect.Success(t, err)
			if got.Hits = append(got.Hits, page...); len(page) < n {
				break
			}
		}
		if got.MaxScore = scan.MaxScore(); string(got.AppendJSON(nil)) != string(want.AppendJSON(nil)) {
			t.Errorf("%s: got %v %v, want %v %v", body, got.MaxScore, namesOf(got.Hits), want.MaxScore, namesOf(want.Hits))
		}
	}
}

func TestShardDocBreaksEveryTie(t *testing.T) {
	indices := twoIndices(t)
	for _, sort := range []string{`"_shard_doc"`, `{"_shard_doc":"desc"}`, `["color","_shard_doc"]`, `["_score",{"_shard_doc":"desc"}]`} {
		want := namesOf(searched(t, parse(t, `{"size":600,"sort":`+sort+`}`), indices...).Hits.Hits)
		var got []string
		for request := parse(t, `{"size":37,"sort":`+sort+`}`); len(got) <= len(want); {
			page := searched(t, request, indices...).Hits.Hits
			if len(page) == 0 {
				break
			}
			got, request.SearchAfter = append(got, namesOf(page)...), nil
			for _, value := range page[len(page)-1].Sort {
				request.SearchAfter = append(request.SearchAfter, value.Any())
			}
		}
		if len(want) != 600 || !slices.Equal(got, want) {
			t.Errorf("%s: got %v, want %v", sort, got, want)
		}
	}
}

func TestSharedStatisticsScoreAsOneShardDoes(t *testing.T) {
	scores := func(request *search.Request, shards int) map[string]float32 {
		byID := map[string]float32{}
		for _, hit := range searched(t, request, synthetic(t, shards)).Hits.Hits {
			if byID[hit.ID] = hit.Score; hit.Explanation.Value != hit.Score {
				t.Errorf("%v is explained as %v", hit.Score, hit.Explanation.Value)
			}
		}
		return byID
	}
	for _, q := range []string{`{"match":{"body":"quick fox of"}}`, `{"match_phrase":{"body":"the of"}}`} {
		request := parse(t, `{"size":300,"explain":true,"query":`+q+`}`)
		want, apart := fmt.Sprint(scores(request, 1)), fmt.Sprint(scores(request, 3))
		request.SharedStatistics = true
		if got := fmt.Sprint(scores(request, 3)); got != want || apart == want {
			t.Errorf("%s: got %s, want %s", q, got, want)
		}
	}
	request := parse(t, `{"query":{"fuzzy":{"body":"thw"}}}`)
	request.SharedStatistics = true
	_, err := synthetic(t, 3).Search(t.Context(), request)
	expect.Error(t, err, "dfs_query_then_fetch", "fuzzy")
}

func TestTypedKeysNameEachKindOfAggregation(t *testing.T) {
	for name, body := range map[string]string{
		"sterms": `"terms":{"field":"nowhere"}`, "lterms": `"terms":{"field":"count"}`, "dterms": `"terms":{"field":"price"}`,
		"histogram": `"histogram":{"field":"count","interval":50}`, "date_histogram": `"date_histogram":{"field":"time","calendar_interval":"year"}`,
		"range": `"range":{"field":"count","ranges":[{}]}`, "date_range": `"date_range":{"field":"time","ranges":[{}]}`,
		"filters": `"filters":{"filters":[{"match_all":{}}]}`, "missing": `"missing":{"field":"count"}`, "nested": `"nested":{"path":"comments"}`,
		"composite": `"composite":{"sources":[{"c":{"terms":{"field":"color"}}}]}`, "top_hits": `"top_hits":{}`,
		"tdigest_percentiles": `"percentiles":{"field":"count"}`, "max": `"max":{"field":"count"},"meta":{}`,
		"min": "", "sum": "", "avg": "", "value_count": "", "cardinality": "", "stats": "", "extended_stats": "",
	} {
		if body == "" {
			body = `"` + name + `":{"field":"count"}`
		}
		request := parse(t, `{"aggs":{"f":{"filter":{"match_all":{}},"aggs":{"a":{`+body+`}}},"g":{"global":{}}}}`)
		text := searched(t, request, synthetic(t, 1)).Aggregations.AppendStyled(nil, hits.Style{TypedKeys: true}, request.Aggs)
		var got map[string]map[string]any
		if expect.Success(t, json.Unmarshal(text, &got)); got["filter#f"][name+"#a"] == nil || got["global#g"] == nil {
			t.Errorf("%s: %.200s", name, text)
		}
	}
}
