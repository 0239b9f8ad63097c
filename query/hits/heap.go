package hits

import "slices"

// rowHeap is rows of one width. Once they are as many as are wanted, they are a binary heap with the worst first.
type rowHeap []int64

// precedes reports whether row a comes before row b.
func precedes(a, b []int64) bool {
	for i, key := range a {
		if key != b[i] {
			return key < b[i]
		}
	}
	return false
}

// add adds a row, in place of the worst if there are size already.
func (h *rowHeap) add(row []int64, size int) {
	width := len(row)
	if len(*h) == size*width {
		h.sink(row, 0)
		return
	}
	if len(*h) == cap(*h) {
		*h = slices.Grow(*h, min(size*width-len(*h), max(16*width, 7*len(*h))))
	}
	if *h = append(*h, row...); len(*h) == size*width {
		h.arrange(width)
	}
}

// arrange makes a heap of rows in any order.
func (h rowHeap) arrange(width int) {
	var buffer [4]int64
	for at := (len(h)/width/2 - 1) * width; at >= 0; at -= width {
		h.sink(append(buffer[:0], h[at:at+width]...), at)
	}
}

// sink puts a row in place of the one at an offset, and then moves it down as far as it belongs.
func (h rowHeap) sink(row []int64, at int) {
	width := len(row)
	for child := 2*at + width; child < len(h); child = 2*child + width {
		if right := child + width; right < len(h) && precedes(h[child:right], h[right:]) {
			child = right
		}
		if !precedes(row, h[child:]) {
			break
		}
		for i := range width { // which is too short for copy
			h[at+i] = h[child+i]
		}
		at = child
	}
	copy(h[at:], row)
}

// sort puts all but the first skip rows in their places, after which they are no heap.
func (h rowHeap) sort(width, size, skip int) {
	if len(h) < size*width {
		h.arrange(width)
	}
	var buffer [4]int64
	last := slices.Grow(buffer[:0], width)[:width]
	for end := len(h) - width; end >= max(skip, 1)*width; end -= width {
		copy(last, h[end:])
		copy(h[end:], h[:width])
		h[:end].sink(last, 0)
	}
}
