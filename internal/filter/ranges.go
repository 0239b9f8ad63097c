package filter

import (
	"bytes"
	"fmt"
	"iter"

	"github.com/shardsmith/shardsmith/segment/native"
)

// Ranges is the [Choice] of those terms of a column of ranges whose first and last ends each lie in a span.
type Ranges struct{ First, Last Span }

// Through returns the span of the terms that start with an end up to last, from first on. Either may be nil.
func Through(first, last []byte) Span { return Span{first, startingWith(last).To} }

// Accepts implements [Choice].
func (r Ranges) Accepts(term []byte) bool {
	return r.First.holds(term) && r.Last.holds(term[len(term)/2:])
}

func (s Span) holds(term []byte) bool { return bytes.Compare(s.From, term) <= 0 && s.endsAfter(term) }

// Terms implements [Choice].
func (r Ranges) Terms(terms *native.Terms, check func()) iter.Seq[*native.Cursor] {
	return func(yield func(*native.Cursor) bool) {
		for c := range (Spans{r.First}).Terms(terms, check) {
			if term := c.Term(); r.Last.holds(term[len(term)/2:]) && !yield(c) {
				return
			}
		}
	}
}

func (r Ranges) String() string {
	return fmt.Sprintf("<ranges from [%x TO %x} to [%x TO %x}>", r.First.From, r.First.To, r.Last.From, r.Last.To)
}

// Key implements [Choice].
func (r Ranges) Key() string { return r.String() }
