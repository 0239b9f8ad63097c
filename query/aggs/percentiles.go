package aggs

import (
	"math"
	"slices"
	"strconv"

	"github.com/shardsmith/shardsmith/internal/plan"
	"github.com/shardsmith/shardsmith/internal/sketch"
	"github.com/shardsmith/shardsmith/internal/sortable"
	"github.com/shardsmith/shardsmith/internal/window"
)

const maxCompression = 10_000

func (a Percentiles) percents() []float64 {
	if a.Percents == nil {
		return []float64{1, 5, 25, 50, 75, 95, 99}
	}
	return slices.Compact(slices.Sorted(slices.Values(a.Percents)))
}

func (a Percentiles) lower(l *lowering) opener {
	refuseNegative(l, "compression", a.Compression)
	switch percents := a.percents(); {
	case len(percents) == 0 || !(percents[0] >= 0) || percents[len(percents)-1] > 100:
		l.refuse("needs some [percents], from 0 to 100")
	case len(a.Percents) > MaxPercents:
		l.refuse("has %d [percents]: the limit is %d", len(a.Percents), MaxPercents)
	case a.Compression > maxCompression:
		l.refuse("needs a [compression] from 0 to %d", maxCompression)
	}
	s, resolution := a.resolve(l, numbers), sketch.Resolution(10*max(a.Compression, 100))
	return func(c *Collector, in *rows, _ []*node) pass {
		q := &sampler{c: c, reader: s.open(c, in), in: in, resolution: resolution, points: make([][]sketch.Point, in.owners)}
		if isNarrow(q.reader, in) {
			q.tally = new(newTally(c, q.reader, in))
		} else {
			c.reserve(16 * min(in.size, q.chunk()*in.owners))
			q.pending = make([][]int64, in.owners)
		}
		return pass{skim: q.skim, collect: q.collect, finish: func() Part { return Part{Shapes: []shape{s.shape}, Points: q.finish()} }}
	}
}

// sampler summarises the values of each owner. It counts them if there can be only few, and otherwise
// sorts them a chunk at a time.
type sampler struct {
	c          *Collector
	reader     *reader
	in         *rows
	resolution sketch.Resolution
	points     [][]sketch.Point // of codes

	tally   *tally
	pending [][]int64
}

func (q *sampler) chunk() int { return 64 * int(q.resolution) }

// skim samples the ordered values of a whole segment.
func (q *sampler) skim(seg *plan.Segment) bool {
	if q.reader.column == nil || q.in.origin.others(seg) > 0 {
		return false
	}
	column := q.reader.column(seg)
	if column == nil || column.Len() < q.chunk() || column.Ordered() == nil {
		return false
	}
	q.points[0] = q.resolution.Sample(q.points[0], column.Len(), column.Ordered().Value)
	return true
}

func (q *sampler) collect(b *batch) {
	v := q.reader.read(b)
	if q.tally != nil {
		q.tally.add(b, v, 1)
		return
	}
	owners := b.ownersOf(v.docs, v.single)
	if owners == nil {
		q.add(b.owner, v.codes)
	}
	for i, owner := range owners {
		q.add(owner, v.codes[i:i+1])
	}
}

func (q *sampler) add(owner int32, codes []int64) {
	if q.pending[owner] = append(q.pending[owner], codes...); len(q.pending[owner]) >= q.chunk() {
		q.flush(owner)
	}
}

func (q *sampler) flush(owner int32) {
	defer q.c.mem.Release(q.c.mem.Mark())
	codes := q.pending[owner]
	sketch.Sort(codes, window.Make[int64](q.c.mem, len(codes)))
	q.points[owner] = q.resolution.Sample(q.points[owner], len(codes), func(rank int) int64 { return codes[rank] })
	q.pending[owner] = codes[:0]
}

// finish returns each owner's points, whose values are [sortable].
func (q *sampler) finish() [][]sketch.Point {
	var cells [][]cell
	if q.tally != nil {
		cells = q.tally.cells()
	}
	number := q.reader.number
	for owner := range q.points {
		q.c.shard.CheckContext()
		if cells == nil {
			q.flush(int32(owner))
		} else {
			for _, c := range cells[owner] {
				q.points[owner] = append(q.points[owner], sketch.Point{Value: c.code, Weight: int64(c.count)})
			}
		}
		if len(q.points[owner]) > 4*int(q.resolution) {
			q.points[owner] = q.resolution.Summarize(q.points[owner])
		}
		for i, p := range q.points[owner] {
			q.points[owner][i].Value = sortable.Of(number(p.Value))
		}
	}
	return q.points
}

// quantiles returns the value at each of percents, which is NaN if there are none.
func quantiles(parts []*Part, owners []ref, percents []float64) []float64 {
	var points []sketch.Point
	for _, o := range owners {
		points = append(points, parts[o.shard].Points[o.bucket]...)
	}
	values := make([]float64, len(percents))
	for i, percent := range percents {
		values[i] = percent / 100
	}
	found := sketch.Quantiles(points, values)
	for i := range values {
		if values[i] = math.NaN(); found != nil {
			values[i] = sortable.Float(found[i])
		}
	}
	return values
}

func (Percentiles) metric(parts []*Part, name string) func([]ref) float64 {
	percent, err := strconv.ParseFloat(name, 64)
	if err != nil || !(percent >= 0 && percent <= 100) {
		return nil
	}
	return func(owners []ref) float64 { return quantiles(parts, owners, []float64{percent})[0] }
}

func (a Percentiles) reducer(r *reduction, parts []*Part) reducer {
	format, percents := formatOf(parts), a.percents()
	return func(owners []ref) Result {
		r.addValues(len(percents))
		return &Quantiles{Percents: percents, Values: quantiles(parts, owners, percents), format: format, listed: a.Listed}
	}
}
