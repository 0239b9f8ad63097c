package analysis

import (
	"bytes"
	"cmp"
	"encoding/binary"
	"math"
	"slices"
	"unicode/utf16"
	"unicode/utf8"

	"github.com/shardsmith/shardsmith/internal/murmur"
)

// The filters here replace all tokens of a text with a summary.

// maxMinHashes limits the product of a min_hash filter's counts.
const maxMinHashes = 1 << 20

func init() {
	builtin.Filters["fingerprint"] = func(p *Params) Filter { return readFingerprint(p) }
	builtin.Analyzers["fingerprint"] = func(p *Params) *Analyzer {
		return NewAnalyzer(standardTokenizer{maxLength: defaultTokenLength}, lowercase, foldingFilter{},
			stopWords(p, nil, "stopwords_case"), readFingerprint(p)).normalizingWith()
	}
	builtin.Filters["min_hash"] = func(p *Params) Filter {
		f := minHashFilter{hashes: p.Int("hash_count", 1, 1, maxMinHashes), buckets: p.Int("bucket_count", 512, 1, maxMinHashes), keeps: p.Int("hash_set_size", 1, 1, maxMinHashes)}
		f.rotates = p.Bool("with_rotation", f.buckets > 1) && f.keeps == 1
		if int64(f.hashes)*int64(f.buckets)*int64(f.keeps) > maxMinHashes {
			p.Refuse("the product of hash_count, bucket_count and hash_set_size must be at most %d", maxMinHashes)
		}
		return f
	}
}

// fingerprintFilter joins the distinct terms in order, unless that takes too many UTF-16 units.
type fingerprintFilter struct {
	separator string
	most      int
}

func readFingerprint(p *Params) Filter {
	return fingerprintFilter{oneCharacter(p, "separator", " ", false), p.Int("max_output_size", 255, math.MinInt32, math.MaxInt32)}
}

func (fingerprintFilter) traits() traits { return traits{noSynonyms: true, readsAhead: true} }

func (f fingerprintFilter) Filter(t *Tokens) {
	in := t.Rewrite()
	slices.SortFunc(in, func(a, b Token) int { return compareAsUnits(a.Term, b.Term) })
	in = slices.CompactFunc(in, func(a, b Token) bool { return bytes.Equal(a.Term, b.Term) })
	size := len(in) - 1
	t.spare, t.End = t.spare[:0], 1
	for _, token := range in {
		if len(t.spare) > 0 {
			t.spare = append(t.spare, f.separator...)
		}
		t.spare, size = append(t.spare, token.Term...), size+unitCount(token.Term)
	}
	if len(in) > 0 && size <= f.most {
		t.Emit(Token{Term: t.spare, Offsets: Span{0, t.EndOffset}, Type: TypeFingerprint})
		t.End = 2 // The server always leaves one more position.
	}
}

// compareAsUnits orders UTF-8 as Java orders strings, with the code points above U+FFFF before U+E000.
func compareAsUnits(a, b []byte) int {
	for i := range min(len(a), len(b)) {
		if x, y := a[i], b[i]; x != y {
			if min(x, y) >= 0xEE && (x >= 0xF0) != (y >= 0xF0) {
				return cmp.Compare(y, x)
			}
			return cmp.Compare(x, y)
		}
	}
	return len(a) - len(b)
}

// minHashFilter keeps the smallest hashes of the terms in each of some buckets, for each of some hash functions.
type minHashFilter struct {
	hashes, buckets, keeps int
	rotates                bool // an empty bucket takes the hash of the next that has one
}

type wideHash struct{ high, low uint64 }

func (minHashFilter) traits() traits { return traits{readsAhead: true} }

func (f minHashFilter) Filter(t *Tokens) {
	in, out := t.rewriteBySteps()
	if len(in) == 0 {
		return
	}
	room, offsets := workspace[[]wideHash](t), Span{0, in[len(in)-1].Offsets.End}
	*room = (*room)[:0]
	for _, token := range in {
		t.spare = t.spare[:0]
		for _, r := range string(token.Term) {
			for _, unit := range utf16.AppendRune(make([]uint16, 0, 2), r) {
				t.spare = binary.LittleEndian.AppendUint16(t.spare, unit)
			}
		}
		low, high := murmur.Sum128(t.spare)
		*room = append(*room, wideHash{high * 37, low * 37})
	}
	hashes, width := *room, (1<<32+uint64(f.buckets)-1)/uint64(f.buckets)
	var salt wideHash
	for function := 0; function < f.hashes && t.err == nil; function++ {
		low, high := murmur.Sum128(binary.BigEndian.AppendUint32(t.spare[:0], uint32(function)))
		for i, h := range hashes {
			hashes[i] = wideHash{h.high - salt.high + high, h.low - salt.low + low}
		}
		salt = wideHash{high, low}
		slices.SortFunc(hashes, func(a, b wideHash) int { return cmp.Or(cmp.Compare(a.high, b.high), cmp.Compare(a.low, b.low)) })
		hashes = slices.Compact(hashes)
		rest := hashes
		for bucket := range uint64(f.buckets) {
			n := 0
			for n < len(rest) && rest[n].high>>32/width == bucket {
				n++
			}
			chosen := rest[:min(n, f.keeps)]
			if n == 0 && f.rotates {
				chosen = hashes[(len(hashes)-len(rest))%len(hashes):][:1]
			}
			for _, h := range chosen {
				out.emit(Token{Term: f.spell(t, function, h), Offsets: offsets, Type: TypeMinHash}, -out.position)
			}
			rest = rest[n:]
		}
	}
	out.finish()
}

// spell returns eight UTF-16 units as a term. They start with the function's number, if there are several.
func (f minHashFilter) spell(t *Tokens, function int, h wideHash) []byte {
	if f.hashes > 1 {
		h = wideHash{uint64(function)<<32 | h.high>>32, h.high<<32 | h.low>>32}
	}
	var units [9]rune
	for i := range 4 {
		units[3-i], units[7-i] = rune(uint16(h.high>>(16*i))), rune(uint16(h.low>>(16*i)))
	}
	t.spare = t.spare[:0]
	for i := 0; i < 8; i++ {
		r := units[i]
		if pair := utf16.DecodeRune(r, units[i+1]); pair != utf8.RuneError {
			r, i = pair, i+1
		}
		t.spare = utf8.AppendRune(t.spare, r)
	}
	return t.spare
}
