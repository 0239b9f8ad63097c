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

func (a wideHash) compare(b wideHash) int {
	return cmp.Or(cmp.Compare(a.high, b.high), cmp.Compare(a.low, b.low))
}

type minHashRoom struct {
	terms []wideHash // in the text's order
	least []wideHash // room for so many as are kept, for each bucket
	sizes []int
}

func (minHashFilter) traits() traits { return traits{readsAhead: true, stacks: true} }

func (f minHashFilter) Filter(t *Tokens) {
	in, out := t.rewriteBySteps()
	if len(in) == 0 {
		return
	}
	room, offsets := workspace[minHashRoom](t), Span{0, in[len(in)-1].Offsets.End}
	room.terms = room.terms[:0]
	for _, token := range in {
		t.spare = t.spare[:0]
		for _, r := range string(token.Term) {
			for _, unit := range utf16.AppendRune(make([]uint16, 0, 2), r) {
				t.spare = binary.LittleEndian.AppendUint16(t.spare, unit)
			}
		}
		low, high := murmur.Sum128(t.spare)
		room.terms = append(room.terms, wideHash{high, low})
	}
	work := startReading(t, t.takenBytes)
	work.spend(f.hashes * (f.buckets + len(in)*(1+min(f.keeps, len(in))/64))) // A hash that is kept moves the others.
	for function := 0; function < f.hashes && t.err == nil; function++ {
		low, high := murmur.Sum128(binary.BigEndian.AppendUint32(t.spare[:0], uint32(function)))
		f.choose(room, wideHash{high, low})
		ahead := 0
		for bucket := range f.buckets {
			for ahead = max(ahead, bucket); f.rotates && room.sizes[ahead%f.buckets] == 0; {
				ahead++
			}
			for _, h := range room.least[ahead%f.buckets*f.keeps:][:room.sizes[ahead%f.buckets]] {
				out.emit(Token{Term: f.spell(t, function, h), Offsets: offsets, Type: TypeMinHash}, -out.position)
			}
		}
	}
	out.finish()
}

// choose fills the buckets for one hash function.
func (f minHashFilter) choose(room *minHashRoom, salt wideHash) {
	room.least, room.sizes = filled(room.least, f.buckets*f.keeps, wideHash{}), filled(room.sizes[:0], f.buckets, 0)
	width := (1<<32 + uint64(f.buckets) - 1) / uint64(f.buckets)
	for _, h := range room.terms {
		h = wideHash{37*h.high + salt.high, 37*h.low + salt.low}
		bucket := int(h.high >> 32 / width)
		kept := room.least[bucket*f.keeps:][:room.sizes[bucket]]
		if len(kept) == f.keeps && h.compare(kept[len(kept)-1]) < 0 {
			kept = kept[:len(kept)-1] // The server makes room even for a hash that it has.
		}
		if at, has := slices.BinarySearchFunc(kept, h, wideHash.compare); !has && len(kept) < f.keeps {
			kept = slices.Insert(kept, at, h)
		}
		room.sizes[bucket] = len(kept)
	}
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
