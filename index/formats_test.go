package index

import (
	"maps"
	"slices"
	"testing"

	"pgregory.net/rapid"
)

func TestSequenceIsASet(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		q, set := sequence{Checkpoint: -1}, map[int64]bool{}
		for _, n := range rapid.SliceOfDistinct(rapid.Int64Range(0, 30), rapid.ID).Draw(t, "numbers") {
			q.add(n)
			set[n] = true
			highest, checkpoint := slices.Max(slices.Collect(maps.Keys(set))), int64(-1)
			var missing []int64
			for n := range highest + 2 {
				if q.has(n) != set[n] {
					t.Fatalf("%v has %d: %v", q, n, q.has(n))
				}
				if !set[n] && n < highest {
					missing = append(missing, n)
				}
				if set[n] && missing == nil {
					checkpoint = n
				}
			}
			if q.max() != highest || q.Checkpoint != checkpoint || !slices.Equal(q.missing(100), missing) {
				t.Fatalf("%v stands for %v", q, set)
			}
		}
	})
}

func FuzzTombstones(f *testing.F) {
	f.Add([]byte("\x01\x02\x01\x09\x02id"))
	f.Fuzz(func(t *testing.T, content []byte) {
		stones, ok := appendTombstones(nil, content)
		if !ok {
			return
		}
		file := encodeTombstones(stones)
		if again, ok := appendTombstones(nil, file[8:len(file)-8]); !ok || !slices.Equal(again, stones) {
			t.Fatalf("%v became %v", stones, again)
		}
	})
}
