package analysis

import "slices"

// Padding is how many bytes may be read past the end of any term in [Tokens.Bytes], up to its
// capacity, so that a consumer can load terms a machine word at a time. Their content is arbitrary.
const Padding = 16

// Span is the half-open range [Start, End).
type Span struct{ Start, End uint32 }

// Tokens is the result of analysing one text. It is reused from text to text, by one goroutine,
// and its content is valid until the next use.
type Tokens struct {
	// WantOffsets asks for Offsets to be filled.
	WantOffsets bool
	// InUnits asks for offsets in UTF-16 units, as the server has them, and for EndOffset.
	InUnits bool
	// WantTypes asks for [Tokens.Type].
	WantTypes bool

	// Bytes holds the terms as UTF-8. It never aliases the analysed text.
	Bytes []byte
	// Terms locates each token's term in Bytes.
	Terms []Span
	// Positions holds each token's position, never decreasing. It is empty when token i is at position i.
	Positions []uint32
	// Lengths holds how many positions each token spans in a graph. It is empty when all span one.
	Lengths []uint32
	// Offsets locates each token in the analysed text, in bytes unless InUnits is set.
	Offsets []Span
	// End is the position after the last token, counting trailing tokens that a filter removed.
	End uint32
	// EndOffset is where the offsets of a field's next value go on, before the gap.
	EndOffset uint32

	keywords []bool // which tokens stemmers leave alone; empty if none
	types    []Type // empty if all are words
	err      error
	disorder error // of the offsets

	outer    *Tokens // if these are a branch's part of them
	stemWork int64   // see maxStemWork
	work     int64   // see maxWork
	matching bool    // the regular expressions have been given their steps

	// Working space for filters.
	spare      []byte
	units      []uint16
	picks      []uint32
	stems      *stemCache
	edits      []Edit
	taken      []Token
	takenBytes []byte
	workspaces []any
}

// Term returns the term of token i.
func (t *Tokens) Term(i int) []byte { return t.Bytes[t.Terms[i].Start:t.Terms[i].End] }

// Position returns the position of token i.
func (t *Tokens) Position(i int) uint32 {
	if len(t.Positions) == 0 {
		return uint32(i)
	}
	return t.Positions[i]
}

// Length returns how many positions token i spans.
func (t *Tokens) Length(i int) uint32 {
	if len(t.Lengths) == 0 {
		return 1
	}
	return t.Lengths[i]
}

// Err returns why the last analysis failed, which then has no tokens. Only a text that exceeds a limit fails.
func (t *Tokens) Err() error { return t.err }

// Fail ends the analysis with an error, unless that is nil, once the current component returns.
func (t *Tokens) Fail(err error) {
	if t.err == nil {
		t.err = err
	}
}

// Add appends a token at the next position. It is for tokenizers, which may use [Tokens.Emit] instead.
func (t *Tokens) Add(term []byte, offsets Span) {
	if !t.hasRoom(len(term)) {
		return
	}
	t.Terms = append(t.Terms, t.store(term))
	if t.WantOffsets {
		t.Offsets = append(t.Offsets, offsets)
	}
	t.End++
}

// addFrom adds a part of the text.
func (t *Tokens) addFrom(text []byte, start, end int) {
	t.Add(text[start:end], Span{uint32(start), uint32(end)})
}

// SetTerm replaces the term of token i with a copy of term. It is for filters, which may also edit
// a term in place, since no two terms share bytes.
func (t *Tokens) SetTerm(i int, term []byte) {
	if s := &t.Terms[i]; len(term) <= int(s.End-s.Start) {
		s.End = s.Start + uint32(copy(t.Bytes[s.Start:], term))
	} else if t.hasRoom(len(term)) {
		*s = t.store(term)
	}
}

// Remove drops the tokens whose term drop reports. The others keep their positions.
func (t *Tokens) Remove(drop func(term []byte) bool) {
	kept := slices.Grow(t.picks[:0], len(t.Terms))[:len(t.Terms)]
	n := 0
	for i, s := range t.Terms {
		kept[n] = uint32(i)
		step := 1 // In this form the compiler needs no branch.
		if drop(t.Bytes[s.Start:s.End]) {
			step = 0
		}
		n += step
	}
	t.picks = kept[:n]
	t.rearrange()
}

// rearrange replaces the tokens with those that t.picks lists. The list is ascending, and either
// leaves tokens out or repeats them, but not both.
func (t *Tokens) rearrange() {
	if len(t.picks) == len(t.Terms) {
		return
	}
	if len(t.Positions) == 0 {
		t.Positions = append(t.Positions, t.picks...)
	} else {
		t.Positions = gather(t.Positions, t.picks)
	}
	t.Terms = gather(t.Terms, t.picks)
	t.Offsets = gather(t.Offsets, t.picks)
	t.keywords = gather(t.keywords, t.picks)
	t.Lengths = gather(t.Lengths, t.picks)
	t.types = gather(t.types, t.picks)
}

// gather rearranges one column of the tokens in place. An empty column stays empty.
func gather[T any](column []T, picks []uint32) []T {
	if len(column) == 0 {
		return column
	}
	if len(picks) < len(column) {
		for to, from := range picks {
			column[to] = column[from]
		}
		return column[:len(picks)]
	}
	column = slices.Grow(column, len(picks)-len(column))[:len(picks)]
	for to, from := range slices.Backward(picks) {
		column[to] = column[from]
	}
	return column
}

// IsKeyword reports whether a filter has protected token i from stemming.
func (t *Tokens) IsKeyword(i int) bool { return len(t.keywords) > 0 && t.keywords[i] }

func (t *Tokens) markKeyword(i int) {
	if len(t.keywords) == 0 {
		t.keywords = slices.Grow(t.keywords, len(t.Terms))[:len(t.Terms)]
		clear(t.keywords)
	}
	t.keywords[i] = true
}

func (t *Tokens) reset() {
	t.empty()
	t.End, t.err, t.disorder, t.stemWork, t.work, t.matching = 0, nil, nil, 0, 0, false
}

// whole returns the tokens of the whole text, which keep count of the work that is limited.
func (t *Tokens) whole() *Tokens {
	for t.outer != nil {
		t = t.outer
	}
	return t
}

func (t *Tokens) empty() {
	t.Bytes, t.Terms, t.Positions, t.Offsets = t.Bytes[:0], t.Terms[:0], t.Positions[:0], t.Offsets[:0]
	t.Lengths, t.types, t.keywords = t.Lengths[:0], t.types[:0], t.keywords[:0]
}

// store appends term to Bytes, with room for the padding.
func (t *Tokens) store(term []byte) Span {
	start := len(t.Bytes)
	t.Bytes = append(slices.Grow(t.Bytes, len(term)+Padding), term...)
	return Span{uint32(start), uint32(len(t.Bytes))}
}

// mirror fills Bytes with text and a block of zeros, so that a token's offsets also locate its term.
func (t *Tokens) mirror(text []byte) {
	t.Bytes = slices.Grow(t.Bytes, len(text)+blockSize)[:len(text)+blockSize]
	*(*[blockSize]byte)(t.Bytes[len(text):]) = [blockSize]byte{}
	copy(t.Bytes, text)
}

// finishMirror completes tokens whose Terms were cut from a mirror and still have their lengths.
func (t *Tokens) finishMirror() {
	t.End = uint32(len(t.Terms))
	if t.WantOffsets {
		t.Offsets = append(t.Offsets, t.Terms...)
	}
}
