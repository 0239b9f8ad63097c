package plan

import "github.com/shardsmith/shardsmith/internal/window"

// bitmaps is the memory of [Segment.NewBitmap]. Its length is what is in use.
type bitmaps []window.Bits

// NewBitmap returns an empty bitmap for each window of the segment. They last until the shard is closed.
func (seg *Segment) NewBitmap() []window.Bits {
	const limit = 512 // of what is kept from search to search: 4 MB
	pool, n := &seg.Shard.bitmaps, window.Count(seg.Docs())
	at := len(*pool)
	if at+n > cap(*pool) {
		if at+n > limit {
			return make([]window.Bits, n)
		}
		*pool = make(bitmaps, n, min(2*cap(*pool)+n, limit))
		return (*pool)[:n:n]
	}
	*pool = (*pool)[:at+n]
	windows := (*pool)[at : at+n : at+n]
	for w := range windows {
		clear(seg.Span(w).Words(&windows[w]))
	}
	return windows
}
