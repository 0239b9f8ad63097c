package aggs_test

import (
	"context"
	"fmt"
	"log"

	"github.com/shardsmith/shardsmith/internal/searchtest"
	"github.com/shardsmith/shardsmith/query/aggs"
	"github.com/shardsmith/shardsmith/query/search"
)

func films() *search.Index {
	index, err := searchtest.New(searchtest.Of(`{"mappings": {"properties": {"genre": {"type": "keyword"}}}}`,
		`{"genre": "drama", "minutes": 120}`, `{"genre": "comedy", "minutes": 85}`, `{"genre": "drama", "minutes": 150}`,
	), searchtest.Options{})
	if err != nil {
		log.Fatal(err)
	}
	return &search.Index{Name: "films", Config: index.Config, Shards: index.Shards}
}

func Example() {
	response, err := films().Search(context.Background(), &search.Request{Aggs: aggs.Set{
		"genres": aggs.Terms{Values: aggs.Field("genre"), Aggs: aggs.Set{
			"length": aggs.Avg{Values: aggs.Field("minutes")},
		}},
	}})
	if err != nil {
		log.Fatal(err)
	}
	for _, genre := range response.Aggregations["genres"].(*aggs.Buckets).List {
		fmt.Println(genre.Key, genre.Count, genre.Aggs["length"].(*aggs.Number).Value)
	}
	// Output:
	// drama 2 135
	// comedy 1 85
}

func ExampleParse() {
	set, err := aggs.Parse([]byte(`{"hours": {"histogram": {"field": "minutes", "interval": 60}}}`))
	if err != nil {
		log.Fatal(err)
	}
	response, err := films().Search(context.Background(), &search.Request{Aggs: set})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Printf("%s\n", response.Aggregations.AppendJSON(nil))
	// Output: {"hours":{"buckets":[{"key":60.0,"doc_count":1},{"key":120.0,"doc_count":2}]}}
}
