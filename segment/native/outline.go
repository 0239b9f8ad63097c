package native

import (
	"math/bits"
	"sync/atomic"
)

// An outline is a rough picture of a text. It has a bit for each class of characters that the text has,
// and above those one for each character past the first few.
const (
	outlineClasses = 26 // so that the letters of a small alphabet each have their own
	outlineBits    = 40
	outlineShort   = 2
)

// outlineOf counts a stray byte as U+FFFD.
func outlineOf(text []byte) (outline uint64) {
	length := -outlineShort
	for _, c := range string(text) {
		outline, length = outline|1<<(uint32(c)%outlineClasses), length+1
	}
	return outline | (1<<min(max(length, 0), outlineBits-outlineClasses)-1)<<outlineClasses
}

// Outlines has the outlines of a list of terms: for each 64 of them, a word for each bit.
type Outlines [][outlineBits]uint64

// difference is a bit in which a term may differ from a word. own has all bits set if the word has it.
type difference struct {
	bit uint8
	own uint64
}

// NearTwo returns some of the ordinals [from, to), among which are those of all terms within two edits of a word.
// It gives up if they are likely to be more than limit.
func (o Outlines) NearTwo(word []byte, from, to, limit int) (ordinals []int32, ok bool) {
	// Each class that a term lacks takes a deletion or a replacement, and each character that it has more takes
	// an insertion. The same holds the other way round.
	lacking, extra := make([]difference, 0, outlineBits), make([]difference, 0, outlineBits)
	outline := outlineOf(word)
	length := bits.OnesCount64(outline >> outlineClasses)
	for bit := range outlineBits {
		d := difference{uint8(bit), -(outline >> bit & 1)}
		switch isLength, beyond := bit >= outlineClasses, bit-outlineClasses-length; {
		case isLength && (beyond < -3 || beyond > 2): // which adds nothing to three nearer ones
		case isLength == (d.own == 0):
			lacking = append(lacking, d)
		default:
			extra = append(extra, d)
		}
	}
	nearIn := func(i int) (near uint64) {
		if near = ^differThrice(&o[i], lacking); near != 0 {
			near &^= differThrice(&o[i], extra)
		}
		return near
	}
	const sampleStep = 32
	expected := 0
	for i := from/64 + sampleStep/2; i < to/64; i += sampleStep {
		expected += sampleStep * bits.OnesCount64(nearIn(i))
	}
	if expected > limit {
		return nil, false
	}
	ordinals = make([]int32, 0, expected+expected/4+16)
	for i := from / 64; i < ceilDiv(to, 64); i++ {
		if len(ordinals) > 2*limit {
			return nil, false
		}
		for near := nearIn(i); near != 0; near &= near - 1 {
			if ordinal := 64*i + bits.TrailingZeros64(near); from <= ordinal && ordinal < to {
				ordinals = append(ordinals, int32(ordinal))
			}
		}
	}
	return ordinals, true
}

// differThrice returns those of 64 terms that have at least three of the differences.
func differThrice(words *[outlineBits]uint64, differences []difference) (thrice uint64) {
	var once, twice uint64
	for _, d := range differences {
		differ := words[d.bit] ^ d.own
		once, twice, thrice = once|differ, twice|once&differ, thrice|twice&differ
	}
	return thrice
}

// lazyOutlines is worked out in memory, for the lists that are searched often enough.
type lazyOutlines struct {
	made   atomic.Pointer[Outlines]
	missed atomic.Int64 // the terms that searches have gone through without them
}

const (
	// maxOutlined limits the memory of one list's outlines to 20 MiB.
	maxOutlined = 1 << 22
	// outliningSearches is how many searches of all terms take about as long as outlining them.
	outliningSearches = 16
)

// Outlines returns the terms' outlines, for a search among so many of them. It returns nil until such
// searches have cost as much as the outlines do. check is called now and then, and may raise an error.
func (t *Terms) Outlines(searched int, check func()) Outlines {
	if made := t.outlines.made.Load(); made != nil {
		return *made
	}
	missed := t.outlines.missed.Add(int64(searched))
	if t.count > maxOutlined || missed < outliningSearches*int64(t.count) || !t.outlines.missed.CompareAndSwap(missed, 0) {
		return nil
	}
	made := make(Outlines, ceilDiv(t.count, 64))
	for c := t.Cursor(); c.Next(); {
		if c.ordinal%4096 == 0 {
			check()
		}
		words, own := &made[c.ordinal/64], uint64(1)<<(c.ordinal%64)
		for outline := outlineOf(c.term); outline != 0; outline &= outline - 1 {
			words[bits.TrailingZeros64(outline)] |= own
		}
	}
	t.outlines.made.Store(&made)
	return made
}
