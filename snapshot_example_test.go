package shardsmith_test

import (
	"context"
	"fmt"
	"log"
	"os"
	"path/filepath"

	"github.com/shardsmith/shardsmith"
)

func ExampleIndex_Snapshot() {
	ctx := context.Background()
	dir, err := os.MkdirTemp("", "example")
	if err != nil {
		log.Fatal(err)
	}
	defer func() { _ = os.RemoveAll(dir) }()
	backups := shardsmith.Folder(filepath.Join(dir, "backups"))

	books, err := shardsmith.InMemory(nil)
	if err != nil {
		log.Fatal(err)
	}
	defer func() { _ = books.Close() }()
	if _, err := books.Put(ctx, "1", `{"title": "Dune"}`); err != nil {
		log.Fatal(err)
	}
	if _, err := books.Snapshot(ctx, backups, "monday"); err != nil {
		log.Fatal(err)
	}

	restored, err := shardsmith.Restore(ctx, backups, filepath.Join(dir, "books"), nil)
	if err != nil {
		log.Fatal(err)
	}
	defer func() { _ = restored.Close() }()
	result, err := restored.Put(ctx, "1", `{"title": "Dune Messiah"}`)
	fmt.Println(result.Outcome, result.Version, err)
	// Output: updated 2 <nil>
}
