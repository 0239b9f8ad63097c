package lucene

import (
	"encoding/binary"

	"github.com/shardsmith/shardsmith/internal/lz4"
)

// The codings of a block's suffixes.
const (
	suffixesPlain = iota
	suffixesSixBit
	suffixesLZ4
)

// suffixWriter writes the suffixes of a block's entries: a vlong of their size << 3, | 4 if all
// entries are terms, | their coding; and then the coded bytes.
type suffixWriter struct {
	lz4   *lz4.Compressor // large, so made when first needed
	coded []byte
}

func (w *suffixWriter) append(dst, suffixes []byte, entries, prefix int, leaf bool) []byte {
	head := uint64(len(suffixes)) << 3
	if leaf {
		head |= 4
	}
	coding, coded := w.compress(suffixes, entries, prefix)
	return append(binary.AppendUvarint(dst, head|coding), coded...)
}

func (w *suffixWriter) compress(suffixes []byte, entries, prefix int) (coding uint64, coded []byte) {
	// Every fuzzy query reads the blocks with short prefixes, and short suffixes have little to give.
	if prefix <= 2 || len(suffixes) <= 2*entries {
		return suffixesPlain, suffixes
	}
	if len(suffixes) > 6*entries {
		if w.lz4 == nil {
			w.lz4 = new(lz4.Compressor)
		}
		if w.coded = w.lz4.Append(w.coded[:0], suffixes); len(w.coded) < len(suffixes)-len(suffixes)/4 {
			return suffixesLZ4, w.coded
		}
	}
	var ok bool
	if w.coded, ok = appendSixBit(w.coded[:0], suffixes); ok {
		return suffixesSixBit, w.coded
	}
	return suffixesPlain, suffixes
}

// appendSixBit codes text in which nearly every byte, plus one, is 0x20 to 0x3f or 0x60 to 0x7f: digits,
// lower case letters and some punctuation. It reports false for other text.
//
// The first three quarters of the text take the low six bits of a byte each, and the last quarter is
// spread over their top bits. Then come a vint count of exceptions and, for each, a byte with its
// distance from the one before and its own byte.
func appendSixBit(dst, text []byte) (_ []byte, ok bool) {
	if len(text) < 8 {
		return dst, false
	}
	var space [64]byte
	exceptions, last := space[:0], 0
	for i, b := range text {
		if (b+1)&0xa0 == 0x20 {
			continue
		}
		for ; i-last > 255; last += 255 {
			exceptions = append(exceptions, 255, text[last+255])
		}
		exceptions, last = append(exceptions, byte(i-last), b), i
		if len(exceptions)/2 > len(text)/32 {
			return dst, false
		}
	}
	code := func(b byte) byte { return (b+1)&0x1f | (b+1)&0x40>>1 }
	quarter := len(text) / 4
	head, tail := text[:len(text)-quarter], text[len(text)-quarter:]
	dst = append(dst, head...)
	out := dst[len(dst)-len(head):]
	for i, b := range out {
		out[i] = code(b)
	}
	for i, b := range tail {
		c := code(b)
		out[i] |= c >> 4 << 6
		out[quarter+i] |= c >> 2 << 6
		out[2*quarter+i] |= c << 6
	}
	return append(binary.AppendUvarint(dst, uint64(len(exceptions)/2)), exceptions...), true
}
