package hits

import "slices"

// rowHeap is rows of one width, as a binary heap with the worst first.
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
		h.replaceWorst(row)
		return
	}
	if *h == nil {
		*h = make(rowHeap, 0, min(size, 16)*width)
	}
	at := len(*h)
	*h = append(*h, row...)
	rows := *h
	for i := at / width; i > 0; {
		i = (i - 1) / 2
		if !precedes(rows[i*width:][:width], row) {
			break
		}
		copy(rows[at:][:width], rows[i*width:])
		at = i * width
	}
	copy(rows[at:], row)
}

func (h rowHeap) replaceWorst(row []int64) {
	width, at := len(row), 0
	for child := width; child < len(h); child = 2*child + width {
		if right := child + width; right < len(h) && precedes(h[child:right], h[right:]) {
			child = right
		}
		if !precedes(row, h[child:]) {
			break
		}
		copy(h[at:][:width], h[child:])
		at = child
	}
	copy(h[at:], row)
}

// sort puts the rows in order, after which they are no heap.
func (h rowHeap) sort(width int) {
	var buffer [4]int64
	last := slices.Grow(buffer[:0], width)[:width]
	for end := len(h) - width; end > 0; end -= width {
		copy(last, h[end:])
		copy(h[end:], h[:width])
		h[:end].replaceWorst(last)
	}
}
