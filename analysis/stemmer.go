package analysis

import (
	"encoding/binary"
	"unicode/utf16"
	"unicode/utf8"
)

// porterFilter stems the terms that are not keywords.
type porterFilter struct{}

// stemCache remembers the stems of recent short terms: a few thousand words make up most of a text,
// and stemming is a chain of branches that cannot be predicted.
type stemCache [1 << stemCacheBits]cachedStem

const stemCacheBits = 14

// cachedStem relies on a stem being a prefix of its term but for its last two bytes.
type cachedStem struct {
	head       uint64 // the term's first eight bytes
	tail       uint32 // its next four
	termLength uint8
	stemLength uint8
	ending     [2]byte
}

const maxCachedTerm = 12

func (porterFilter) Filter(t *Tokens) {
	if t.stems == nil {
		t.stems = new(stemCache)
	}
	for i, s := range t.Terms {
		term := t.Bytes[s.Start:s.End]
		if len(term) <= 2 || t.IsKeyword(i) {
			continue
		}
		if len(term) > maxCachedTerm {
			stem(t, i)
			continue
		}
		padded := term[:Padding]
		head := binary.LittleEndian.Uint64(padded) & lowBytes(len(term))
		tail := binary.LittleEndian.Uint32(padded[8:]) & uint32(lowBytes(max(len(term), 8)-8))
		c := &t.stems[(head+uint64(tail))*goldenHash>>(64-stemCacheBits)]
		if c.head == head && c.tail == tail && int(c.termLength) == len(term) {
			*(*[2]byte)(term[c.stemLength-2:]) = c.ending
			t.Terms[i].End = s.Start + uint32(c.stemLength)
			continue
		}
		stem(t, i)
		if result := t.Term(i); len(result) >= 2 && len(result) <= len(term) { // Only invalid UTF-8 grows.
			*c = cachedStem{head, tail, uint8(len(term)), uint8(len(result)), [2]byte(result[len(result)-2:])}
		}
	}
}

// stem stems the term of token i. The server counts and compares UTF-16 units, so this does too.
func stem(t *Tokens, i int) {
	term := t.Term(i)
	if isASCII(term) {
		t.Terms[i].End = t.Terms[i].Start + uint32(len(porter(term)))
		return
	}
	t.units = t.units[:0]
	for len(term) > 0 {
		r, size := utf8.DecodeRune(term)
		t.units, term = utf16.AppendRune(t.units, r), term[size:]
	}
	t.spare = t.spare[:0]
	for units := porter(t.units); len(units) > 0; units = units[1:] {
		r := rune(units[0])
		if utf16.IsSurrogate(r) { // Stemming never parts a pair.
			r, units = utf16.DecodeRune(r, rune(units[1])), units[1:]
		}
		t.spare = utf8.AppendRune(t.spare, r)
	}
	t.SetTerm(i, t.spare)
}
