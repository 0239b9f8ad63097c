package routing

import (
	"encoding/binary"
	"math/bits"
	"unicode/utf16"
	"unicode/utf8"
)

// hash is MurmurHash3 (x86, 32 bits, seed 0) of UTF-8 text as it would be in UTF-16LE. It transcodes
// as it goes, which no library's Murmur3 can. A byte that is not UTF-8 counts as U+FFFD.
func hash(text []byte) int32 {
	var h, units uint32
	for ; len(text) >= 4; text = text[4:] {
		four := binary.LittleEndian.Uint32(text)
		if four&0x80808080 != 0 {
			break
		}
		h = mix(h, four&0xff|four&0xff00<<8)
		h = mix(h, four>>16&0xff|four>>24<<16)
		units += 4
	}

	var pending uint32 // the first half of a block, while units is odd
	add := func(unit rune) {
		if units++; units%2 == 1 {
			pending = uint32(unit)
		} else {
			h = mix(h, pending|uint32(unit)<<16)
		}
	}
	for len(text) > 0 {
		r, size := utf8.DecodeRune(text)
		text = text[size:]
		if r > 0xffff {
			var high rune
			high, r = utf16.EncodeRune(r)
			add(high)
		}
		add(r)
	}
	if units%2 == 1 {
		h ^= scramble(pending)
	}

	h ^= 2 * units
	h = (h ^ h>>16) * 0x85ebca6b
	h = (h ^ h>>13) * 0xc2b2ae35
	return int32(h ^ h>>16)
}

func scramble(block uint32) uint32 { return bits.RotateLeft32(block*0xcc9e2d51, 15) * 0x1b873593 }

func mix(h, block uint32) uint32 { return bits.RotateLeft32(h^scramble(block), 13)*5 + 0xe6546b64 }
