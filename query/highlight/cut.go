package highlight

import "github.com/shardsmith/shardsmith/query/highlight/internal/breaks"

// cutter finds the passages of one value, from left to right. Its offsets count UTF-16 units.
type cutter struct {
	*breaks.Text
	// The last passage lies in the sentences from start to end, and itself ends at done.
	start, end, done int
	// These are the boundaries that were found last, or -1. The JDK reads on from there if it can.
	lastSentence, lastWord int
}

// cut returns the passage for a match that starts at an offset beyond the last passage.
func (t *target) cut(c *cutter, at int) (start, end int) {
	switch {
	case *t.Fragments == 0 || t.field.Analyzer == nil || c.Len() == 0:
		return 0, c.Len()
	case t.BoundaryScanner == "word":
		return c.Word(at)
	case *t.FragmentSize == 0:
		return c.sentence(at)
	}
	return c.bounded(at, *t.FragmentSize)
}

func (c *cutter) sentence(at int) (start, end int) {
	if c.lastSentence < 0 || c.lastSentence > at {
		start, c.lastSentence = c.SentenceSeenFrom(at)
	} else {
		start, c.lastSentence = c.Sentence(at)
	}
	return start, c.lastSentence
}

func (c *cutter) wordEnd(at int) int {
	if c.lastWord < 0 || c.lastWord >= at {
		c.lastWord = c.WordEndSeenFrom(at)
	} else {
		_, c.lastWord = c.Word(at)
	}
	return c.lastWord
}

// bounded returns the match's sentence and as many after it as fit in size. If that one is too long
// already, it returns the words around the match, with as many before it as fit.
func (c *cutter) bounded(at, size int) (start, end int) {
	next := at + 1
	if start = c.done; next >= c.end {
		c.start, c.end = c.sentence(at)
		for start = c.start; c.end-start < size && c.end < c.Len(); c.end = c.lastSentence {
			if _, c.lastSentence = c.SentenceSeenFrom(c.end); c.lastSentence-start > size {
				break
			}
		}
	}
	if end = c.end; end-start > size {
		if next-size > start {
			c.lastWord, _ = c.Word(next - size - 1)
			start = max(start, c.lastWord)
		}
		if reach := max(next, start+size); reach < end {
			end = min(end, c.wordEnd(reach))
		}
	}
	c.done = end
	return start, end
}
