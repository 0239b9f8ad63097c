package highlight_test

import (
	"context"
	"fmt"
	"log"

	"github.com/shardsmith/shardsmith/internal/searchtest"
	"github.com/shardsmith/shardsmith/query"
	"github.com/shardsmith/shardsmith/query/highlight"
	"github.com/shardsmith/shardsmith/query/search"
)

func Example() {
	built, err := searchtest.New(searchtest.Of("", `{"text": "Dogs bark. A brown fox jumps. The end."}`), searchtest.Options{})
	if err != nil {
		log.Fatal(err)
	}
	index := search.Index{Name: "tales", Config: built.Config, Shards: built.Shards}

	request := search.Request{Query: query.Match{Field: "text", Text: "fox"}}
	request.Highlight = &highlight.Options{
		Fields:   []highlight.Field{{Name: "text"}},
		Settings: highlight.Settings{FragmentSize: new(20)},
	}
	response, err := index.Search(context.Background(), &request)
	if err != nil {
		log.Fatal(err)
	}
	fragment := response.Hits.Hits[0].Highlight[0].Fragments[0]
	fmt.Println(fragment.Marked, fragment.Matches)
	// Output: A brown <em>fox</em> jumps. [{8 11}]
}
