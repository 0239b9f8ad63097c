package aggs

import (
	"slices"

	"github.com/shardsmith/shardsmith/query/internal/queue"
)

// joined is a bucket across shards.
type joined struct {
	keys  []key
	count int64
	refs  []ref
	at    int // its place before it is sorted
}

// joiner merges the buckets that shards offer. The order in which a bucket's shards leave its heap
// decides between top hits that tie, and is the server's.
type joiner struct {
	parts   []*Part
	compare func(a, b []key) int
	// requeues has a shard leave the heap and enter it again for each bucket, rather than sink from its top.
	requeues bool

	offers queue.Heap[offer]
}

// offer is the buckets that a shard has left, in order, and the keys of the first.
type offer struct {
	refs []ref
	keys []key
}

func newJoiner(parts []*Part, descending bool) *joiner {
	if descending {
		return joinerBy(parts, func(a, b []key) int { return b[0].compare(a[0]) })
	}
	return joinerBy(parts, func(a, b []key) int { return a[0].compare(b[0]) })
}

func joinerBy(parts []*Part, compare func(a, b []key) int) *joiner {
	j := &joiner{parts: parts, compare: compare}
	j.offers.Less = func(a, b offer) bool { return compare(a.keys, b.keys) < 0 }
	return j
}

func (j *joiner) keys(r ref) []key {
	p := j.parts[r.shard]
	return p.Keys[int(r.bucket)*len(p.Shapes):][:len(p.Shapes)]
}

func (j *joiner) order(a, b ref) int { return j.compare(j.keys(a), j.keys(b)) }

func (j *joiner) enqueue(refs []ref) {
	if len(refs) > 0 {
		j.offers.Push(offer{refs, j.keys(refs[0])})
	}
}

// next takes the first bucket from the heap.
func (j *joiner) next() ref {
	top := j.offers.Items[0].refs
	if j.requeues && len(j.offers.Items) > 1 || len(top) == 1 {
		j.offers.Drop()
		j.enqueue(top[1:])
	} else {
		j.offers.Items[0] = offer{top[1:], j.keys(top[1])}
		j.offers.Sink()
	}
	return top[0]
}

// bucketsOf returns those of an owner in order of keys.
func (j *joiner) bucketsOf(owner ref) []ref {
	starts := j.parts[owner.shard].Starts
	refs := make([]ref, starts[owner.bucket+1]-starts[owner.bucket])
	for i := range refs {
		refs[i] = ref{owner.shard, starts[owner.bucket] + int32(i)}
	}
	slices.SortFunc(refs, j.order)
	return refs
}

// join returns the first buckets of owners in order of keys, up to a limit.
func (j *joiner) join(owners []ref, limit int) []joined {
	j.offers.Items = j.offers.Items[:0]
	total := 0
	for _, o := range owners {
		offered := j.bucketsOf(o)
		j.enqueue(offered)
		total += len(offered)
	}
	refs, buckets := make([]ref, 0, total), make([]joined, 0, min(total/max(len(owners), 1), limit))
	for len(j.offers.Items) > 0 {
		if keys := j.offers.Items[0].keys; len(refs) == 0 || !slices.Equal(keys, buckets[len(buckets)-1].keys) {
			if len(buckets) == limit {
				break
			}
			buckets = append(buckets, joined{keys: keys, refs: refs[len(refs):]})
		}
		b, r := &buckets[len(buckets)-1], j.next()
		refs = append(refs, r)
		b.refs, b.count = b.refs[:len(b.refs)+1], b.count+j.parts[r.shard].Counts[r.bucket]
	}
	return buckets
}
