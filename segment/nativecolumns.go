package segment

import "github.com/shardsmith/shardsmith/internal/scratch"

// A block of norms or of a column is empty, or holds:
//
//	a count of terms, and each as bytes
//	a count of values, and whether their documents are listed
//	for each value: its document's distance from the one before, if listed;
//	                its zigzag difference from the value before
const columnPiece = 64 << 10 // bytes that are encoded between writes

func writeColumn(w *blockWriter, c *Column) blockRef {
	var e encoder
	if len(c.Values) == 0 {
		return w.finish(&e)
	}
	e.int(c.Terms.Len())
	for i := range c.Terms.Len() {
		if e.bytes(c.Terms.Term(i)); len(e) > columnPiece {
			w.drain(&e)
		}
	}
	e.int(len(c.Values))
	e.bool(c.Docs != nil)
	lastDoc, lastValue := uint32(0), int64(0)
	for i, value := range c.Values {
		if c.Docs != nil {
			e.int(int(c.Docs[i] - lastDoc))
			lastDoc = c.Docs[i]
		}
		if e.signed(value - lastValue); len(e) > columnPiece {
			w.drain(&e)
		}
		lastValue = value
	}
	return w.finish(&e)
}

func (s *nativeSegment) Norms(f *Field, mem *Arena) (Column, error) {
	return s.column(s.byID[f.ID].norms, "the norms of "+f.Name, mem)
}

func (s *nativeSegment) Column(f *Field, mem *Arena) (Column, error) {
	return s.column(s.byID[f.ID].column, "the column of "+f.Name, mem)
}

func (s *nativeSegment) column(ref blockRef, name string, mem *Arena) (Column, error) {
	d := s.block(ref)
	if len(d.rest) == 0 && !d.bad {
		return Column{}, nil
	}
	c := Column{Terms: d.dictionary(mem)}
	c.Values = scratch.Make[int64](mem, d.count())
	if d.bool() {
		c.Docs = scratch.Make[uint32](mem, len(c.Values))
	} else if len(c.Values) != s.docs {
		d.fail()
	}
	doc, value := 0, int64(0)
	for i := range c.Values {
		if c.Docs != nil {
			doc += d.upTo(s.docs - 1 - doc)
			c.Docs[i] = uint32(doc)
		}
		value += d.signed()
		if c.Values[i] = value; c.Terms.Len() > 0 && uint64(value) >= uint64(c.Terms.Len()) {
			d.fail()
		}
	}
	if d.bad {
		return Column{}, s.corrupt(name)
	}
	return c, nil
}

func (d *decoder) dictionary(mem *Arena) Dictionary {
	terms := d.count()
	if terms == 0 {
		return Dictionary{}
	}
	offsets, ahead := scratch.Make[uint64](mem, terms+1), *d
	for i := range terms {
		offsets[i+1] = offsets[i] + uint64(len(ahead.bytes()))
	}
	bytes := scratch.Make[byte](mem, int(offsets[terms]))
	for _, offset := range offsets[:terms] {
		copy(bytes[offset:], d.bytes())
	}
	return Dictionary{bytes, offsets}
}
