package input

import (
	"errors"
	"io"

	"github.com/shardsmith/shardsmith/snapshot"
)

// arraySplitter cuts the elements of a JSON array, or of several that follow one another. A fault
// in the array's own syntax is fatal, since nothing after it can be told from a nested value.
type arraySplitter struct {
	text   *window
	inside bool // of an array, after an element
}

func (s *arraySplitter) next(rec *snapshot.Record) error {
	if err := s.seekElement(); err != nil {
		return err
	}
	w := s.text
	n := valueLength(w.data)
	for ; n < 0; n = valueLength(w.data) {
		if w.more() {
			continue
		}
		if w.err == nil {
			return errorAt(w.place, "the array element is larger than the limit of %d MiB, or lacks a closing brace or quote", w.limit>>20)
		}
		return s.truncated("this element: it is truncated, or lacks a closing brace or quote")
	}
	if n == 0 {
		return errorAt(w.place, "invalid JSON: found %q where an array element should be", w.data[0])
	}
	if w.data[0] != '{' {
		rec.Err = errNotObject
	}
	w.take(rec, n)
	return nil
}

// seekElement passes the brackets or the comma before the next element.
func (s *arraySplitter) seekElement() error {
	const unclosed = "a JSON array: it is truncated, or lacks its closing bracket"
	w := s.text
	for {
		if !w.skipSpace() {
			if s.inside {
				return s.truncated(unclosed)
			}
			return w.err
		}
		c := w.data[0]
		switch {
		case s.inside && c == ']':
			s.inside = false
			w.advance(1, 0)
			continue
		case s.inside && c != ',':
			return errorAt(w.place, "invalid JSON: found %q where a comma or the array's end should be", c)
		case !s.inside && c != '[':
			return errorAt(w.place, "invalid JSON: found %q after the end of the array", c)
		}
		s.inside = true
		if w.advance(1, 0); !w.skipSpace() {
			return s.truncated(unclosed)
		}
		if c == ',' || w.data[0] != ']' {
			return nil
		}
	}
}

func (s *arraySplitter) truncated(where string) error {
	if !errors.Is(s.text.err, io.EOF) {
		return s.text.err
	}
	return errorAt(s.text.place, "the input ends inside %s", where)
}
