package shardsmith_test

import (
	"context"
	"errors"
	"fmt"
	"log"

	"github.com/shardsmith/shardsmith"
)

// A write can require that the document is as it was read, or bring a version of its own.
func Example_versionedUpdates() {
	ctx := context.Background()
	stock, err := shardsmith.InMemory(nil)
	if err != nil {
		log.Fatal(err)
	}
	defer stock.Close()
	type Item struct {
		Left int `json:"left"`
	}
	report := func(r shardsmith.Result, err error) {
		switch {
		case errors.Is(err, shardsmith.ErrConflict):
			fmt.Println(r.ID, "conflict")
		case err != nil:
			log.Fatal(err)
		default:
			fmt.Println(r.ID, r.Outcome, r.Version)
		}
	}

	// Read, change, and write back unless somebody else has.
	report(stock.Create(ctx, "lamp", Item{Left: 5}))
	lamp, revision, err := shardsmith.Get[Item](ctx, stock, "lamp")
	if err != nil {
		log.Fatal(err)
	}
	lamp.Left--
	report(stock.Put(ctx, "lamp", lamp, shardsmith.IfRevision(revision)))
	report(stock.Put(ctx, "lamp", lamp, shardsmith.IfRevision(revision)))

	// Or have the index do that, with a script or a partial document.
	restock := shardsmith.Script{Source: "ctx._source.left += params.n", Params: map[string]any{"n": 10}}
	report(stock.Update(ctx, "lamp", restock, shardsmith.Upsert(Item{Left: 10}), shardsmith.RetryOnConflict(3)))
	report(stock.Update(ctx, "lamp", `{"left": 14}`))

	// With the versions of a database, changes may arrive in any order.
	report(stock.Delete(ctx, "desk", shardsmith.ExternalVersion(8)))
	report(stock.Put(ctx, "desk", Item{Left: 1}, shardsmith.ExternalVersion(7)))
	// Output:
	// lamp created 1
	// lamp updated 2
	// lamp conflict
	// lamp updated 3
	// lamp noop 3
	// desk not_found 8
	// desk conflict
}

func ExampleIndex_Bulk() {
	ctx := context.Background()
	books, err := shardsmith.InMemory(nil)
	if err != nil {
		log.Fatal(err)
	}
	defer books.Close()

	var batch shardsmith.Batch
	batch.Put("1", Book{"Dune", 1965})
	batch.Put("2", `{"title": "Emma", "year": "long ago"}`)
	batch.Update("1", map[string]any{"read": true})
	results, err := books.Bulk(ctx, &batch)
	for _, r := range results {
		fmt.Println(r.ID, r.Outcome)
	}
	if bulk, ok := errors.AsType[*shardsmith.BulkError](err); ok {
		fmt.Println(len(bulk.Failed), "of", bulk.Writes, "failed")
	}
	// Output:
	// 1 created
	// 2 failed
	// 1 updated
	// 1 of 3 failed
}
