package scratch

import "strings"

// Strings holds the short texts of many records on the heap, to allocate once for all. Its zero value is ready.
type Strings struct{ block strings.Builder }

// Keep returns a copy of text, which stays valid for good.
func (s *Strings) Keep(text []byte) string {
	if len(text) == 0 {
		return ""
	}
	if s.block.Cap()-s.block.Len() < len(text) {
		size := min(4*s.block.Cap()+64, 16<<10)
		s.block = strings.Builder{}
		s.block.Grow(max(len(text), size))
	}
	s.block.Write(text)
	return s.block.String()[s.block.Len()-len(text):]
}
