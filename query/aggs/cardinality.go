package aggs

import (
	"bytes"

	"github.com/zeebo/xxh3"

	"github.com/shardsmith/shardsmith/internal/plan"
	"github.com/shardsmith/shardsmith/internal/sketch"
	"github.com/shardsmith/shardsmith/internal/sortable"
	"github.com/shardsmith/shardsmith/internal/window"
)

const maxThreshold = 40_000

func (a Cardinality) threshold() int {
	return min(max(a.Threshold, sketch.LeastThreshold), maxThreshold)
}

func (a Cardinality) lower(l *lowering) opener {
	refuseNegative(l, "precisionThreshold", a.Threshold)
	s := a.resolve(l, anyValues)
	return func(c *Collector, in *rows, _ []*node) pass {
		const bytesPerOwner = 96
		c.reserve(bytesPerOwner * in.owners)
		d := &distincts{c: c, reader: s.open(c, in), in: in, threshold: a.threshold(), sketches: make([]sketch.Distinct, in.owners)}
		if d.width = d.reader.width(); d.width > min(64*in.size+1024, 1<<26)/max(in.owners, 1) {
			c.reserve(min(16*in.size, 32*d.threshold*in.owners))
			return pass{collect: d.sketch, finish: func() Part { return Part{Distinct: d.sketches} }}
		}
		c.reserve(d.width * in.owners)
		d.seen = window.Zeroes[uint8](c.mem, d.width*in.owners)
		return pass{skim: d.skim, collect: d.mark, finish: d.sketchMarked}
	}
}

// distincts finds the distinct values of each owner. If there can be only few, it marks them in a
// table first, and hashes each once.
type distincts struct {
	c         *Collector
	reader    *reader
	in        *rows
	threshold int
	sketches  []sketch.Distinct

	width  int
	seen   []uint8  // by owner and then code
	hashes []uint64 // of terms by code, or 0
}

func (d *distincts) skim(seg *plan.Segment) bool {
	o, isText := d.reader.dictionary.(*ordinals)
	if !isText || d.reader.column == nil || d.in.origin.others(seg) > 0 {
		return false
	}
	if terms := o.segments[seg.Index].terms; terms != nil {
		for ordinal := range int64(terms.Len()) {
			d.seen[o.of(seg, ordinal)] = 1
		}
	}
	return true
}

func (d *distincts) mark(b *batch) {
	if b.owners == nil && d.width <= batchSize && bytes.IndexByte(d.seen[int(b.owner)*d.width:][:d.width], 0) < 0 {
		return
	}
	v, seen, least := d.reader.read(b), d.seen, d.reader.least
	if owners := b.ownersOf(v.docs, v.single); owners != nil {
		for i, code := range v.codes {
			seen[int64(owners[i])*int64(d.width)+code-least] = 1
		}
		return
	}
	seen = seen[int(b.owner)*d.width:]
	for _, code := range v.codes {
		seen[code-least] = 1
	}
}

func (d *distincts) sketchMarked() Part {
	codes := window.Make[int64](d.c.mem, batchSize)
	for owner := range d.sketches {
		seen := d.seen[owner*d.width:][:d.width]
		if d.c.plan.alone {
			d.sketches[owner].N = bytes.Count(seen, []byte{1})
			continue
		}
		for from := 0; from < len(seen); from += batchSize {
			d.c.shard.CheckContext()
			n := 0
			for i, marked := range seen[from:min(from+batchSize, len(seen))] {
				codes[n] = d.reader.least + int64(from+i)
				n += int(marked)
			}
			d.sketches[owner].AddAll(d.hash(codes[:n]), d.threshold)
		}
	}
	return Part{Distinct: d.sketches}
}

func (d *distincts) sketch(b *batch) {
	v := d.reader.read(b)
	owners, hashes := b.ownersOf(v.docs, v.single), d.hash(v.codes)
	if owners == nil {
		d.sketches[b.owner].AddAll(hashes, d.threshold)
	}
	for i, owner := range owners {
		d.sketches[owner].AddAll(hashes[i:i+1], d.threshold)
	}
}

// hash replaces codes by hashes, which are the same in all shards.
func (d *distincts) hash(codes []int64) []int64 {
	r := d.reader
	if r.dictionary != nil && !d.c.plan.alone {
		for i, code := range codes {
			codes[i] = int64(d.hashTerm(code))
		}
		return codes
	}
	if r.kind == floats {
		for i, x := range r.numbers(codes) {
			codes[i] = sortable.Of(x)
		}
	}
	for i, code := range codes {
		codes[i] = int64(mix(uint64(code) + 0x9E3779B97F4A7C15))
	}
	return codes
}

func (d *distincts) hashTerm(code int64) uint64 {
	if d.hashes == nil && d.width <= 8*d.in.size && (d.in.owners > 1 || d.seen == nil) {
		d.c.reserve(8 * d.width)
		d.hashes = make([]uint64, d.width)
	}
	if d.hashes == nil {
		return xxh3.Hash(d.reader.dictionary.term(code))
	}
	if d.hashes[code] == 0 {
		d.hashes[code] = xxh3.Hash(d.reader.dictionary.term(code))
	}
	return d.hashes[code]
}

func (a Cardinality) metric(parts []*Part, name string) func([]ref) float64 {
	if !isOnlyNumber(name) {
		return nil
	}
	return func(owners []ref) float64 {
		if len(owners) == 1 {
			return float64(parts[owners[0].shard].Distinct[owners[0].bucket].Count())
		}
		var all sketch.Distinct
		for _, o := range owners {
			all.Merge(&parts[o.shard].Distinct[o.bucket], a.threshold())
		}
		return float64(all.Count())
	}
}

func (a Cardinality) reducer(_ *reduction, parts []*Part) reducer {
	return countReducer(a.metric(parts, ""))
}
