package segment

import "github.com/shardsmith/shardsmith/internal/scratch"

func (m *merge) Norms(f *Field, mem *Arena) (Column, error) {
	return m.join(mem, func(src Source) (Column, error) { return src.Norms(f, mem) })
}

func (m *merge) Column(f *Field, mem *Arena) (Column, error) {
	return m.join(mem, func(src Source) (Column, error) { return src.Column(f, mem) })
}

// join reads a column of every part, and returns their kept values as one.
func (m *merge) join(mem *Arena, read func(Source) (Column, error)) (Column, error) {
	columns := make([]Column, len(m.parts))
	values, dense, hasTerms := 0, true, false
	for i, p := range m.parts {
		c, err := read(p.Source)
		if err != nil {
			return Column{}, err
		}
		columns[i] = c
		values += len(c.Values)
		dense = dense && c.Docs == nil && len(c.Values) == p.Docs()
		hasTerms = hasTerms || c.Terms.Len() > 0
	}
	joined := Column{Values: scratch.Make[int64](mem, values)}
	if !dense {
		joined.Docs = scratch.Make[uint32](mem, values)
	}
	starts := make([]int, len(m.parts)+1)
	for i := range m.parts {
		starts[i+1] = starts[i] + m.copyKept(&joined, starts[i], &m.parts[i], &columns[i])
	}
	if values = starts[len(m.parts)]; values == 0 {
		return Column{}, nil
	}
	joined.Values = joined.Values[:values]
	if !dense {
		joined.Docs = unlessDense(joined.Docs[:values], m.Docs())
	}
	if hasTerms {
		joined.Terms = joinTerms(columns, func(i int) []int64 { return joined.Values[starts[i]:starts[i+1]] }, mem)
	}
	return joined, nil
}

// copyKept copies the kept values of a part's column to dst from index at, and returns their number.
func (m *merge) copyKept(dst *Column, at int, p *part, src *Column) int {
	if p.whole {
		if dst.Docs != nil {
			for i := range src.Values {
				dst.Docs[at+i] = uint32(p.newFirst) + src.Doc(i)
			}
		}
		return copy(dst.Values[at:], src.Values)
	}
	n := at
	for i, value := range src.Values {
		if doc, keep := m.newDoc(uint32(p.first) + src.Doc(i)); keep {
			if dst.Docs != nil {
				dst.Docs[n] = doc
			}
			dst.Values[n] = value
			n++
		}
	}
	return n - at
}

// unlessDense returns list, or nil if it names each of docs documents once.
func unlessDense(list []uint32, docs int) []uint32 {
	if len(list) != docs {
		return list
	}
	for i, doc := range list {
		if int(doc) != i {
			return list
		}
	}
	return nil
}

// joinTerms merges the terms that the kept values of each column refer to, and makes those values
// refer to the result.
func joinTerms(columns []Column, kept func(column int) []int64, mem *Arena) Dictionary {
	type list struct {
		ordinals []int64 // first 1 for the terms in use, then their indexes in the result
		at       int
	}
	lists, terms, size := make([]list, len(columns)), 0, 0
	for i := range columns {
		ordinals := scratch.Make[int64](mem, columns[i].Terms.Len())
		for _, value := range kept(i) {
			ordinals[value] = 1
		}
		lists[i] = list{ordinals, -1}
		terms, size = terms+len(ordinals), size+len(columns[i].Terms.Bytes)
	}
	next := func(i int) ([]byte, bool) {
		l := &lists[i]
		for l.at++; l.at < len(l.ordinals); l.at++ {
			if l.ordinals[l.at] == 1 {
				return columns[i].Terms.Term(l.at), true
			}
		}
		return nil, false
	}
	bytes, offsets := scratch.Make[byte](mem, size)[:0], scratch.Make[uint64](mem, terms+1)[:1]
	for order, same := newTournament(len(lists), next), false; !order.done(); {
		i, term := order.list(), order.term()
		if !same {
			bytes = append(bytes, term...)
			offsets = append(offsets, uint64(len(bytes)))
		}
		lists[i].ordinals[lists[i].at] = int64(len(offsets) - 2)
		following, ok := next(i)
		same = order.advance(term, following, ok)
	}
	for i, l := range lists {
		values := kept(i)
		for j, value := range values {
			values[j] = l.ordinals[value]
		}
	}
	return Dictionary{bytes, offsets}
}
