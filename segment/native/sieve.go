package native

// SieveBytes is how many of a text's last bytes a [Sieve] looks at.
const SieveBytes = 3

// Sieve rules out terms by how they end, which is much cheaper than matching them.
// Terms with fewer than [SieveBytes] pass.
type Sieve struct {
	// Ends has, for each byte, bit i set if it may come before the last i bytes.
	Ends [256]uint8
	// Anywhere also lets a term pass if one of its prefixes fits, other than those of the term before it.
	Anywhere bool
}

func (s *Sieve) fits(text []byte) bool {
	n := len(text)
	return n < SieveBytes || s.Ends[text[n-1]]&(s.Ends[text[n-2]]>>1)&(s.Ends[text[n-3]]>>2)&1 != 0
}

// fitsAfter reports whether a prefix of text that is longer than shared bytes may fit.
func (s *Sieve) fitsAfter(text []byte, shared int) bool {
	var ends, found uint8 // bit i of ends is set if the latest bytes may come before the last i
	from := shared - (SieveBytes - 1)
	if from < 0 {
		from, ends = 0, 1<<SieveBytes-1
	}
	for _, b := range text[from:] {
		ends = (ends>>1 | 1<<(SieveBytes-1)) & s.Ends[b]
		found |= ends
	}
	return found&1 != 0
}

// Sift moves on to the next term that passes a sieve, but no further than the ordinal last, which is ahead.
// [Cursor.Shared] is then at most what the term shares with the one that the move began at.
func (c *Cursor) Sift(s *Sieve, last int) bool {
	if c.ordinal+1 >= c.terms.count {
		return c.end()
	}
	c.shared = len(c.term)
	for last = min(last, c.terms.count-1); c.ordinal < last; {
		next := c.ordinal + 1
		if next%blockTerms == 0 {
			c.open(next / blockTerms)
		}
		if c.sift(s, min(next|(blockTerms-1), last)) {
			break
		}
	}
	return true
}

// sift is Sift within a block. It reports whether the term passes.
func (c *Cursor) sift(s *Sieve, last int) (passes bool) {
	bytes, at, term, least, left := c.block.bytes, c.block.at, c.term, c.shared, last-c.ordinal
	for ; left > 0; left-- {
		head := int(bytes[at])
		var shared, length int
		shared, at = lengthAt(bytes, head>>4, at+1)
		length, at = lengthAt(bytes, head&15, at)
		term, at, least = splice(term, shared, bytes[at:at+length]), at+length, min(least, shared)
		if s.Anywhere && s.fitsAfter(term, shared) || s.fits(term) {
			passes, left = true, left-1
			break
		}
	}
	c.block.at, c.term, c.shared, c.ordinal = at, term, least, last-left
	return passes
}

// Bytes is a rough set, in which a byte stands for all with the same low five bits.
type Bytes uint32

// BytesOf returns the set of one byte.
func BytesOf(b byte) Bytes { return 1 << (b % 32) }

// Pass moves on to the next term that has at least shortest bytes, and branches off this one in an open way.
// open has, for each of this term's first offsets, the bytes that may stand there. No later offset is open.
// Once it has passed a whole block it stops at the next term, whatever that is, and reports that a seek may
// do better. [Cursor.Shared] is as after [Cursor.Sift].
func (c *Cursor) Pass(open []Bytes, shortest int) (more, far bool) {
	// The latest term branches off at the offset fork, and way is empty unless that is open.
	fork, way := len(open)-1, Bytes(0)
	for from := c.ordinal; ; {
		bytes, at := c.block.bytes, c.block.at
		for ordinal := c.ordinal + 1; at < len(bytes); ordinal++ {
			head := int(bytes[at])
			var shared, length int
			shared, at = lengthAt(bytes, head>>4, at+1)
			length, at = lengthAt(bytes, head&15, at)
			fork = min(fork, shared)
			deeper := Bytes((fork - shared) >> 31) // all bits, if the term is in the same branch
			way = way&deeper | open[fork]&BytesOf(bytes[at])&^deeper
			if at += length; way == 0 {
				continue
			}
			if c.term = splice(c.term, shared, bytes[at-length:at]); shared+length >= shortest {
				c.block.at, c.shared, c.ordinal = at, fork, ordinal
				return true, false
			}
		}
		if c.ordinal |= blockTerms - 1; !c.Next() {
			return false, false
		}
		if c.shared <= fork {
			fork, way = c.shared, open[c.shared]&BytesOf(c.term[c.shared])
		}
		if c.shared = fork; way != 0 && len(c.term) >= shortest || c.ordinal-from >= blockTerms {
			return true, way == 0
		}
	}
}
