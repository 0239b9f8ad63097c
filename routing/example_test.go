package routing_test

import (
	"fmt"
	"log"

	"github.com/shardsmith/shardsmith/routing"
)

// Each tenant lives on 3 of 5 shards. docs/routing.md publishes these values.
func Example() {
	table, err := routing.NewTable(5, 0, 0)
	if err != nil {
		log.Fatal(err)
	}
	spread, err := routing.NewStrategy("spread", table, 3)
	if err != nil {
		log.Fatal(err)
	}
	for _, doc := range [][2]string{{"acme", "doc-1"}, {"acme", "doc-2"}, {"café", "x"}} {
		tenant, id := doc[0], []byte(doc[1])
		value := spread.Routing(id, []byte(tenant))
		fmt.Printf("%s %s: routing %s, shard %d, search %v\n", tenant, id, value, table.Shard(id, value), spread.SearchRouting(tenant))
	}
	// Output:
	// acme doc-1: routing 0, shard 3, search [0 1 3]
	// acme doc-2: routing 1, shard 4, search [0 1 3]
	// café x: routing 1, shard 4, search [7 0 1]
}
