package shardsmith_test

import (
	"context"
	"fmt"
	"log"
	"os"

	"github.com/shardsmith/shardsmith"
)

type Book struct {
	Title string `json:"title"`
	Year  int    `json:"year"`
}

func Example() {
	ctx := context.Background()
	folder, _ := os.MkdirTemp("", "books")
	defer os.RemoveAll(folder)

	books, err := shardsmith.Open(folder, nil)
	if err != nil {
		log.Fatal(err)
	}
	defer books.Close()

	if _, err := books.Put(ctx, "1", Book{"The Left Hand of Darkness", 1969}, shardsmith.Refresh()); err != nil {
		log.Fatal(err)
	}
	found, err := shardsmith.Search[Book](ctx, books, "darkness AND year:<1970")
	if err != nil {
		log.Fatal(err)
	}
	for _, hit := range found.Hits {
		fmt.Println(hit.ID, hit.Doc.Title)
	}
	// Output: 1 The Left Hand of Darkness
}
