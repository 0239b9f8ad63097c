package plan

import (
	"math"

	"github.com/shardsmith/shardsmith/internal/window"
)

// tally is documents and their sums so far. The sum of one that has yet to match is -0.
type tally struct {
	docs []uint16
	sums []float64
	mem  *window.Scratch
}

func (t *tally) start(hits Hits) {
	t.docs, t.sums = hits.Docs, window.Make[float64](t.mem, len(hits.Docs))
	startSums(t.sums, hits.Scores)
}

func (t *tally) startWith(set window.Set, matches bool) {
	t.docs, t.sums = t.mem.List(set), window.Zeroes[float64](t.mem, set.N)
	for i := 0; i < len(t.sums) && !matches; i++ {
		t.sums[i] = math.Copysign(0, -1)
	}
}

// keep drops the documents whose sum is below least, and those that have not matched.
func (t *tally) keep(least float64) {
	docs := window.Make[uint16](t.mem, len(t.docs))
	n := keepSums(docs, t.docs, t.sums, least)
	t.docs, t.sums = docs[:n], t.sums[:n]
}

func (t *tally) add(c *clause, span window.Span, least float64) {
	mark := t.mem.Mark()
	hits := c.Score(span.OfList(t.docs), floorOf(least))
	indexes := hits.indexesIn(t.docs, t.mem)
	if c.role == required && len(hits.Docs) < len(t.docs) {
		for i, index := range indexes {
			t.sums[i] = t.sums[index] + float64(hits.Scores[i])
		}
		t.docs, t.sums = hits.Docs, t.sums[:len(hits.Docs)]
		return
	}
	for i, index := range indexes {
		t.sums[index] += float64(hits.Scores[i]) + 0
	}
	t.mem.Release(mark)
}

func (t *tally) hits() Hits {
	scores := window.Make[float32](t.mem, len(t.docs))
	for i, sum := range t.sums {
		scores[i] = float32(sum)
	}
	return Hits{t.docs, scores}
}
