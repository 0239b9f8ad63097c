package index_test

import (
	"context"
	"fmt"
	"log"
	"sync/atomic"

	"github.com/shardsmith/shardsmith/index"
	"github.com/shardsmith/shardsmith/index/mapping"
)

// volatileMapping keeps the mapping of a shard in memory.
type volatileMapping struct {
	current atomic.Pointer[mapping.Mapping]
}

func newVolatileMapping(config string) *volatileMapping {
	parsed, err := mapping.ParseConfig([]byte(config), mapping.Options{})
	if err != nil {
		log.Fatal(err)
	}
	m := new(volatileMapping)
	m.current.Store(parsed.Mapping)
	return m
}

func (m *volatileMapping) Current() *mapping.Mapping { return m.current.Load() }

func (m *volatileMapping) CompareAndSwap(_ context.Context, old, next *mapping.Mapping) error {
	m.current.CompareAndSwap(old, next)
	return nil
}

func Example() {
	shard := index.InMemory(index.Options{Mappings: newVolatileMapping("")})
	defer func() { _ = shard.Close() }()

	actions := []index.Action{
		{ID: "1", Source: []byte(`{"name": "Ada"}`)},
		{ID: "1", Source: []byte(`{"name": "Grace"}`), If: &index.Revision{SeqNo: 0, PrimaryTerm: 1}},
		{ID: "1", Verb: index.Create, Source: []byte(`{"name": "Alan"}`)},
	}
	results := make([]index.Result, len(actions))
	if err := shard.Write(context.Background(), actions, results); err != nil {
		log.Fatal(err)
	}
	for _, r := range results {
		fmt.Println(r.Outcome, r.Version, r.Err)
	}
	doc, err := shard.Get("1")
	fmt.Println(string(doc.Source), err)
	// Output:
	// created 1 <nil>
	// updated 2 <nil>
	// failed 0 [1]: version conflict, document already exists (current version [2])
	// {"name": "Grace"} <nil>
}
