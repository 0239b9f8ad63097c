// Package queue answers: which of several sorted lists has the next item?
package queue

// Heap keeps the least of its items first.
//
// Items that tie leave it in the order that [container/heap] gives them. Aggregations rely on that to agree with the server.
type Heap[T any] struct {
	// Items may be filled in any order before [Heap.Arrange], and the first may be changed before [Heap.Sink].
	Items []T
	Less  func(a, b T) bool
}

// Arrange makes a heap of the items.
func (h *Heap[T]) Arrange() {
	for at := len(h.Items)/2 - 1; at >= 0; at-- {
		h.sinkFrom(at)
	}
}

// Push adds an item.
func (h *Heap[T]) Push(item T) {
	at := len(h.Items)
	h.Items = append(h.Items, item)
	for ; at > 0 && h.Less(item, h.Items[(at-1)/2]); at = (at - 1) / 2 {
		h.Items[at] = h.Items[(at-1)/2]
	}
	h.Items[at] = item
}

// Drop removes the first item.
func (h *Heap[T]) Drop() {
	last := len(h.Items) - 1
	h.Items[0] = h.Items[last]
	if h.Items = h.Items[:last]; last > 0 {
		h.Sink()
	}
}

// Sink moves the first item to where it now belongs.
func (h *Heap[T]) Sink() { h.sinkFrom(0) }

func (h *Heap[T]) sinkFrom(at int) {
	items, item := h.Items, h.Items[at]
	for child := 2*at + 1; child < len(items); at, child = child, 2*child+1 {
		if child+1 < len(items) && h.Less(items[child+1], items[child]) {
			child++
		}
		if !h.Less(items[child], item) {
			break
		}
		items[at] = items[child]
	}
	items[at] = item
}
