package query_test

import (
	"context"
	"fmt"
	"time"

	"github.com/shardsmith/shardsmith/internal/searchtest"
	"github.com/shardsmith/shardsmith/query"
	"github.com/shardsmith/shardsmith/query/search"
)

func ExampleFunctionScore() {
	x, _ := searchtest.New(searchtest.Of("", `{"likes":8,"day":"2020-01-01"}`, `{"likes":3,"day":"2020-01-03"}`), searchtest.Options{})
	index := search.Index{Name: "posts", Config: x.Config, Shards: x.Shards}
	response, _ := index.Search(context.Background(), &search.Request{Query: query.FunctionScore{Functions: []query.ScoreFunction{
		{Function: query.Script{Source: "doc['likes'].value * params.by", Params: map[string]any{"by": 2}}},
		{Function: query.Decay{Shape: "exp", Field: "day", Origin: "2020-01-03", Scale: 24 * time.Hour}},
	}}})
	for _, hit := range response.Hits.Hits {
		fmt.Println(hit.ID, hit.Score)
	}
	// Output:
	// 1 6
	// 0 4
}
