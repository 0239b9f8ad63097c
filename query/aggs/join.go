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

	offers [][]ref // the heap: what each shard has left, in order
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
func (j *joiner) Less(a, b int) bool { return j.order(j.offers[a][0], j.offers[b][0]) < 0 }
func (j *joiner) Swap(a, b int)      { j.offers[a], j.offers[b] = j.offers[b], j.offers[a] }
func (j *joiner) Push(any)           {}
func (j *joiner) Pop() any {
	j.offers = j.offers[:len(j.offers)-1]
	return nil
}

func (j *joiner) enqueue(offer []ref) {
	if len(offer) > 0 {
		j.offers = append(j.offers, offer)
		heap.Push(j, nil)
	}
}

// next takes the first bucket from the heap.
func (j *joiner) next() ref {
	top := j.offers[0]
	if j.requeues || len(top) == 1 {
		heap.Pop(j)
		j.enqueue(top[1:])
	} else {
		j.offers[0] = top[1:]
		heap.Fix(j, 0)
	}
	return top[0]
}

// offer returns the buckets of an owner in order of keys.
func (j *joiner) offer(owner ref) []ref {
	starts := j.parts[owner.shard].Starts
	offer := make([]ref, starts[owner.bucket+1]-starts[owner.bucket])
	for i := range offer {
		offer[i] = ref{owner.shard, starts[owner.bucket] + int32(i)}
	}
	slices.SortFunc(offer, j.order)
	return offer
}

// merge returns all that owners offer, in order of keys.
func (j *joiner) merge(owners []ref) []ref {
	if len(owners) == 1 {
		return j.offer(owners[0])
	}
	total := 0
	for _, o := range owners {
		offer := j.offer(o)
		j.enqueue(offer)
		total += len(offer)
	}
	refs := make([]ref, total)
	for i := range refs {
		refs[i] = j.next()
	}
	return refs
}

// join returns the buckets of owners in order of keys.
func (j *joiner) join(owners []ref) []joined {
	refs := j.merge(owners)
	buckets := make([]joined, 0, len(refs)/max(len(owners), 1))
	for i := range refs {
		if keys := j.keys(refs[i]); i == 0 || !slices.Equal(keys, buckets[len(buckets)-1].keys) {
			buckets = append(buckets, joined{keys: keys, refs: refs[i:i]})
		}
		b := &buckets[len(buckets)-1]
		b.refs, b.count = b.refs[:len(b.refs)+1], b.count+j.parts[refs[i].shard].Counts[refs[i].bucket]
	}
	return buckets
}
