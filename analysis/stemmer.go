package analysis

import (
	"encoding/binary"
	"unicode/utf16"
	"unicode/utf8"
)

// porterFilter stems the terms that are not keywords.
type porterFilter struct{}

// stemCache remembers the stems of recent terms of under 16 bytes: a few thousand words make up most
// of a text, and stemming is a chain of branches that cannot be predicted.
type stemCache [1 << stemCacheBits]struct{ term, stem shortTerm }

const stemCacheBits = 13

// shortTerm is a term, then zeros, and its length in the last byte.
type shortTerm struct{ low, high uint64 }

func packTerm(term []byte) shortTerm {
	n, padded := len(term), term[:16]
	return shortTerm{
		binary.LittleEndian.Uint64(padded) & lowBytes(n),
		binary.LittleEndian.Uint64(padded[8:])&lowBytes(max(n, 8)-8) | uint64(n)<<56,
	}
}

func (porterFilter) Filter(t *Tokens) {
	if t.stems == nil {
		t.stems = new(stemCache)
	}
	for i, s := range t.Terms {
		if t.IsKeyword(i) {
			continue
		}
		term := t.Bytes[s.Start:s.End]
		if len(term) >= 16 {
			stem(t, i)
			continue
		}
		key := packTerm(term)
		entry := &t.stems[(key.low^key.high*31)*goldenHash>>(64-stemCacheBits)]
		if entry.term != key {
			stem(t, i)
			entry.term, entry.stem = key, packTerm(t.Term(i))
			continue
		}
		// A stem is never longer than its word. Most are a prefix of it, and need no writing.
		n := int(entry.stem.high >> 56)
		t.Terms[i].End = s.Start + uint32(n)
		if packTerm(term[:n]) != entry.stem {
			var bytes [16]byte
			binary.LittleEndian.PutUint64(bytes[:], entry.stem.low)
			binary.LittleEndian.PutUint64(bytes[8:], entry.stem.high)
			copy(term, bytes[:n])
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
