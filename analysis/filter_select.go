package analysis

import (
	"bytes"
	"hash/maphash"
	"math"
	"math/bits"
	"slices"
	"strings"
)

// The filters here drop tokens.

func init() {
	builtin.Filters["length"] = func(p *Params) Filter {
		f := lengthFilter{p.Int("min", 0, 0, math.MaxInt32), p.Int("max", math.MaxInt32, 0, math.MaxInt32)}
		if f.least > f.most {
			p.Refuse("min must not be greater than max")
		}
		return f
	}
	builtin.Filters["keep"] = func(p *Params) Filter {
		both := p.Has("keep_words") && p.Has("keep_words_path")
		words, given := wordSetOf(p, "keep_words")
		if both || !given {
			p.Refuse("either keep_words or keep_words_path must be given")
		}
		return keepFilter{words}
	}
	builtin.Filters["keep_types"] = readKeepTypes
	builtin.Filters["limit"] = func(p *Params) Filter {
		return limitFilter{p.Int("max_token_count", 1, 1, math.MaxInt32), p.Bool("consume_all_tokens", false)}
	}
	builtin.Filters["unique"] = func(p *Params) Filter { return uniqueFilter{p.Bool("only_on_same_position", false)} }
	builtin.Filters["remove_duplicates"] = func(*Params) Filter { return uniqueFilter{perPosition: true} }
}

// lengthFilter keeps the terms of some lengths in UTF-16 units.
type lengthFilter struct{ least, most int }

func (f lengthFilter) Filter(t *Tokens) {
	t.Remove(func(term []byte) bool {
		n := len(term)
		if !isASCII(term) {
			n = unitCount(term)
		}
		return n < f.least || n > f.most
	})
}

type keepFilter struct{ words *wordSet }

func (f keepFilter) Filter(t *Tokens) {
	t.Remove(func(term []byte) bool { return !f.words.contains(t, term) })
}

// keepTypes says for each type whether its tokens stay.
type keepTypes [len(typeNames)]bool

func readKeepTypes(p *Params) Filter {
	if !p.Has("types") {
		p.Refuse("types must be given")
	}
	names, mode := p.List("types", nil), strings.ToLower(p.String("mode", "include"))
	if mode != "include" && mode != "exclude" {
		p.Refuse("mode must be include or exclude, not %q", mode)
	}
	f := new(keepTypes)
	for typ, name := range typeNames {
		f[typ] = slices.Contains(names, name) == (mode == "include")
	}
	return f
}

func (*keepTypes) Needs() Needs { return NeedsTypes }

func (f *keepTypes) Filter(t *Tokens) {
	t.keep(func(i int) bool { return int(t.Type(i)) < len(f) && f[t.Type(i)] })
}

// limitFilter keeps the first tokens.
type limitFilter struct {
	count    int
	readsAll bool
}

func (f limitFilter) Filter(t *Tokens) {
	if len(t.Terms) < f.count {
		return
	}
	last, trailing := f.count-1, t.trailing()
	if !f.readsAll {
		// The server's text ends where it stops reading, and the tokens that were removed just before that count again.
		if trailing = int(t.Position(last)); last > 0 {
			trailing = max(trailing-int(t.Position(last-1))-1, 0)
		}
		if t.WantOffsets {
			t.EndOffset = t.Offsets[last].End
		}
	}
	t.End = t.Position(last) + 1 + uint32(trailing)
	t.keep(func(i int) bool { return i <= last })
}

// uniqueFilter drops the repeats of a term in the text, or at one position. They leave no gaps.
type uniqueFilter struct{ perPosition bool }

var termSeed = maphash.MakeSeed()

func (f uniqueFilter) Filter(t *Tokens) {
	if f.perPosition && len(t.Positions) == 0 {
		return
	}
	in, out := t.rewriteBySteps()
	size := 2 << bits.Len(uint(len(in)))
	t.picks = slices.Grow(t.picks[:0], size)[:size] // a hash table of the tokens' numbers, from 1
	clear(t.picks)
	for i, token := range in {
		hash := maphash.Bytes(termSeed, token.Term)
		if f.perPosition {
			hash += uint64(token.Position) * goldenHash
		}
		for slot := hash & uint64(size-1); ; slot = (slot + 1) & uint64(size-1) {
			if t.picks[slot] == 0 {
				t.picks[slot] = uint32(i + 1)
				out.emit(token, stepTo(in, i))
				break
			}
			if other := &in[t.picks[slot]-1]; bytes.Equal(other.Term, token.Term) && (!f.perPosition || other.Position == token.Position) {
				break
			}
		}
	}
	out.finish()
}
