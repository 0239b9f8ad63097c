package analysis

import (
	"bytes"
	"encoding/binary"
	"slices"
	"unicode/utf8"
)

// bigramTokenizer does in one pass what the standard tokenizer, lowercase, cjk_width and cjk_bigram do, for a caller
// that wants neither offsets nor types. Tokens still lie where the text has them, which shows whether they touch.
type bigramTokenizer struct {
	words   standardTokenizer
	width   *wordEditor // or nil
	scripts uint32
}

// fuseBigrams returns the analyzer that gives the same terms and positions faster, or nil if the chain starts otherwise.
func fuseBigrams(tokenizer Tokenizer, filters []Filter) *Analyzer {
	words, is := tokenizer.(standardTokenizer)
	fused := bigramTokenizer{words: words}
	for i := 0; is && i < len(filters); i++ {
		switch f := filters[i].(type) {
		case widthFilter:
			fused.width, is = f.wordEditor, fused.width == nil
		case caseFilter:
			fused.words.lowercase, is = true, f == lowercase
		case bigramFilter:
			fused.scripts = f.scripts
			if a := chainOf(nil, fused, filters[i+1:]); !f.unigrams && a.needs == 0 {
				return a
			}
			return nil
		default:
			return nil
		}
	}
	return nil
}

type bigramWorkspace struct{ words []Span }

func (b bigramTokenizer) Tokenize(t *Tokens, text []byte) {
	b.words.Tokenize(t, text)
	w := workspace[bigramWorkspace](t)
	w.words, t.Terms = t.Terms, w.words[:0]
	var last, lastSize, runEnd uint32 // the run's latest character, in its bytes
	alone := false                    // it is the run's only one
	flush := func() {
		if alone {
			t.appendPacked(uint64(last), lastSize)
		}
		alone = false
	}
	for _, s := range w.words {
		term := t.Bytes[s.Start:s.End]
		paired := b.scripts>>bigramType(term)&1 != 0
		if !paired || s.Start != runEnd {
			flush()
			lastSize = 0
		}
		if b.width != nil && hasWidthForm(term) {
			term = b.width.compute(t, workspace[wordWorkspace](t), term)
			if t.spare = slices.Grow(term, Padding); !paired {
				t.Terms = append(t.Terms, t.store(term))
				continue
			}
			term = t.spare
		} else if !paired {
			t.Terms = append(t.Terms, s)
			continue
		}
		for runEnd = s.End; len(term) > 0; {
			size := uint32(characterSizes[term[0]>>4])
			character := binary.LittleEndian.Uint32(term[:utf8.UTFMax]) & uint32(lowBytes(int(size)))
			if alone = lastSize == 0; !alone {
				t.appendPacked(uint64(last)|uint64(character)<<(8*lastSize), lastSize+size)
			}
			last, lastSize, term = character, size, term[min(int(size), len(term)):]
		}
	}
	flush()
	t.End = uint32(len(t.Terms))
}

// characterSizes holds the bytes of a code point, by the top four bits of its first.
var characterSizes = [16]uint8{1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 2, 2, 3, 4}

// appendPacked adds a term that is the first bytes of a little-endian word.
func (t *Tokens) appendPacked(word uint64, size uint32) {
	start := uint32(len(t.Bytes))
	t.Bytes = binary.LittleEndian.AppendUint64(slices.Grow(t.Bytes, 8+Padding), word)[:start+size]
	t.Terms = append(t.Terms, Span{start, start + size})
}

func hasWidthForm(term []byte) bool {
	const lead = 0xEF // the first byte of all full-width and half-width forms
	return len(term) == 3 && term[0] == lead || len(term) > 3 && bytes.IndexByte(term, lead) >= 0
}

// bigramType is [standardType] for the four scripts, and quick for their usual words.
func bigramType(term []byte) Type {
	const firstLead = 0xE1 // Hangul's jamo come first, at U+1100.
	if term[0] < firstLead {
		return TypeWord
	} else if len(term) == 3 {
		if 0xE5 <= term[0] && term[0] < 0xE9 { // U+5000 to U+8FFF
			return TypeIdeographic
		}
		return standardType(term)
	}
	hangul, katakana := true, true
	for _, r := range string(term) {
		hangul, katakana = hangul && '가' <= r && r <= '힣', katakana && ('ァ' <= r && r <= 'ヺ' || r == 'ー')
	}
	switch {
	case hangul:
		return TypeHangul
	case katakana:
		return TypeKatakana
	}
	return standardType(term)
}
