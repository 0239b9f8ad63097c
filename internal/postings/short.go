package postings

import (
	"encoding/binary"
	"math/bits"

	"github.com/shardsmith/shardsmith/segment"
)

func appendShort(dst []byte, detail segment.Detail, p *segment.Postings) []byte {
	last, positions := uint32(0), p.Positions
	for i, doc := range p.Docs {
		gap := uint64(doc - last)
		switch last = doc; {
		case detail == segment.Docs:
			dst = binary.AppendUvarint(dst, gap)
		case p.Freqs[i] == 1:
			dst = binary.AppendUvarint(dst, gap<<1|1)
		default:
			dst = append(binary.AppendUvarint(dst, gap<<1), byte(p.Freqs[i]))
		}
		if detail == segment.Positions {
			for _, gap := range positions[:p.Freqs[i]] {
				dst = binary.AppendUvarint(dst, uint64(gap))
			}
			positions = positions[p.Freqs[i]:]
		}
	}
	return dst
}

// short has room for a list in the short form.
type short struct {
	docs, freqs [shortDocs]uint32
	positions   [shortTokens]uint32
}

func (s *short) decode(l *List) segment.Postings {
	data, at := l.Data, 0
	next := func() (n uint32) {
		for shift := 0; ; shift += 7 {
			b := data[at]
			at++
			if n |= uint32(b&127) << shift; b < 128 {
				return n
			}
		}
	}
	doc, freqs, positions := uint32(0), 0, 0
	for i := range l.Docs {
		gap := next()
		if l.Detail >= segment.Freqs {
			if s.freqs[i] = 1; gap&1 == 0 {
				s.freqs[i] = next()
			}
			gap >>= 1
			freqs++
		}
		doc += gap
		s.docs[i] = doc
		for n := s.freqs[i]; n > 0 && l.Detail == segment.Positions; n-- {
			s.positions[positions] = next()
			positions++
		}
	}
	return segment.Postings{Docs: s.docs[:l.Docs], Freqs: s.freqs[:freqs], Positions: s.positions[:positions]}
}

// addShort is [List.AddTo] for the short form, whose positions it passes without decoding them.
func (l *List) addShort(bitmap []uint64) {
	data, at, doc := l.Data[:len(l.Data)+Padding], 0, uint32(0)
	for range l.Docs {
		word := binary.LittleEndian.Uint64(data[at:])
		ends := ^word & lastBytes
		word &= ends ^ (ends - 1)
		gap := word&0x7F | word>>1&(0x7F<<7) | word>>2&(0x7F<<14) | word>>3&(0x7F<<21) | word>>4&(0x7F<<28)
		at += bits.TrailingZeros64(ends)/8 + 1
		if l.Detail >= segment.Freqs {
			once := int(gap & 1)
			freq := once + int(data[at])&(once-1)
			if gap, at = gap>>1, at+1-once; l.Detail == segment.Positions {
				for ; freq > 0; freq-- {
					at += bits.TrailingZeros64(^binary.LittleEndian.Uint64(data[at:])&lastBytes)/8 + 1
				}
			}
		}
		doc += uint32(gap)
		bitmap[doc>>6] |= 1 << (doc & 63)
	}
}

// lastBytes has the bits that are clear in the last byte of a uvarint.
const lastBytes = 0x8080808080808080
