package hits

import (
	"github.com/shardsmith/shardsmith/internal/window"
	"github.com/shardsmith/shardsmith/segment/native"
)

// guide knows, without reading them, where in a segment the keys of a criterion lie.
type guide interface {
	// bounds includes the keys of all documents, and zone those of a zone.
	bounds() interval
	zone(zone int) interval
	// narrow returns some of the candidates, among which are all that have one of keys.
	narrow(in window.Set, keys interval) window.Set
}

// guide returns the guide of the present segment, which ends that of the last one.
func (r *reader) guide() guide {
	switch {
	case r.basis == byDoc:
		return &docGuide{reader: r}
	case r.basis != byColumn && r.basis != byDistance || r.nested != nil:
		return blind{}
	case r.source == nil || r.source.Values().Len() == 0:
		return constant{key: r.missingKey}
	}
	column := r.source.Values()
	if d := r.distance; d != nil {
		if r.flip == 0 && len(d.points) == 1 && d.points[0].Valid() && !d.plane {
			return &nearGuide{distance: d, column: column, mem: r.seg.Scratch()}
		}
		return blind{}
	}
	if r.columnGuide == nil {
		r.columnGuide = new(columnGuide)
	}
	g, regular := r.columnGuide, r.regular
	g.reader, g.column, g.convert = r, column, r.convert
	if r.kind == Unsigned {
		g.column, g.convert, regular = unsignedColumn{column}, nil, allKeys
	}
	if g.values.least, g.values.most = g.column.Bounds(); g.values.and(regular) != g.values || r.mode > maxMode && !column.Single() {
		return blind{}
	}
	g.all = g.keysWithMissing(g.values)
	return g
}

// blind knows nothing.
type blind struct{}

func (blind) bounds() interval                            { return allKeys }
func (blind) zone(int) interval                           { return allKeys }
func (blind) narrow(in window.Set, _ interval) window.Set { return in }

// constant knows that all documents have one key.
type constant struct {
	blind
	key int64
}

func (c constant) bounds() interval  { return interval{c.key, c.key} }
func (c constant) zone(int) interval { return c.bounds() }

// flipped returns the keys of some numbers, or the numbers of some keys.
func (c *criterion) flipped(i interval) interval {
	if c.flip != 0 {
		return interval{^i.most, ^i.least}
	}
	return i
}

type docGuide struct {
	blind
	*reader
}

func (g *docGuide) bounds() interval {
	return g.flipped(interval{g.base(), g.base() + int64(g.seg.Docs()-1)})
}

func (g *docGuide) zone(zone int) interval { return g.zones(zone, zone+1) }

// zones includes the keys of the zones [from, to).
func (g *docGuide) zones(from, to int) interval {
	return g.flipped(interval{g.base() + int64(from*native.ZoneSize), g.base() + int64(to*native.ZoneSize-1)})
}

// shortlist returns some of the matches, among which are the best n that have one of keys.
func (g *docGuide) shortlist(matches window.Set, n int, keys interval) window.Set {
	n += 2 // One may lie just outside of keys, and one may tie with search_after and not get in.
	mem, base := g.seg.Scratch(), g.base()+int64(matches.Base())
	wanted := g.flipped(keys).and(interval{base + int64(matches.From), base + int64(matches.To) - 1})
	switch {
	case wanted.isEmpty():
		return matches.Empty()
	case g.flip == 0 && wanted.least == base+int64(matches.From):
		return mem.First(matches, n)
	}
	docs := mem.List(matches)
	from := window.Search(docs, uint16(wanted.least-base))
	to := window.Search(docs, uint16(wanted.most-base)) + 1
	if docs = docs[from:min(to, len(docs))]; g.flip == 0 {
		return matches.OfList(docs[:min(n, len(docs))])
	}
	return matches.OfList(docs[max(len(docs)-n, 0):])
}

// columnGuide serves where a document's key is that of one of its values, or the missing one.
type columnGuide struct {
	*reader
	column  orderedColumn
	convert func([]int64) // in place of the criterion's
	values  interval      // of the whole column
	all     interval      // of keys
	buffer  [2]int64
}

// orderedColumn is a [native.Column] whose values keep their order as numbers.
type orderedColumn interface {
	Dense() bool
	Bounds() (least, most int64)
	Zone(zone int) (least, most int64)
	Between(least, most int64, in window.Set, mem *window.Scratch) window.Set
}

func (g *columnGuide) bounds() interval { return g.all }

func (g *columnGuide) zone(zone int) interval {
	least, most := g.column.Zone(zone)
	return g.keysWithMissing(interval{least, most}.and(g.values))
}

func (g *columnGuide) narrow(in window.Set, keys interval) window.Set {
	mem, found := g.seg.Scratch(), in.Empty()
	if values := g.valuesOf(keys); !values.isEmpty() {
		found = g.column.Between(values.least, values.most, in, mem)
	}
	if g.lacksIn(keys) {
		found = mem.Or(found, mem.AndNot(in, g.source.Present(in, mem)))
	}
	return found
}

// lacksIn reports whether a document without a value may have one of keys.
func (g *columnGuide) lacksIn(keys interval) bool { return keys.has(g.missingKey) && !g.column.Dense() }

func (g *columnGuide) keysWithMissing(values interval) interval {
	keys := noKeys
	if !values.isEmpty() {
		keys = g.keysOf(values)
	}
	if !g.column.Dense() {
		keys = interval{min(keys.least, g.missingKey), max(keys.most, g.missingKey)}
	}
	return keys
}

func (g *columnGuide) keysOf(values interval) interval { return g.flipped(g.numbersOf(values)) }

func (g *columnGuide) numbersOf(values interval) interval {
	if g.buffer = [2]int64{values.least, values.most}; g.convert != nil {
		g.convert(g.buffer[:])
	}
	return interval{g.buffer[0], g.buffer[1]}
}

// valuesOf returns the values within the column's bounds that have some keys.
func (g *columnGuide) valuesOf(keys interval) interval {
	numbers := g.flipped(keys)
	if g.convert == nil {
		return numbers.and(g.values)
	}
	if numbers.and(g.numbersOf(g.values)).isEmpty() {
		return noKeys
	}
	// Two bisections at once: low for the first value that is high enough, and high for the last that is low enough.
	low, high := g.values, g.values
	for low.least < low.most || high.least < high.most {
		middle := interval{low.least + low.half(), high.most - high.half()}
		found := g.numbersOf(middle)
		if found.least >= numbers.least {
			low.most = middle.least
		} else {
			low.least = middle.least + 1
		}
		if found.most <= numbers.most {
			high.least = middle.most
		} else {
			high.most = middle.most - 1
		}
	}
	return interval{low.least, high.most}
}

func (i interval) half() int64 { return int64(uint64(i.most-i.least) / 2) }
