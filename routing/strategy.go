package routing

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strconv"
)

// Strategy turns a key, such as a tenant, into routing values. Writers and searchers of an index
// must use the same one, so what a named strategy computes never changes. Its methods are safe for
// concurrent use.
type Strategy interface {
	Name() string
	// Routing returns the _routing to store with a document, or nothing for an empty key. The
	// result may be shared or be key itself, and must not be changed.
	Routing(id, key []byte) []byte
	// SearchRouting returns the routing values that together reach every document of a key. It
	// returns none for an empty key, whose documents may be on any shard.
	SearchRouting(key string) []string
}

// NewStrategy returns a built-in strategy:
//
//   - "default" (or "") stores the key as the routing. shardsPerKey must be 0 or 1.
//   - "spread" deals each key's documents over exactly shardsPerKey neighbouring shards.
//
// docs/routing.md defines both for programs in other languages.
func NewStrategy(name string, t Table, shardsPerKey int) (Strategy, error) {
	switch cmp.Or(name, "default") {
	case "default":
		if shardsPerKey != 0 && shardsPerKey != 1 {
			return nil, fmt.Errorf(`%d shards per key need the routing strategy "spread"`, shardsPerKey)
		}
		return byKey{}, nil
	case "spread":
		return newSpread(t, shardsPerKey)
	}
	return nil, fmt.Errorf(`unknown routing strategy %q: use "default" or "spread"`, name)
}

// CheckStrategy says why [NewStrategy] would fail for every index.
func CheckStrategy(name string, shardsPerKey int) error {
	widest, err := NewTable(MaxShards, 0, 0)
	if err == nil {
		_, err = NewStrategy(name, widest, shardsPerKey)
	}
	return err
}

type byKey struct{}

func (byKey) Name() string                 { return "default" }
func (byKey) Routing(_, key []byte) []byte { return key }

func (byKey) SearchRouting(key string) []string {
	if key == "" {
		return nil
	}
	return []string{key}
}

type spread struct {
	width  int32
	values [][]byte // for each shard, the smallest decimal number that routes to it
}

func newSpread(t Table, shardsPerKey int) (Strategy, error) {
	if shardsPerKey < 1 || shardsPerKey > t.Shards() {
		return nil, fmt.Errorf(`the routing strategy "spread" needs from 1 to %d shards per key (the shard count), not %d`,
			t.Shards(), shardsPerKey)
	}
	if t.PartitionSize() > 1 {
		return nil, errors.New(`the routing strategy "spread" cannot be combined with routing_partition_size: use one of them`)
	}
	s := &spread{width: int32(shardsPerKey), values: make([][]byte, t.Shards())}
	var value []byte
	for n, missing := int64(0), t.Shards(); missing > 0; n++ {
		value = strconv.AppendInt(value[:0], n, 10)
		if shard := t.Shard(nil, value); s.values[shard] == nil {
			s.values[shard] = slices.Clip(slices.Clone(value))
			missing--
		}
	}
	return s, nil
}

func (*spread) Name() string { return "spread" }

func (s *spread) Routing(id, key []byte) []byte {
	if len(key) == 0 {
		return nil
	}
	return s.value(key, floorMod(hash(id), s.width))
}

func (s *spread) SearchRouting(key string) []string {
	if key == "" {
		return nil
	}
	values := make([]string, s.width)
	for i := range s.width {
		values[i] = string(s.value([]byte(key), i))
	}
	return values
}

// value returns the routing value of a key's i-th shard.
func (s *spread) value(key []byte, i int32) []byte {
	shards := int32(len(s.values))
	return s.values[(floorMod(hash(key), shards)+i)%shards]
}
