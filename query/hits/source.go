package hits

import (
	"context"
	"slices"
	"strings"
	"unsafe"

	"github.com/shardsmith/shardsmith/internal/fault"
	"github.com/shardsmith/shardsmith/internal/jsonscan"
	"github.com/shardsmith/shardsmith/internal/names"
)

func (f *SourceFilter) filters() bool { return len(f.Includes)+len(f.Excludes) > 0 }

// Apply returns the chosen parts of a whole source, which may be that very slice, or nil if there is to be none.
func (f *SourceFilter) Apply(ctx context.Context, source []byte) (chosen []byte, err error) {
	switch {
	case f.Disabled || source == nil:
		return nil, nil
	case !f.filters():
		return source, nil
	}
	defer fault.Catch(&err)
	r := records.Get().(*record)
	defer records.Put(r)
	fault.Check(r.tape.Scan(source))
	s := sieve{SourceFilter: f, shard: contextChecker{ctx}, tape: &r.tape, path: make([]byte, 0, 64), out: make([]byte, 0, 128)}
	s.object(jsonscan.Root, len(f.Includes) == 0)
	return s.out, nil
}

type contextChecker struct{ context.Context }

func (c contextChecker) CheckContext() {
	if c.Err() != nil {
		fault.Raise(context.Cause(c))
	}
}

// apply returns the chosen parts of a document's source. Numbers keep their digits.
func (f *SourceFilter) apply(d *document) []byte {
	if d.scope == "" && !f.filters() {
		return slices.Clone(d.load().source)
	}
	tape, at := d.object()
	if tape == nil {
		return nil
	}
	s := sieve{SourceFilter: f, shard: d.seg.Shard, tape: tape, path: append(make([]byte, 0, 64), d.scope...), out: make([]byte, 0, 128)}
	included := len(f.Includes) == 0
	if d.scope == "" {
		s.object(at, included)
	} else if !s.value(at, 0, included) {
		return []byte("{}")
	}
	return s.out
}

// sieve copies the chosen parts of one source.
type sieve struct {
	*SourceFilter
	shard     interface{ CheckContext() }
	tape      *jsonscan.Tape
	path, out []byte
}

// value writes the member at the present path, and reports whether it is to be kept. What lies before
// the offset from in that path has been judged, and included says whether it was chosen.
func (s *sieve) value(at, from int, included bool) bool {
	path := unsafe.String(unsafe.SliceData(s.path), len(s.path))
	if covers(s.Excludes, path, from) {
		return false
	}
	included = included || covers(s.Includes, path, from)
	if included && (!s.tape.Kind(at).IsContainer() || !reaches(s.Excludes, path)) {
		s.out = appendJSON(s.out, s.tape, at)
		return true
	}
	if !s.tape.Kind(at).IsContainer() || !included && !reaches(s.Includes, path) {
		return false
	}
	return s.container(at, included) || included
}

// container writes what is chosen of an object or an array, and reports whether there is anything.
func (s *sieve) container(at int, included bool) bool {
	if s.tape.Kind(at) == jsonscan.Array {
		return s.list(at, '[', ']', func(element int) bool {
			if s.tape.Kind(element).IsContainer() {
				return s.container(element, included)
			}
			s.out = appendJSON(s.out, s.tape, element)
			return included
		})
	}
	s.path = append(s.path, '.')
	kept := s.object(at, included)
	s.path = s.path[:len(s.path)-1]
	return kept
}

func (s *sieve) object(at int, included bool) bool {
	from := len(s.path)
	return s.list(at, '{', '}', func(member int) bool {
		s.shard.CheckContext()
		key, _, _ := s.tape.Written(member)
		s.path = append(s.path, s.tape.Key(member)...)
		s.out = append(append(append(s.out, '"'), key...), '"', ':')
		kept := s.value(member, from, included)
		s.path = s.path[:from]
		return kept
	})
}

// list writes the parts of a container with write, and takes back those that it does not keep.
func (s *sieve) list(at int, opener, closer byte, write func(int) bool) (some bool) {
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

// covers reports whether a pattern fits a path, or the path up to one of its dots from an offset on.
func covers(patterns []string, path string, from int) bool {
	for end := from; end <= len(path) && len(patterns) > 0; end++ {
		if end == len(path) || path[end] == '.' {
			for _, pattern := range patterns {
				if names.Fits(pattern, path[:end]) {
					return true
				}
			}
		}
	}
	return false
}

// reaches reports whether a pattern may fit a path below this one.
func reaches(patterns []string, path string) bool {
	return slices.ContainsFunc(patterns, func(pattern string) bool {
		head, _, wild := strings.Cut(pattern, "*")
		rest, longer := strings.CutPrefix(head, path)
		return longer && strings.HasPrefix(rest, ".") || wild && strings.HasPrefix(path, head)
	})
}

func appendJSON(dst []byte, tape *jsonscan.Tape, at int) []byte {
	if tape.Kind(at) != jsonscan.String {
		return append(dst, tape.Text(at)...)
	}
	_, text, _ := tape.Written(at)
	return append(append(append(dst, '"'), text...), '"')
}
