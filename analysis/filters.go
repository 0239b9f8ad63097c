package analysis

import (
	"bytes"
	"encoding/binary"
	"unicode/utf8"

	"github.com/shardsmith/shardsmith/analysis/internal/chars"
)

// caseFilter maps each code point by itself, without regard to language or context.
type caseFilter struct {
	mapping *chars.CaseMap
	first   uint64 // the first ASCII letter that it changes
}

var (
	lowercase = caseFilter{&chars.ToLower, 'A'}
	uppercase = caseFilter{&chars.ToUpper, 'a'}
)

func (caseFilter) Normalizes() bool { return true }

func (f caseFilter) Filter(t *Tokens) {
	for i := range t.Terms {
		f.convert(t, i)
	}
}

// convert maps the term of token i, eight bytes at a time for as long as they are ASCII.
func (f caseFilter) convert(t *Tokens, i int) {
	s := t.Terms[i]
	for at := s.Start; at < s.End; at += 8 {
		eight := t.Bytes[at : at+8]
		word := binary.LittleEndian.Uint64(eight)
		own := word & lowBytes(int(s.End-at))
		if own&highBits != 0 {
			t.spare = appendMapped(t.spare[:0], t.Term(i), f.mapping)
			t.SetTerm(i, t.spare)
			return
		}
		if letters := (own + (0x80-f.first)*lowBits) &^ (own + (0x80-26-f.first)*lowBits) & highBits; letters != 0 {
			binary.LittleEndian.PutUint64(eight, word^letters>>2)
		}
	}
}

// lowBytes returns the mask of the first n bytes of a little-endian word, or of all eight.
func lowBytes(n int) uint64 { return 1<<(8*uint(n)) - 1 }

func appendMapped(out, text []byte, mapping *chars.CaseMap) []byte {
	for len(text) > 0 {
		r, size := utf8.DecodeRune(text)
		out = utf8.AppendRune(out, mapping.Map(r))
		text = text[size:]
	}
	return out
}

// isASCII needs the padding after term.
func isASCII(term []byte) bool {
	var union uint64
	for at := 0; at < len(term); at += 8 {
		union |= binary.LittleEndian.Uint64(term[at:at+8]) & lowBytes(len(term)-at)
	}
	return union&highBits == 0
}

// foldingFilter replaces code points with ASCII that looks like them.
type foldingFilter struct {
	preserveOriginal bool // a changed term is followed by its original, at the same position
}

func (f foldingFilter) Normalizes() bool { return !f.preserveOriginal }

func (f foldingFilter) traits() traits { return traits{varies: f.preserveOriginal} }

func (f foldingFilter) Filter(t *Tokens) {
	if !f.preserveOriginal {
		for i := range t.Terms {
			if fold(t, i) {
				t.SetTerm(i, t.spare)
			}
		}
		return
	}
	t.picks = t.picks[:0]
	for i := range t.Terms {
		t.picks = append(t.picks, uint32(i))
		if fold(t, i) {
			t.picks = append(t.picks, uint32(i))
		}
	}
	t.rearrange()
	for i := 0; i+1 < len(t.picks); i++ {
		if t.picks[i] == t.picks[i+1] && fold(t, i) {
			t.Terms[i] = t.store(t.spare)
		}
	}
}

// fold reports whether folding changes the term of token i, and if so leaves the result in t.spare.
func fold(t *Tokens, i int) (changed bool) {
	term := t.Term(i)
	if isASCII(term) {
		return false
	}
	t.spare = t.spare[:0]
	for len(term) > 0 {
		r, size := utf8.DecodeRune(term)
		if ascii := chars.Fold(r); ascii != "" {
			t.spare, changed = append(t.spare, ascii...), true
		} else {
			t.spare = append(t.spare, term[:size]...)
		}
		term = term[size:]
	}
	return changed
}

// trimFilter removes white space from both ends of each term. Offsets stay as they are.
type trimFilter struct{}

func (trimFilter) Normalizes() bool { return true }

func (trimFilter) Filter(t *Tokens) {
	for i := range t.Terms {
		t.SetTerm(i, bytes.TrimFunc(t.Term(i), func(r rune) bool { return chars.Of(r)&chars.IsWhitespace != 0 }))
	}
}

// stopFilter removes the tokens whose terms are in a set.
type stopFilter struct{ words *wordSet }

func (f stopFilter) Filter(t *Tokens) {
	t.Remove(func(term []byte) bool { return f.words.contains(t, term) })
}

// keywordMarker protects the terms in a set from stemming.
type keywordMarker struct{ words *wordSet }

func (f keywordMarker) Filter(t *Tokens) {
	for i := range t.Terms {
		if f.words.contains(t, t.Term(i)) {
			t.markKeyword(i)
		}
	}
}

// possessiveFilter removes a final 's, also from keywords.
type possessiveFilter struct{}

func (possessiveFilter) Filter(t *Tokens) {
	for i, s := range t.Terms {
		term := t.Bytes[s.Start:s.End]
		if len(term) < 2 {
			continue
		}
		// The byte before the s is tested first, because it rarely matches.
		if b := term[len(term)-2]; (b == '\'' || b >= utf8.RuneSelf) && term[len(term)-1]|0x20 == 's' {
			if r, size := utf8.DecodeLastRune(term[:len(term)-1]); r == '\'' || r == '’' || r == '＇' {
				t.Terms[i].End -= uint32(size + 1)
			}
		}
	}
}
