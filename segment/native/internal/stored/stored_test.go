package stored

import (
	"bytes"
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"slices"
	"sync/atomic"
	"testing"

	"pgregory.net/rapid"

	"github.com/shardsmith/shardsmith/internal/fault"
	"github.com/shardsmith/shardsmith/internal/simd"
	"github.com/shardsmith/shardsmith/segment"
)

type documents struct {
	segment.Source
	docs [][]segment.StoredValue
	size int64
	read atomic.Int64
}

func (d *documents) Docs() int         { return len(d.docs) }
func (d *documents) StoredSize() int64 { return d.size }

func (d *documents) Stored(from, to int, visit func([]segment.StoredValue) error) error {
	d.read.Add(int64(to - from))
	for _, values := range d.docs[from:to] {
		if err := visit(values); err != nil {
			return err
		}
	}
	return nil
}

func (d *documents) add(values ...segment.StoredValue) {
	d.docs = append(d.docs, values)
	for _, v := range values {
		d.size += int64(len(v.Bytes)) + 2
	}
}

// text mixes words, runs and noise, in shares that depend on style.
func text(rng *rand.Rand, size, style int) (b []byte) {
	for len(b) < size {
		switch kind := rng.IntN(20); {
		case style == 0 || kind == 0:
			b = append(b, bytes.Repeat([]byte("abc")[:1+style%3], rng.IntN(400))...)
		case style == 1 || kind == 1:
			for range rng.IntN(300) {
				b = append(b, byte(rng.Uint32()))
			}
		default:
			b = fmt.Appendf(b, "%x ", uint64(rng.ExpFloat64()*50)*0x9e3779b1)
		}
	}
	return b[:size]
}

func generate(seed uint64, docs, meanSize int) *documents {
	rng, d := rand.New(rand.NewPCG(seed, 0)), new(documents)
	for range docs {
		values := make([]segment.StoredValue, rng.IntN(4))
		for i := range values {
			v := &values[i]
			if v.Field, v.Kind = rng.IntN(40), segment.StoredKind(rng.IntN(9)%6); hasBytes(v.Kind) {
				v.Bytes = text(rng, int(rng.ExpFloat64()*float64(meanSize)), int(seed%5))
			} else {
				v.Bits = int64(rng.Uint64()) >> rng.IntN(64)
			}
		}
		d.add(values...)
	}
	return d
}

var errDamaged = errors.New("damaged")

func write(tb testing.TB, d *documents, workers int) []byte {
	var out bytes.Buffer
	if err := Write(tb.Context(), &out, d, workers); err != nil {
		tb.Fatal(err)
	}
	return out.Bytes()
}

func open(data []byte, docs int, verify func(from, to int)) *Reader {
	return Open(Section{data, docs, verify, func(string) error { return errDamaged }})
}

func trust(_, _ int) {}

func same(a, b []segment.StoredValue) bool {
	return slices.EqualFunc(a, b, func(v, w segment.StoredValue) bool {
		return v.Field == w.Field && v.Kind == w.Kind && v.Bits == w.Bits && bytes.Equal(v.Bytes, w.Bytes)
	})
}

// roundTrip reads from a copy of the section in which only verified bytes are right.
func roundTrip(t *testing.T, d *documents, b *Buffer) error {
	data := write(t, d, 2)
	if read := d.read.Load(); read != int64(len(d.docs)) {
		return fmt.Errorf("read %d of %d documents", read, len(d.docs))
	}
	shown := make([]byte, len(data))
	r := open(shown, len(d.docs), func(from, to int) { copy(shown[from:to], data[from:]) })
	for _, doc := range rand.New(rand.NewPCG(1, 1)).Perm(len(d.docs))[:min(len(d.docs), 300)] {
		if all := d.docs[doc]; len(all) > 0 {
			if got := r.Besides(doc, all[len(all)-1].Field, b); !same(got, all) && !same(got, all[:len(all)-1]) || !same(r.Besides(doc, -1, b), all) {
				return fmt.Errorf("document %d lacks more than its last value", doc)
			}
		}
		if !same(r.Document(doc, b), d.docs[doc]) {
			return fmt.Errorf("document %d differs", doc)
		}
	}
	doc := -1
	return r.Range(0, len(d.docs), func(values []segment.StoredValue) error {
		if doc++; !same(values, d.docs[doc]) {
			return fmt.Errorf("document %d differs in a range", doc)
		}
		return nil
	})
}

func TestDocumentsComeBack(t *testing.T) {
	var b Buffer
	rapid.Check(t, func(rt *rapid.T) {
		size := rapid.SampledFrom([]int{0, 10, 300, 9000}).Draw(rt, "size")
		d := generate(rapid.Uint64().Draw(rt, "seed"), rapid.IntRange(0, 200_000/(size+20)).Draw(rt, "docs"), size)
		if err := roundTrip(t, d, &b); err != nil {
			rt.Fatal(err)
		}
	})
}

func TestDocumentsComeBackPortably(t *testing.T) {
	simd.Portably(t, func() { TestDocumentsComeBack(t) })
}

func TestManyStretchesAndAHugeDocument(t *testing.T) {
	d := generate(3, 9000, 500)
	d.add(segment.StoredValue{Bytes: text(rand.New(rand.NewPCG(2, 2)), 5<<20, 4)})
	d.docs = append(d.docs, d.docs[:100]...)
	if err := roundTrip(t, d, new(Buffer)); err != nil {
		t.Fatal(err)
	}
	if !bytes.Equal(write(t, d, 1), write(t, d, 3)) {
		t.Error("the bytes depend on the number of workers")
	}
}

func TestCodesStayShortForSkewedCounts(t *testing.T) {
	var data []byte
	for s, a, b := 0, 1, 1; s < 24; s, a, b = s+1, b, a+b {
		data = append(data, bytes.Repeat([]byte{byte(s)}, a)...)
	}
	lengths, room := fitLengths(data, maxCodeBits), 1<<maxCodeBits
	for _, n := range lengths[:24] {
		room -= 1 << (maxCodeBits - n)
	}
	if room != 0 {
		t.Errorf("the lengths %v are no complete code", lengths[:24])
	}
}

// FuzzRead changes bytes behind the checksums' back. Any panic but the damage error fails it.
func FuzzRead(f *testing.F) {
	sections := [][]byte{write(f, generate(2, 60, 20), 1), write(f, generate(3, 60, 500), 1)}
	rng := rand.New(rand.NewPCG(1, 2))
	for i := range 400 {
		f.Add(i%2 == 0, int32(rng.IntN(2000)-200), []byte{byte(rng.Uint32()) | 1})
	}
	f.Fuzz(func(t *testing.T, small bool, at int32, change []byte) {
		data := slices.Clone(sections[1])
		if small {
			data = slices.Clone(sections[0])
		}
		for i, b := range change {
			data[((int(at)+i)%len(data)+len(data))%len(data)] ^= b
		}
		r := open(data, 60, trust)
		var b Buffer
		for doc := range 60 {
			if err := fault.Try(func() { r.Document(doc*7%60, &b) }); err != nil && !errors.Is(err, errDamaged) {
				t.Fatal(err)
			}
		}
	})
}

// corpus returns the lines of the file that STORED_LINES names, or else generated documents.
func corpus(b *testing.B) *documents {
	path := os.Getenv("STORED_LINES")
	if path == "" {
		return generate(3, 20000, 500)
	}
	data, err := os.ReadFile(path)
	if err != nil {
		b.Fatal(err)
	}
	d := new(documents)
	for line := range bytes.Lines(data) {
		d.add(segment.StoredValue{Bytes: line})
	}
	return d
}

func BenchmarkWrite(b *testing.B) {
	ten := generate(3, 10, 500)
	for name, d := range map[string]*documents{"ten": ten, "corpus": corpus(b)} {
		b.Run(name, func(b *testing.B) {
			b.SetBytes(d.size)
			var out bytes.Buffer
			for b.Loop() {
				out.Reset()
				if err := Write(b.Context(), &out, d, 1); err != nil {
					b.Fatal(err)
				}
			}
			b.ReportMetric(float64(out.Len())/float64(d.size), "size/input")
		})
	}
}

func BenchmarkDocument(b *testing.B) {
	d := corpus(b)
	r, rng := open(write(b, d, 1), len(d.docs), trust), rand.New(rand.NewPCG(1, 1))
	var buffer Buffer
	for b.Loop() {
		r.Document(rng.IntN(len(d.docs)), &buffer)
	}
}
