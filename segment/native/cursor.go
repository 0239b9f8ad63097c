package native

import (
	"github.com/shardsmith/shardsmith/internal/postings"
	"github.com/shardsmith/shardsmith/segment"
)

// Cursor walks [Terms]. Its moves report whether it is at a term.
type Cursor struct {
	terms   *Terms
	ordinal int
	term    []byte
	shared  int
	block   termBlock // the term's
	offsets frame     // that held the block's
	room    [48]byte  // for a short term
}

// Cursor returns a cursor before the first term.
func (t *Terms) Cursor() *Cursor {
	c := new(Cursor)
	c.Start(t)
	return c
}

// Start puts the cursor before the first of some terms.
func (c *Cursor) Start(t *Terms) {
	c.terms, c.ordinal, c.term, c.offsets.count = t, -1, c.room[:0], 0
	c.block.bytes, c.block.at = nil, 0
}

// Next moves to the next term.
func (c *Cursor) Next() bool {
	if c.ordinal+1 >= c.terms.count {
		return c.end()
	}
	c.ordinal++
	startsBlock := c.ordinal%blockTerms == 0
	if startsBlock {
		c.open(c.ordinal / blockTerms)
	}
	shared, suffix := c.block.next()
	if c.shared = shared; startsBlock {
		c.shared = sharedLength(c.term, suffix)
	}
	c.term = splice(c.term, shared, suffix)
	return true
}

// open is like [Terms.open], but faster for a block near the last.
func (c *Cursor) open(block int) {
	t, f := c.terms, &c.offsets
	if uint(block-f.first) >= uint(f.count) {
		t.offsets.openAt(f, block)
	}
	if i := uint(block - f.first); i+1 < uint(f.count) {
		c.block.open(t.blocks.bytes(int(f.at(i)), int(f.at(i+1))), t.detail != segment.NoPostings)
	} else {
		t.open(&c.block, block)
	}
}

func (c *Cursor) end() bool {
	c.ordinal, c.term = c.terms.count, c.term[:0]
	return false
}

func (c *Cursor) atTerm() bool { return uint(c.ordinal) < uint(c.terms.count) }

// Seek moves to the first term that is not below target. A short move forward is the fastest.
func (c *Cursor) Seek(target []byte) bool {
	if c.terms.count == 0 {
		return c.end()
	}
	block := -1
	if c.atTerm() {
		same := sharedLength(c.term, target)
		if same == len(target) && same == len(c.term) {
			return true
		}
		if same < len(target) && (same == len(c.term) || c.term[same] < target[same]) {
			from := c.ordinal / blockTerms
			if block = c.terms.blockFrom(from, target); block == from {
				return c.scan(target, same) || c.SeekOrdinal((block+1)*blockTerms)
			}
		}
	}
	if block < 0 {
		block = c.terms.blockOf(target)
	}
	c.open(block)
	if c.ordinal = block*blockTerms - 1; c.scan(target, 0) {
		return true
	}
	return c.SeekOrdinal((block + 1) * blockTerms)
}

// scan is Seek within the rest of the block. If it fails, the cursor is before the first term.
func (c *Cursor) scan(target []byte, matched int) bool {
	passed, shared, suffix, _ := c.block.scan(target, matched)
	if shared < 0 {
		c.ordinal = -1
		return false
	}
	c.ordinal, c.shared = c.ordinal+passed+1, 0
	c.term = splice(append(c.term[:0], target[:shared]...), shared, suffix)
	return true
}

// SeekOrdinal moves to the term with that ordinal.
func (c *Cursor) SeekOrdinal(ordinal int) bool {
	if uint(ordinal) >= uint(c.terms.count) {
		return c.end()
	}
	if first := ordinal &^ (blockTerms - 1); c.ordinal < first || c.ordinal > ordinal {
		c.open(first / blockTerms)
		c.ordinal = first - 1
	}
	bytes, at, term := c.block.bytes, c.block.at, c.term
	for range ordinal - c.ordinal {
		head := int(bytes[at])
		var shared, length int
		shared, at = lengthAt(bytes, head>>4, at+1)
		length, at = lengthAt(bytes, head&15, at)
		term, at = splice(term, shared, bytes[at:at+length]), at+length
	}
	c.block.at, c.term, c.ordinal, c.shared = at, term, ordinal, 0
	return true
}

// Term returns the term, which is valid until the next move.
func (c *Cursor) Term() []byte { return c.term }

// Shared returns, after Next, the length of the prefix that the term shares with the one before it.
func (c *Cursor) Shared() int { return c.shared }

// Ordinal returns the term's index, or the number of terms past the end.
func (c *Cursor) Ordinal() int { return c.ordinal }

func (c *Cursor) hasPostings() bool { return c.atTerm() && c.terms.detail != segment.NoPostings }

// Docs returns how many documents have the term, without touching its postings.
func (c *Cursor) Docs() int {
	if !c.hasPostings() {
		return 0
	}
	return c.block.docs(uint(c.ordinal) % blockTerms)
}

// Postings returns the term's postings. Only the terms of [Field.Terms] have any.
func (c *Cursor) Postings() postings.List {
	if !c.hasPostings() {
		return postings.List{}
	}
	return c.terms.list(&c.block, uint(c.ordinal)%blockTerms)
}
