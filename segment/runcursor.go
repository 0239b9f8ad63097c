package segment

import (
	"slices"

	"github.com/shardsmith/shardsmith/internal/scratch"
)

// runCursor holds the unread rest of its arrays itself, as a wide merge has hundreds of cursors
// that all want a place in the cache.
type runCursor struct {
	term      []byte
	bytes     []byte
	offsets   []uint64 // from the next term's
	starts    []uint32 // from the next term's to the end of the range
	narrow    []uint32
	wide      []uint64
	field     *runField
	next, end uint32 // the current term's unread occurrences
	base      uint32 // is added to every document

	positionBits uint8
	detail       Detail
}

func (c *runCursor) Next() bool {
	if len(c.starts) < 2 {
		return false
	}
	c.term, c.next, c.end = c.bytes[c.offsets[0]:c.offsets[1]], c.starts[0], c.starts[1]
	c.offsets, c.starts = c.offsets[1:], c.starts[1:]
	return true
}

func (c *runCursor) Term() []byte { return c.term }
func (c *runCursor) Err() error   { return nil }

// maxGather is the most occurrences that are worth copying.
const maxGather = 8 << 10

// gather copies a short range to fresh memory before it is read. A wide merge reads a little of each
// of more streams than the processor can follow; copying reads them one at a time, at full speed.
func (c *runCursor) gather() {
	terms := len(c.starts) - 1
	if terms < 1 || c.narrow == nil || c.field.offsets != nil || c.starts[terms]-c.starts[0] > maxGather {
		return
	}
	c.narrow = slices.Clone(c.narrow[c.starts[0]:c.starts[terms]])
	c.bytes = slices.Clone(c.bytes[c.offsets[0]:c.offsets[terms]])
	c.starts, c.offsets = fromZero(c.starts), fromZero(c.offsets[:terms+1])
}

func fromZero[T uint32 | uint64](offsets []T) []T {
	moved := make([]T, len(offsets))
	for i, offset := range offsets {
		moved[i] = offset - offsets[0]
	}
	return moved
}

// vectorSlack is how many elements past their results the assembly kernels may overwrite.
const vectorSlack = 16

func (c *runCursor) Read(p *Postings) bool {
	n, docs, positionBits := 0, 0, uint(c.positionBits)
	if c.narrow != nil {
		list := wholeDocuments(c.narrow[c.next:c.end], positionBits)
		n = p.reserve(len(list))
		docs = splitNarrow(list, positionBits, c.base, spare(p.Docs), spare(p.Freqs), spare(p.Positions))
	} else {
		list := wholeDocuments(c.wide[c.next:c.end], positionBits)
		n = p.reserve(len(list))
		docs = splitOccurrences(list, positionBits, c.base, spare(p.Docs), spare(p.Freqs), spare(p.Positions))
	}
	p.Docs = p.Docs[:len(p.Docs)+docs]
	if c.detail >= Freqs {
		p.Freqs = p.Freqs[:len(p.Freqs)+docs]
	}
	if c.detail >= Positions {
		p.Positions = p.Positions[:len(p.Positions)+n]
	}
	if p.WantOffsets && c.field.offsets != nil {
		p.appendOffsets(c.field.offsets[c.next:][:n], p.Freqs[len(p.Freqs)-docs:])
	}
	c.next += uint32(n)
	return c.next < c.end
}

// wholeDocuments returns the start of list that makes one batch.
func wholeDocuments[T occurrence](list []T, positionBits uint) []T {
	n := min(len(list), readBatch)
	for n < len(list) && list[n]>>positionBits == list[n-1]>>positionBits {
		n++
	}
	return list[:n]
}

// reserve makes room for n more occurrences, and returns n.
func (p *Postings) reserve(n int) int {
	if room := n + vectorSlack; min(len(spare(p.Docs)), len(spare(p.Freqs)), len(spare(p.Positions))) < room {
		p.Docs, p.Freqs, p.Positions = scratch.Grow(p.Docs, room), scratch.Grow(p.Freqs, room), scratch.Grow(p.Positions, room)
	}
	return n
}

// spare returns the room after the end of s.
func spare(s []uint32) []uint32 { return s[len(s):cap(s)] }

// splitOccurrences turns occurrences into postings, and returns the number of documents.
// It does not branch on the data, which no processor could predict.
func splitOccurrences[T occurrence](list []T, positionBits uint, base uint32, docs, freqs, positions []uint32) int {
	positionBits &= 63
	docs, freqs, positions = docs[:len(list)], freqs[:len(list)], positions[:len(list)]
	last, freq, lastDoc, previous := -1, uint32(0), ^uint32(0), T(0)
	for i, at := range list {
		doc := uint32(at >> positionBits)
		start := T(doc) << positionBits
		if doc != lastDoc {
			last++
		}
		if doc != lastDoc {
			freq = 0
		}
		freq++
		docs[last], freqs[last], positions[i] = base+doc, freq, uint32(at-max(previous, start))
		lastDoc, previous = doc, at
	}
	return last + 1
}
