package index

import (
	"bytes"
	"errors"
	"maps"
	"slices"
	"testing"
	"time"

	"github.com/zeebo/xxh3"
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
	var file bytes.Buffer
	stones := []*tombstone{{id: []byte("id"), hash: xxh3.HashString("id")}}
	if err := encodeGraveyard(&file, slices.Values(stones), 9, 0, time.Now()); err != nil {
		f.Fatal(err)
	}
	f.Add(file.Bytes()[8 : file.Len()-8])
	f.Fuzz(func(t *testing.T, content []byte) {
		g := &graveyard{data: tombstonesFormat.Encode(content)}
		err := g.parse(time.Now())
		if err == nil {
			err = graveyards{g}.try(func() {
				g.find("id", stones[0].hash)
				for next, more := g.reader(), true; more; {
					_, more = next()
				}
			})
		}
		if err != nil && !errors.Is(err, ErrCorrupt) {
			t.Fatal(err)
		}
	})
}
