package aggs

import (
	"container/heap"
	"slices"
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

	offers []offer // the heap
}

// offer is the buckets that a shard has left, in order, and the keys of the first.
type offer struct {
	refs []ref
	keys []key
}

func newJoiner(parts []*Part, descending bool) *joiner {
	if descending {
		return &joiner{parts: parts, compare: func(a, b []key) int { return b[0].compare(a[0]) }}
	}
	return &joiner{parts: parts, compare: func(a, b []key) int { return a[0].compare(b[0]) }}
}

func (j *joiner) keys(r ref) []key {
	p := j.parts[r.shard]
	return p.Keys[int(r.bucket)*len(p.Shapes):][:len(p.Shapes)]
}

func (j *joiner) order(a, b ref) int { return j.compare(j.keys(a), j.keys(b)) }

func (j *joiner) Len() int           { return len(j.offers) }
func (j *joiner) Less(a, b int) bool { return j.compare(j.offers[a].keys, j.offers[b].keys) < 0 }
func (j *joiner) Swap(a, b int)      { j.offers[a], j.offers[b] = j.offers[b], j.offers[a] }
func (j *joiner) Push(any)           {}
func (j *joiner) Pop() any {
	j.offers = j.offers[:len(j.offers)-1]
	return nil
}

func (j *joiner) enqueue(refs []ref) {
	if len(refs) > 0 {
		j.offers = append(j.offers, offer{refs, j.keys(refs[0])})
		heap.Push(j, nil)
	}
}

// next takes the first bucket from the heap.
func (j *joiner) next() ref {
	top := j.offers[0].refs
	if j.requeues && len(j.offers) > 1 || len(top) == 1 {
		heap.Pop(j)
		j.enqueue(top[1:])
	} else {
		j.offers[0] = offer{top[1:], j.keys(top[1])}
		heap.Fix(j, 0)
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
	j.offers = j.offers[:0]
	total := 0
	for _, o := range owners {
		offered := j.bucketsOf(o)
		j.enqueue(offered)
		total += len(offered)
	}
	refs, buckets := make([]ref, 0, total), make([]joined, 0, min(total/max(len(owners), 1), limit))
	for len(j.offers) > 0 {
		if keys := j.offers[0].keys; len(refs) == 0 || !slices.Equal(keys, buckets[len(buckets)-1].keys) {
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
