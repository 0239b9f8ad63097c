package index_test

import (
	"context"
	"sync/atomic"
	"testing"

	"github.com/shardsmith/shardsmith/index"
	"github.com/shardsmith/shardsmith/index/mapping"
	"github.com/shardsmith/shardsmith/internal/expect"
)

// stallingMappings holds up the calls of Current that have certain numbers, after they have read the mapping.
type stallingMappings struct {
	current atomic.Pointer[mapping.Mapping]
	calls   atomic.Int64
	stalls  map[int64]chan struct{}
}

func (m *stallingMappings) Current() *mapping.Mapping {
	current := m.current.Load()
	if stall := m.stalls[m.calls.Add(1)]; stall != nil {
		stall <- struct{}{}
		<-stall
	}
	return current
}

func (m *stallingMappings) CompareAndSwap(_ context.Context, old, next *mapping.Mapping) error {
	m.current.CompareAndSwap(old, next)
	return nil
}

func TestAWriteSeesTheFieldsThatWereAddedBeforeIt(t *testing.T) {
	old, err := mapping.ParseConfig([]byte(`{"mappings":{"dynamic":"strict"}}`), mapping.Options{})
	expect.Success(t, err)
	updated, err := old.UpdateMapping([]byte(`{"properties":{"late":{"type":"keyword"}}}`), mapping.Options{})
	expect.Success(t, err)
	m := new(stallingMappings)
	m.current.Store(old.Mapping)
	shard := index.InMemory(index.Options{Mappings: m})
	defer func() { expect.Success(t, shard.Close()) }()

	// A write asks for the mapping twice. Both stall the second time, and the earlier one then begins the buffer.
	earlier, later := make(chan struct{}), make(chan struct{})
	m.calls.Store(0)
	m.stalls = map[int64]chan struct{}{2: earlier, 4: later}
	outcomes := make(chan error)
	put := func(source string) {
		results := make([]index.Result, 1)
		_ = shard.Write(t.Context(), []index.Action{{Verb: index.Put, ID: source, Source: []byte(source)}}, results) // the result has any error
		outcomes <- results[0].Err
	}
	go put(`{}`)
	<-earlier
	m.current.Store(updated.Mapping)
	go put(`{"late":"x"}`)
	<-later
	for _, stall := range []chan struct{}{earlier, later} {
		close(stall)
		expect.Success(t, <-outcomes)
	}
}
