package search_test

import (
	"bytes"
	"context"
	"fmt"
	"log"
	"strconv"

	"github.com/shardsmith/shardsmith/index/mapping"
	"github.com/shardsmith/shardsmith/query"
	"github.com/shardsmith/shardsmith/query/hits"
	"github.com/shardsmith/shardsmith/query/search"
	"github.com/shardsmith/shardsmith/segment"
	"github.com/shardsmith/shardsmith/segment/native"
)

func check(err error) {
	if err != nil {
		log.Fatal(err)
	}
}

// books returns an index of one segment. A program would more often open files with native.OpenFile.
func books() *search.Index {
	config, err := mapping.ParseConfig([]byte(`{"mappings": {"properties": {
		"title": {"type": "text"}, "year": {"type": "integer"}}}}`), mapping.Options{})
	check(err)
	var doc segment.Document
	var batch segment.Batch
	parser := config.Mapping.NewParser()
	for i, source := range []string{
		`{"title":"The Sea-Wolf","year":1904}`,
		`{"title":"The Old Man and the Sea","year":1952}`,
		`{"title":"Moby-Dick","year":1851}`,
	} {
		check(parser.Scan([]byte(source)))
		_, err := parser.Parse(mapping.Meta{ID: []byte(strconv.Itoa(i)), Version: 1, SeqNo: int64(i), PrimaryTerm: 1}, &doc)
		check(err)
		batch = batch.Append(&doc, nil)
	}
	var builder segment.Builder
	builder.Reset(config.Mapping.Schema())
	builder.Add(batch, nil)
	var file bytes.Buffer
	check(native.Write(context.Background(), &file, builder.Seal(nil), native.Options{}))

	seg, err := native.Open("books", file.Bytes())
	check(err)
	view, err := search.NewView(seg, nil)
	check(err)
	return &search.Index{Name: "books", Config: config, Shards: [][]search.View{{view}}}
}

func Example() {
	request := &search.Request{Query: query.Match{Field: "title", Text: "sea"}}
	response, err := books().Search(context.Background(), request)
	check(err)
	for _, hit := range response.Hits.Hits {
		fmt.Printf("%.2f %s\n", hit.Score, hit.Source)
	}
	// Output:
	// 0.23 {"title":"The Sea-Wolf","year":1904}
	// 0.17 {"title":"The Old Man and the Sea","year":1952}
}

func ExampleParse() {
	request, err := search.Parse([]byte(`{"sort": {"year": "desc"}, "size": 1, "_source": "title"}`))
	check(err)
	response, err := books().Search(context.Background(), request)
	check(err)
	fmt.Printf("%s\n", response.Hits.AppendJSON(nil))

	_, err = search.Parse([]byte(`{"sort": {"year": {"ordre": "desc"}}}`))
	fmt.Println(err)
	// Output:
	// {"total":{"value":3,"relation":"eq"},"max_score":null,"hits":[{"_index":"books","_id":"1","_score":null,"_source":{"title":"The Old Man and the Sea"},"sort":[1952]}]}
	// [sort.year.ordre] is unknown or not supported
}

func ExampleRequest_searchAfter() {
	index, request := books(), &search.Request{Options: hits.Options{Size: new(2), Sort: []hits.Sort{{Field: "year"}}}}
	for {
		response, err := index.Search(context.Background(), request)
		check(err)
		if len(response.Hits.Hits) == 0 {
			break
		}
		for _, hit := range response.Hits.Hits {
			fmt.Printf("%s\n", hit.Source)
			request.SearchAfter = []any{hit.Sort[0].Any()}
		}
	}
	// Output:
	// {"title":"Moby-Dick","year":1851}
	// {"title":"The Sea-Wolf","year":1904}
	// {"title":"The Old Man and the Sea","year":1952}
}
