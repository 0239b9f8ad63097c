package segment

import (
	"bytes"
	"math"
	"sort"
)

// A field's terms lie in blocks of about termBlockSize bytes:
//
//	term index  for each term block: its first term, its weight (see [Split]), the block
//	term block  for each term: the sorted term, a count of postings blocks and each of them,
//	            then as bytes the last of its postings
//	postings    a count; each document's distance from the one before, the first's from 0;
//	            then each frequency and each position, if the field records them
const (
	termBlockSize  = 2048
	inlinePostings = 256 // bytes
)

func writeTerms(w *blockWriter, terms TermCursor) (blockRef, error) {
	var (
		index, block, encoded encoder
		p                     Postings
		refs                  []blockRef
		previous              []byte
		weight                int
	)
	finishBlock := func() {
		index.int(weight)
		index.ref(w.finish(&block))
		previous, weight = previous[:0], 0
	}
	for terms.Next() {
		refs, encoded = refs[:0], encoded[:0]
		for more := true; more; {
			for p.Reset(); more && len(p.Docs) < readBatch/2; {
				more = terms.Read(&p)
			}
			weight += max(len(p.Docs), len(p.Positions))
			if encoded.postings(&p); more || len(encoded) > inlinePostings {
				refs = append(refs, w.finish(&encoded))
			}
		}
		if len(refs) == 0 && len(p.Docs) == 0 {
			continue
		}
		if len(block) == 0 {
			index.bytes(terms.Term())
		}
		block.sortedTerm(previous, terms.Term())
		block.int(len(refs))
		for _, ref := range refs {
			block.ref(ref)
		}
		block.bytes(encoded)
		previous, weight = append(previous[:0], terms.Term()...), weight+termWeight
		if len(block) >= termBlockSize {
			finishBlock()
		}
	}
	if len(block) > 0 {
		finishBlock()
	}
	return w.finish(&index), terms.Err()
}

func (e *encoder) postings(p *Postings) {
	e.int(len(p.Docs))
	last := uint32(0)
	for _, doc := range p.Docs {
		e.int(int(doc - last))
		last = doc
	}
	for _, numbers := range [...][]uint32{p.Freqs, p.Positions} {
		for _, n := range numbers {
			e.int(int(n))
		}
	}
}

// postings appends to p the postings of a segment of docs documents.
func (d *decoder) postings(p *Postings, detail Detail, docs int) {
	count, doc, positions := d.count(), 0, 0
	for range count {
		doc += d.upTo(docs - 1 - doc)
		p.Docs = append(p.Docs, uint32(doc))
	}
	for i := 0; i < count && detail >= Freqs; i++ {
		freq := d.upTo(math.MaxInt32)
		p.Freqs, positions = append(p.Freqs, uint32(freq)), positions+freq
	}
	for i := 0; i < positions && detail >= Positions && !d.bad; i++ {
		p.Positions = append(p.Positions, uint32(d.upTo(maxPosition)))
	}
}

type termBlock struct {
	first  []byte
	weight int
	ref    blockRef
}

func (s *nativeSegment) termBlocks(f *Field) (blocks []termBlock, ok bool) {
	d := s.block(s.byID[f.ID].termIndex)
	for len(d.rest) > 0 {
		blocks = append(blocks, termBlock{d.bytes(), d.int(), d.ref()})
	}
	return blocks, !d.bad
}

func (s *nativeSegment) Sample(f *Field, first, step int) (terms [][]byte) {
	blocks, _ := s.termBlocks(f) // reading the terms reports any damage
	count := 0
	for _, block := range blocks {
		for count += block.weight; first < count; first += step {
			terms = append(terms, block.first)
		}
	}
	return terms
}

func (s *nativeSegment) Terms(f *Field, from, to []byte) TermCursor {
	blocks, ok := s.termBlocks(f)
	after := sort.Search(len(blocks), func(i int) bool { return bytes.Compare(blocks[i].first, from) > 0 })
	c := &nativeCursor{segment: s, field: f, from: from, to: to, blocks: blocks[max(after-1, 0):]}
	c.block.bad = !ok
	return c
}

type nativeCursor struct {
	segment  *nativeSegment
	field    *Field
	from, to []byte
	blocks   []termBlock // not yet opened
	block    decoder

	term   []byte
	refs   []blockRef // the term's postings blocks
	read   int        // of refs
	inline []byte
}

func (c *nativeCursor) Next() bool {
	for d := &c.block; !d.bad; {
		if len(d.rest) == 0 {
			if len(c.blocks) == 0 {
				return false
			}
			*d, c.blocks = c.segment.block(c.blocks[0].ref), c.blocks[1:]
		}
		c.term, c.refs, c.read = d.sortedTerm(c.term), c.refs[:0], 0
		for range d.count() {
			c.refs = append(c.refs, d.ref())
		}
		if c.inline = d.bytes(); !d.bad && bytes.Compare(c.term, c.from) >= 0 {
			return c.to == nil || bytes.Compare(c.term, c.to) < 0
		}
	}
	return false
}

func (c *nativeCursor) Term() []byte { return c.term }

func (c *nativeCursor) Read(p *Postings) bool {
	var d decoder
	switch {
	case c.read < len(c.refs):
		d = c.segment.block(c.refs[c.read])
		c.read++
	case len(c.inline) > 0:
		d.rest, c.inline = c.inline, nil
	default:
		return false
	}
	before := *p
	if d.postings(p, c.segment.byID[c.field.ID].detail, c.segment.docs); d.bad {
		*p = before
		c.block.fail()
		return false
	}
	return c.read < len(c.refs) || len(c.inline) > 0
}

func (c *nativeCursor) Err() error {
	if c.block.bad {
		return c.segment.corrupt("the postings of " + c.field.Name)
	}
	return nil
}
