package lucene

import "encoding/binary"

// impact is a pair that no other among some postings beats with both a frequency as high and a norm
// as low. Such pairs bound the postings' scores. They are listed in ascending order.
type impact struct{ freq, norm uint32 }

// appendImpacts encodes a list, counting from (0, 0) and with norms as signed bytes. Each is a vint of
// the frequency's increase less one, << 1. If the norm's increase less one is not 0, the vint's low bit
// is set and that follows as a zigzag vlong.
func appendImpacts(dst []byte, impacts []impact) []byte {
	var prev impact
	for _, next := range impacts {
		step := uint64(next.freq-prev.freq-1) << 1
		if skip := int64(int8(next.norm)) - int64(int8(prev.norm)) - 1; skip == 0 {
			dst = binary.AppendUvarint(dst, step)
		} else {
			dst = binary.AppendVarint(binary.AppendUvarint(dst, step|1), skip)
		}
		prev = next
	}
	return dst
}

// impactTable holds the highest frequency for each norm among some postings.
type impactTable [256]uint32

func (t *impactTable) add(norm uint8, freq uint32) { t[norm] = max(t[norm], freq) }

// list writes the impacts to out and returns their number.
func (t *impactTable) list(out *[256]impact) (count int) {
	var top uint32
	for norm, freq := range t {
		if freq > top {
			out[count], top = impact{freq, uint32(norm)}, freq
			count++
		}
	}
	return count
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
