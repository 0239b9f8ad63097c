package search_test

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/shardsmith/shardsmith/internal/searchtest"
	"github.com/shardsmith/shardsmith/query/hits"
	"github.com/shardsmith/shardsmith/query/search"
	"github.com/shardsmith/shardsmith/segment/native"
)

// mix has requests that between them use every part of a search, on a synthetic corpus.
var mix = []string{
	``,
	`{"query":{"match":{"body":"quick fox"}},"from":2,"explain":true,"version":true,"seq_no_primary_term":true}`,
	`{"query":{"match_phrase":{"body":"the of"}},"highlight":{"fields":{"body":{}}},"_source":{"includes":"o*","excludes":"*.age"}}`,
	`{"sort":[{"color":"desc"},{"price":{"numeric_type":"long"}}],"search_after":["red",20],"track_scores":true}`,
	`{"sort":[{"tags":{"mode":"max","missing":"_first"}},"address","huge","_id"],"docvalue_fields":["user","days","place"],"fields":["*"]}`,
	`{"sort":{"_geo_distance":{"place":"10,20","unit":"km"}},"post_filter":{"range":{"count":{"gte":3,"_name":"many"}}},"stored_fields":"_none_"}`,
	`{"sort":{"comments.stars":{"mode":"avg","nested":{"path":"comments","filter":{"match":{"comments.text":"the"}}}}},"size":3}`,
	`{"sort":{"_script":{"type":"string","script":"doc['color'].value"}},"script_fields":{"twice":{"script":"doc['count'].value * 2"}}}`,
	`{"query":{"nested":{"path":"comments","query":{"match":{"comments.text":"the"}},"inner_hits":{"sort":"comments.stars"}}},"size":4}`,
	`{"query":{"match":{"title":"the of"}},"rescore":{"window_size":30,"query":{"rescore_query":{"match":{"body":"fox"}}}},"min_score":0.2,"explain":true}`,
	`{"collapse":{"field":"color"},"sort":"time","terminate_after":150,"track_total_hits":20,"timeout":"1h"}`,
	`{"size":0,"aggs":{"colors":{"terms":{"field":"color"},"aggs":{"last":{"top_hits":{"sort":{"user":"desc"},"size":1}}}}}}`,
	`{"suggest":{"s":{"text":"quik","term":{"field":"body"}}}}`,
}

func indexOf(name string, built *searchtest.Index) *search.Index {
	return &search.Index{Name: name, Config: built.Config, Shards: built.Shards}
}

func synthetic(t searchtest.Failer, shards int) *search.Index {
	return indexOf("synthetic", searchtest.Once(shards, func() *searchtest.Index {
		return searchtest.Build(t, searchtest.Synthetic{Docs: 300, Nested: true}.Corpus(), searchtest.Options{Shards: shards, Segments: shards})
	}))
}

func parse(t searchtest.Failer, body string) *search.Request {
	t.Helper()
	r, err := search.Parse([]byte(body))
	if err != nil {
		t.Fatal(body, err)
	}
	return r
}

// answer returns the response to a body as JSON, without its time.
func answer(ctx context.Context, body string, indices ...*search.Index) (string, error) {
	r, err := search.Parse([]byte(body))
	if err != nil {
		return "", err
	}
	response, err := search.Search(ctx, r, indices...)
	if err != nil {
		return "", err
	}
	response.Took = 0
	return string(response.AppendJSON(nil)), nil
}

func TestDamageIsAnErrorOrHarmless(t *testing.T) {
	sound := synthetic(t, 1)
	var file bytes.Buffer
	if err := native.Write(t.Context(), &file, sound.Shards[0][0].Source(sound.Config.Mapping.Schema()), native.Options{}); err != nil {
		t.Fatal(err)
	}
	answers := func(data []byte) (all []string, errs []error) {
		seg, err := native.Open("damaged.seg", data)
		if err != nil {
			return nil, []error{err}
		}
		view, err := search.NewView(seg, nil)
		if err != nil {
			return nil, []error{err}
		}
		for _, body := range mix {
			text, err := answer(t.Context(), body, &search.Index{Config: sound.Config, Shards: [][]search.View{{view}}})
			all, errs = append(all, text), append(errs, err)
		}
		return all, errs
	}
	want, errs := answers(file.Bytes())
	if err := errors.Join(errs...); err != nil {
		t.Fatal(err)
	}
	random, noticed := rand.New(rand.NewPCG(1, 1)), 0
	for range 150 {
		data, at := slices.Clone(file.Bytes()), random.IntN(file.Len())
		data[at] ^= 1 << random.IntN(8)
		got, errs := answers(data)
		for i, err := range errs {
			switch {
			case err == nil && got[i] != want[i]:
				t.Fatalf("damage at %d changes the answer to %s", at, mix[i])
			case err == nil:
			case !errors.Is(err, native.ErrCorrupt) || !strings.Contains(err.Error(), "damaged.seg"):
				t.Fatalf("damage at %d: %v", at, err)
			default:
				noticed++
			}
		}
	}
	if noticed == 0 {
		t.Error("no damage was noticed")
	}
}

func TestCancellationAndTimeout(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	for _, ix := range []*search.Index{synthetic(t, 1), synthetic(t, 3)} {
		for _, body := range mix {
			if _, err := answer(ctx, body, ix); !errors.Is(err, context.Canceled) {
				t.Errorf("%s: %v", body, err)
			}
			r := parse(t, body)
			r.Timeout = time.Nanosecond
			if response := run(t, ix, r); len(response.Hits.Hits) > 0 && response.TimedOut && len(ix.Shards) == 1 || !json.Valid(response.AppendJSON(nil)) {
				t.Errorf("%s: %s", body, response.AppendJSON(nil))
			}
		}
	}
	// A script that takes a million steps for each document cannot finish in time.
	slow := `{"timeout":"1ms","query":{"script":{"script":"long n = 0; for (int i = 0; i < 90000; i++) { n += doc['count'].value + i } return n > 0"}}}`
	if text, err := answer(t.Context(), slow, synthetic(t, 3)); err != nil || !strings.Contains(text, `"timed_out":true`) {
		t.Error(text, err)
	}
}

// names lists a response's hits.
func names(response *search.Response) string {
	var list []string
	for _, hit := range response.Hits.Hits {
		list = append(list, hit.Index+hit.ID)
	}
	return strings.Join(list, " ")
}

func TestIndicesWithDifferentMappings(t *testing.T) {
	build := func(name, fieldType string, docs ...string) *search.Index {
		return indexOf(name, searchtest.Build(t, searchtest.Of(`{"mappings":{"properties":{`+fieldType+`}}}`, docs...), searchtest.Options{}))
	}
	a := build("a", `"n":{"type":"integer"}`, `{"n":1}`, `{"n":3}`)
	b := build("b", `"n":{"type":"float"}`, `{"n":2.5}`, `{"n":1}`)
	c := build("c", ``, `{"other":1}`)
	d := build("d", `"n":{"type":"keyword"}`, `{"n":"x"}`)
	for _, test := range []struct {
		body    string
		indices []*search.Index
		want    string
	}{
		{`{}`, []*search.Index{c, b, a}, "a0 a1 b0 b1 c0"},
		{`{}`, nil, ""},
		{`{"sort":"n"}`, []*search.Index{b, a}, "a0 b1 b0 a1"},
		{`{"sort":{"n":{"order":"desc","unmapped_type":"long"}},"from":1}`, []*search.Index{a, b, c}, "b0 a0 b1 c0"},
		{`{"sort":{"_index":"desc"},"size":3}`, []*search.Index{a, b, c}, "c0 b0 b1"},
		{`{"sort":"n"}`, []*search.Index{a, c}, "the sort field [n] is not mapped in the index [c], and has no [unmapped_type]"},
		{`{"sort":"n"}`, []*search.Index{a, d}, "the indices give the field [n] types that cannot be sorted together"},
	} {
		var got string
		if response, err := search.Search(t.Context(), parse(t, test.body), test.indices...); err != nil {
			got = err.Error()
		} else {
			got = names(response)
		}
		if got != test.want {
			t.Errorf("%s: got %q, want %q", test.body, got, test.want)
		}
	}
}

func TestRoutingChoosesShards(t *testing.T) {
	for partition, body := range map[int]string{1: ``, 3: `{"settings":{"number_of_shards":8,"routing_partition_size":3},"mappings":{"_routing":{"required":true}}}`} {
		corpus := searchtest.Of(body)
		for doc := range 200 {
			corpus.Docs = append(corpus.Docs, fmt.Appendf(nil, `{"_routing":"tenant%d"}`, doc%10))
		}
		ix := indexOf("routed", searchtest.Build(t, corpus, searchtest.Options{Shards: 8}))
		r := parse(t, `{"query":{"term":{"_routing":"tenant4"}}}`)
		r.Routing = []string{"tenant4"}
		if response := run(t, ix, r); response.Shards != partition || response.Hits.Total.Value != 20 || response.Hits.Hits[0].Routing != "tenant4" {
			t.Errorf("with partitions of %d: %s", partition, response.AppendJSON(nil))
		}
	}
}

func TestSourceKeepsItsBytes(t *testing.T) {
	const source = `{"n": 9007199254740993, "a": {"b": [1.50, {"c": "\u00e9"}, {}], "d": null}, "a.e": 1e2}`
	ix := indexOf("i", searchtest.Build(t, searchtest.Of(`{"mappings":{"dynamic":false}}`, source), searchtest.Options{}))
	for filter, want := range map[string]string{
		`true`:                              source,
		`"n"`:                               `{"n":9007199254740993}`,
		`"a"`:                               `{"a":{"b": [1.50, {"c": "\u00e9"}, {}], "d": null},"a.e":1e2}`,
		`"*.c"`:                             `{"a":{"b":[{"c":"\u00e9"}]}}`,
		`{"includes":"a","excludes":"*.c"}`: `{"a":{"b":[1.50],"d":null},"a.e":1e2}`,
		`"nothing"`:                         `{}`,
		`false`:                             ``,
	} {
		if got := run(t, ix, parse(t, `{"_source":`+filter+`}`)).Hits.Hits[0].Source; string(got) != want {
			t.Errorf("%s: got %s, want %s", filter, got, want)
		}
	}
}

func TestADocumentHasEachKeywordOnce(t *testing.T) {
	corpus := searchtest.Of(`{"mappings":{"properties":{"k":{"type":"keyword"}}}}`, `{"k":["b","a","b"],"n":[2,2]}`)
	body := `{"docvalue_fields":["k","n"],"script_fields":{"sizes":{"script":"[doc['k'].size(), doc['n'].size()]"}}}`
	got, err := answer(t.Context(), body, indexOf("i", searchtest.Build(t, corpus, searchtest.Options{})))
	if want := `"fields":{"k":["a","b"],"n":[2,2],"sizes":[2,2]}`; err != nil || !strings.Contains(got, want) {
		t.Errorf("got %s and %v, want %s", got, err, want)
	}
}

func TestPointsComeInTheOrderOfTheirTexts(t *testing.T) {
	corpus := searchtest.Of(`{"mappings":{"properties":{"p":{"type":"geo_point"}}}}`, `{"p":["0,0","-45,0","5.625,0","45,0","-22.5,0"]}`)
	got, err := answer(t.Context(), `{"docvalue_fields":["p"]}`, indexOf("i", searchtest.Build(t, corpus, searchtest.Options{})))
	if want := `"p":["-22.5, 0.0","-45.0, 0.0","0.0, 0.0","45.0, 0.0","5.625, 0.0"]`; err != nil || !strings.Contains(got, want) {
		t.Errorf("got %s and %v, want %s", got, err, want)
	}
}

func TestOuterBoostsCountTowardsMinScoreOnlyIfScoresAreNeeded(t *testing.T) {
	ix := indexOf("i", searchtest.Build(t, searchtest.Of(`{}`, `{"n":1}`), searchtest.Options{}))
	const halved = `{"function_score":{"boost":0.5,"min_score":0.7}}`
	for body, want := range map[string]int{
		`"query":` + halved:                                                      0,
		`"size":0,"query":` + halved:                                             1,
		`"sort":"n","query":` + halved:                                           1,
		`"sort":"n","track_scores":true,"query":` + halved:                       0,
		`"size":0,"query":{"bool":{"should":[` + halved + `,{"term":{"n":2}}]}}`: 1,
		`"size":0,"query":{"script_score":{"query":{"match_all":{}},"script":"1","boost":2,"min_score":1.5}}`: 0,
	} {
		if got := run(t, ix, parse(t, "{"+body+"}")).Hits.Total.Value; got != want {
			t.Errorf("%s matches %d documents, want %d", body, got, want)
		}
	}
}

func TestRescoredZerosTieUnlessSomeHitIsBeyondTheWindow(t *testing.T) {
	ix := indexOf("i", searchtest.Build(t, searchtest.Of(`{}`, `{"n":1}`, `{"n":2}`), searchtest.Options{}))
	const negatesFirst = `"query":{"rescore_query":{"term":{"n":1}},"query_weight":0,"rescore_query_weight":-1,"score_mode":"multiply"}`
	for window, want := range map[string]string{"2": "i0 i1", "1": "i1 i0"} {
		if got := names(run(t, ix, parse(t, `{"rescore":{"window_size":`+window+`,`+negatesFirst+`}}`))); got != want {
			t.Errorf("a window of %s gives %s, want %s", window, got, want)
		}
	}
}

func TestScriptStringsOfOneBatchRuleOutNoOthers(t *testing.T) {
	corpus := searchtest.Of(`{"mappings":{"properties":{"k":{"type":"keyword"}}}}`, `{"k":"m"}`, `{"k":"z"}`, `{"k":"c"}`)
	ix := indexOf("i", searchtest.Build(t, corpus, searchtest.Options{Segments: 3}))
	const script = `{"_script":{"type":"string","script":"doc['k'].value"}}`
	for _, body := range []string{`"sort":` + script + `,"search_after":["a"]`, `"sort":["_index",` + script + `],"search_after":["i","a"]`} {
		if got := names(run(t, ix, parse(t, `{"size":1,`+body+`}`))); got != "i2" {
			t.Errorf("%s: got %s", body, got)
		}
	}
}

func TestRefusalsNameTheirCause(t *testing.T) {
	const rescore = `"rescore":{"query":{"rescore_query":{"match_all":{}}}}`
	nested := func(inner string) string {
		return `{"query":{"nested":{"path":"comments","query":{"match_all":{}},"inner_hits":` + inner + `}}}`
	}
	for body, want := range map[string]string{
		`[]`:                         "the body must be an object",
		`{"profile":true}`:           "[profile] is unknown or not supported",
		`{"size":-1}`:                "[size] must not be negative",
		`{"from":9991}`:              "index.max_result_window",
		`{"from":9991,"sort":"big"}`: "index.max_result_window",
		`{"timeout":"5"}`:            "[timeout] must be a whole number and a unit",
		`{"track_total_hits":-2}`:    "[track_total_hits] must be true, false or a number",
		`{"sort":"body"}`:            "the text field [body] cannot be sorted by",
		`{"sort":"place"}`:           "[place] of the type [geo_point] cannot be sorted by",

		`{"sort":{"color":{"mode":"avg"}}}`:                                             "[avg] needs numbers",
		`{"sort":{"count":{"missing":"x"}}}`:                                            `"x" is not a value that [count] can be sorted by`,
		`{"sort":{"count":{"nested":{"path":"owner"}}}}`:                                "[owner], is not that of a nested object",
		`{"sort":{"_geo_distance":{"place":"95,0"}}}`:                                   "off the globe",
		`{"sort":[` + strings.Repeat(`"big",`, hits.MaxSorts) + `"big"]}`:               "at most 256",
		`{"search_after":[1]}`:                                                          "[search_after] needs a [sort]",
		`{"sort":"big","search_after":[1,2]}`:                                           "[search_after] has 2 values, and [sort] has 1",
		`{"sort":"big","search_after":[1],"from":1}`:                                    "[from] must be 0",
		`{"sort":"big",` + rescore + `}`:                                                "[sort] cannot be used beside [rescore]",
		`{"collapse":{"field":"color"},` + rescore + `}`:                                "cannot use `collapse` in conjunction with `rescore`",
		`{"collapse":{"field":"tags"}}`:                                                 "several values in the [collapse] field [tags]",
		`{"collapse":{"field":"time"}}`:                                                 "which [time] is not",
		`{"stored_fields":"_none_","_source":true}`:                                     "[stored_fields] cannot be _none_",
		`{"docvalue_fields":[` + strings.Repeat(`"big",`, 100) + `"big"]}`:              "index.max_docvalue_fields_search",
		`{"fields":[{"field":"color","format":"x"}]}`:                                   "cannot have the [format]",
		`{"rescore":{"window_size":10001,"query":{"rescore_query":{"match_none":{}}}}}`: "index.max_rescore_window",

		`{"size":99,"script_fields":{"s":{"script":"String s = 'aaaaaaaa'; for (int i = 0; i < 19; i++) { s += s } return s"}}}`: "[script_fields] return more than 256 MiB",

		`{"_source":[` + strings.Repeat(`"b*",`, 1<<14) + `"big"]}`:           "[_source] may have at most 16384 elements",
		`{"query":{"ids":{"values":[` + strings.Repeat(`1,`, 1<<21) + `1]}}}`: "more than 2097152 values",
		`{"aggs":{` + sums(1<<14+1) + `}}`:                                    "a search may have 16384",

		nested(`{"size":101}`): "index.max_inner_result_window",
		nested(`{"sise":1}`):   "[inner_hits.sise] is unknown",
	} {
		_, err := answer(t.Context(), body, synthetic(t, 1))
		if refusal, ok := errors.AsType[*search.Error](err); !ok || !strings.Contains(refusal.Reason, want) {
			t.Errorf("%.80s: got %v, want %q", body, err, want)
		}
	}
}

func sums(n int) string {
	members := make([]string, n)
	for i := range members {
		members[i] = fmt.Sprintf(`"s%d":{"sum":{"field":"big"}}`, i)
	}
	return strings.Join(members, ",")
}

func TestRankingAllocatesNothingForEachHit(t *testing.T) {
	ix := synthetic(t, 1)
	allocations := func(size int) float64 {
		r := parse(t, fmt.Sprintf(`{"query":{"term":{"body":"the"}},"stored_fields":"_none_","size":%d}`, size))
		return testing.AllocsPerRun(50, func() { run(t, ix, r) })
	}
	if few, many := allocations(2), allocations(100); many > few+5 { // the race detector empties pools now and then
		t.Errorf("%v allocations for 2 hits, and %v for 100", few, many)
	}
}

func FuzzRequest(f *testing.F) {
	for _, body := range mix {
		f.Add(body)
	}
	ix := synthetic(f, 3)
	f.Fuzz(func(t *testing.T, body string) {
		ctx, cancel := context.WithTimeout(t.Context(), time.Second)
		defer cancel()
		text, err := answer(ctx, body, ix)
		if _, refused := errors.AsType[*search.Error](err); err != nil && !refused && ctx.Err() == nil {
			t.Fatal(err)
		}
		if err == nil && !json.Valid([]byte(text)) {
			t.Fatal(text)
		}
	})
}

func TestExplanationsOfFiltersAreTheServers(t *testing.T) {
	ix := indexOf("i", searchtest.Build(t, searchtest.Of(`{"mappings":{"properties":{"d":{"type":"date","doc_values":false}}}}`,
		`{"f":"lone lone both both","d":1}`, `{"f":"both","d":9}`), searchtest.Options{}))
	for clauses, want := range map[string]string{
		`"must":{"term":{"f":"both"}},"filter":{"term":{"f":"lone"}}`:              "score(freq=2.0), with freq of",
		`"must":{"term":{"f":"lone"}},"filter":{"term":{"f":"both"}}`:              "score(freq=1.0), with freq of",
		`"must":{"term":{"f":"lone"}},"must_not":{"range":{"d":{"gte":5,"lt":5}}}`: "sum of:",
	} {
		if got, err := answer(t.Context(), `{"explain":true,"query":{"bool":{`+clauses+`}}}`, ix); !strings.Contains(got, want) {
			t.Errorf("%s gives %s, %v", clauses, got, err)
		}
	}
}
