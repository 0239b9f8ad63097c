package analysis

import "errors"

// The server's filters see only the step from one token's position to the next. Those that drop or insert
// tokens without regard to it move all later ones, and the helpers here let a filter do just the same.

var errBackwards = errors.New("a filter has put a token before the first position or before its predecessor, which the server refuses")

// stepTo returns the distance of token i from its predecessor, or from -1.
func stepTo(in []Token, i int) int {
	if i == 0 {
		return int(in[0].Position) + 1
	}
	return int(in[i].Position) - int(in[i-1].Position)
}

// stepper emits tokens by their steps.
type stepper struct {
	*Tokens
	position int // of the last token
	trailing int // how many positions follow that
}

// rewriteBySteps is [Tokens.Rewrite]. The filter ends with [stepper.finish].
func (t *Tokens) rewriteBySteps() (in []Token, out stepper) {
	out = stepper{t, -1, t.trailing()}
	return t.Rewrite(), out
}

// trailing returns how many positions follow the last token.
func (t *Tokens) trailing() int {
	if len(t.Terms) == 0 {
		return int(t.End)
	}
	return int(t.End) - int(t.Position(len(t.Terms)-1)) - 1
}

func (s *stepper) emit(token Token, step int) {
	if s.position += step; step < 0 || s.position < 0 {
		s.Fail(errBackwards)
	}
	token.Position = uint32(s.position)
	s.Emit(token)
}

func (s *stepper) finish() { s.End = uint32(max(s.position+1+s.trailing, 0)) }

// keep drops the tokens that wanted does not report, which it is asked about in order. The others keep their positions.
func (t *Tokens) keep(wanted func(i int) bool) {
	i := -1
	t.Remove(func([]byte) bool { i++; return !wanted(i) })
}
