package stored

import "encoding/binary"

// A block is compressed as LZ4, against its stretch's dictionary. The bytes of that are then dealt
// into streams by their role, and each stream has a Huffman code of its own in the stretch:
//
//	the number of literals, of tokens and of matches, and the bits of each lane but the last, as
//	uvarints; the lanes, each with the codes of its share of each stream in turn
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

// appendBlock appends the streams of one block. It needs room for their codes in coded.
func (s *streams) appendBlock(dst, coded []byte, codes *[streamCount]encoding) []byte {
	for _, stream := range s[:distanceHigh] {
		dst = binary.AppendUvarint(dst, uint64(len(stream)))
	}
	var bit uint
	for lane := range lanes {
		start := bit
		for i, stream := range s {
			bit = codes[i].encode(coded, bit, share(stream, lane))
		}
		if lane < lanes-1 {
			dst = binary.AppendUvarint(dst, uint64(bit-start))
		}
	}
	return append(dst, coded[:(bit+7)/8]...)
}

// dealtBlock is the streams of a block that is being read. None is longer than the block.
type dealtBlock struct {
	counts [streamCount]int
	bytes  [streamCount][streamMask + 1 + wide]byte
}

const streamMask = largeBlock - 1

// decode reads a block that is followed by 8 more bytes.
func (s *dealtBlock) decode(block []byte, codes *[streamCount]decoding) bool {
	var head [distanceHigh + lanes - 1]uint
	for i := range head {
		number, n := binary.Uvarint(block)
		if n <= 0 || number > largeBlock*maxCodeBits {
			return false
		}
		head[i], block = uint(number), block[n:]
	}
	if len(block) < 8 {
		return false
	}
	var bits [lanes]uint
	for lane, size := range head[distanceHigh:] {
		bits[lane+1] = bits[lane] + size
	}
	for i := range s.counts {
		if s.counts[i] = int(head[min(i, distanceLow)]); s.counts[i] > largeBlock {
			return false
		}
		codes[i].decode(s.bytes[i][:s.counts[i]], block, &bits)
	}
	return (bits[lanes-1]+7)/8+8 == uint(len(block))
}

// window is a dictionary, which ends at maxDictionary, and then a block.
type window [windowMask + 1 + wide]byte

const windowMask = maxDictionary + largeBlock - 1

// expand decompresses a block of size bytes into w, and reports whether the streams make just that much.
// Positions are masked, not checked: nonsense can only copy the wrong part of w.
func (s *dealtBlock) expand(w *window, size int) bool {
	at, end := maxDictionary, maxDictionary+size
	token, literal := 0, 0
	for match := 0; ; match++ {
		lengths := int(s.bytes[tokens][token&streamMask])
		n, length := lengths>>4, lengths&15
		token++
		*(*[wide]byte)(w[at&windowMask:]) = [wide]byte(s.bytes[literals][literal&streamMask:])
		if n == 15 {
			if n, token = s.continueLength(token); n > end-at {
				return false
			}
			copy(w[at:at+n], s.bytes[literals][literal&streamMask:])
		}
		if at, literal = at+n, literal+n; match == s.counts[distanceLow] {
			return at == end && literal == s.counts[literals] && token == s.counts[tokens]
		}
		distance := int(s.bytes[distanceLow][match&streamMask]) | int(s.bytes[distanceHigh][match&streamMask])<<8
		*(*[wide]byte)(w[at&windowMask:]) = [wide]byte(w[(at-distance)&windowMask:])
		if length > wide-minMatch || distance < wide {
			if length == 15 {
				length, token = s.continueLength(token)
			}
			if length+minMatch > end-at || distance == 0 || distance > at {
				return false
			}
			// A match that runs into itself repeats, so each copy doubles what the next can take.
			for from, to := at-distance, at; to < at+length+minMatch; {
				to += copy(w[to:at+length+minMatch], w[from:to])
			}
		}
		at += length + minMatch
	}
}

func (s *dealtBlock) continueLength(token int) (n, next int) {
	for n = 15; token < s.counts[tokens]; token++ {
		more := int(s.bytes[tokens][token])
		if n += more; more < 255 {
			break
		}
	}
	return n, token + 1
}
