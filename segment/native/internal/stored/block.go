package stored

import (
	"encoding/binary"
	"slices"
)

// A block is cut into slices of up to sliceBytes, each of which is compressed on its own. A slice is a list
// of sequences. A sequence is a run of literal bytes, and then a length of bytes from an earlier position of
// the window. In that, the dictionary starts at 0 and the slice at maxDictionary. No copy takes from both.
// The parts of the sequences are dealt into streams, which but for the last have a Huffman code in the stretch:
//
//	head   a uint64 of 12-bit numbers: a lane's share of the literals; the sequences; the bytes of each lane
//	lanes  each has the codes of its literals, and from its last byte backwards those of the runs, lengths or highs
//	lows   as they are
const (
	literals = iota
	runs
	lengths
	highs // the high byte of each position
	lows  // the low byte, if the length is not 0
	streamCount

	codedStreams = lows
)

const (
	sliceBytes    = 4 << 10
	sliceHeadSize = 8
	headBits      = 12
	sequenceBits  = 8
	// So many bytes are always copied, needed or not. Buffers have that much to spare.
	maxRun, maxLength = 32, 64
)

// codeBits limits the codes of each stream. Small tables stay in the processor's cache.
var codeBits = [codedStreams]uint8{maxCodeBits, sequenceBits, sequenceBits, sequenceBits}

type streams [streamCount][]byte

// maxSequences is more than a slice has, as a match takes at least 4 bytes and few are cut.
const maxSequences = sliceBytes / 2

// deal appends the streams of a slice, given as an LZ4 block after which 16 bytes can be read.
func (s *streams) deal(block []byte, dictSize int, room *[maxSequences]uint32) {
	lits := slices.Grow(s[literals], len(block)+16)
	at, sequences := dictSize, room[:0]
	add := func(run, length, position int) { sequences = append(sequences, uint32(run|length<<8|position<<16)) }
	for i := 0; i < len(block); {
		run, length, source := int(block[i]>>4), int(block[i]&15), 0
		if i++; run < 15 {
			copy16(lits[len(lits):len(lits)+16], block[i:i+16])
			lits = lits[:len(lits)+run]
		} else {
			run, i = continueLength(block, i)
			lits = append(lits, block[i:i+run]...)
		}
		for i, at = i+run, at+run; run > maxRun; run -= maxRun {
			add(maxRun, 0, 0)
		}
		if i == len(block) {
			add(run, 0, 0)
			break
		}
		if source, i = at-int(binary.LittleEndian.Uint16(block[i:])), i+2; length == 15 {
			length, i = continueLength(block, i)
		}
		length += 4
		for at += length; length > 0; run = 0 {
			own := (dictSize - 1 - source) >> 31
			n := min(length, maxLength, (dictSize-source)&^own|maxLength&own)
			add(run, n, source+(maxDictionary-dictSize)&own)
			source, length = source+n, length-n
		}
	}
	s[literals] = lits
	s.split(sequences)
}

// split appends sequences, each of which is a run, a length and a position, from the low byte up.
func (s *streams) split(sequences []uint32) {
	tail := func(stream int) []byte {
		n := len(s[stream])
		s[stream] = slices.Grow(s[stream], len(sequences))[:n+len(sequences)]
		return s[stream][n:][:len(sequences)]
	}
	run, length, high, low, copies := tail(runs), tail(lengths), tail(highs), tail(lows), 0
	for i, q := range sequences {
		run[i], length[i], low[copies], high[i] = byte(q), byte(q>>8), byte(q>>16), byte(q>>24)
		copies += int(min(byte(q>>8), 1))
	}
	s[lows] = s[lows][:len(s[lows])-len(sequences)+copies]
}

func continueLength(block []byte, i int) (n, next int) {
	for n = 15; block[i] == 255; i++ {
		n += 255
	}
	return n + int(block[i]), i + 1
}

func copy16(dst, src []byte) { *(*[16]byte)(dst) = [16]byte(src) }

// appendSlice appends the streams of one slice. It needs room for their codes in coded.
func (s *streams) appendSlice(dst, coded []byte, codes *[codedStreams]encoding) []byte {
	lits := s[literals]
	share := (len(lits) + lanes*perWord - 1) / (lanes * perWord) * perWord
	head, end := uint64(share)|uint64(len(s[runs]))<<headBits, uint(0)
	for lane := range lanes {
		start, own := end, lits[:min(share, len(lits))]
		middle := (codes[literals].encode(coded, 8*start, own) + 7) / 8
		end = (codes[runs+lane].encode(coded, 8*middle, s[runs+lane]) + 7) / 8
		slices.Reverse(coded[middle:end])
		head, lits = head|uint64(end-start)<<((2+lane)*headBits), lits[len(own):]
	}
	return append(append(binary.LittleEndian.AppendUint64(dst, head), coded[:end]...), s[lows]...)
}
