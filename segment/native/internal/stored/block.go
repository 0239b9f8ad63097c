package stored

import (
	"encoding/binary"
	"slices"
)

// A block is compressed as LZ4, against its stretch's dictionary. The bytes of that are then dealt
// into streams by their role, and each stream has a Huffman code of its own in the stretch:
//
//	the number of literals, of tokens and of matches, as uvarints; the codes of each stream in turn
const (
	literals     = iota
	tokens       // and the bytes that continue their lengths
	distanceLow  // of each match
	distanceHigh // likewise
	streamCount
)

const (
	minMatch = 4
	// wide is how many bytes are copied at once, needed or not. Buffers have that much to spare.
	wide = 16
)

type streams [streamCount][]byte

// deal appends an LZ4 block, after which wide bytes can be read, to the streams. They must have the room.
func (s *streams) deal(block []byte) {
	lits, toks, low, high := s[literals], s[tokens], s[distanceLow], s[distanceHigh]
	for at := 0; ; {
		token := block[at]
		toks, at = append(toks, token), at+1
		n := int(token >> 4)
		if n < 15 {
			*(*[wide]byte)(lits[len(lits) : len(lits)+wide]) = [wide]byte(block[at : at+wide])
			lits = lits[:len(lits)+n]
		} else {
			for more := true; more; at++ {
				toks, n, more = append(toks, block[at]), n+int(block[at]), block[at] == 255
			}
			lits = append(lits, block[at:at+n]...)
		}
		if at += n; at == len(block) {
			break
		}
		low, high, at = append(low, block[at]), append(high, block[at+1]), at+2
		for more := token&15 == 15; more; at++ {
			toks, more = append(toks, block[at]), block[at] == 255
		}
	}
	*s = streams{lits, toks, low, high}
}

// appendBlock appends the streams of one block.
func (s *streams) appendBlock(dst []byte, codes *[streamCount]encoding) []byte {
	for _, stream := range s[:distanceHigh] {
		dst = binary.AppendUvarint(dst, uint64(len(stream)))
	}
	bit := uint(8 * len(dst))
	for i, stream := range s {
		dst = slices.Grow(dst, len(stream)*maxCodeBits/8+wide)
		bit = codes[i].encode(dst[:cap(dst)], bit, stream)
		dst = dst[:(bit+7)/8]
	}
	return dst
}

// decode reads the streams of a block that has size plain bytes, and is followed by 8 more.
func (s *streams) decode(block []byte, size int, codes *[streamCount]decoding) bool {
	var count uint64
	for i := range s {
		if i != distanceHigh {
			var n int
			if count, n = binary.Uvarint(block); n <= 0 || count > uint64(size) {
				return false
			}
			block = block[n:]
		}
		s[i] = slices.Grow(s[i][:0], size+wide)[:count]
	}
	var bit uint
	for i, stream := range s {
		bit = codes[i].decode(stream, block, bit)
	}
	return (bit+7)/8+8 == uint(len(block))
}

// expand fills dst, which has wide bytes to spare, and reports whether the streams make just that much.
func (s *streams) expand(dst, dict []byte) bool {
	lits, toks, low, high := s[literals], s[tokens], s[distanceLow], s[distanceHigh]
	at := 0
	for match := 0; len(toks) > 0; match++ {
		token := toks[0]
		n, length := int(token>>4), int(token&15)
		if toks = toks[1:]; n == 15 {
			n, toks = continueLength(toks)
		}
		if n > len(lits) || n > len(dst)-at {
			return false
		}
		*(*[wide]byte)(dst[at : at+wide]) = [wide]byte(lits[:wide])
		if n > wide {
			copy(dst[at:], lits[:n])
		}
		if at, lits = at+n, lits[n:]; match == len(low) {
			return at == len(dst)
		}
		if length == 15 {
			length, toks = continueLength(toks)
		}
		end, from := at+length+minMatch, at-int(low[match])-int(high[match])<<8
		if end > len(dst) || from < -len(dict) || from == at {
			return false
		}
		source := dst[max(from, 0):at]
		if from < 0 {
			source = dict[len(dict)+from:]
		}
		if end-at <= wide && len(source) >= wide {
			*(*[wide]byte)(dst[at : at+wide]) = [wide]byte(source)
		} else if copied := at + copy(dst[at:end], source); copied < end {
			// The match runs out of the dictionary into the block, or into itself.
			for distance := at - from; copied < end; copied++ {
				dst[copied] = dst[copied-distance]
			}
		}
		at = end
	}
	return false
}

func continueLength(toks []byte) (n int, rest []byte) {
	for n = 15; len(toks) > 0; toks = toks[1:] {
		if n += int(toks[0]); toks[0] < 255 {
			return n, toks[1:]
		}
	}
	return n, nil
}
