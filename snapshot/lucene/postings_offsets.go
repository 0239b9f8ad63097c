package lucene

import (
	"encoding/binary"
	"errors"

	"github.com/shardsmith/shardsmith/segment"
)

// In every format, the .pay file has two patched blocks for each whole block of positions of a field with
// offsets: the distance of each start from the one before in its document, and the lengths.
//
// The other offsets lie in the .pos file, each after its position: a vint of that distance << 1, | 1 if the
// length is the first or differs from the one before, and then follows as a vint.

var errNoOffsets = errors.New("its offsets are missing")

func hasOffsets(f *segment.Field) bool { return f.Offsets }

// appendOffsets appends the first block of offsets.
func (p *postingsPacker) appendOffsets(dst []byte, offsets []segment.Offset) []byte {
	var starts, lengths [postingsBlock]uint32
	for i, o := range offsets[:postingsBlock] {
		starts[i], lengths[i] = o[0], o[1]
	}
	return p.appendPatched(p.appendPatched(dst, &starts), &lengths)
}

// appendOffsetsTail appends the positions that do not fill a block, with their offsets.
func appendOffsetsTail(dst []byte, positions []uint32, offsets []segment.Offset) []byte {
	for i, o := range offsets {
		dst = binary.AppendUvarint(dst, uint64(positions[i]))
		if i > 0 && o[1] == offsets[i-1][1] {
			dst = binary.AppendUvarint(dst, uint64(o[0])<<1)
		} else {
			dst = binary.AppendUvarint(binary.AppendUvarint(dst, uint64(o[0])<<1|1), uint64(o[1]))
		}
	}
	return dst
}
