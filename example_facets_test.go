package shardsmith_test

import (
	"context"
	"fmt"
	"log"
	"maps"

	"github.com/shardsmith/shardsmith"
	"github.com/shardsmith/shardsmith/query"
	"github.com/shardsmith/shardsmith/query/aggs"
	"github.com/shardsmith/shardsmith/query/highlight"
	"github.com/shardsmith/shardsmith/query/hits"
)

// A search box, as one would build it with bleve: all fields, tolerant of typos, with facets, highlights and typed hits.
func Example_typosAndFacets() {
	type Recipe struct {
		Name    string   `json:"name"`
		Cuisine string   `json:"cuisine"`
		Needs   []string `json:"needs"`
		Minutes int      `json:"minutes"`
	}
	ctx := context.Background()
	recipes, err := shardsmith.InMemory(nil)
	if err != nil {
		log.Fatal(err)
	}
	defer recipes.Close()
	if _, err := shardsmith.Load(ctx, recipes, maps.All(map[string]Recipe{
		"soup":  {"Tomato & basil soup", "Italian", []string{"tomato", "basil"}, 30},
		"salsa": {"Salsa", "Mexican", []string{"tomato", "onion", "lime"}, 10},
		"pizza": {"Pizza", "Italian", []string{"flour", "tomato", "mozzarella", "oil"}, 90},
		"dal":   {"Dal", "Indian", []string{"lentils"}, 40},
	}), shardsmith.Refresh()); err != nil {
		log.Fatal(err)
	}

	request := shardsmith.Request{
		Query: query.MultiMatch{Text: "tomatto", Fuzzy: query.FuzzyOptions{Fuzziness: "AUTO"}},
		// Without a mapping, each text field has a twin for its whole value.
		Aggs: aggs.Set{"cuisines": aggs.Terms{Values: aggs.Field("cuisine.keyword")}},
	}
	request.Sort = []hits.Sort{{Field: hits.ByScore}, {Field: "minutes"}}
	request.Highlight = &highlight.Options{Fields: []highlight.Field{{Name: "name"}}}
	found, err := shardsmith.Search[Recipe](ctx, recipes, request)
	if err != nil {
		log.Fatal(err)
	}

	for _, hit := range found.Hits {
		fmt.Printf("%s, %d minutes\n", hit.Doc.Name, hit.Doc.Minutes)
		for _, f := range hit.Fragments("name") {
			fmt.Printf("  bytes %d to %d: %s\n", f.Offset+f.Matches[0].Start, f.Offset+f.Matches[0].End, f.HTML())
		}
	}
	for _, bucket := range found.Aggregations["cuisines"].(*aggs.Buckets).List {
		fmt.Println(bucket.Key, bucket.Count)
	}
	// Output:
	// Tomato & basil soup, 30 minutes
	//   bytes 0 to 6: <mark>Tomato</mark> &amp; basil soup
	// Salsa, 10 minutes
	// Pizza, 90 minutes
	// Italian 2
	// Mexican 1
}
