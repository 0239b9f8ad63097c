package search_test

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/shardsmith/shardsmith/internal/searchtest"
	"github.com/shardsmith/shardsmith/query"
	"github.com/shardsmith/shardsmith/query/search"
)

// thorough adds to mix the types of queries and aggregations, and their options.
var thorough = []string{
	`{"query":{"bool":{"must":[{"match":{"body":{"query":"the fox","operator":"or","minimum_should_match":"50%","fuzziness":1,"prefix_length":1,"max_expansions":3,"boost":2}}}],
		"should":[{"match_phrase":{"body":{"query":"the of","slop":2,"_name":"p"}}},{"match_phrase_prefix":{"body":{"query":"the o","max_expansions":2}}},{"match_bool_prefix":{"body":{"query":"the o"}}}],
		"must_not":{"ids":{"values":["1"]}},"filter":{"exists":{"field":"color"}},"minimum_should_match":1}},"size":1,"explain":true,"highlight":{"fields":{"body":{}}}}`,
	`{"query":{"dis_max":{"tie_breaker":0.5,"queries":[{"multi_match":{"query":"the","fields":["title^2","bod*"],"type":"cross_fields","tie_breaker":0.1,"slop":1}},
		{"query_string":{"query":"the~1 \"of the\" a*","default_field":"body","phrase_slop":1,"fuzzy_max_expansions":2,"fuzzy_prefix_length":1,"time_zone":"+01:00","max_determinized_states":99}},
		{"simple_query_string":{"query":"the~1 | of","fields":["body"],"flags":"ALL","fuzzy_max_expansions":2}}]}},"size":1}`,
	`{"query":{"boosting":{"negative_boost":0.5,"negative":{"term":{"color":{"value":"red","case_insensitive":true}}},"positive":{"bool":{"should":[
		{"terms":{"count":[1,2]}},{"range":{"time":{"gte":"2001-01-01||/d","time_zone":"UTC","format":"date_optional_time"}}},{"prefix":{"color":{"value":"r","rewrite":"top_terms_2"}}},
		{"wildcard":{"color":{"value":"r*"}}},{"regexp":{"color":{"value":"r.*","flags":"ALL","max_determinized_states":99}}},{"fuzzy":{"color":{"value":"rad","fuzziness":"AUTO","max_expansions":2,"prefix_length":1}}},
		{"geo_distance":{"distance":"900km","place":{"lat":1,"lon":2}}},{"geo_bounding_box":{"place":{"top_left":[0,40],"bottom_right":"0,40"}}},{"constant_score":{"filter":{"match_all":{}}}}]}}}},"size":1}`,
	`{"query":{"function_score":{"query":{"script_score":{"query":{"script":{"script":{"source":"true"}}},"script":{"source":"params.a","params":{"a":2}},"min_score":1}},"max_boost":9,"score_mode":"sum","boost_mode":"avg","min_score":0,
		"functions":[{"weight":2,"filter":{"match_all":{}}},{"field_value_factor":{"field":"count","factor":2,"missing":1,"modifier":"sqrt"}},{"random_score":{"seed":1,"field":"count"}},
		{"gauss":{"count":{"origin":1,"scale":2,"offset":1,"decay":0.5},"multi_value_mode":"min"}},{"exp":{"time":{"origin":"2020-01-01","scale":"9d"}}},{"linear":{"place":{"origin":"1,2","scale":"9km"}}}]}},"size":1,"explain":true}`,
	`{"size":0,"aggs":{"a":{"terms":{"field":"tags","size":2,"shard_size":3,"min_doc_count":0,"missing":"x","include":{"partition":0,"num_partitions":2},"order":[{"b.avg":"asc"}]},"aggs":{"b":{"extended_stats":{"field":"count","sigma":1,"format":"0.0"}}}},
		"c":{"histogram":{"field":"count","interval":50,"offset":1,"min_doc_count":0,"extended_bounds":{"min":0,"max":9},"hard_bounds":{"min":0,"max":900},"keyed":true}},
		"d":{"date_histogram":{"field":"time","calendar_interval":"year","time_zone":"Europe/Paris","offset":"1h","format":"yyyy","extended_bounds":{"min":"2019","max":"2021"}}}}}`,
	`{"size":0,"aggs":{"a":{"range":{"field":"count","ranges":[{"from":1,"to":5,"key":"k"}],"keyed":true},"aggs":{"p":{"percentiles":{"field":"price","percents":[50],"tdigest":{"compression":50}}}}},
		"b":{"date_range":{"field":"time","ranges":[{"to":"2020-01-01"}],"missing":"2020-01-01"}},"c":{"filters":{"filters":[{"match_all":{}}],"other_bucket_key":"o"},"aggs":{"n":{"cardinality":{"field":"user","precision_threshold":9}}}},
		"d":{"global":{},"aggs":{"m":{"missing":{"field":"tags"}}}},"e":{"nested":{"path":"comments"},"aggs":{"r":{"reverse_nested":{},"aggs":{"s":{"sum":{"field":"count","script":"_value * 2"}}}}}},
		"f":{"composite":{"size":2,"after":{"x":"red","y":1,"z":0},"sources":[{"x":{"terms":{"field":"color","order":"desc","missing_bucket":true,"missing_order":"last"}}},{"y":{"histogram":{"field":"count","interval":2}}},{"z":{"date_histogram":{"field":"time","fixed_interval":"9d"}}}]}}}}`,
	`{"query":{"match":{"body":"the"}},"size":1,"highlight":{"pre_tags":["["],"post_tags":["]"],"order":"score","fields":{"body":{"fragment_size":9,"number_of_fragments":2,"no_match_size":5,"max_analyzer_offset":50,"matched_fields":["title"]},
		"title":{"type":"plain","fragment_size":9,"number_of_fragments":2,"no_match_size":5,"highlight_query":{"match":{"title":"of"}}}}},"collapse":{"field":"color","inner_hits":{"name":"i","from":1,"size":1}},
		"suggest":{"text":"quik","s":{"term":{"field":"body","size":2,"shard_size":3,"max_edits":1,"prefix_length":1,"min_word_length":2,"max_inspections":2,"min_doc_freq":1,"max_term_freq":5,"accuracy":0.1,"sort":"frequency"}}}}`,
}

// eachPlace calls visit with every value of a JSON tree, its key, and a function that replaces it.
func eachPlace(key string, value any, set func(any), visit func(key string, value any, set func(any))) {
	visit(key, value, set)
	set(value)
	switch v := value.(type) {
	case map[string]any:
		for _, key := range slices.Sorted(maps.Keys(v)) {
			eachPlace(key, v[key], func(to any) { v[key] = to }, visit)
		}
	case []any:
		for i := range v {
			eachPlace(key, v[i], func(to any) { v[i] = to }, visit)
		}
	}
}

// mutate calls check with the body that results from each of the changes to each of its values.
func mutate(t *testing.T, body string, changes func(key string, value any) []any, check func(body string)) {
	var tree any
	if err := json.Unmarshal([]byte(body), &tree); err != nil {
		t.Fatal(err)
	}
	eachPlace("", tree, func(to any) { tree = to }, func(key string, value any, set func(any)) {
		for _, changed := range changes(key, value) {
			set(changed)
			text, _ := json.Marshal(tree)
			check(string(text))
		}
	})
}

func TestAnyValueAnywhereIsAnsweredOrRefused(t *testing.T) {
	var odd []any
	for text := range strings.FieldsSeq(`null true 0 -1 0.5 2147483647 -2147483648 9223372036854775807 1e300 "" "x" "NaN" [] [null] [[]] {} {"":null}`) {
		odd = append(odd, json.RawMessage(text))
	}
	ix := synthetic(t, 1)
	for _, body := range slices.Concat(mix[1:], thorough) {
		if _, err := answer(t.Context(), body, ix); err != nil {
			t.Fatal(body, err)
		}
		mutate(t, body, func(string, any) []any { return odd }, func(body string) {
			defer func() {
				if r := recover(); r != nil {
					t.Errorf("%s panics: %v", body, r)
				}
			}()
			if text, err := answer(t.Context(), body, ix); err == nil && !json.Valid([]byte(text)) || err != nil && !errors.As(err, new(*search.Error)) {
				t.Errorf("%s gives %.200s, %v", body, text, err)
			}
		})
	}
}

func TestAnUnknownKeyIsNamedEverywhere(t *testing.T) {
	withUnknown := func(key string, value any) []any {
		object, isObject := value.(map[string]any)
		if !isObject || key == "params" {
			return nil
		}
		object = maps.Clone(object)
		object["unheard_of"] = 1
		return []any{object}
	}
	for _, body := range slices.Concat(mix[1:], thorough) {
		mutate(t, body, withUnknown, func(body string) {
			if _, err := answer(t.Context(), body, synthetic(t, 1)); !strings.Contains(fmt.Sprint(err), "unheard_of") {
				t.Errorf("%s gives %v", body, err)
			}
		})
	}
}

// countdown is a context that ends once it has been asked so many times.
type countdown struct {
	context.Context //nolint:containedctx // It is one.
	left            int
}

func (c *countdown) Err() error {
	if c.left--; c.left < 0 {
		return context.Canceled
	}
	return nil
}

func repeated(n int, format string) string {
	parts := make([]string, n)
	for i := range parts {
		parts[i] = fmt.Sprintf(format, i)
	}
	return strings.Join(parts, ",")
}

func TestEachPartOfALongRequestCanBeCancelled(t *testing.T) {
	for _, body := range []string{
		`{"size":0,"query":{"bool":{"should":[` + repeated(60, `{"regexp":{"unmapped":"a%d"}}`) + `]}}}`,
		`{"size":0,"aggs":{` + repeated(60, `"a%d":{"avg":{"field":"count"}}`) + `}}`,
		`{"size":1,"rescore":[` + repeated(60, `{"window_size":%d,"query":{"rescore_query":{"match_all":{}}}}`) + `]}`,
		`{"size":0,"query":{"terms":{"_index":[` + repeated(60, `"i%d*"`) + `]}}}`,
		`{"size":0,"query":{"terms":{"time":[` + repeated(60, `"20%02d-01-01"`) + `]}}}`,
		`{"size":0,"query":{"multi_match":{"query":"a","fields":[` + repeated(60, `"f%d*"`) + `]}}}`,
		`{"size":1,"fields":[` + repeated(60, `"f%d*"`) + `]}`,
		`{"size":1,"highlight":{"fields":{` + repeated(60, `"f%d*":{}`) + `}}}`,
		`{"size":1,"highlight":{"fields":{"body":{"highlight_query":{"match":{"body":"the"}}}}},"query":{"match":{"body":"the"}},"fields":[` +
			strings.Repeat(`"*",`, 9) + `"*"]}`,
	} {
		if _, err := answer(&countdown{context.Background(), 30}, body, synthetic(t, 1)); !errors.Is(err, context.Canceled) {
			t.Errorf("%.60s gives %v", body, err)
		}
	}
}

func TestTimeoutCoversLoweringAndFetching(t *testing.T) {
	const endless = "long n = 0; for (int i = 0; i < 3000000; i++) { n += i } return n"
	for _, body := range []string{
		`{"timeout":"1ms","aggs":{"a":{"max":{"field":"count"}}},"query":{"bool":{"should":[` + repeated(1000, `{"regexp":{"unmapped":".*a.{9}%d"}}`) + `]}}}`,
		`{"timeout":"20ms","size":300,"script_fields":{"s":{"script":"` + endless + `"}}}`,
		`{"timeout":"20ms","collapse":{"field":"color","inner_hits":{"name":"i","size":99,"script_fields":{"s":{"script":"` + endless + `"}}}}}`,
	} {
		for _, ix := range []*search.Index{synthetic(t, 1), synthetic(t, 3)} {
			if response := run(t, ix, parse(t, body)); !response.TimedOut || len(response.Hits.Hits) > 0 || !json.Valid(response.AppendJSON(nil)) {
				t.Errorf("%.60s gives %.200s", body, response.AppendJSON(nil))
			}
		}
	}
}

func TestHighlightingOfOneLongValueCanBeCancelled(t *testing.T) {
	ix := indexOf("i", searchtest.Build(t, searchtest.Of("", `{"f":"`+strings.Repeat("a ", 20000)+`"}`), searchtest.Options{}))
	body := `{"query":{"match":{"f":"a"}},"highlight":{"fields":{"f":{}}}}`
	if _, err := answer(&countdown{context.Background(), 30}, body, ix); !errors.Is(err, context.Canceled) {
		t.Error(err)
	}
}

func TestNamesWithinNamesScoreAsTheyDoAlone(t *testing.T) {
	ix, words := synthetic(t, 1), strings.Fields("the of and a fox")
	var q query.Query = query.MatchAll{}
	alone := map[string]float32{}
	for i := range query.MaxDepth/3 - 1 {
		q = query.Boost{Query: query.Bool{Should: []query.Query{q, query.Match{Field: "body", Text: words[i%len(words)]}}}, By: 1 + float32(i%2)/8}
		name := fmt.Sprint(i)
		alone[name] = run(t, ix, &search.Request{Query: q, PostFilter: query.IDs{Values: []string{"7"}}}).Hits.MaxScore
		q = query.Named{Query: q, Name: name}
	}
	got := map[string]float32{}
	r := &search.Request{Query: q, PostFilter: query.IDs{Values: []string{"7"}}}
	r.NamedScores = true
	for _, matched := range run(t, ix, r).Hits.Hits[0].MatchedQueries {
		got[matched.Name] = matched.Score
	}
	if !maps.Equal(got, alone) {
		t.Errorf("got %v, want %v", got, alone)
	}
}

func TestAPhraseOfOneWordNeedsAsManyOccurrences(t *testing.T) {
	const words = 200
	doc := func(n int) string { return `{"f":"` + strings.Repeat("a ", n) + `"}` }
	ix := indexOf("i", searchtest.Build(t, searchtest.Of("", doc(words-1), doc(words), doc(3)), searchtest.Options{}))
	if got := names(run(t, ix, &search.Request{Query: query.MatchPhrase{Field: "f", Text: strings.Repeat("a ", words), Slop: 5}})); got != "i1" {
		t.Errorf("got %s", got)
	}
}
