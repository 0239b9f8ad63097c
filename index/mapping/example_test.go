package mapping_test

import (
	"fmt"
	"log"

	"github.com/shardsmith/shardsmith/index/mapping"
	"github.com/shardsmith/shardsmith/segment"
)

func Example() {
	config, err := mapping.ParseConfig([]byte(`{"mappings": {"properties": {"sku": {"type": "keyword"}}}}`), mapping.Options{})
	if err != nil {
		log.Fatal(err)
	}
	parser, inference := config.Mapping.NewParser(), config.Mapping.NewInference()
	var doc segment.Document
	for i, source := range []string{`{"sku": "a", "price": 1}`, `{"sku": "b", "price": 1.5}`} {
		if err := parser.Scan([]byte(source)); err != nil {
			log.Fatal(err)
		}
		id, _, _ := parser.Lookup("sku")
		complete, err := parser.Parse(mapping.Meta{ID: id, Version: 1, PrimaryTerm: 1}, &doc)
		if err != nil {
			log.Fatal(err)
		}
		if !complete { // parse it again once the mapping is settled
			inference.Observe(parser, mapping.Place{Ordinal: int64(i)})
		}
	}
	settled, err := inference.Mapping()
	if err != nil {
		log.Fatal(err)
	}
	text, _ := settled.MarshalJSON()
	fmt.Printf("%s\n", text)
	// Output: {"properties":{"price":{"type":"double"},"sku":{"type":"keyword"}}}
}
