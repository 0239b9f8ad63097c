package native

import (
	"bytes"
	"encoding/binary"
	"math/bits"
	"sort"

	"github.com/shardsmith/shardsmith/internal/postings"
	"github.com/shardsmith/shardsmith/internal/simd"
	"github.com/shardsmith/shardsmith/segment"
)

// Terms is a list of distinct terms in byte order. A term's index is its ordinal.
type Terms struct {
	// The file has these in this order, or only the count if that is 0.
	count   int
	prefix  []byte  // that all terms share
	keys    section // for each block, the [keyOf] what follows the prefix in its first term
	offsets numbers // of each block, and of their end
	blocks  section

	postings section
	detail   segment.Detail
	outlines lazyOutlines
}

// keyOf returns a number that orders terms as their first 8 bytes do.
func keyOf(term []byte) (key uint64) {
	if len(term) >= 8 {
		return binary.BigEndian.Uint64(term)
	}
	for i, b := range term {
		key |= uint64(b) << ((56 - 8*uint(i)) % 64)
	}
	return key
}

func (t *Terms) read(d *directory) {
	if t.count = d.int(); t.count > 0 {
		blocks := ceilDiv(t.count, blockTerms)
		t.prefix, t.keys = d.bytes(), d.sized(8*blocks)
		t.offsets.read(d)
		t.blocks = d.section()
		d.check(t.offsets.count == blocks+1)
	}
}

// Len returns the number of terms.
func (t *Terms) Len() int { return t.count }

// Find returns a term's postings, whose Docs is 0 if there is no such term. It does not allocate.
func (t *Terms) Find(term []byte) postings.List { return t.FindIn(t.Approach(term), term) }

// Block is where some terms lie.
type Block struct{ from, to int }

// Approach is the first half of [Terms.Find]. It returns the block that may hold a term, and starts to load it.
func (t *Terms) Approach(term []byte) (b Block) {
	if t.count > 0 && t.detail != segment.NoPostings {
		b.from, b.to = t.offsets.pair(t.blockOf(term))
		simd.Prefetch(t.blocks.bytes(b.from, min(b.to, b.from+192)))
	}
	return b
}

// FindIn is the second half of [Terms.Find].
func (t *Terms) FindIn(block Block, term []byte) postings.List {
	if block != (Block{}) {
		var b termBlock
		b.open(t.blocks.bytes(block.from, block.to), true)
		if i, _, _, exact := b.scan(term, 0); exact {
			return t.list(&b, uint(i))
		}
	}
	return postings.List{Detail: t.detail}
}

func (t *Terms) open(b *termBlock, index int) {
	b.open(t.blocks.bytes(t.offsets.pair(index)), t.detail != segment.NoPostings)
}

func (t *Terms) list(b *termBlock, i uint) postings.List {
	start, c := b.counts(i)
	return postings.List{Data: t.postings.bytes(start, start+c.size), Detail: t.detail, Docs: c.docs, Tokens: c.tokens}
}

// blockOf returns the last block whose first term is not above term, or else the first block.
func (t *Terms) blockOf(term []byte) int {
	keys := cast[uint64](t.keys.all())
	rest, ok := bytes.CutPrefix(term, t.prefix)
	if !ok {
		return (len(keys) - 1) * max(bytes.Compare(term, t.prefix), 0)
	}
	key := keyOf(rest)
	last := lastUpTo(keys, key)
	if last == 0 || keys[last] != key {
		return last
	}
	first := last - 1
	if key == 0 {
		first = 0
	} else if keys[first] == key {
		first = lastUpTo(keys[:last], key-1)
	}
	return first + sort.Search(last-first, func(i int) bool {
		var b termBlock
		t.open(&b, first+i+1)
		_, head := b.next()
		return bytes.Compare(head, term) > 0
	})
}

// blockFrom is blockOf for a term that is not below a block's first. It is fastest if the term is near.
func (t *Terms) blockFrom(block int, term []byte) int {
	const near = 16
	if rest, ok := bytes.CutPrefix(term, t.prefix); ok && (block+near+1)*blockTerms < t.count {
		keys, key := elements[uint64](&t.keys, block, block+near+1), keyOf(rest)
		if key < keys[near] {
			if last := lastUpTo(keys[:near], key); last == 0 || keys[last] != key {
				return block + last
			}
		}
	}
	return t.blockOf(term)
}

// lastUpTo returns the index of the last of keys that is not above key, or else 0.
// It looks at three keys at a time, so that their loads overlap.
func lastUpTo(keys []uint64, key uint64) (at int) {
	above := func(i int) int {
		_, borrow := bits.Sub64(key, keys[i], 0)
		return int(borrow)
	}
	n := len(keys)
	for ; n >= 4; n -= n / 4 * 3 {
		quarter := n / 4
		at += quarter * (3 - above(at+quarter) - above(at+2*quarter) - above(at+3*quarter))
	}
	for ; n > 1; n-- {
		at += 1 - above(at+1)
	}
	return at
}
