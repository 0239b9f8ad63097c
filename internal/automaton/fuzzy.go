package automaton

import (
	"math/bits"
	"strconv"
	"unicode/utf8"

	"github.com/shardsmith/shardsmith/segment/native"
)

// Fuzzy accepts the terms that start with a word's first prefix characters, and whose rest is at most
// edits, which is 0 to 2, from the word's rest. With transpositions, swapping neighbours is one edit.
func Fuzzy(word string, edits, prefix int, transpositions bool) *Automaton {
	characters := []rune(word)
	if prefix = min(prefix, len(characters)); edits == 0 {
		prefix = len(characters)
	}
	m := &levenshtein{length: len(characters) - prefix, most: uint(edits) * lane}
	m.padded = append(append([]rune{-1, -1}, characters[prefix:]...), -1, -1, -1, -1, -1)
	m.leads = make([]native.Bytes, len(m.padded))
	for i, c := range m.padded {
		m.leads[i] = leadsOf(c, c)
	}
	m.lanes = 1<<(m.most+lane) - 1
	if transpositions {
		m.swapLanes = m.lanes
	}
	a := &Automaton{prefix: []byte(string(characters[:prefix])), machine: m}
	a.shortest = len(a.prefix) + m.length - edits
	return a.madeOf("", word, "~"+strconv.Itoa(edits), prefix, int(bit(transpositions)))
}

// levenshtein works out its moves as it goes, so that nothing has to be built.
//
// After n characters of a term, only the places n-2 to n+2 of the word are within two edits. A state has
// a lane of those five bits for each of 0, 1 and 2 edits: the places that they can reach. Three more
// lanes hold the places where half of a swap has been read. Above them is n.
type levenshtein struct {
	padded           []rune         // the word, from the place -2 on
	leads            []native.Bytes // the first bytes of those
	length           int
	most             uint  // the offset of the lane with the most edits
	lanes, swapLanes state // those in use
}

const (
	lane      = 6 // bits, of which one keeps neighbours apart
	everyLane = 1 | 1<<lane | 1<<(2*lane)
	band      = 1<<5 - 1
	swapShift = 3 * lane
	readShift = 6 * lane
)

func (m *levenshtein) start() state { return m.settle(everyLane<<2, 0, 0) }

// settle adds what leaving out the word's characters reaches, and packs a state.
func (m *levenshtein) settle(places, swaps state, read int) state {
	places |= places << (lane + 1)
	places |= places << (lane + 1)
	inWord := state(band) >> uint(max(read+2-m.length, 0))
	if places &= inWord * everyLane & m.lanes; places == 0 {
		return dead
	}
	return places | swaps<<swapShift | state(read)<<readShift
}

func (m *levenshtein) step(s state, c rune) state {
	read := int(s >> readShift)
	w := (*[5]rune)(m.padded[read:])
	equal := (bit(w[0] == c) | bit(w[1] == c)<<1 | bit(w[2] == c)<<2 | bit(w[3] == c)<<3 | bit(w[4] == c)<<4) * everyLane
	edited := s << lane & m.lanes
	matched, swapped := s&equal, s>>swapShift&(equal<<1)
	replaced, inserted := edited, edited>>1
	return m.settle((matched|swapped|replaced|inserted)&m.lanes, edited&(equal>>1)&m.swapLanes, read+1)
}

func bit(set bool) state {
	if set {
		return 1
	}
	return 0
}

func (m *levenshtein) run(states []state, text []byte, at int) int {
	for s := states[at]; at < len(text); {
		c, size := rune(text[at]), 1
		if c >= utf8.RuneSelf {
			c, size = utf8.DecodeRune(text[at:])
		}
		if s = m.step(s, c); s == dead {
			break
		}
		at += size
		states[at] = s
	}
	return at
}

// wanted returns the places whose characters go on without another edit.
func (m *levenshtein) wanted(s state) state { return (s>>m.most | s>>(swapShift+m.most+1)) & band }

func (m *levenshtein) takes(s state) native.Bytes {
	w, places := (*[5]native.Bytes)(m.leads[s>>readShift:]), native.Bytes(m.wanted(s))
	return -native.Bytes(bit(s&(m.lanes>>lane) != 0)) |
		w[0]&-(places&1) | w[1]&-(places>>1&1) | w[2]&-(places>>2&1) | w[3]&-(places>>3&1) | w[4]&-(places>>4&1)
}

func (m *levenshtein) above(s state, c rune) (rune, state) {
	least := c + 1
	if s&(m.lanes>>lane) == 0 { // no edit is left, so only the word's own characters will do
		least = utf8.MaxRune + 1
		w := m.padded[s>>readShift:]
		for places := m.wanted(s); places != 0; places &= places - 1 {
			if wanted := w[bits.TrailingZeros64(uint64(places))]; wanted > c {
				least = min(least, wanted)
			}
		}
	}
	if least > utf8.MaxRune {
		return 0, dead
	}
	return least, m.step(s, least)
}

func (m *levenshtein) edits(s state) int {
	end := m.length - int(s>>readShift) + 2
	if end > 4 {
		return -1
	}
	if reached := s >> uint(end) & everyLane; reached != 0 {
		return bits.TrailingZeros64(uint64(reached)) / lane
	}
	return -1
}
