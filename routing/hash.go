package routing

import (
	"encoding/binary"
	"unicode/utf16"
	"unicode/utf8"

	"github.com/shardsmith/shardsmith/internal/murmur"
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
		h = murmur.Add(h, four&0xff|four&0xff00<<8)
		h = murmur.Add(h, four>>16&0xff|four>>24<<16)
		units += 4
	}

	var pending uint32 // the first half of a block, while units is odd
	add := func(unit rune) {
		if units++; units%2 == 1 {
			pending = uint32(unit)
		} else {
			h = murmur.Add(h, pending|uint32(unit)<<16)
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
	if units%2 == 0 {
		pending = 0
	}
	return int32(murmur.Finish(h, pending, 2*units))
}
