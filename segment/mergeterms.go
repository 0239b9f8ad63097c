package segment

// wideMerge is the number of parts above which their streams no longer stay in the cache.
const wideMerge = 48

func (m *merge) Terms(f *Field, from, to []byte) TermCursor {
	c := &mergeCursor{merge: m, detail: f.Postings, cursors: make([]partCursor, len(m.parts))}
	c.order = newTournament(len(m.parts), func(i int) ([]byte, bool) {
		part, cursor := &m.parts[i], &c.cursors[i]
		cursor.TermCursor = part.Terms(f, from, to)
		if run, ok := cursor.TermCursor.(*runCursor); ok {
			if len(m.parts) > wideMerge {
				run.gather()
			}
			if part.whole {
				run.base, cursor.renumbers = uint32(part.newFirst), true
			}
		}
		return c.nextOf(i)
	})
	return c
}

type mergeCursor struct {
	*merge
	detail  Detail
	cursors []partCursor
	order   tournament
	term    []byte
	unread  bool // the tournament's winner is at term
	err     error
}

type partCursor struct {
	TermCursor
	renumbers bool // it gives the merge's document numbers itself
}

// nextOf moves the cursor of part i.
func (c *mergeCursor) nextOf(i int) ([]byte, bool) {
	if c.cursors[i].Next() {
		return c.cursors[i].Term(), true
	}
	if c.err == nil {
		c.err = c.cursors[i].Err()
	}
	return nil, false
}

// leavePart moves the winning part past the current term.
func (c *mergeCursor) leavePart() {
	next, ok := c.nextOf(c.order.list())
	c.unread = c.order.advance(c.term, next, ok)
}

func (c *mergeCursor) Next() bool {
	for c.unread {
		c.leavePart()
	}
	if c.order.done() || c.err != nil {
		return false
	}
	c.term, c.unread = append(c.term[:0], c.order.term()...), true
	return true
}

func (c *mergeCursor) Term() []byte { return c.term }
func (c *mergeCursor) Err() error   { return c.err }

func (c *mergeCursor) Read(p *Postings) bool {
	for enough := len(p.Docs) + readBatch/2; c.unread && len(p.Docs) < enough; {
		i := c.order.list()
		docs, positions, offsets := len(p.Docs), len(p.Positions), len(p.Offsets)
		more := c.cursors[i].Read(p)
		if !c.cursors[i].renumbers {
			if len(p.Offsets) > offsets && !c.parts[i].whole {
				c.dropOffsets(p, &c.parts[i], docs, offsets)
			}
			c.renumber(p, &c.parts[i], docs, positions)
		}
		if !more {
			c.leavePart()
		}
	}
	return c.unread
}

// dropOffsets removes those of dropped documents from the end of p, which a part has appended.
func (c *mergeCursor) dropOffsets(p *Postings, part *part, start, startOffset int) {
	docs := p.Docs[start:]
	kept, rest := p.Offsets[:startOffset], p.Offsets[startOffset:]
	for i, freq := range p.Freqs[len(p.Freqs)-len(docs):] {
		if _, keep := c.newDoc(uint32(part.first) + docs[i]); keep {
			kept = append(kept, rest[:freq]...)
		}
		rest = rest[freq:]
	}
	p.Offsets = kept
}

// renumber maps the end of p, which a part has appended, and closes the gaps that dropped
// documents leave.
func (c *mergeCursor) renumber(p *Postings, part *part, start, startPosition int) {
	docs, first, kept := p.Docs[start:], uint32(part.first), 0
	if part.whole {
		for i := range docs {
			docs[i] += uint32(part.newFirst)
		}
		return
	}
	if c.detail == Docs {
		for _, doc := range docs {
			var keep bool
			if docs[kept], keep = c.newDoc(first + doc); keep {
				kept++
			}
		}
		p.Docs = p.Docs[:start+kept]
		return
	}
	freqs, positions := p.Freqs[len(p.Freqs)-len(docs):], p.Positions[startPosition:]
	moved, from, to := 0, 0, 0 // positions[from:to] are kept, and belong at moved
	for i, doc := range docs {
		var keep bool
		freq := freqs[i]
		if docs[kept], keep = c.newDoc(first + doc); keep {
			freqs[kept] = freq
			kept++
		} else if c.detail == Positions {
			moved += copy(positions[moved:], positions[from:to])
			from = to + int(freq)
		}
		to += int(freq)
	}
	p.Docs, p.Freqs = p.Docs[:start+kept], p.Freqs[:len(p.Freqs)-len(docs)+kept]
	if from > 0 {
		p.Positions = p.Positions[:startPosition+moved+copy(positions[moved:], positions[from:])]
	}
}
