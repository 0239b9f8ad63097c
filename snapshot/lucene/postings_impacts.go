package lucene

import (
	"encoding/binary"
	"slices"
)

// impactTable holds the highest frequency for each norm among some postings. Their impacts are the
// pairs that no other beats with both a frequency as high and a norm as low; these bound their scores.
type impactTable [256]uint32

// add includes a block. Without norms, every document has norm 1.
func (t *impactTable) add(docs, freqs *[postingsBlock]uint32, norms []uint8) {
	if norms == nil {
		t[1] = max(t[1], slices.Max(freqs[:]))
		return
	}
	for i, doc := range docs {
		norm := norms[doc]
		t[norm] = max(t[norm], freqs[i])
	}
}

// take empties the table, whose norms lie from low to high. It appends the impacts, includes them in
// parent unless that is nil, and returns their number.
//
// Impacts ascend from (0, 0), and norms count as signed bytes. Each is a vint of the frequency's
// increase less one, << 1. If the norm's increase less one is not 0, the vint's low bit is set and
// that follows as a zigzag vlong.
func (t *impactTable) take(dst []byte, low, high int, parent *impactTable) (_ []byte, count int) {
	var best [256]uint8
	var top uint32
	for norm := low; norm <= high; norm++ {
		freq := t[uint8(norm)]
		best[uint8(count)] = uint8(norm)
		count += int((uint64(top) - uint64(freq)) >> 63)
		top = max(top, freq)
	}
	prevFreq, prevNorm := uint32(0), int64(0)
	for _, norm := range best[:count] {
		freq, signed := t[norm], int64(int8(norm))
		if step := uint64(freq-prevFreq-1) << 1; signed == prevNorm+1 {
			dst = binary.AppendUvarint(dst, step)
		} else {
			dst = binary.AppendVarint(binary.AppendUvarint(dst, step|1), signed-prevNorm-1)
		}
		if parent != nil {
			parent[norm] = max(parent[norm], freq)
		}
		prevFreq, prevNorm = freq, signed
	}
	clear(t[low : high+1])
	return dst, count
}

// impactLimit is the most that a list of impacts holds. Readers size their buffers by it.
type impactLimit struct{ count, bytes int }

func (l *impactLimit) include(other impactLimit) {
	l.count, l.bytes = max(l.count, other.count), max(l.bytes, other.bytes)
}

// impactLimits has the limit for blocks and that for groups.
type impactLimits [2]impactLimit

func (l *impactLimits) include(other impactLimits) {
	for level := range l {
		l[level].include(other[level])
	}
}
