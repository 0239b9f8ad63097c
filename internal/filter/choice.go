package filter

import (
	"bytes"
	"cmp"
	"fmt"
	"iter"
	"slices"
	"sort"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/shardsmith/shardsmith/internal/automaton"
	"github.com/shardsmith/shardsmith/segment/native"
)

// Choice is a set of terms: an [*automaton.Automaton], [Spans] or [Ranges].
type Choice interface {
	Accepts(term []byte) bool
	// Terms yields a cursor at each chosen term, in order. It calls check now and then.
	Terms(terms *native.Terms, check func()) iter.Seq[*native.Cursor]
	String() string
	// Key returns a text that only choices of the same terms have.
	Key() string
}

// Span is the terms from From on, and below To unless that is nil.
type Span struct{ From, To []byte }

// After returns the term that follows another.
func After(term []byte) []byte { return append(slices.Clip(term), 0) }

// Only returns the span of one term.
func Only(term []byte) Span { return Before(After(term)) }

// Before returns the span of the one term that another, which ends in a zero byte, is [After].
func Before(next []byte) Span {
	n := len(next)
	return Span{next[: n-1 : n-1], next[:n:n]}
}

// startingWith returns the span of the terms that have a prefix.
func startingWith(prefix []byte) Span {
	for n := len(prefix); n > 0; n-- {
		if prefix[n-1] < 0xFF {
			return Span{prefix, append(slices.Clone(prefix[:n-1]), prefix[n-1]+1)}
		}
	}
	return Span{From: prefix}
}

func (s Span) endsAfter(term []byte) bool { return s.To == nil || bytes.Compare(term, s.To) < 0 }

func (s Span) isOneTerm() bool {
	return len(s.To) == len(s.From)+1 && s.To[len(s.From)] == 0 && bytes.HasPrefix(s.To, s.From)
}

// ordinals returns those of the span's terms, which may be none.
func (s Span) ordinals(terms *native.Terms, c *native.Cursor) Interval {
	c.Seek(s.From)
	all := Interval{int64(c.Ordinal()), int64(terms.Len() - 1)}
	if s.To != nil {
		c.Seek(s.To)
		all.Most = int64(c.Ordinal() - 1)
	}
	return all
}

// Spans is spans that ascend, and neither are empty nor overlap.
type Spans []Span

// Join returns the terms of any of the spans, which it takes over.
func Join(spans ...Span) Spans {
	slices.SortFunc(spans, func(a, b Span) int { return bytes.Compare(a.From, b.From) })
	out := spans[:0]
	for _, next := range spans {
		switch last := len(out) - 1; {
		case !next.endsAfter(next.From):
		case last < 0 || !out[last].endsAfter(next.From):
			out = append(out, next)
		case out[last].To != nil && next.endsAfter(out[last].To):
			out[last].To = next.To
		}
	}
	return out
}

// Listed reports whether each span is a single term.
func (s Spans) Listed() bool {
	return !slices.ContainsFunc(s, func(span Span) bool { return !span.isOneTerm() })
}

// Accepts implements [Choice].
func (s Spans) Accepts(term []byte) bool {
	i := sort.Search(len(s), func(i int) bool { return s[i].endsAfter(term) })
	return i < len(s) && bytes.Compare(s[i].From, term) <= 0
}

// Terms implements [Choice].
func (s Spans) Terms(terms *native.Terms, check func()) iter.Seq[*native.Cursor] {
	return func(yield func(*native.Cursor) bool) {
		c := terms.Cursor()
		for _, span := range s {
			for more := c.Seek(span.From); more && span.endsAfter(c.Term()); more = !span.isOneTerm() && c.Next() {
				if c.Ordinal()%1024 == 0 {
					check()
				}
				if !yield(c) {
					return
				}
			}
		}
	}
}

func (s Spans) String() string {
	var parts []string
	for _, span := range s {
		parts = append(parts, span.String())
	}
	return "(" + strings.Join(parts, " ") + ")"
}

func (s Span) String() string {
	if s.isOneTerm() {
		return describeTerm(s.From)
	}
	from, exclusive := bytes.CutSuffix(s.From, []byte{0})
	to, inclusive := bytes.CutSuffix(s.To, []byte{0})
	return map[bool]string{false: "[", true: "{"}[exclusive] + cmp.Or(describeTerm(from), "*") + " TO " +
		cmp.Or(describeTerm(to), "*") + map[bool]string{false: "}", true: "]"}[inclusive]
}

// describeTerm writes a term that is no text in hexadecimal.
func describeTerm(term []byte) string {
	if !utf8.Valid(term) || bytes.ContainsFunc(term, unicode.IsControl) {
		return fmt.Sprintf("[% x]", term)
	}
	return string(term)
}

// Key implements [Choice].
func (s Spans) Key() string {
	key := []byte{'['}
	for _, span := range s {
		key = appendCounted(appendCounted(key, span.From), span.To)
	}
	return string(key)
}

// spansOf returns spans that hold all chosen terms, and whether they hold no others.
func spansOf(c Choice) (spans Spans, exact bool) {
	if a, isAutomaton := c.(*automaton.Automaton); isAutomaton {
		prefix, suffices := a.Start()
		return Spans{startingWith(prefix)}, suffices
	}
	if r, isRanges := c.(Ranges); isRanges {
		return Spans{r.First}, false
	}
	return c.(Spans), true
}
