package analysis

import (
	"math"
	"unicode/utf8"
)

func init() {
	builtin.Filters["ngram"] = func(p *Params) Filter {
		f := readGrams(p, 2)
		if most := *p.env.MaxNgramDiff; f.most-f.least > most {
			p.Refuse("the difference between max_gram and min_gram must be at most %d, the index's max_ngram_diff, and is %d", most, f.most-f.least)
		}
		return f
	}
	builtin.Filters["edge_ngram"] = func(p *Params) Filter {
		most := 2
		if p.byName {
			most = 1
		}
		f := readGrams(p, most)
		switch side := p.String("side", "front"); side {
		case "front":
			f.side = front
		case "back":
			f.side = back
		default:
			p.Refuse("side must be front or back, not %q", side)
		}
		return f
	}
	for old, name := range map[string]string{"nGram": "ngram", "edgeNGram": "edge_ngram"} {
		builtin.Filters[old] = func(p *Params) Filter {
			if p.byName || p.env.Lucene >= 10 {
				p.Refuse("only OpenSearch 2 takes the old name %s, and only as a type; use %q", old, name)
			}
			return builtin.Filters[name](p)
		}
	}
}

// gramFilter replaces each term with its pieces of some lengths in code points, which keep its position and offsets.
type gramFilter struct {
	least, most int
	side        gramSide
	original    bool // a term that is not one of its own pieces is kept too
}

type gramSide uint8

const (
	anywhere gramSide = iota
	front
	back
)

func readGrams(p *Params, most int) gramFilter {
	f := gramFilter{least: p.Int("min_gram", 1, 1, math.MaxInt32), most: p.Int("max_gram", most, 1, math.MaxInt32), original: p.Bool("preserve_original", false)}
	if f.least > f.most {
		p.Refuse("min_gram must not be greater than max_gram")
	}
	return f
}

func (gramFilter) traits() traits { return traits{noSynonyms: true, stacks: true} }

func (f gramFilter) Filter(t *Tokens) {
	in := t.Rewrite()
	t.End = 0 // The server forgets the tokens that were removed from the end.
	for i := 0; i < len(in) && t.err == nil; i++ {
		token := in[i]
		term := token.Term
		switch f.side {
		case front:
			f.emitPrefixes(t, token)
		case back:
			for n, start := 1, len(term); n <= f.most && start > 0; n++ {
				_, size := utf8.DecodeLastRune(term[:start])
				if start -= size; n >= f.least {
					token.Term = term[start:]
					t.Emit(token)
				}
			}
		default:
			for token.Term = term; len(token.Term) > 0 && t.err == nil && f.emitPrefixes(t, token); {
				token.Term = token.Term[runeSize(token.Term[0]):]
			}
		}
		if f.original {
			if n := utf8.RuneCount(term); n < f.least || n > f.most {
				t.Emit(in[i])
			}
		}
		t.End = token.Position + 1
	}
}

// emitPrefixes reports whether the term is long enough for any.
func (f gramFilter) emitPrefixes(t *Tokens, token Token) bool {
	term, n := token.Term, 0
	for end := 0; n < f.most && end < len(term); {
		end += runeSize(term[end])
		if n++; n >= f.least {
			token.Term = term[:end]
			t.Emit(token)
		}
	}
	return n >= f.least
}

// runeSize returns the length of the code point that starts with a byte.
func runeSize(first byte) int {
	return int("\x01\x01\x01\x01\x01\x01\x01\x01\x01\x01\x01\x01\x02\x02\x03\x04"[first>>4])
}
