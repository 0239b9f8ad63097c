package postings

import (
	"math/bits"

	"github.com/shardsmith/shardsmith/internal/window"
)

// Find returns the documents of in that have the term, and the index of each one's posting. It may leave
// out those whose level is below least. The field has frequencies, and in is of the cursor's window.
func (c *Cursor) Find(in window.Set, least Level, mem *window.Scratch) (docs, postings []uint16) {
	from, to := c.postingsIn(in.Span)
	if from >= to || least > c.level {
		return nil, nil
	}
	isList := in.Bits == nil && !in.IsAll()
	if isList && c.bits == nil && in.N == to-from && &in.List[0] == &c.docs[from] {
		in, isList = in.All(), false
	}
	// A walk over the groups that pass costs about as much for a posting as a look-up does for a candidate.
	if first := (c.first + from) / groupSize; !isList && least > 0 {
		passing := atLeast(c.levels[first:groups(c.first+to)], least, mem)
		if n := len(passing) * groupSize; n < (to-from)/2 && n < in.N {
			docs, postings = c.inGroups(passing, first*groupSize-c.first, from, to, mem)
			return keep(docs, postings, in, mem)
		}
	}
	switch {
	case c.bits == nil && isList:
		return mem.Locate(in.List, c.docs)
	case c.bits == nil:
		return keep(c.docs[from:to], window.Offsets(from, to), in, mem)
	case in.IsAll():
		return mem.List(c.Set(in.Span)), window.Offsets(from, to)
	}
	docs = mem.List(mem.And(in, c.Set(in.Span)))
	return docs, c.Postings(docs, mem)
}

// Postings returns the index of the posting of each of docs, which all have the term.
func (c *Cursor) Postings(docs []uint16, mem *window.Scratch) []uint16 {
	if c.bits == nil {
		_, postings := mem.Locate(docs, c.docs)
		return postings
	}
	postings := window.Make[uint16](mem, len(docs))
	rank(postings, docs, c.bits, c.ranks)
	return postings
}

// inGroups returns the postings [from, to) that lie in some groups, counted from the one that starts at origin.
func (c *Cursor) inGroups(groups []uint16, origin, from, to int, mem *window.Scratch) (docs, postings []uint16) {
	docs, postings = window.Make[uint16](mem, len(groups)*groupSize), window.Make[uint16](mem, len(groups)*groupSize)
	n := 0
	for _, group := range groups {
		start := origin + int(group)*groupSize
		start, end := max(start, from), min(start+groupSize, to)
		copy(postings[n:], window.Offsets(start, end))
		if c.bits == nil {
			n += copy(docs[n:], c.docs[start:end])
			continue
		}
		i := window.Search(c.ranks[:], uint16(min(start+1, window.Size-1))) - 1
		word := c.bits[i]
		for range start - int(c.ranks[i]) {
			word &= word - 1
		}
		for range end - start {
			for word == 0 {
				i++
				word = c.bits[i]
			}
			docs[n] = uint16(i<<6 + bits.TrailingZeros64(word))
			word &= word - 1
			n++
		}
	}
	return docs[:n], postings[:n]
}

// keep returns those of docs that are in a set, which is all of its span or a bitmap, and their postings.
func keep(docs, postings []uint16, in window.Set, mem *window.Scratch) (keptDocs, keptPostings []uint16) {
	if in.IsAll() {
		return docs, postings
	}
	return mem.Keep(docs, postings, in.Bits)
}
