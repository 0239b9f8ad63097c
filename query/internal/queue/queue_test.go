package queue

import (
	"container/heap"
	"math/rand/v2"
	"slices"
	"testing"
)

// item has a serial number that tells it from those with the same key.
type item struct{ key, serial int }

type standard struct{ items []item }

func (s *standard) Len() int           { return len(s.items) }
func (s *standard) Less(i, j int) bool { return s.items[i].key < s.items[j].key }
func (s *standard) Swap(i, j int)      { s.items[i], s.items[j] = s.items[j], s.items[i] }
func (s *standard) Push(x any)         { s.items = append(s.items, x.(item)) }

func (s *standard) Pop() any {
	s.items = s.items[:len(s.items)-1]
	return nil
}

func TestTiesFallAsInTheStandardHeap(t *testing.T) {
	for seed := range uint64(200) {
		random, serial := rand.New(rand.NewPCG(seed, 0)), 0
		next := func() item {
			serial++
			return item{random.IntN(5), serial}
		}
		got := Heap[item]{Less: func(a, b item) bool { return a.key < b.key }}
		for range random.IntN(20) {
			got.Items = append(got.Items, next())
		}
		want := &standard{slices.Clone(got.Items)}
		got.Arrange()
		heap.Init(want)
		for step := range 100 {
			if !slices.Equal(got.Items, want.items) {
				t.Fatalf("seed %d, step %d: got %v, want %v", seed, step, got.Items, want.items)
			}
			switch x, choice := next(), random.IntN(3); {
			case choice == 0 || len(got.Items) == 0:
				got.Push(x)
				heap.Push(want, x)
			case choice == 1:
				got.Drop()
				heap.Pop(want)
			default:
				got.Items[0], want.items[0] = x, x
				got.Sink()
				heap.Fix(want, 0)
			}
		}
	}
}
