package hits

import "slices"

// valueSet is some of a column's values, and a bitmap that spares most searches among them.
type valueSet struct {
	bounds interval // of the column
	values []int64  // in order
	bits   []uint64
}

const (
	mostExactBits = 1 << 17
	hashedBits    = 1 << 12
)

// newValueSet takes the values over, and drops those that are out of bounds.
func newValueSet(bounds interval, values []int64) *valueSet {
	s := &valueSet{bounds: bounds, values: slices.DeleteFunc(values, func(value int64) bool { return !bounds.has(value) })}
	slices.Sort(s.values)
	size := int64(hashedBits)
	if s.isExact() {
		size = bounds.most - bounds.least
	}
	s.bits = make([]uint64, size/64+1)
	for _, value := range s.values {
		bit := hashedBit(value)
		if s.isExact() {
			bit = uint64(value - bounds.least)
		}
		s.bits[bit/64] |= 1 << (bit % 64)
	}
	return s
}

// isExact reports whether each value has a bit of its own.
func (s *valueSet) isExact() bool { return uint64(s.bounds.most-s.bounds.least) < mostExactBits }

// isFull reports whether the set has all that lies within the bounds.
func (s *valueSet) isFull() bool {
	return s.isExact() && len(s.values) > int(s.bounds.most-s.bounds.least)
}

func hashedBit(value int64) uint64 {
	return uint64(value) * 0x9E3779B97F4A7C15 / (1 << 64 / hashedBits)
}

// choose puts into dst the document of each value that is in the set, or else of each that is not.
func (s *valueSet) choose(dst, docs []uint16, values []int64, inSet bool) []uint16 {
	n, bits, least, unwanted := 0, s.bits, s.bounds.least, uint64(1)
	if docs = docs[:len(values)]; inSet {
		unwanted = 0
	}
	if s.isExact() {
		for i, value := range values {
			bit := uint64(value - least)
			dst[n] = docs[i]
			n += int(bits[bit/64]>>(bit%64)&1 ^ unwanted)
		}
		return dst[:n]
	}
	for i, value := range values {
		bit := hashedBit(value)
		found := bits[bit/64]>>(bit%64)&1 != 0
		if found {
			_, found = slices.BinarySearch(s.values, value)
		}
		if dst[n] = docs[i]; found == inSet {
			n++
		}
	}
	return dst[:n]
}
