package native

import (
	"bytes"
	"fmt"
	"math/rand/v2"
	"testing"

	"github.com/shardsmith/shardsmith/internal/window"
	"github.com/shardsmith/shardsmith/segment"
)

func BenchmarkWriteAndOpen(b *testing.B) {
	for _, docs := range []int{10, 100_000} {
		b.Run(fmt.Sprint(docs), func(b *testing.B) {
			src := mixedSource(b, docs)
			var file bytes.Buffer
			b.ReportAllocs()
			for b.Loop() {
				file.Reset()
				if err := Write(b.Context(), &file, src, Options{}); err != nil {
					b.Fatal(err)
				}
				if _, err := Open("", file.Bytes()); err != nil {
					b.Fatal(err)
				}
			}
		})
	}
}

func BenchmarkGuard(b *testing.B) {
	s := reopen(b, mixedSource(b, 1))
	for b.Loop() {
		s.Guard(func() {})
	}
}

func BenchmarkTerms(b *testing.B) {
	rng, words := rand.New(rand.NewPCG(1, 1)), make([][]byte, 500_000)
	terms := reopen(b, build(b, segment.Schema{{Field: keywordField}}, len(words), func(doc int, v *segment.Values) {
		for range 4 + rng.IntN(8) {
			words[doc] = append(words[doc], byte('a'+rng.IntN(1+rng.IntN(26))))
		}
		v.Term(keywordField, words[doc])
	})).Field("k").Terms()
	b.Run("Find", func(b *testing.B) {
		for i := 0; b.Loop(); i++ {
			terms.Find(words[i%2048])
		}
	})
	b.Run("Next", func(b *testing.B) {
		for c := terms.Cursor(); b.Loop(); {
			_ = c.Next() || c.SeekOrdinal(0)
		}
	})
	b.Run("Seek", func(b *testing.B) {
		var target []byte
		for c := terms.Cursor(); b.Loop(); {
			target = append(append(target[:0], c.Term()[:min(len(c.Term()), 4)]...), 'z'+1)
			_ = c.Seek(target) || c.SeekOrdinal(0)
		}
	})
}

func BenchmarkColumn(b *testing.B) {
	for _, shape := range []struct {
		name               string
		width, least, most int // the last two count a document's values
	}{{"narrow", 12, 1, 1}, {"wide", 63, 1, 1}, {"sparse", 12, 0, 1}, {"several", 12, 0, 3}} {
		rng, byDoc := rand.New(rand.NewPCG(1, 1)), make([][]int64, window.Size)
		for doc := range byDoc {
			value := rng.Int64() >> (63 - shape.width)
			for i := range shape.least + rng.IntN(shape.most-shape.least+1) {
				byDoc[doc] = append(byDoc[doc], value+int64(i))
			}
		}
		c := reopen(b, sourceOf(numberField, byDoc)).Field("n").Values()
		for _, every := range []int{1, 2, 20, 500} {
			var mem window.Scratch
			span, bits := window.SpanOf(0, window.Size), new(window.Bits)
			for doc := range window.Size {
				if rng.IntN(every) == 0 {
					bits.Add(uint16(doc))
				}
			}
			in := span.OfBits(bits)
			if every > 32 {
				in = span.OfList(mem.List(in))
			}
			run := func(name string, work func()) {
				b.Run(fmt.Sprintf("%s/%s/every %d", name, shape.name, every), func(b *testing.B) {
					for mark := mem.Mark(); b.Loop(); mem.Release(mark) {
						work()
					}
					b.ReportMetric(float64(b.Elapsed())/float64(b.N*in.N), "ns/doc")
				})
			}
			run("Read", func() { c.Read(in, &mem) })
			run("Between", func() { c.Between(100, 1<<(shape.width-1), in, &mem) })
		}
	}
}
