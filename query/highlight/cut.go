package highlight

import "github.com/shardsmith/shardsmith/query/highlight/internal/breaks"

// cutter finds the passages of one value, from left to right. Its offsets count UTF-16 units.
type cutter struct {
	*breaks.Text
	// The last passage lies in the sentences from start to end, and itself ends at done.
	start, end, done int
	// read is the end of the last sentence that has been looked at.
	read int
}

// cut returns the passage for a match that starts at an offset beyond the last passage.
func (t *target) cut(c *cutter, at int) (start, end int) {
	switch {
	case *t.Fragments == 0 || t.field.Analyzer == nil:
		return 0, c.Len()
	case t.BoundaryScanner == "word":
		return c.Word(at)
	case *t.FragmentSize == 0:
		return c.sentence(at)
	}
	return c.bounded(at, *t.FragmentSize)
}

func (c *cutter) sentence(at int) (start, end int) {
	start, end = c.Sentence(at)
	if c.read == 0 || c.read > at {
		start = c.StartSeenFrom(at)
	}
	c.read = end
	return start, end
}

// bounded returns the match's sentence and as many after it as fit in size. If that one is too long
// already, it returns the words around the match, with as many before it as fit.
func (c *cutter) bounded(at, size int) (start, end int) {
	next := at + 1
	if start = c.done; next >= c.end {
		c.start, c.end = c.sentence(at)
		for start = c.start; c.end-start < size && c.end < c.Len(); c.end = c.read {
			if _, c.read = c.Sentence(c.end); c.read-start > size {
				break
			}
		}
	}
	if end = c.end; end-start > size {
		if next-size > start {
			wordStart, _ := c.Word(next - size - 1)
			start = max(start, wordStart)
		}
		if reach := max(next, start+size); reach < end {
			_, wordEnd := c.Word(reach)
			end = min(end, wordEnd)
		}
	}
	c.done = end
	return start, end
}
