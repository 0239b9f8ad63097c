package searching

import (
	"fmt"
	"slices"
	"strings"
	"sync"

	"github.com/shardsmith/shardsmith/index/mapping"
	"github.com/shardsmith/shardsmith/internal/meta"
	"github.com/shardsmith/shardsmith/internal/node"
	"github.com/shardsmith/shardsmith/internal/shards"
)

// memo keeps the values of a few keys, and forgets them all when it is full. It is safe for concurrent use.
type memo[K comparable, V any] struct {
	mu     sync.Mutex
	values map[K]V
}

const memoSize = 64

func (m *memo[K, V]) get(key K) V {
	m.mu.Lock()
	defer m.mu.Unlock()
	return m.values[key]
}

func (m *memo[K, V]) put(key K, value V) {
	m.mu.Lock()
	defer m.mu.Unlock()
	if _, known := m.values[key]; m.values == nil || !known && len(m.values) == memoSize {
		m.values = map[K]V{}
	}
	m.values[key] = value
}

func (m *memo[K, V]) clear() {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.values = nil
}

// roster is the indices that some expressions stand for in one state. It is kept from search to search, so that
// an index which is skipped costs next to nothing.
type roster struct {
	state   *meta.State
	targets []meta.Target
	entries []entry // by target
	shards  int
	// nodes has the witnesses of all entries, this node first.
	nodes []string

	kinds memo[string, []int32] // by the paths that they go by
	spans memo[string, *spans]  // by field
}

// entry is what a roster knows of an index.
type entry struct {
	// place counts the shards of the indices before it, and shards those of its own that are searched.
	place, shards int
	// way tells indices apart that are searched through other filters, or from another shard on, and so answer in another order.
	way string
	// witnesses has the copy that answers for each searched shard. It is nil if the index is never skipped.
	witnesses []witness
}

type witness struct {
	shard int
	node  int // among those of the roster
}

type rosterKey struct {
	indices, routing, preference string
	selection                    meta.Selection
}

func keyOfRoster(where *Where) rosterKey {
	return rosterKey{strings.Join(where.Indices, ","), strings.Join(where.Routing, ","), where.Preference, where.Selection}
}

func newRoster(n *node.Node, state *meta.State, targets []meta.Target, preference Preference) *roster {
	r := &roster{state: state, targets: targets, entries: make([]entry, len(targets)), nodes: []string{n.Info.ID}}
	// Without a leader, a choice prefers this node, and then the others in one order. So few have to be asked.
	choice, place := Choice{Preference: preference, node: n, state: state}, 0
	if preference.word != "" {
		choice = Choose(n, state, targets, preference)
	}
	for i, target := range targets {
		numbers := choice.ShardsOf(target)
		r.entries[i] = entry{place, len(numbers), fmt.Sprintf("%v %q", numbers[:min(len(numbers), 1)], target.Filters), r.witnessesOf(&choice, target, numbers)}
		r.shards, place = r.shards+len(numbers), place+target.Shards()
	}
	return r
}

// witnessesOf returns nil for an index that a search would fail on.
func (r *roster) witnessesOf(choice *Choice, target meta.Target, numbers []int) (witnesses []witness) {
	for _, shard := range numbers {
		id, _, err := choice.best(target.Index, shard, nil)
		if err != nil || target.Allows(meta.Read) != nil {
			return nil
		}
		if !slices.Contains(r.nodes, id) {
			r.nodes = append(r.nodes, id)
		}
		witnesses = append(witnesses, witness{shard, slices.Index(r.nodes, id)})
	}
	return witnesses
}

// kindsAt gives the same number to the indices that a search cannot tell apart by the fields at some paths.
func (r *roster) kindsAt(paths []string) []int32 {
	key := strings.Join(paths, "\x00")
	if kinds := r.kinds.get(key); kinds != nil {
		return kinds
	}
	type kind struct {
		mapping.Likeness
		way string
	}
	kinds, numbers := make([]int32, len(r.targets)), map[kind]int32{}
	for i, target := range r.targets {
		k := kind{target.Config.LikenessAt(paths), r.entries[i].way}
		if _, known := numbers[k]; !known {
			numbers[k] = int32(len(numbers))
		}
		kinds[i] = numbers[k]
	}
	r.kinds.put(key, kinds)
	return kinds
}

// spans has the extent of a field in each index of a roster.
type spans struct {
	from    []*shards.Extents // by node, and nil for one that has not told
	byIndex []span
}

type span struct {
	shards.Extent
	known bool
}

func (r *roster) spansOf(field string, from []*shards.Extents) []span {
	if s := r.spans.get(field); s != nil && slices.Equal(s.from, from) {
		return s.byIndex
	}
	s := &spans{slices.Clone(from), make([]span, len(r.targets))}
	for i, e := range r.entries {
		all := span{shards.NoExtent, e.witnesses != nil}
		for _, w := range e.witnesses {
			var one span
			if extents := from[w.node]; extents != nil {
				one.Extent, one.known = extents.ByShard[shards.ID{Index: r.targets[i].UUID, Shard: w.shard}]
			}
			all = span{all.Join(one.Extent), all.known && one.known}
		}
		s.byIndex[i] = all
	}
	r.spans.put(field, s)
	return s.byIndex
}
