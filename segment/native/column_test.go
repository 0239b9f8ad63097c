package native

import (
	"bytes"
	"cmp"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/shardsmith/shardsmith/internal/window"
	"github.com/shardsmith/shardsmith/segment"
)

// columnSource is a segment of one field, with a column or norms.
type columnSource struct {
	segment.Source
	docs   int
	field  *segment.Field
	column segment.Column
}

func (s *columnSource) Docs() int                { return s.docs }
func (s *columnSource) Fields() []*segment.Field { return []*segment.Field{s.field} }
func (s *columnSource) StoredSize() int64        { return 0 }

func (s *columnSource) Sample(*segment.Field, int, int) [][]byte { return nil }

func (s *columnSource) Column(f *segment.Field, _ *segment.Arena) (c segment.Column, _ error) {
	if !f.Norms {
		c = s.column
	}
	return c, nil
}

func (s *columnSource) Norms(*segment.Field, *segment.Arena) (segment.Column, error) {
	return s.column, nil
}

func (s *columnSource) Stored(from, to int, visit func([]segment.StoredValue) error) (err error) {
	for ; from < to && err == nil; from++ {
		err = visit(nil)
	}
	return err
}

func write(t testing.TB, src segment.Source, opts Options) []byte {
	var file bytes.Buffer
	if err := Write(t.Context(), &file, src, opts); err != nil {
		t.Fatal(err)
	}
	return file.Bytes()
}

func reopen(t testing.TB, src segment.Source) *Segment {
	s, err := Open("test.seg", write(t, src, Options{}))
	if err != nil {
		t.Fatal(err)
	}
	return s
}

func pick[T any](rng *rand.Rand, choices ...T) T { return choices[rng.IntN(len(choices))] }

var numberField = &segment.Field{Name: "n", Column: segment.IntsColumn, Points: segment.Int64Points}

func sourceOf(f *segment.Field, byDoc [][]int64) *columnSource {
	s, dense := &columnSource{docs: len(byDoc), field: f}, true
	for doc, values := range byDoc {
		for _, v := range values {
			s.column.Docs, s.column.Values = append(s.column.Docs, uint32(doc)), append(s.column.Values, v)
		}
		dense = dense && len(values) == 1
	}
	if dense {
		s.column.Docs = nil
	}
	return s
}

// randomValues mixes stretches of all densities and widths.
func randomValues(rng *rand.Rand, docs int) [][]int64 {
	byDoc := make([][]int64, docs)
	unit, base := pick[int64](rng, 1, 1, 1000, 1<<40+1), pick[int64](rng, 0, -5, math.MinInt64, 1<<50)
	most, dense, stretch := pick(rng, 1, 1, 4), rng.IntN(3) == 0, pick(rng, 700, 5000, window.Size, window.Size)
	share, width, rise := 1.0, 0, 0
	for doc := range byDoc {
		if doc%stretch == 0 {
			width, rise = rng.IntN(65-min(int(unit-1), 41)), pick(rng, 0, 0, 0, 1, 3)
			if rise > 0 {
				width = rng.IntN(2)
			}
			if !dense {
				share = pick(rng, 0, 0.001, 0.05, 0.5, 0.99, 1, 1)
			}
		}
		for n := 1 + rng.IntN(most); n > 0 && rng.Float64() < share; n-- {
			byDoc[doc] = append(byDoc[doc], base+unit*(int64(rng.Uint64()&maskOf(uint(width)))+int64(rise*doc)))
		}
		slices.Sort(byDoc[doc])
	}
	return byDoc
}

func randomSet(rng *rand.Rand, docs int, mem *window.Scratch) window.Set {
	span := window.SpanOf(rng.IntN(window.Count(docs)), docs)
	if rng.IntN(2) == 0 {
		span.From = rng.Int32N(span.To) &^ 63
		span.To = min(span.To, span.From+64*(1+rng.Int32N(200)))
	}
	var list []uint16
	share := pick(rng, 0.0005, 0.02, 0.3, 0.95, 1)
	for doc := span.From; doc < span.To; doc++ {
		if rng.Float64() < share {
			list = append(list, uint16(doc))
		}
	}
	switch set := span.OfList(list); {
	case rng.IntN(2) == 0:
		return span.OfBits(mem.Bits(set))
	case set.IsAll():
		return span.All()
	default:
		return set
	}
}

func checkSet(t *testing.T, what string, got, in window.Set, mem *window.Scratch, wanted func(doc int) bool) {
	t.Helper()
	want := slices.DeleteFunc(slices.Clone(mem.List(in)), func(doc uint16) bool { return !wanted(in.Base() + int(doc)) })
	if got.Span != in.Span || !slices.Equal(mem.List(got), want) {
		t.Fatalf("%s finds %d of %d documents in %v, want %d", what, got.N, in.N, in.Span, len(want))
	}
}

func TestColumnsHoldTheirValues(t *testing.T) {
	for seed := range uint64(72) {
		t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) {
			rng := rand.New(rand.NewPCG(seed, 1))
			byDoc := randomValues(rng, []int{1, 10, 64, 1024, 3000, 20_000, window.Size, window.Size + 1500, 140_000}[seed%9])
			src := sourceOf(numberField, byDoc)
			s := reopen(t, src)
			f := s.Field("n")
			for range 12 {
				checkWindow(t, rng, f, byDoc, src.column.Values)
			}
			checkDocs(t, f.Values(), byDoc)
			checkOrdered(t, rng, f.Values().Ordered(), &src.column)
			got, err := s.Source(segment.Schema{{Field: numberField}}).Column(numberField, nil)
			if err != nil || !slices.Equal(got.Docs, src.column.Docs) || !slices.Equal(got.Values, src.column.Values) {
				t.Fatal("the source's column differs: ", err)
			}
		})
	}
}

func checkWindow(t *testing.T, rng *rand.Rand, f *Field, byDoc [][]int64, all []int64) {
	var mem window.Scratch
	dirt := window.Make[uint64](&mem, 7000)
	for i := range dirt {
		dirt[i] = rng.Uint64()
	}
	mem.Release(window.Mark{})
	in := randomSet(rng, len(byDoc), &mem)
	var want segment.Column
	for _, doc := range mem.List(in) {
		for _, v := range byDoc[in.Base()+int(doc)] {
			want.Docs, want.Values = append(want.Docs, uint32(doc)), append(want.Values, v)
		}
	}
	docs, values := f.Values().Read(in, &mem)
	if !slices.Equal(values, want.Values) || !slices.EqualFunc(docs, want.Docs, func(a uint16, b uint32) bool { return uint32(a) == b }) {
		t.Fatalf("Read differs for %d documents in %v", in.N, in.Span)
	}
	checkSet(t, "Present", f.Present(in, &mem), in, &mem, func(doc int) bool { return len(byDoc[doc]) > 0 })
	bound := func() int64 {
		if near := pick(rng, all, want.Values); len(near) > 0 && rng.IntN(8) > 0 {
			return pick(rng, near...) + rng.Int64N(3) - 1
		}
		return pick[int64](rng, math.MinInt64, math.MaxInt64)
	}
	for range 4 {
		least, most := bound(), bound()
		if least > most && rng.IntN(8) > 0 {
			least, most = most, least
		}
		checkSet(t, "Between", f.Values().Between(least, most, in, &mem), in, &mem, func(doc int) bool {
			return slices.ContainsFunc(byDoc[doc], func(v int64) bool { return least <= v && v <= most })
		})
	}
}

func checkDocs(t *testing.T, c *Column, byDoc [][]int64) {
	var values []int64
	for zone := range ceilDiv(len(byDoc), ZoneSize) {
		docs := byDoc[zone*ZoneSize : min((zone+1)*ZoneSize, len(byDoc))]
		for i, want := range docs {
			if values = c.Append(values[:0], zone*ZoneSize+i); !slices.Equal(values, want) {
				t.Fatalf("document %d has %v, want %v", zone*ZoneSize+i, values, want)
			}
		}
		least, most := c.Zone(zone)
		all := slices.Concat(docs...)
		if (len(all) == 0) != (least > most) || len(all) > 0 && (least > slices.Min(all) || most < slices.Max(all)) {
			t.Fatalf("zone %d of %d values has the bounds %d and %d", zone, len(all), least, most)
		}
	}
	all := slices.Concat(byDoc...)
	single := !slices.ContainsFunc(byDoc, func(v []int64) bool { return len(v) > 1 })
	if c.Len() != len(all) || c.Single() != single || c.Dense() != (single && len(all) == len(byDoc)) {
		t.Fatalf("%d values, single %t, dense %t", c.Len(), c.Single(), c.Dense())
	}
	if least, most := c.Bounds(); len(all) > 0 && (least != slices.Min(all) || most != slices.Max(all)) {
		t.Fatalf("the bounds are %d and %d", least, most)
	}
}

func checkOrdered(t *testing.T, rng *rand.Rand, o *Ordered, c *segment.Column) {
	order := make([]int, len(c.Values))
	for i := range order {
		order[i] = i
	}
	slices.SortFunc(order, func(a, b int) int { return cmp.Or(cmp.Compare(c.Values[a], c.Values[b]), a-b) })
	cut := rng.IntN(len(order) + 1)
	docs := o.AppendDocs(o.AppendDocs(nil, 0, cut), cut, len(order))
	if !slices.EqualFunc(docs, order, func(doc uint32, i int) bool { return doc == c.Doc(i) }) {
		t.Fatal("the documents are out of order")
	}
	for range min(len(order), 200) {
		rank := rng.IntN(len(order))
		value := c.Values[order[rank]] + rng.Int64N(2)
		below, _ := slices.BinarySearchFunc(order, value, func(i int, v int64) int { return cmp.Compare(c.Values[i], v) })
		if o.Value(rank) != c.Values[order[rank]] || o.Rank(value) != below {
			t.Fatalf("rank %d has %d, and %d values are below %d", rank, o.Value(rank), o.Rank(value), value)
		}
	}
}

func TestRegularColumnsTakeNearlyNothing(t *testing.T) {
	const docs = 100_000
	empty := len(write(t, sourceOf(numberField, make([][]int64, docs)), Options{}))
	for _, step := range []int64{0, 1, 1000} {
		byDoc := make([][]int64, docs)
		for doc := range byDoc {
			byDoc[doc] = []int64{1<<40 + step*int64(doc)}
		}
		if size := len(write(t, sourceOf(numberField, byDoc), Options{})) - empty; size > docs/32 {
			t.Errorf("values %d apart take %d bytes", step, size)
		}
	}
}

func TestLengths(t *testing.T) {
	field, rng := &segment.Field{Name: "n", Norms: true}, rand.New(rand.NewPCG(1, 1))
	for _, share := range []float64{0, 0.001, 0.2, 0.7, 1} {
		byDoc, want := make([][]int64, 70_000), make([]byte, 70_000)
		for doc := range byDoc {
			if rng.Float64() < share {
				want[doc] = byte(rng.IntN(256))
				byDoc[doc] = []int64{int64(want[doc])}
			}
		}
		f := reopen(t, sourceOf(field, byDoc)).Field("n")
		if got := f.Lengths(); !bytes.Equal(got, want) || cap(got) < len(got)+4 {
			t.Errorf("the lengths differ when %g of the documents have one", share)
		}
		for range 10 {
			var mem window.Scratch
			in := randomSet(rng, len(byDoc), &mem)
			checkSet(t, "Present", f.Present(in, &mem), in, &mem, func(doc int) bool { return byDoc[doc] != nil })
		}
	}
}

func TestKernelsEqualTheirPortableTwins(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 2))
	words := func(n int) []uint64 {
		s := make([]uint64, n)
		for i := range s {
			s[i] = rng.Uint64()
		}
		return s
	}
	data := cast[byte](words(frameSize + 8))
	for range 2000 {
		width := widthOf(maskOf(rng.UintN(65)))
		f := frame{
			data: &data[rng.IntN(8)], width: width, mask: maskOf(width), unit: pick(rng, 1, 1000, rng.Uint64()),
			least: int64(rng.Uint64()), count: pick(rng, frameSize, 1+rng.IntN(frameSize)),
		}
		low := rng.Uint64() & f.mask
		spread := rng.Uint64() & (f.mask - low)
		gotBits, wantBits := words(ceilDiv(f.count, 64)), words(ceilDiv(f.count, 64))
		f.matchUnits(gotBits, low, spread)
		f.matchPortable(wantBits, low, spread)
		if gotBits[len(gotBits)-1] &= math.MaxUint64 >> (-f.count & 63); !slices.Equal(gotBits, wantBits) {
			t.Fatalf("match differs for %+v", f)
		}

		f.slope = pick[uint64](rng, 0, 0, 1)
		from := rng.IntN(f.count)
		got := make([]int64, rng.IntN(f.count-from+1))
		want := slices.Clone(got)
		f.unpack(got, uint(from))
		if f.unpackPortable(want, uint(from)); !slices.Equal(got, want) {
			t.Fatalf("unpack differs for %+v", f)
		}

		indexes := make([]uint16, len(got))
		for i := range indexes {
			indexes[i] = uint16(40_000 + 2*i + rng.IntN(2))
		}
		if f.gather(got, indexes, -40_000) != f.gatherPortable(want, indexes, -40_000) || !slices.Equal(got, want) {
			t.Fatalf("gather differs for %+v", f)
		}

		masks, source, offset := words(len(gotBits)), words(40), rng.UintN(frameSize)
		deposit(gotBits, masks, source, offset)
		if depositPortable(wantBits, masks, source, offset); !slices.Equal(gotBits, wantBits) {
			t.Fatal("deposit differs")
		}

		masks[rng.IntN(len(masks))] = pick[uint64](rng, 0, math.MaxUint64)
		gotBits, wantBits = words(len(masks)+1), words(len(masks)+1)
		extract(gotBits, masks, source)
		if extractPortable(wantBits, masks, source); !slices.Equal(gotBits, wantBits) {
			t.Fatal("extract differs")
		}

		got = cast[int64](words(64 * len(masks)))
		want = slices.Clone(got)
		if !slices.Equal(got[:squeeze(got, masks)], want[:squeezePortable(want, masks)]) {
			t.Fatal("squeeze differs")
		}
	}
}
