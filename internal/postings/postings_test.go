package postings

import (
	"math/rand/v2"
	"slices"
	"testing"

	"pgregory.net/rapid"

	"github.com/shardsmith/shardsmith/internal/window"
	"github.com/shardsmith/shardsmith/segment"
)

// term is one term's postings in plain form.
type term struct {
	segment.TermCursor
	detail    segment.Detail
	docs      []uint32
	positions [][]uint32
	norms     []byte
	read      int
}

func drawTerm(t *rapid.T, least segment.Detail) *term {
	r := rand.New(rand.NewPCG(rapid.Uint64().Draw(t, "seed"), 0))
	m := &term{detail: segment.Detail(rapid.IntRange(int(least), int(segment.Positions)).Draw(t, "detail"))}
	m.norms = make([]byte, rapid.SampledFrom([]int{20, 5000, window.Size, 150000}).Draw(t, "docs"), 150004)
	freq := rapid.SampledFrom([]int{1, 2, 4, 30}).Draw(t, "freq")
	gap := rapid.SampledFrom([]int{1, 3, 40, 1 << 24}).Draw(t, "gap")
	density := 0.0
	for doc := range m.norms {
		if doc%window.Size == 0 {
			density = rapid.SampledFrom([]float64{0, 0.00005, 0.001, 0.02, 0.04, 0.3, 1}).Draw(t, "density")
		}
		if m.norms[doc] = byte(1 + r.IntN(100)); r.Float64() < density || doc == 7 {
			positions := make([]uint32, 1+r.IntN(freq)*r.IntN(2)*r.IntN(2))
			for i, at := 0, 0; i < len(positions); i, at = i+1, at+1 {
				at += r.IntN(gap)
				positions[i] = uint32(at)
			}
			m.docs, m.positions = append(m.docs, uint32(doc)), append(m.positions, positions)
		}
	}
	return m
}

func (m *term) Read(p *segment.Postings) bool {
	for end := min(m.read+1000, len(m.docs)); m.read < end; m.read++ {
		positions := m.positions[m.read]
		if p.Docs = append(p.Docs, m.docs[m.read]); m.detail >= segment.Freqs {
			p.Freqs = append(p.Freqs, uint32(len(positions)))
		}
		for i, last := 0, uint32(0); i < len(positions) && m.detail == segment.Positions; i, last = i+1, positions[i] {
			p.Positions = append(p.Positions, positions[i]-last)
		}
	}
	return m.read < len(m.docs)
}

func (m *term) encode() List {
	var e Encoder
	e.Reset(m.detail, m.norms, MeanLength(m.norms))
	l := List{Detail: m.detail}
	m.read = 0
	for more := true; more; {
		l.Data, more = e.Append(l.Data, m)
	}
	l.Data = append(l.Data, slices.Repeat([]byte{0xA5}, Padding)...)[:len(l.Data)]
	l.Docs, l.Tokens = e.Counts()
	return l
}

func TestListsReadBackWhole(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		m := drawTerm(t, segment.Docs)
		var got, want segment.Postings
		for m.Read(&want) {
		}
		l, bits := m.encode(), make([]uint64, (len(m.norms)+63)/64)
		if l.Docs != len(want.Docs) || !slices.Equal(l.AppendDocs(nil), want.Docs) {
			t.Fatal("the documents differ")
		}
		l.AddTo(bits)
		for _, doc := range want.Docs {
			bits[doc/64] ^= 1 << (doc % 64)
		}
		if slices.Max(bits) != 0 {
			t.Fatal("the bits differ")
		}
		for l.Read(&got) {
		}
		if !slices.Equal(got.Docs, want.Docs) || !slices.Equal(got.Freqs, want.Freqs) || !slices.Equal(got.Positions, want.Positions) {
			t.Fatal("the postings differ")
		}
	})
}

func TestCursorsFindWhatAPlainWalkDoes(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		m := drawTerm(t, segment.Freqs)
		l, yields := m.encode(), NewYields(MeanLength(m.norms))
		new(Encoder).Expand(&l, nil)
		var c Cursor
		var mem window.Scratch
		c.Start(&l)
		for range 4 {
			w := rapid.IntRange(0, window.Count(len(m.norms))-1).Draw(t, "window")
			next := window.None
			if i, _ := slices.BinarySearch(m.docs, uint32(w*window.Size)); i < len(m.docs) {
				next = int(m.docs[i] / window.Size)
			}
			if got := c.Seek(w); got != next {
				t.Fatalf("Seek(%d) = %d, want %d", w, got, next)
			}
			if next != w {
				continue
			}
			span := window.SpanOf(w, len(m.norms))
			span.From = rapid.Int32Range(0, span.To-1).Draw(t, "from") &^ 63
			var list []uint16
			for doc, step := span.From, rapid.SampledFrom([]int32{1, 2, 50}).Draw(t, "step"); doc < span.To; doc += step {
				list = append(list, uint16(doc))
			}
			in := span.OfList(list)
			if rapid.Bool().Draw(t, "bitmap") {
				in = span.OfBits(mem.Bits(in))
			}
			least := Level(rapid.IntRange(0, int(c.Level())).Draw(t, "below"))
			least = c.Level() - least
			docs, found := c.Find(in, least, &mem)
			impacts := c.Impacts(docs, found, m.norms[span.Base():], yields, &mem)
			var wantPlaces, wantFollowing []Place
			distance, n := rapid.IntRange(-3, 3).Draw(t, "distance"), 0
			for i, doc := range m.docs {
				if int(doc/window.Size) != w || int32(uint16(doc)) < span.From || !in.Has(uint16(doc)) {
					continue
				}
				impact := float32(len(m.positions[i])) * yields[m.norms[doc]]
				if impact >= Ceiling(c.Level()) {
					t.Fatalf("the impact of document %d is above the window's level", doc)
				}
				if n == len(docs) || docs[n] != uint16(doc) {
					if LevelOf(impact) >= least {
						t.Fatalf("document %d is missing", doc)
					}
					continue
				}
				if impacts[n] != impact {
					t.Fatalf("document %d has the impact %v, want %v", doc, impacts[n], impact)
				}
				for _, position := range m.positions[i] {
					if wantPlaces = append(wantPlaces, Place{uint32(n), position}); slices.Contains(m.positions[i], position+uint32(distance)) {
						wantFollowing = append(wantFollowing, Place{uint32(n), position})
					}
				}
				n++
			}
			if n != len(docs) {
				t.Fatalf("document %d is not wanted", docs[n])
			}
			if m.detail == segment.Positions {
				runs := c.Runs(found, &mem)
				if places := c.Places(runs, &mem); !slices.Equal(places, wantPlaces) {
					t.Fatal("the places differ")
				} else if !slices.Equal(c.Following(places, distance, runs), wantFollowing) {
					t.Fatal("the following places differ")
				}
			}
		}
	})
}
