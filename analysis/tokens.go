package analysis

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

	// Bytes holds the terms as UTF-8. It never aliases the analysed text.
	Bytes []byte
	// Terms locates each token's term in Bytes.
	Terms []Span
	// Positions holds each token's position, never decreasing. It is empty when token i is at position i.
	Positions []uint32
	// Offsets locates each token in the analysed text, in bytes.
	Offsets []Span
	// End is the position after the last token, counting trailing tokens that a filter removed.
	End uint32
}

// Term returns the term of token i.
func (t *Tokens) Term(i int) []byte { return t.Bytes[t.Terms[i].Start:t.Terms[i].End] }
