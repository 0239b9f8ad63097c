package suggest_test

import (
	"context"
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	"github.com/shardsmith/shardsmith/internal/dsl"
	"github.com/shardsmith/shardsmith/internal/fault"
	"github.com/shardsmith/shardsmith/internal/plan"
	"github.com/shardsmith/shardsmith/internal/searchtest"
	"github.com/shardsmith/shardsmith/query"
	"github.com/shardsmith/shardsmith/query/search"
	"github.com/shardsmith/shardsmith/query/suggest"
)

var corpus = searchtest.Of("", `{"title":"quick brown fox"}`, `{"title":"quack quick"}`, `{"title":"quirk of a quick crown"}`, `{"title":"quicker"}`)

// run passes each shard's result through JSON.
func run(x *searchtest.Index, text string) (result suggest.Result, err error) {
	defer fault.Catch(&err)
	request := suggest.Read(dsl.Root([]byte(text)))
	lowered, partials := request.Lower(&query.Env{Config: x.Config}), make([]suggest.Result, len(x.Shards))
	for i, views := range x.Shards {
		shard := plan.NewShard(context.Background(), views, nil)
		encoded, err := json.Marshal(lowered.Run(shard))
		shard.Close()
		fault.Check(err)
		fault.Check(json.Unmarshal(encoded, &partials[i]))
	}
	return request.Reduce(partials), nil
}

func Example() {
	x, _ := searchtest.New(corpus, searchtest.Options{})
	index := search.Index{Name: "books", Config: x.Config, Shards: x.Shards}
	response, _ := index.Search(context.Background(), &search.Request{Suggest: suggest.Request{"spelling": {Field: "title", Text: "qiuck", Size: 2}}})
	fmt.Println(response.Suggest["spelling"][0].Options)
	// Output: [{quick 0.8 3} {quack 0.6 1}]
}

func TestSuggestions(t *testing.T) {
	for _, shape := range []searchtest.Options{{}, {Shards: 2, Segments: 2}} {
		x := searchtest.Build(t, corpus, shape)
		for _, c := range [][3]string{
			{"😀 Quik", ``, "[{😀 0 2 []} {quik 3 4 [{quick 0.75 3} {quirk 0.75 1} {quack 0.5 1}]}]"},
			{"quik", `,"max_edits":1,"size":1`, "[{quick 0.75 3}]"},
			{"quicke", `,"sort":"frequency","accuracy":0.7`, "[{quick 0.8 3} {quicker 0.8333333 1}]"},
			{"drown", ``, "[{drown 0 5 []}]"},
			{"drown", `,"prefix_length":0`, "[{brown 0.8 1} {crown 0.8 1}]"},
			{"fix", `,"min_word_length":3`, "[{fox 0.6666666 1}]"},
			{"brown", `,"suggest_mode":"always","prefix_length":0`, "[{crown 0.8 1}]"},
			{"borwn", `,"string_distance":"levenshtein"`, "[{brown 0.6 1}]"},
			{"borwn", `,"string_distance":"ngram"`, "[{brown 0.6 1}]"},
			{"borwn", `,"string_distance":"jaro_winkler"`, "[{brown 0.94 1}]"},
			{"a", `,"max_edits":3`, "needs [max_edits] of 1 or 2"},
			{"a", `,"analyzer":"none"`, "has a bad [analyzer]"},
			{"a", `},"phrase":{`, "[s.phrase] is a suggester that is not supported"},
			{strings.Repeat("a ", suggest.MaxWords+1), ``, "more than 10000 words"},
		} {
			result, err := run(x, fmt.Sprintf(`{"s":{"term":{"field":"title"%s}},"text":%q}`, c[1], c[0]))
			if got := fmt.Sprint(result["s"], err); !strings.Contains(got, c[2]) {
				t.Errorf("%.20s %s\n got %s\nwant %s", c[0], c[1], got, c[2])
			}
		}
	}
}

func FuzzRead(f *testing.F) {
	f.Add(`{"text":"quik é","a":{"term":{"field":"title","size":2,"string_distance":"ngram","min_word_length":1,"min_doc_freq":0.5}}}`)
	x := searchtest.Build(f, corpus, searchtest.Options{Shards: 2})
	f.Fuzz(func(t *testing.T, text string) {
		if result, err := run(x, text); (result == nil) == (err == nil) {
			t.Errorf("got %v and %v", result, err)
		}
	})
}

func BenchmarkTerm(b *testing.B) {
	x := searchtest.Synthetic{Docs: 20000, Fields: []string{"body"}}.Index(b)
	request := fmt.Sprintf(`{"s":{"text":"%sx","term":{"field":"body"}}}`, searchtest.Word(9000))
	b.ReportAllocs()
	for b.Loop() {
		if result, err := run(x, request); err != nil || len(result["s"][0].Options) == 0 {
			b.Fatal(result, err)
		}
	}
}
