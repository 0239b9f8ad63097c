package segment

import (
	"bytes"
	"encoding/binary"
	"math/bits"
	"math/rand/v2"

	"github.com/zeebo/xxh3"

	"github.com/shardsmith/shardsmith/analysis"
	"github.com/shardsmith/shardsmith/internal/scratch"
)

// termTable numbers distinct terms in the order of their first appearance.
// It is an open-addressing hash table whose slots hold short terms whole.
type termTable struct {
	slots []termSlot // a power of two of them, at most half in use
	bytes []byte
	ends  []uint32 // in bytes, by term id
}

// termSlot holds a short term as its zero-padded bytes, with its length plus one in the top byte
// of high. It holds a longer term as a hash in low, with high set to longTerm. Zero means free.
type termSlot struct {
	low  uint64
	high uint32
	id   uint32
}

const (
	shortTermBytes = 11
	longTerm       = 0xff << 24
	minTermSlots   = 16
)

// hashSeeds differ from process to process, so that no input is slow every time.
var hashSeeds = [3]uint64{rand.Uint64(), rand.Uint64() | 1<<63, 0x9e3779b97f4a7c15}

// shortTermMasks has in low and high the masks that keep the first n of 12 bytes, and in id the
// length's mark. The entry past the short lengths makes a key that no slot holds.
var shortTermMasks = func() (masks [16]termSlot) {
	for n := range uint32(shortTermBytes + 2) {
		masks[n] = termSlot{1<<(8*min(n, 8)) - 1, 1<<(8*(min(max(n, 8), shortTermBytes)-8)) - 1, (n + 1) << 24}
	}
	return masks
}()

// shortKey returns the key of the term that is the first n bytes of window.
func shortKey(window *[12]byte, n uint32) (low uint64, high uint32) {
	mask := &shortTermMasks[n%16]
	return binary.LittleEndian.Uint64(window[:]) & mask.low, binary.LittleEndian.Uint32(window[8:])&mask.high | mask.id
}

func hashKey(low uint64, high uint32) uint64 {
	a, b := bits.Mul64(low^hashSeeds[0], uint64(high)^hashSeeds[1])
	return (a ^ b) * hashSeeds[2] >> 32
}

func (t *termTable) len() int { return len(t.ends) }

func (t *termTable) term(id uint32) []byte {
	start := uint32(0)
	if id > 0 {
		start = t.ends[id-1]
	}
	return t.bytes[start:t.ends[id]]
}

// id returns the number of term, adding it if it is new.
func (t *termTable) id(term []byte) uint32 {
	if 2*len(t.ends) >= len(t.slots) {
		t.grow()
	}
	var low uint64
	var high uint32
	switch {
	case len(term) > shortTermBytes:
		low, high = xxh3.HashSeed(term, hashSeeds[0]), longTerm
	case cap(term) >= 12:
		low, high = shortKey((*[12]byte)(term[:12]), uint32(len(term)))
	default:
		var window [12]byte
		low, high = shortKey(&window, uint32(copy(window[:], term)))
	}
	for i, mask := hashKey(low, high), uint64(len(t.slots)-1); ; i++ {
		slot := &t.slots[i&mask]
		if slot.low == low && slot.high == high && (high != longTerm || bytes.Equal(t.term(slot.id), term)) {
			return slot.id
		}
		if slot.high == 0 {
			*slot = termSlot{low, high, uint32(len(t.ends))}
			t.bytes = append(scratch.Grow(t.bytes, len(term)), term...)
			t.ends = append(scratch.Grow(t.ends, 1), uint32(len(t.bytes)))
			return slot.id
		}
	}
}

// tokenIDs sets ids[i] to the number of token i's term. It reports false if a term is too long.
func (t *termTable) tokenIDs(ids []uint32, tokens *analysis.Tokens) bool {
	if len(t.slots) == 0 {
		t.grow()
	}
	text := tokens.Bytes[:cap(tokens.Bytes)]
	var missed [lookupBatch]uint8
	for spans := tokens.Terms; len(spans) > 0; {
		n := min(len(spans), lookupBatch)
		for _, i := range missed[:lookUp(t.slots, text, spans[:n], ids, &missed)] {
			term := text[spans[i].Start:spans[i].End]
			if len(term) > MaxTermBytes {
				return false
			}
			ids[i] = t.id(term)
		}
		spans, ids = spans[n:], ids[n:]
	}
	return true
}

const lookupBatch = 256

// lookUpPortable sets ids for the short terms that lie in the first slot that they hash to, as
// nearly all do. It lists the other tokens in missed, and returns their number. It does not branch
// on what it finds, so the cache misses of many tokens overlap.
func lookUpPortable(slots []termSlot, text []byte, spans []analysis.Span, ids []uint32, missed *[lookupBatch]uint8) (misses int) {
	ids = ids[:len(spans)]
	for i, span := range spans {
		low, high := shortKey((*[12]byte)(text[span.Start:int(span.Start)+12]), min(span.End-span.Start, shortTermBytes+1))
		slot := &slots[hashKey(low, high)&uint64(len(slots)-1)]
		ids[i], missed[uint8(misses)] = slot.id, uint8(i)
		if (slot.low^low)|uint64(slot.high^high) != 0 {
			misses++
		}
	}
	return misses
}

func (t *termTable) grow() {
	old := t.slots
	t.slots = make([]termSlot, max(2*len(old), minTermSlots))
	clear(t.slots) // a fresh page that is read before it is written faults twice
	mask := uint64(len(t.slots) - 1)
	for _, slot := range old {
		if slot.high != 0 {
			i := hashKey(slot.low, slot.high)
			for t.slots[i&mask].high != 0 {
				i++
			}
			t.slots[i&mask] = slot
		}
	}
}

// reset empties the table, and keeps the memory that it made good use of.
func (t *termTable) reset() {
	if len(t.slots) > 16*max(len(t.ends), minTermSlots) {
		t.slots = nil
	}
	clear(t.slots)
	t.bytes, t.ends = recycle(t.bytes), recycle(t.ends)
}
