// Package sieve answers: which parts of a source do includes and excludes keep?
package sieve

import (
	"unsafe"

	"github.com/shardsmith/shardsmith/internal/java"
	"github.com/shardsmith/shardsmith/internal/jsonscan"
)

// Checker raises an error if the work is to end.
type Checker interface{ CheckContext() }

// Copy returns the chosen parts of an object that lies at a path, as they are written.
func (f *Filter) Copy(tape *jsonscan.Tape, at int, path string, checker Checker) []byte {
	s := Sieve{Filter: f, checker: checker, tape: tape, path: append(make([]byte, 0, 64), path...), out: make([]byte, 0, 128)}
	if path == "" {
		s.object(at, f.includes.empty())
	} else if !s.value(at, 0, f.includes.empty()) {
		return []byte("{}")
	}
	return s.out
}

// Sieve is the memory for filtering one source after another. Its zero value is ready.
type Sieve struct {
	*Filter
	checker   Checker // or nil
	tape      *jsonscan.Tape
	path, out []byte

	respells, reorders bool
	members            []member // of the objects that are open
	spare              []byte
}

func view(b []byte) string { return unsafe.String(unsafe.SliceData(b), len(b)) }

// value writes the member at the present path, and reports whether it is to be kept. What lies before
// the offset from in that path has been judged, and included says whether it was chosen.
func (s *Sieve) value(at, from int, included bool) bool {
	path := view(s.path)
	if s.excludes.cover(path, from) {
		return false
	}
	included = included || s.includes.cover(path, from)
	if included && (!s.tape.Kind(at).IsContainer() || !s.excludes.reach(path)) {
		s.whole(at)
		return true
	}
	if !s.tape.Kind(at).IsContainer() || !included && !s.includes.reach(path) {
		return false
	}
	return s.container(at, included) || included
}

// container writes what is chosen of an object or an array, and reports whether there is anything.
func (s *Sieve) container(at int, included bool) bool {
	if s.tape.Kind(at) == jsonscan.Array {
		return s.list(at, '[', ']', func(element int) bool {
			if s.tape.Kind(element).IsContainer() {
				return s.container(element, included)
			}
			s.whole(element)
			return included
		})
	}
	s.path = append(s.path, '.')
	kept := s.object(at, included)
	s.path = s.path[:len(s.path)-1]
	return kept
}

func (s *Sieve) object(at int, included bool) bool {
	from := len(s.path)
	defer s.hashOrder(len(s.members))
	return s.list(at, '{', '}', func(i int) bool {
		if s.checker != nil {
			s.checker.CheckContext()
		}
		start := len(s.out)
		if s.path = append(s.path, s.tape.Key(i)...); s.respells {
			s.out = append(appendString(s.out, s.path[from:]), ':')
		} else {
			key, _, _ := s.tape.Written(i)
			s.out = append(append(append(s.out, '"'), key...), '"', ':')
		}
		kept := s.value(i, from, included)
		if kept && s.reorders {
			s.members = append(s.members, member{java.HashKey(view(s.path[from:])), start, len(s.out)})
		}
		s.path = s.path[:from]
		return kept
	})
}

// list writes the parts of a container with write, and takes back those that it does not keep.
func (s *Sieve) list(at int, opener, closer byte, write func(int) bool) (some bool) {
	s.out = append(s.out, opener)
	for part := at + 1; part < s.tape.Next(at); part = s.tape.Next(part) {
		start := len(s.out)
		if some {
			s.out = append(s.out, ',')
		}
		if write(part) {
			some = true
		} else {
			s.out = s.out[:start]
		}
	}
	s.out = append(s.out, closer)
	return some
}

// whole writes all of a value.
func (s *Sieve) whole(at int) {
	if s.respells {
		s.respell(at)
	} else {
		s.out = s.tape.Append(s.out, at)
	}
}
