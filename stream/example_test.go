package stream_test

import (
	"context"
	"encoding/json"
	"fmt"
	"log"

	"github.com/shardsmith/shardsmith/stream"
)

// changeEvents reads records such as {"op": "update", "order": 7, "after": {...}}.
func changeEvents(record *stream.Record, doc *stream.Document) error {
	var event struct {
		Op    string
		Order json.Number
		After json.RawMessage
	}
	err := json.Unmarshal(record.Value, &event)
	doc.ID, doc.Source = []byte(event.Order), event.After
	doc.Delete, doc.Skip = event.Op == "delete", event.Op == "heartbeat"
	return err
}

func ExampleRun() {
	stats, err := stream.Run(context.Background(),
		stream.Kafka{Brokers: []string{"localhost:9092"}, Topic: "order-changes"},
		stream.Options{
			Cluster:        stream.Cluster{URL: "http://localhost:9200"},
			Index:          "orders",
			Mapper:         stream.MapperFunc(changeEvents),
			DeadLetterFile: "orders.dead.ndjson",
		})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(stats.Indexed)
}

func ExampleFieldMapper() {
	mapper := stream.FieldMapper{IDField: "id", RoutingField: "tenant"}
	for _, record := range []stream.Record{
		{Value: []byte(`{"id": 7, "tenant": "acme", "total": 12}`)},
		{Key: []byte("7"), Headers: []stream.Header{{Key: "tenant", Value: []byte("acme")}}},
		{Key: []byte("7")},
	} {
		var doc stream.Document
		if err := mapper.Map(&record, &doc); err != nil {
			fmt.Println(err)
		} else {
			fmt.Printf("id %s, routing %s, delete %v\n", doc.ID, doc.Routing, doc.Delete)
		}
	}
	// Output:
	// id 7, routing acme, delete false
	// id 7, routing acme, delete true
	// the delete cannot be routed by its key and headers: field "tenant", which holds the routing, is missing
}
