package repository_test

import (
	"context"
	"fmt"
	"log"

	"github.com/shardsmith/shardsmith/snapshot/repository"
	"github.com/shardsmith/shardsmith/snapshot/store"
)

// The repository in testdata was written by the first release. Every later one must read it.
func Example() {
	ctx, st := context.Background(), store.NewFolder("testdata/v1")
	m, err := repository.Find(ctx, st, "", "books")
	if err != nil {
		log.Fatal(err)
	}
	report, err := repository.Verify(ctx, st, m.Snapshot, nil)
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(m.Snapshot, "for", m.Target, "holds", report.Documents, "documents in", len(m.Indices[0].Shards), "shard")
	// Output: first for opensearch holds 2 documents in 1 shard
}
