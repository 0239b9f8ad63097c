// Package routing answers: which shard holds a document?
//
// A [Table] gives the server's own answer, so that get, update and delete find the documents of an
// index that was built elsewhere. A [Strategy] chooses the routing value that goes into it.
package routing

import (
	"fmt"
	"math"
	"math/bits"
)

// MaxShards is the most primary shards that a server allows an index by default.
const MaxShards = 1024

// Table maps documents to the shards of one index. Make one with [NewTable].
type Table struct {
	shards, routingShards, partitionSize int32
}

// NewTable returns the table for the settings number_of_shards, number_of_routing_shards and
// routing_partition_size, where 0 stands for a setting's default.
//
// The defaults are the server's, but for one: with a partition size above 1, the routing shards
// default to the shard count. The server's larger default would keep nearly every routing value on
// one shard, because it adds the partition offset before it scales down to shards.
func NewTable(shards, routingShards, partitionSize int) (Table, error) {
	if shards == 0 {
		shards = 1
	}
	if shards < 0 || shards > MaxShards {
		return Table{}, fmt.Errorf("number_of_shards is %d, but must be from 1 to %d", shards, MaxShards)
	}
	if partitionSize == 0 {
		partitionSize = 1
	}
	if routingShards == 0 {
		routingShards = shards
		if partitionSize == 1 {
			routingShards <<= max(1, 10-bits.Len(uint(shards-1)))
		}
	}
	switch {
	case routingShards < shards || routingShards%shards != 0 || routingShards > math.MaxInt32:
		return Table{}, fmt.Errorf("number_of_routing_shards is %d, but must be a positive 32-bit multiple of number_of_shards (%d)",
			routingShards, shards)
	case partitionSize < 0 || partitionSize > 1 && partitionSize >= routingShards:
		return Table{}, fmt.Errorf("routing_partition_size is %d, but must be positive and less than the number of routing shards (%d)",
			partitionSize, routingShards)
	}
	return Table{int32(shards), int32(routingShards), int32(partitionSize)}, nil
}

// Shards returns the index's number_of_shards.
func (t Table) Shards() int { return int(t.shards) }

// RoutingShards returns the index's number_of_routing_shards.
func (t Table) RoutingShards() int { return int(t.routingShards) }

// PartitionSize returns the index's routing_partition_size.
func (t Table) PartitionSize() int { return int(t.partitionSize) }

// Shard returns the shard of the document with this _id and _routing, both in UTF-8. An empty
// routing means that the document has none. Shard does not allocate.
func (t Table) Shard(id, routing []byte) int {
	if t.shards <= 1 {
		return 0
	}
	if len(routing) == 0 {
		routing = id
	}
	h := hash(routing)
	if t.partitionSize > 1 {
		h += floorMod(hash(id), t.partitionSize) // wraps around, as on the server
	}
	return t.shardOf(h)
}

// Reaches reports whether a shard may hold documents with this _routing.
func (t Table) Reaches(routing []byte, shard int) bool {
	if t.shards <= 1 {
		return shard == 0
	}
	h := hash(routing)
	for offset := range max(t.partitionSize, 1) {
		if t.shardOf(h+offset) == shard {
			return true
		}
	}
	return false
}

func (t Table) shardOf(hash int32) int {
	return int(floorMod(hash, t.routingShards) / (t.routingShards / t.shards))
}

// floorMod is the remainder that is never negative, for a positive n.
func floorMod(x, n int32) int32 {
	r := x % n
	return r + n&(r>>31)
}
