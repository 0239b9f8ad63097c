package javaregex

import (
	"slices"
	"sync"
	"unicode"
)

// span is the characters from first to last.
type span struct{ first, last rune }

// set is spans in order, with gaps between them.
type set []span

func single(c rune) set { return set{{c, c}} }

// spans makes a set of each two characters of ends.
func spans(ends string) (s set) {
	for pair := range slices.Chunk([]rune(ends), 2) {
		s = append(s, span{pair[0], pair[1]})
	}
	return s.tidy()
}

func ofTables(tables ...*unicode.RangeTable) (s set) {
	add := func(first, last, stride rune) {
		for ; stride > 1 && first < last; first += stride {
			s = append(s, span{first, first})
		}
		s = append(s, span{first, last})
	}
	for _, table := range tables {
		for _, r := range table.R16 {
			add(rune(r.Lo), rune(r.Hi), rune(r.Stride))
		}
		for _, r := range table.R32 {
			add(rune(r.Lo), rune(r.Hi), rune(r.Stride))
		}
	}
	return s.tidy()
}

// tidy makes a set of any spans, in place.
func (s set) tidy() set {
	slices.SortFunc(s, func(a, b span) int { return int(a.first - b.first) })
	joined := s[:0]
	for _, next := range s {
		if n := len(joined) - 1; n >= 0 && next.first <= joined[n].last+1 {
			joined[n].last = max(joined[n].last, next.last)
		} else {
			joined = append(joined, next)
		}
	}
	return joined
}

func (s set) union(other set) set { return slices.Concat(s, other).tidy() }

func (s set) intersect(other set) set { return s.negate().union(other.negate()).negate() }

func (s set) negate() (others set) {
	next := rune(0)
	for _, span := range s {
		if span.first > next {
			others = append(others, set{{next, span.first - 1}}...)
		}
		next = span.last + 1
	}
	if next <= unicode.MaxRune {
		others = append(others, span{next, unicode.MaxRune})
	}
	return others
}

func (s set) has(c rune) bool {
	for len(s) > 1 {
		if half := len(s) / 2; c < s[half].first {
			s = s[:half]
		} else {
			s = s[half:]
		}
	}
	return len(s) == 1 && s[0].first <= c && c <= s[0].last
}

// fold returns what Java compares when it ignores Unicode's case.
func fold(c rune) rune { return unicode.ToLower(unicode.ToUpper(c)) }

var casedChars = sync.OnceValue(func() (cased [][3]rune) {
	for _, r := range unicode.CaseRanges {
		for c := rune(r.Lo); c <= rune(r.Hi); c++ {
			cased = append(cased, [3]rune{c, fold(c), unicode.ToUpper(c)})
		}
	}
	return cased
})

// casesOf adds to s the characters whose folded form is in it, or if asked their capital.
func casesOf(s set, orCapital bool) set {
	var more set
	for _, c := range casedChars() {
		if s.has(c[1]) || orCapital && s.has(c[2]) {
			more = append(more, span{c[0], c[0]})
		}
	}
	return s.union(more)
}

// class is a set that answers quickly for the first characters.
type class struct {
	low [0x100 / 64]uint64
	set set
}

func newClass(s set) *class {
	c := &class{set: s}
	for _, span := range s {
		for r := span.first; r <= min(span.last, 0xFF); r++ {
			c.low[r/64] |= 1 << (r % 64)
		}
	}
	return c
}

func (c *class) hasLow(unit uint16) bool { return c.low[unit/64%4]>>(unit%64)&1 != 0 }

// width returns the units of the character at text[at] if the class has it, and else 0.
func (c *class) width(text []uint16, at int) int {
	if at >= len(text) {
		return 0
	}
	if unit := text[at]; unit < 0x100 {
		return int(c.low[unit/64] >> (unit % 64) & 1)
	}
	if r, width := charAt(text, at); c.set.has(r) {
		return width
	}
	return 0
}

// run passes the class's characters from text[at], but at most so many. It returns where it stops, and their count.
func (c *class) run(text []uint16, at, most int) (end, count int) {
	for ; count < most && at < len(text); count++ {
		if unit := text[at]; unit < 0x100 {
			if !c.hasLow(unit) {
				break
			}
			at++
		} else if width := c.width(text, at); width > 0 {
			at += width
		} else {
			break
		}
	}
	return at, count
}
