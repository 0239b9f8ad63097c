package analysis

import (
	"fmt"
	"slices"
)

// MaxTermBytes limits the terms that one text can grow into, each counting [tokenCost] bytes more than it has.
const MaxTermBytes = 256 << 20

const tokenCost = 8

var errTooManyTerms = fmt.Errorf("the tokens of one text take more than %d MiB", MaxTermBytes>>20)

// Token is one token with all its attributes, for a filter that rewrites the stream.
type Token struct {
	Term     []byte
	Position uint32
	// Length is the number of positions that it spans. Zero stands for one.
	Length uint32
	// Offsets and Type mean something only if they are wanted. See [NeedyFilter].
	Offsets Span
	Type    Type
	// Keyword protects it from stemming.
	Keyword bool
}

// Token returns token i. Its term is not a copy.
func (t *Tokens) Token(i int) Token {
	token := Token{Term: t.Term(i), Position: t.Position(i), Length: t.Length(i), Type: t.Type(i), Keyword: t.IsKeyword(i)}
	if t.WantOffsets {
		token.Offsets = t.Offsets[i]
	}
	return token
}

// Rewrite takes all tokens out of t, so that a filter can [Tokens.Emit] others. The list and its terms are the
// filter's to change, until the next Rewrite. End stays, so a filter that moves positions must set it.
// With too many tokens, it fails the analysis and returns none.
func (t *Tokens) Rewrite() []Token {
	if max(len(t.Terms), int(t.End)) > maxRewritten {
		t.Fail(errTooManyTokens)
		t.empty()
	}
	t.taken = slices.Grow(t.taken[:0], len(t.Terms))[:len(t.Terms)]
	for i := range t.taken {
		t.taken[i] = t.Token(i)
	}
	t.Bytes, t.takenBytes = t.takenBytes, t.Bytes
	t.empty()
	return t.taken
}

// Emit appends a copy of a token, whose position is not before that of the last. It moves End past it.
// After a failure, which it causes itself at [MaxTermBytes] or 2^23 tokens, it does nothing.
func (t *Tokens) Emit(token Token) {
	n := len(t.Terms)
	if n >= maxEmitted {
		t.Fail(errTooManyMade)
	}
	if !t.hasRoom(len(token.Term)) {
		return
	}
	t.Terms = append(t.Terms, t.store(token.Term))
	if len(t.Positions) > 0 || token.Position != uint32(n) {
		for i := len(t.Positions); i < n; i++ {
			t.Positions = append(t.Positions, uint32(i))
		}
		t.Positions = append(t.Positions, token.Position)
	}
	if t.WantOffsets {
		t.Offsets = append(t.Offsets, token.Offsets)
	}
	if len(t.Lengths) > 0 || token.Length > 1 {
		t.Lengths = append(filled(t.Lengths, n, 1), max(token.Length, 1))
	}
	if t.WantTypes && (len(t.types) > 0 || token.Type != TypeWord) {
		t.types = append(filled(t.types, n, TypeWord), token.Type)
	}
	if len(t.keywords) > 0 || token.Keyword {
		t.keywords = append(filled(t.keywords, n, false), token.Keyword)
	}
	t.End = max(t.End, token.Position+1)
}

// hasRoom reports whether the analysis can go on with more bytes of terms, and fails it if that is why it cannot.
func (t *Tokens) hasRoom(more int) bool {
	if len(t.Bytes)+more+len(t.Terms)*tokenCost > MaxTermBytes {
		t.Fail(errTooManyTerms)
	}
	return t.err == nil
}

// filled extends a column to n tokens, with the value that it stands for when it is empty.
func filled[T any](column []T, n int, usual T) []T {
	for len(column) < n {
		column = append(column, usual)
	}
	return column
}

// workspace returns t's own value of a type, in which a component keeps buffers from text to text.
func workspace[T any](t *Tokens) *T {
	for _, w := range t.workspaces {
		if own, ok := w.(*T); ok {
			return own
		}
	}
	own := new(T)
	t.workspaces = append(t.workspaces, own)
	return own
}
