package postings

import (
	"runtime"
	"slices"
	"testing"

	"pgregory.net/rapid"

	"github.com/shardsmith/shardsmith/internal/window"
	"github.com/shardsmith/shardsmith/segment"
)

// FuzzCursor damages a list, as a file with recomputed checksums might. A reader may then index out of
// range, which a segment reports, but the kernels must stay within their memory.
func FuzzCursor(f *testing.F) {
	var lists []List
	for seed := range 12 {
		lists = append(lists, rapid.Custom(func(t *rapid.T) List { return drawTerm(t, segment.Positions).encode() }).Example(seed))
		for at := range uint32(24) {
			f.Add(uint8(seed), at*at*at/20+at, []byte{0xff, byte(at)})
		}
	}
	yields, lengths := NewYields(10), make([]byte, window.Size, window.Size+4)
	var mem window.Scratch
	f.Fuzz(func(t *testing.T, list uint8, at uint32, damage []byte) {
		l := lists[int(list)%len(lists)]
		l.Data = slices.Clone(l.Data[:len(l.Data)+Padding])[:len(l.Data)]
		copy(l.Data[int(at)%len(l.Data):], damage)
		defer func() {
			if r := recover(); r != nil {
				_ = r.(runtime.Error)
			}
		}()
		new(Encoder).Expand(&l, nil)
		var c Cursor
		c.Start(&l)
		for w := c.Seek(0); w < 3; w = c.Seek(w + 1) {
			all := window.SpanOf(w, 3*window.Size).All()
			for _, in := range []window.Set{all, all.OfList(window.Offsets(0, 3000))} {
				for _, least := range []Level{0, c.Level()} {
					mem.Release(window.Mark{})
					docs, found := c.Find(in, least, &mem)
					if len(docs) != len(found) || len(docs) > window.Size {
						t.Fatalf("%d documents have %d postings", len(docs), len(found))
					}
					c.Impacts(docs, found, lengths, yields, &mem)
					runs := c.Runs(found, &mem)
					c.Following(c.Places(runs, &mem), 1, runs)
				}
			}
		}
	})
}
