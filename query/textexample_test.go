package query_test

import (
	"context"
	"fmt"
	"log"

	"github.com/shardsmith/shardsmith/internal/searchtest"
	"github.com/shardsmith/shardsmith/query"
	"github.com/shardsmith/shardsmith/query/search"
)

// printBooks prints the ids of the books that match, the best first.
func printBooks(q query.Query) {
	books, err := searchtest.New(searchtest.Of("",
		`{"_id": "fox", "title": "The quick brown fox", "author": "Aesop"}`,
		`{"_id": "dog", "title": "The lazy brown dog", "author": "Jo Fox"}`,
		`{"_id": "bread", "title": "Quick bread", "author": "Al Brown"}`,
	), searchtest.Options{})
	if err != nil {
		log.Fatal(err)
	}
	index := search.Index{Name: "books", Config: books.Config, Shards: books.Shards}
	response, err := index.Search(context.Background(), &search.Request{Query: q})
	if err != nil {
		fmt.Println(err)
		return
	}
	for _, hit := range response.Hits.Hits {
		fmt.Println(hit.ID)
	}
}

func ExampleParse() {
	q, _ := query.Parse([]byte(`{"match_phrase": {"title": "brown dog"}}`))
	printBooks(q)
	_, err := query.Parse([]byte(`{"match_phrase": {"title": {"query": "brown dog", "slope": 1}}}`))
	fmt.Println(err)
	// Output:
	// dog
	// [match_phrase.title.slope] is unknown or not supported
}

func ExampleBool() {
	printBooks(query.Bool{
		Must:   []query.Query{query.Match{Field: "title", Text: "brown"}},
		Should: []query.Query{query.Boost{Query: query.Match{Field: "author", Text: "fox"}, By: 2}},
	})
	// Output:
	// dog
	// fox
}

func ExampleMultiMatch() {
	printBooks(query.MultiMatch{
		Fields: []string{"title^2", "author"}, Text: "quick brown", Type: query.CrossFields, Operator: query.And,
	})
	// Output:
	// fox
	// bread
}

func ExampleQueryString() {
	printBooks(query.QueryString{Text: `title:(qui* OR lazy) AND -author:brown`})
	printBooks(query.QueryString{Text: `title:(quick OR`})
	// Output:
	// fox
	// dog
	// the query string "title:(quick OR" is wrong at column 16: the text ends where a word, phrase, range or group must follow
}
