package snapshot_test

import (
	"context"
	"fmt"
	"log"
	"os"

	"github.com/shardsmith/shardsmith/snapshot"
	"github.com/shardsmith/shardsmith/snapshot/store"
)

func ExampleBuild() {
	repo, err := os.MkdirTemp("", "snapshots")
	if err != nil {
		log.Fatal(err)
	}
	defer func() { _ = os.RemoveAll(repo) }()

	records := func(yield func(snapshot.Record, error) bool) {
		for _, source := range []string{
			`{"_id": "1", "title": "Dune", "year": 1956}`,
			`{"_id": "2", "title": "Solaris", "year": 1961}`,
			`{"_id": "1", "title": "Dune", "year": 1965}`,
		} {
			if !yield(snapshot.Record{Source: []byte(source)}, nil) {
				return
			}
		}
	}
	manifest, err := snapshot.Build(context.Background(), store.NewFolder(repo), records, snapshot.Options{Index: "books"})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(manifest.Indices[0].Documents, "documents,", manifest.Superseded, "superseded")
	// Output: 2 documents, 1 superseded
}
