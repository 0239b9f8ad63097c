package input_test

import (
	"context"
	"fmt"
	"log"
	"strings"

	"github.com/shardsmith/shardsmith/internal/input"
)

func Example() {
	csv := "zip;price;ordered\n00123;1.234,50;31.01.2024\n10115;2,5;\n"
	r, err := input.Open(context.Background(), []string{"-"}, input.Options{Stdin: strings.NewReader(csv)})
	if err != nil {
		log.Fatal(err)
	}
	defer func() { _ = r.Close() }()
	for rec, err := range r.Records(context.Background()) {
		if err != nil {
			log.Fatal(err)
		}
		fmt.Printf("%v %s\n", rec.Place, rec.Source)
	}
	// Output:
	// stdin:2 {"zip":"00123","price":1234.50,"ordered":"2024-01-31"}
	// stdin:3 {"zip":"10115","price":2.5}
}
