package window

// The operations take sets of one span. A result may share memory with an operand.

// List returns the documents of a set.
func (s *Scratch) List(a Set) []uint16 {
	if len(a.List) == a.N {
		return a.List
	}
	docs := Make[uint16](s, a.N)
	if a.Bits != nil {
		listBits(docs, a.Words(a.Bits), uint16(a.From))
		return docs
	}
	for i := range docs {
		docs[i] = uint16(int(a.From) + i)
	}
	return docs
}

// Bits returns the documents of a set.
func (s *Scratch) Bits(a Set) *Bits {
	if a.Bits != nil {
		return a.Bits
	}
	b := s.NewBits(a.Span)
	b.AddAll(a)
	return b
}

// AddAll sets the bits of a set's documents.
func (b *Bits) AddAll(a Set) {
	switch words := a.Words(b); {
	case a.Bits != nil:
		orBits(words, words, a.Words(a.Bits))
	case a.IsAll():
		b.AddRange(int(a.From), int(a.To))
	default:
		addList(b, a.List)
	}
}

// AddRange sets the bits of the documents [from, to).
func (b *Bits) AddRange(from, to int) {
	for from < to {
		end := min(from|63+1, to)
		b[from>>6] |= ^uint64(0) >> (64 - (end - from)) << (from & 63)
		from = end
	}
}

// And returns the documents that are in both sets.
func (s *Scratch) And(a, b Set) Set {
	if a.N > b.N {
		a, b = b, a
	}
	switch {
	case a.N == 0 || b.IsAll():
		return a
	case a.Bits != nil && b.Bits != nil:
		both := s.rawBits()
		return Set{Span: a.Span, N: andBits(a.Words(both), a.Words(a.Bits), a.Words(b.Bits)), Bits: both}
	case a.Bits != nil:
		return a.OfList(s.keep(b.List, a.Bits, 0))
	case b.Bits != nil:
		return a.OfList(s.keep(a.List, b.Bits, 0))
	}
	docs, _ := s.Locate(a.List, b.List)
	return a.OfList(docs)
}

// AndNot returns the documents of a that are not in b.
func (s *Scratch) AndNot(a, b Set) Set {
	switch {
	case a.N == 0 || b.N == 0:
		return a
	case b.IsAll():
		return a.Empty()
	case len(a.List) == a.N:
		return a.OfList(s.keep(a.List, s.Bits(b), 1))
	}
	rest := s.rawBits()
	return Set{Span: a.Span, N: andNotBits(a.Words(rest), a.Words(s.Bits(a)), a.Words(s.Bits(b))), Bits: rest}
}

// Or returns the documents that are in either set. To join many, use [Bits.AddAll].
func (s *Scratch) Or(a, b Set) Set {
	if a.N > b.N {
		a, b = b, a
	}
	switch {
	case a.N == 0 || b.IsAll():
		return b
	case a.Bits == nil && b.Bits == nil && a.N+b.N < a.Len()/512:
		return a.OfList(mergeLists(Make[uint16](s, a.N+b.N), a.List, b.List))
	}
	either := s.NewBits(a.Span)
	either.AddAll(a)
	either.AddAll(b)
	return a.OfBits(either)
}

// keep returns those of docs whose bit differs from unwanted.
func (s *Scratch) keep(docs []uint16, b *Bits, unwanted uint64) []uint16 {
	kept := Make[uint16](s, len(docs))
	return kept[:keepList(kept, docs, b, unwanted)]
}

// Locate returns the documents that two ascending lists share, and the index of each in the second.
func (s *Scratch) Locate(a, b []uint16) (docs, indexes []uint16) {
	n := min(len(a), len(b))
	docs, indexes = Make[uint16](s, n), Make[uint16](s, n)
	n = locate(docs, indexes, a, b)
	return docs[:n], indexes[:n]
}
