package snapshot

import (
	"errors"
	"fmt"
	"slices"

	"github.com/shardsmith/shardsmith/index/mapping"
	"github.com/shardsmith/shardsmith/internal/names"
)

// MaxIndices is the number of indices that one build can make.
const MaxIndices = 1000

// ErrNoIndex is the cause when neither a record nor the options name an index.
var ErrNoIndex = errors.New("no index is named")

// errTooManyIndices ends a build whatever the number of bad records allowed.
var errTooManyIndices = errors.New("the records name too many indices")

// index is one index of a build.
type index struct {
	name       string
	shards     []*shard
	inferences []*mapping.Inference // by worker; nil until that worker meets an unmapped field
	mapping    *mapping.Mapping     // once it is settled
	inferred   bool                 // some record may have had an unmapped field
}

// index returns the index of that name, starting it if need be.
func (b *build) index(name string) (*index, error) {
	b.indicesMu.Lock()
	defer b.indicesMu.Unlock()
	if x := b.indices[name]; x != nil {
		return x, nil
	}
	if name == "" {
		return nil, ErrNoIndex
	}
	if err := names.CheckIndex(name); err != nil {
		return nil, err
	}
	if len(b.indices) == MaxIndices {
		return nil, fmt.Errorf("%w: the limit is %d", errTooManyIndices, MaxIndices)
	}
	for name, alias := range b.config.Aliases {
		if alias.Writes() && len(b.indices) > 0 {
			return nil, fmt.Errorf("%w: the config makes each the write index of the alias %q", errTooManyIndices, name)
		}
	}
	x := &index{name: name, inferences: make([]*mapping.Inference, b.workers)}
	for number := range b.config.Routing.Shards() {
		x.shards = append(x.shards, &shard{index: x, number: number, mem: b.pool.Arena(), keyMem: b.pool.Arena(), runMem: b.pool.Arena()})
	}
	b.indices[name] = x
	return x, nil
}

// inference returns that of a worker.
func (x *index) inference(worker int, explicit *mapping.Mapping) *mapping.Inference {
	if x.inferences[worker] == nil {
		x.inferences[worker] = explicit.NewInference()
	}
	return x.inferences[worker]
}

// observed joins what the workers have observed.
func (x *index) observed(explicit *mapping.Mapping) *mapping.Inference {
	all := explicit.NewInference()
	for _, inference := range x.inferences {
		if inference != nil {
			all.Join(inference)
			x.inferred = true
		}
	}
	return all
}

// settle fixes the index's mapping, as explicit with all that the workers have observed.
func (x *index) settle(explicit *mapping.Mapping) (err error) {
	x.mapping, err = x.observed(explicit).Mapping()
	x.inferences = nil
	return err
}

func shardsOf(indices []*index) (shards []*shard) {
	for _, x := range indices {
		shards = append(shards, x.shards...)
	}
	return shards
}

func unfinished(indices []*index) []*shard {
	return slices.DeleteFunc(shardsOf(indices), (*shard).isFinished)
}
