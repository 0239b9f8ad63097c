package hits

import "github.com/shardsmith/shardsmith/internal/window"

// batch is documents of a span, with their scores and buckets if there are any.
type batch struct {
	span    window.Span
	docs    []uint16
	scores  []float32
	buckets []int32
	only    int32 // the bucket of all, if buckets is nil
}

func (b *batch) bucket(i int) int32 {
	if b.buckets == nil {
		return b.only
	}
	return b.buckets[i]
}

// pick returns the members at some indexes.
func (b *batch) pick(mem *window.Scratch, indexes []int32) batch {
	return batch{b.span, gather(mem, b.docs, indexes), gather(mem, b.scores, indexes), gather(mem, b.buckets, indexes), b.only}
}

func gather[T any](mem *window.Scratch, from []T, indexes []int32) []T {
	if from == nil || len(from) == len(indexes) {
		return from
	}
	picked := window.Make[T](mem, len(indexes))
	for i, at := range indexes {
		picked[i] = from[at]
	}
	return picked
}

// distinct returns the batch without repeated documents.
func (b *batch) distinct(mem *window.Scratch) batch {
	if b.buckets == nil {
		return *b
	}
	firsts := window.Make[int32](mem, len(b.docs))[:0]
	for i, doc := range b.docs {
		if i == 0 || doc != b.docs[i-1] {
			firsts = append(firsts, int32(i))
		}
	}
	return b.pick(mem, firsts)
}
