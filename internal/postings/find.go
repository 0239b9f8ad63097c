package postings

import "github.com/shardsmith/shardsmith/internal/window"

// Find returns the documents of in that have the term, and the index of each one's posting. It may leave
// out those whose level is below least. The field has frequencies, and in is of the cursor's window.
func (c *Cursor) Find(in window.Set, least Level, mem *window.Scratch) (docs, postings []uint16) {
	from, to := c.postingsIn(in.Span)
	if from >= to || least > c.level {
		return nil, nil
	}
	isList := in.Bits() == nil && !in.IsAll()
	if isList && c.bits == nil && in.N == to-from && &in.List()[0] == &c.docs[from] {
		in, isList = in.All(), false
	}
	if least > 0 && len(c.levels) > 0 && in.N > (to-from)/scanRatio {
		if passing := c.atLeast(least, from, to, mem); passing.N < (to-from)*2/3 && passing.N < 2*in.N {
			postings = mem.List(passing)
			postings = postings[window.Search(postings, uint16(from)):]
			if docs = c.documentsOf(postings, in.Span, mem); !isList {
				return keep(docs, postings, in, mem)
			}
			docs, indexes := mem.Locate(in.List(), docs)
			for i, index := range indexes {
				indexes[i] = postings[index]
			}
			return docs, indexes
		}
	}
	switch {
	case c.bits == nil && isList:
		return mem.Locate(in.List(), c.docs)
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

// scanRatio is how many postings' levels are scanned in the time that one candidate is scored.
const scanRatio = 32

// atLeast returns the indexes below to, from the block of from on, of the postings that may reach a level.
func (c *Cursor) atLeast(least Level, from, to int, mem *window.Scratch) window.Set {
	span := window.Span{From: int32(from &^ (blockSize - 1)), To: int32(to)}
	passing := (*window.Bits)(window.Make[uint64](mem, len(window.Bits{})))
	words, first, n := span.Words(passing), from/blockSize, blocks(c.count)
	compareLevels(words, c.levels[first:n], c.levels[n+first*blockSize/2:], least)
	words[len(words)-1] &= ^uint64(0) >> (-to & 63)
	return span.OfBits(passing)
}

// documentsOf returns the documents of some ascending postings, which lie in a span.
func (c *Cursor) documentsOf(postings []uint16, span window.Span, mem *window.Scratch) []uint16 {
	docs := window.Make[uint16](mem, len(postings))
	if c.bits != nil {
		selectBits(docs, postings, c.bits, c.ranks, int(span.From>>6))
		return docs
	}
	for i, posting := range postings {
		docs[i] = c.docs[posting]
	}
	return docs
}

// keep returns those of docs that are in a set, which is all of its span or a bitmap, and their postings.
func keep(docs, postings []uint16, in window.Set, mem *window.Scratch) (keptDocs, keptPostings []uint16) {
	if in.IsAll() {
		return docs, postings
	}
	return mem.Keep(docs, postings, in.Bits())
}
