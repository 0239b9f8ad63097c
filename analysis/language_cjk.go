package analysis

import (
	"unicode/utf16"
	"unicode/utf8"

	"github.com/shardsmith/shardsmith/analysis/internal/language"
)

func init() {
	builtin.Filters["cjk_width"] = func(*Params) Filter { return newWidthFilter() }
	builtin.Filters["cjk_bigram"] = newBigramFilter
}

// widthFilter narrows full-width ASCII, and widens half-width katakana.
type widthFilter struct{ *wordEditor }

func newWidthFilter() Filter { return widthFilter{newWordEditor("cjk_width", language.NormalWidth)} }

func (widthFilter) Normalizes() bool { return true }

func (f widthFilter) Filter(t *Tokens) {
	for i := range t.Terms {
		if hasWidthForm(t.Term(i)) {
			f.edit(t, workspace[wordWorkspace](t), i)
		}
	}
}

// bigramFilter replaces each run of adjacent tokens in some scripts with the overlapping pairs of its characters.
type bigramFilter struct {
	scripts  uint32 // a bit for each Type
	unigrams bool   // each character is a token too, and not only one that stands alone
}

const allScripts = 1<<TypeIdeographic | 1<<TypeHiragana | 1<<TypeKatakana | 1<<TypeHangul

func newBigramFilter(p *Params) Filter {
	f := bigramFilter{allScripts, p.Bool("output_unigrams", false)}
	types := map[string]Type{"han": TypeIdeographic, "hiragana": TypeHiragana, "katakana": TypeKatakana, "hangul": TypeHangul}
	for _, name := range p.List("ignored_scripts", nil) {
		if script, known := types[name]; known {
			f.scripts &^= 1 << script
		} else {
			p.Refuse("ignored_scripts must have only han, hangul, hiragana and katakana, not %q", name)
		}
	}
	return f
}

func (bigramFilter) Needs() Needs { return NeedsOffsets | NeedsTypes }

func (f bigramFilter) traits() traits {
	return traits{noSynonyms: f.unigrams, readsAhead: true, flatQueries: f.unigrams, varies: f.unigrams}
}

func (f bigramFilter) Filter(t *Tokens) {
	run := bigramRun{t: t, unigrams: f.unigrams}
	var end, next uint32 // the offset after the run, and the position after the latest token that was read
	tokens, trailing := t.Rewrite(), t.End
	for i := range tokens {
		token := &tokens[i]
		increment := token.Position + 1 - next
		next = token.Position + 1
		if f.scripts>>token.Type&1 == 0 {
			run.flush()
			run.next = max(run.next+increment, 1)
			token.Position = run.next - 1
			t.Emit(*token)
			continue
		}
		if token.Offsets.Start != end {
			run.flush()
			run.length, run.last = 0, nil
		}
		end = token.Offsets.End
		run.addToken(token)
	}
	run.flush()
	t.End = run.next + trailing - next
}

type bigramRun struct {
	t        *Tokens
	unigrams bool
	next     uint32 // the position after the latest token that was written
	length   int    // in characters
	last     []byte // the latest character, unless it has been flushed
	lastAt   Span
}

func (r *bigramRun) addToken(token *Token) {
	// If a filter has changed the term's length, each character has the offsets of it all.
	exact, at := int(token.Offsets.End-token.Offsets.Start) == unitCount(token.Term), token.Offsets
	for term, start := token.Term, at.Start; len(term) > 0; start = at.End {
		character, size := utf8.DecodeRune(term)
		if exact {
			at = Span{start, start + uint32(utf16.RuneLen(character))}
		}
		if r.last != nil {
			r.pair(term[:size], at)
		}
		r.last, r.lastAt, r.length, term = term[:size], at, r.length+1, term[size:]
	}
}

func (r *bigramRun) pair(second []byte, at Span) {
	var both [2 * utf8.UTFMax]byte
	pair := Token{Term: append(append(both[:0], r.last...), second...), Position: r.next, Offsets: Span{r.lastAt.Start, at.End}, Type: TypeDouble}
	if r.unigrams {
		r.flush()
		pair.Length = 2
	} else {
		r.next++
	}
	r.t.Emit(pair)
}

// flush writes the latest character, if it is wanted by itself.
func (r *bigramRun) flush() {
	if r.last != nil && (r.unigrams || r.length == 1) {
		r.t.Emit(Token{Term: r.last, Position: r.next, Offsets: r.lastAt, Type: TypeSingle})
		r.next, r.last = r.next+1, nil
	}
}
