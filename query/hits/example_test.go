package hits_test

import (
	"fmt"

	"github.com/shardsmith/shardsmith/query/hits"
)

func ExampleOptions_Merge() {
	first := hits.Page{Total: hits.Total{Value: 40}, MaxScore: 3, Hits: []hits.Hit{{Doc: 7, Score: 3}, {Doc: 2, Score: 1}}}
	second := hits.Page{Total: hits.Total{Value: 2}, MaxScore: 2, Hits: []hits.Hit{{Origin: hits.Origin{Shard: 1}, Doc: 5, Score: 2}}}
	options := hits.Options{Size: new(2)}
	page := options.Merge([]hits.Page{first, second}, hits.DefaultSize)
	fmt.Println(page.Total.Value, "matches")
	for _, hit := range page.Hits {
		fmt.Println("shard", hit.Shard, "document", hit.Doc)
	}
	// Output:
	// 42 matches
	// shard 0 document 7
	// shard 1 document 5
}
