package segment

import (
	"slices"

	"github.com/shardsmith/shardsmith/internal/radix"
	"github.com/shardsmith/shardsmith/internal/scratch"
)

func (s *sorted) Terms(f *Field, from, to []byte) TermCursor {
	return &sortedCursor{TermCursor: s.Source.Terms(f, from, to), sorted: s, detail: f.Postings}
}

// sortedCursor reads all postings of a term, and gives them in the order of their new documents.
type sortedCursor struct {
	TermCursor
	sorted *sorted
	detail Detail
	large  *Arena // has the arrays that have outgrown the heap

	batch  Postings
	loaded bool
	// Each posting has its new document for a key, and beside that its index in ends.
	postings, spare radix.Pairs
	ends            []uint64 // of each posting's occurrences, after a 0
	positions       []uint32
	offsets         []Offset
	next            int // in postings
}

// heapList is the most elements of a term's list that stay on the Go heap.
const heapList = 256 << 10

// room returns s with room for n more elements.
func room[T scratch.Plain](c *sortedCursor, s []T, n int) []T {
	if need := len(s) + n; need > cap(s) && need > heapList {
		if c.large == nil {
			c.large = c.sorted.mem.Sibling()
		}
		return append(scratch.Make[T](c.large, 2*need)[:0], s...)
	}
	return scratch.Grow(s, n)
}

func (c *sortedCursor) Next() bool {
	if c.loaded = false; c.large != nil {
		c.large.Release()
		*c = sortedCursor{TermCursor: c.TermCursor, sorted: c.sorted, detail: c.detail}
	}
	return c.TermCursor.Next()
}

func (c *sortedCursor) load() {
	keys, indexes, b := c.postings.Keys[:0], c.postings.Docs[:0], &c.batch
	c.ends, c.positions, c.offsets = append(c.ends[:0], 0), c.positions[:0], c.offsets[:0]
	for more := true; more; {
		b.Reset()
		more = c.TermCursor.Read(b)
		keys, indexes, c.ends = room(c, keys, len(b.Docs)), room(c, indexes, len(b.Docs)), room(c, c.ends, len(b.Freqs))
		for _, doc := range b.Docs {
			keys, indexes = append(keys, uint64(c.sorted.newDocs[doc])), append(indexes, uint32(len(indexes)))
		}
		for _, freq := range b.Freqs {
			c.ends = append(c.ends, c.ends[len(c.ends)-1]+uint64(freq))
		}
		c.positions = append(room(c, c.positions, len(b.Positions)), b.Positions...)
		c.offsets = append(room(c, c.offsets, len(b.Offsets)), b.Offsets...)
	}
	c.postings, c.next, c.loaded = radix.Pairs{Keys: keys, Docs: indexes}, 0, true
	if n := len(keys); !slices.IsSorted(keys) {
		c.spare = radix.Pairs{Keys: room(c, c.spare.Keys[:0], n)[:n], Docs: room(c, c.spare.Docs[:0], n)[:n]}
		c.postings.Sort(c.spare)
	}
}

func (c *sortedCursor) Read(p *Postings) bool {
	if !c.loaded {
		c.batch.WantOffsets = p.WantOffsets
		c.load()
	}
	for enough := len(p.Docs) + len(p.Positions) + readBatch; c.next < len(c.postings.Keys) && len(p.Docs)+len(p.Positions) < enough; c.next++ {
		if p.Docs = append(p.Docs, uint32(c.postings.Keys[c.next])); c.detail < Freqs {
			continue
		}
		i := c.postings.Docs[c.next]
		from, to := c.ends[i], c.ends[i+1]
		if p.Freqs = append(p.Freqs, uint32(to-from)); c.detail == Positions {
			p.Positions = append(p.Positions, c.positions[from:to]...)
		}
		if len(c.offsets) > 0 {
			p.Offsets = append(p.Offsets, c.offsets[from:to]...)
		}
	}
	return c.next < len(c.postings.Keys)
}
