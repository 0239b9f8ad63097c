package window

import (
	"math/bits"
	"sync"
)

// The operations take sets of one span. A result may share memory with an operand.

// List returns the documents of a set.
func (s *Scratch) List(a Set) []uint16 {
	if len(a.List()) == a.N {
		return a.List()
	}
	if a.IsAll() {
		return Offsets(int(a.From), int(a.To))
	}
	docs := Make[uint16](s, a.N)
	listBits(docs, a.Words(a.Bits()), uint16(a.From))
	return docs
}

// First returns the first n documents of a set, or all if it has no more.
func (s *Scratch) First(a Set, n int) Set {
	if a.N <= n {
		return a
	}
	part := a
	if b := a.Bits(); b != nil {
		for part.To, part.N = a.From, 0; part.N < n; part.To += 64 {
			part.N += bits.OnesCount64(b[part.To>>6])
		}
		part.To = min(part.To, a.To)
	}
	return a.OfList(s.List(part)[:n])
}

var offsets [Size + slack*4]uint16

var fillOffsets = sync.OnceFunc(func() {
	for i := range offsets {
		offsets[i] = uint16(i)
	}
})

// Offsets returns the numbers [from, to). They are read-only.
func Offsets(from, to int) []uint16 {
	fillOffsets()
	return offsets[from:to]
}

// Bits returns the documents of a set.
func (s *Scratch) Bits(a Set) *Bits {
	if a.Bits() != nil {
		return a.Bits()
	}
	b := s.NewBits(a.Span)
	b.AddAll(a)
	return b
}

// AddAll sets the bits of a set's documents.
func (b *Bits) AddAll(a Set) {
	switch words := a.Words(b); {
	case a.Bits() != nil:
		orBits(words, words, a.Words(a.Bits()))
	case a.IsAll():
		b.AddRange(int(a.From), int(a.To))
	default:
		addList(b, a.List())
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
	case a.Bits() != nil && b.Bits() != nil:
		both := s.rawBits()
		return a.OfCounted(both, andBits(a.Words(both), a.Words(a.Bits()), a.Words(b.Bits())))
	case a.Bits() != nil:
		return a.OfList(s.keep(b.List(), a.Bits(), 0))
	case b.Bits() != nil:
		return a.OfList(s.keep(a.List(), b.Bits(), 0))
	}
	docs, _ := s.Locate(a.List(), b.List())
	return a.OfList(docs)
}

// AndNot returns the documents of a that are not in b.
func (s *Scratch) AndNot(a, b Set) Set {
	switch {
	case a.N == 0 || b.N == 0:
		return a
	case b.IsAll():
		return a.Empty()
	case a.List() != nil && b.List() != nil:
		_, shared := s.Locate(b.List(), a.List())
		return a.OfList(s.without(a.List(), shared))
	case a.List() != nil:
		return a.OfList(s.keep(a.List(), s.Bits(b), 1))
	}
	rest := s.rawBits()
	return a.OfCounted(rest, andNotBits(a.Words(rest), a.Words(s.Bits(a)), a.Words(s.Bits(b))))
}

// Or returns the documents that are in either set. To join many, use [Scratch.Union].
func (s *Scratch) Or(a, b Set) Set {
	if a.N > b.N {
		a, b = b, a
	}
	switch {
	case a.N == 0 || b.IsAll():
		return b
	case a.Bits() == nil && b.Bits() == nil && (a.N+b.N < a.Len()/512 || a.N*lopsided < b.N && b.N < a.Len()/16):
		return a.OfList(mergeLists(Make[uint16](s, a.N+b.N), a.List(), b.List()))
	}
	either := s.NewBits(a.Span)
	either.AddAll(a)
	either.AddAll(b)
	return a.OfBits(either)
}

// Union returns the documents that are in any of n sets of a span.
func (s *Scratch) Union(span Span, n int, set func(i int) Set) Set {
	all := span.Empty()
	for i := range n {
		next := set(i)
		if i == n-1 || all.N == 0 || next.N == 0 || all.N+next.N < span.Len()/512 {
			all = s.Or(all, next)
			continue
		}
		b := s.NewBits(span)
		b.AddAll(all)
		b.AddAll(next)
		for mark := s.Mark(); i < n-1; s.Release(mark) {
			i++
			b.AddAll(set(i))
		}
		return span.OfBits(b)
	}
	return all
}

// without returns docs but for those at some ascending indexes.
func (s *Scratch) without(docs, indexes []uint16) []uint16 {
	rest, from := Make[uint16](s, len(docs))[:0], 0
	for _, index := range indexes {
		rest, from = append(rest, docs[from:index]...), int(index)+1
	}
	return append(rest, docs[from:]...)
}

// keep returns those of docs whose bit differs from unwanted.
func (s *Scratch) keep(docs []uint16, b *Bits, unwanted uint64) []uint16 {
	kept := Make[uint16](s, len(docs))
	return kept[:keepList(kept, kept, docs, docs, b, unwanted)]
}

// Keep returns those of docs that are in b, and the tag that goes with each.
func (s *Scratch) Keep(docs, tags []uint16, b *Bits) (keptDocs, keptTags []uint16) {
	keptDocs, keptTags = Make[uint16](s, len(docs)), Make[uint16](s, len(docs))
	n := keepList(keptDocs, keptTags, docs, tags, b, 0)
	return keptDocs[:n], keptTags[:n]
}

// Locate returns the documents that two ascending lists share, and the index of each in the second.
func (s *Scratch) Locate(a, b []uint16) (docs, indexes []uint16) {
	n := min(len(a), len(b))
	if n == 0 {
		return nil, nil
	}
	both := Make[uint16](s, 2*n+slack*4)
	docs, indexes = both[:n], both[n+slack*4:]
	n = locate(docs, indexes, a, b)
	return docs[:n], indexes[:n]
}
