package window

import (
	"math/rand/v2"
	"slices"
	"testing"

	"pgregory.net/rapid"
)

func drawSpan(t *rapid.T) Span {
	if rapid.Bool().Draw(t, "whole") {
		return SpanOf(0, Size)
	}
	from := 64 * rapid.Int32Range(0, Size/64-1).Draw(t, "from")
	return Span{From: from, To: rapid.Int32Range(from+1, Size).Draw(t, "to")}
}

// drawSet returns a set in any form, and its documents.
func drawSet(t *rapid.T, span Span) (Set, []uint16) {
	r := rand.New(rand.NewPCG(rapid.Uint64().Draw(t, "seed"), 0))
	density := rapid.SampledFrom([]float64{0, 0.0001, 0.001, 0.01, 0.03, 0.3, 0.9, 1}).Draw(t, "density")
	b := new(Bits)
	for i := range b {
		b[i] = r.Uint64()
	}
	clear(span.Words(b))
	docs := []uint16{}
	for doc := span.From; doc < span.To; doc++ {
		if r.Float64() < density || density > 0 && doc == Size-1 && r.IntN(2) == 0 {
			docs = append(docs, uint16(doc))
			b.Add(uint16(doc))
		}
	}
	switch form := rapid.IntRange(0, 2).Draw(t, "form"); {
	case form == 0:
		return span.OfBits(b), docs
	case form == 1 && density == 1:
		return span.All(), docs
	}
	padded := append(slices.Clone(docs), make([]uint16, 64)...)
	for i := range padded[len(docs):] {
		padded[len(docs)+i] = uint16(r.Uint32())
	}
	return span.OfList(padded[:len(docs)]), docs
}

func TestOperationsEqualPlainOnes(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		var mem Scratch
		span := drawSpan(t)
		a, inA := drawSet(t, span)
		b, inB := drawSet(t, span)
		c, inC := drawSet(t, span)
		var member [Size]byte
		for i, docs := range [][]uint16{inA, inB, inC} {
			for _, doc := range docs {
				member[doc] |= 1 << i
			}
		}
		check := func(name string, got Set, wanted func(member byte) bool) {
			var want []uint16
			for doc := got.From; doc < got.To; doc++ {
				if wanted(member[doc]) {
					want = append(want, uint16(doc))
				}
			}
			if got.N != len(want) || !slices.Equal(mem.List(got), want) || !slices.Equal(mem.List(got.OfBits(mem.Bits(got))), want) {
				t.Fatalf("%s has %d documents, and differs from the %d wanted", name, got.N, len(want))
			}
			if got.Has(uint16(got.From)) != wanted(member[got.From]) {
				t.Fatalf("%s is wrong about its first document", name)
			}
		}
		check("and", mem.And(a, b), func(m byte) bool { return m&3 == 3 })
		check("and not", mem.AndNot(a, b), func(m byte) bool { return m&3 == 1 })
		check("or", mem.Or(a, b), func(m byte) bool { return m&3 != 0 })
		check("union", mem.Union(span, 4, func(i int) Set { return []Set{a, b, a, c}[i] }), func(m byte) bool { return m != 0 })
		check("part", a.Part(Span{From: span.From + int32(span.Len()/2)&^63, To: span.To}), func(m byte) bool { return m&1 != 0 })

		n := rapid.IntRange(0, len(inA)+1).Draw(t, "first")
		if got := mem.List(mem.First(a, n)); !slices.Equal(got, inA[:min(n, len(inA))]) {
			t.Fatalf("the first %d of %d documents differ", n, len(inA))
		}

		docs, indexes := mem.Locate(mem.List(a), mem.List(b))
		check("locate", span.OfList(docs), func(m byte) bool { return m&3 == 3 })
		for i, doc := range docs {
			if inB[indexes[i]] != doc {
				t.Fatalf("document %d is not at index %d", doc, indexes[i])
			}
		}
	})
}

func TestScratchKeepsWhatLiesBelowAMark(t *testing.T) {
	var mem Scratch
	kept := Zeroes[int](&mem, 100)
	for _, n := range []int{10, 1 << 20, 1000, 1 << 21} {
		mark := mem.Mark()
		for numbers := Make[int](&mem, n); len(numbers) > 0; numbers = numbers[1:] {
			numbers[0] = 1
		}
		mem.Release(mark)
	}
	if slices.Max(kept) != 0 {
		t.Error("memory was handed out twice")
	}
	if allocs := testing.AllocsPerRun(3, func() { defer mem.Release(mem.Mark()); Make[int](&mem, 1<<21) }); allocs > 0 {
		t.Errorf("released memory is not used again: %v allocations", allocs)
	}
}
