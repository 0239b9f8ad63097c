package aggs

import (
	"cmp"
	"slices"

	"github.com/shardsmith/shardsmith/internal/plan"
	"github.com/shardsmith/shardsmith/internal/window"
)

// walk is the work on one level of a composite.
type walk struct {
	*level
	c      *Collector
	reader *reader
	// onEdge says that the first owner is the start of the key that the page comes after.
	onEdge bool
	last   bool
}

// step returns the first n keys that continue prefixes, and their rows.
func (w *walk) step(prefixes []prefix, in *rows, n int) ([]prefix, *rows) {
	nulls := make([]int64, in.owners)
	var absent *rows
	if w.MissingBucket && !w.reader.isDense(w.c) {
		absent = in.where(in.size, w.reader.absent)
		w.c.scan(absent, pass{collect: func(b *batch) { b.countInto(nulls) }})
		if w.onEdge && !w.admits(w.compare(key{Null: true}, *w.after)) {
			nulls[0] = 0
		}
	}
	g, cells := w.count(in, n)

	// Rows are numbered by cell, and then by owner for the nulls. places puts them in order.
	var longer []prefix
	var places []int32
	nullPlaces, keyOf := make([]int32, in.owners), w.reader.key
	for owner, p := range prefixes {
		add := func(k key, count int64) int32 {
			longer = append(longer, prefix{append(slices.Clip(p.keys), k), count})
			return int32(len(longer) - 1)
		}
		addNull := func(now bool) {
			if now && nulls[owner] > 0 && len(longer) < n {
				nullPlaces[owner] = add(key{Null: true}, nulls[owner])
			}
		}
		nullPlaces[owner] = -1
		addNull(w.nullsFirst())
		if w.Descending {
			slices.Reverse(cells[owner])
		}
		cells[owner] = first(cells[owner], n-len(longer), func(a, b cell) int { return directed(w.reader.compare(a.code, b.code), w.Descending) })
		for _, c := range cells[owner] {
			places = append(places, add(keyOf(c.code), int64(c.count)))
		}
		addNull(!w.nullsFirst())
	}
	if len(places) == len(longer) {
		return longer, g.rows(cells)
	}
	return longer, union(g.rows(cells).renumbered(places, len(longer)), absent.renumbered(nullPlaces, len(longer)))
}

// admits reports whether a key of the first owner can be on the page, given its order to "after".
func (w *walk) admits(order int) bool { return order > 0 || order == 0 && !w.last }

// count returns the cells that may be on the page: at least the first n, if there are as many.
func (w *walk) count(in *rows, n int) (*grouping, [][]cell) {
	order := w.orderToAfter()
	for reach := w.firstReach(in, n); ; reach *= 16 {
		near, codes, all := w.near(in, reach)
		g := newGrouping(w.c, w.reader, near)
		w.c.scan(near, g.pass(nil))
		cells := g.cells()
		if len(cells) > 0 && (w.onEdge || !all) {
			cells[0] = slices.DeleteFunc(cells[0], func(c cell) bool {
				return !all && (c.code < codes.least || c.code > codes.most) || w.onEdge && !w.admits(order(c.code))
			})
		}
		if all || len(cells[0]) >= n {
			return g, cells
		}
	}
}

// orderToAfter returns a function that orders a code and the level's part of "after".
func (w *walk) orderToAfter() func(code int64) int {
	switch r := w.reader; {
	case !w.onEdge:
		return nil
	case r.dictionary != nil && !w.after.Null:
		after := r.dictionary.code([]byte(w.after.Text))
		return func(code int64) int { return directed(r.compare(code, after), w.Descending) }
	case w.after.Null:
		return func(int64) int { return directed(-1, w.nullsFirst()) }
	}
	keyOf := w.reader.key
	return func(code int64) int { return directed(cmp.Compare(keyOf(code).Number, w.after.Number), w.Descending) }
}

// firstReach returns how far to look at first for n keys, in terms or in values of a column.
// It is 0 where counting all keys is as cheap.
func (w *walk) firstReach(in *rows, n int) int {
	r := w.reader
	if in.owners != 1 || r.column == nil || r.dictionary == nil && r.shared != nil || r.width() < 64*n+1024 || in.size < 64*n || w.onEdge && w.after.Null {
		return 0
	}
	return 2 * (n + 1) * max(w.c.docs()/max(in.size, 1), 1)
}

// near returns the rows that have one of the first codes from "after" on, and those codes, unless
// that takes all rows.
func (w *walk) near(in *rows, reach int) (near *rows, codes interval, all bool) {
	if reach == 0 || reach > w.c.docs()/4 {
		return in, codes, true
	}
	r := w.reader
	o, isText := r.dictionary.(*ordinals)
	if codes = (interval{r.least, r.most}); w.onEdge {
		start := w.startOfPage()
		if w.Descending {
			codes.most = min(start, r.most)
		} else {
			codes.least = max(start, r.least)
		}
	}
	switch {
	case !isText:
		w.c.shard.Each(func(seg *plan.Segment) { codes = w.narrow(seg, codes, reach) })
	case w.Descending:
		codes.least = max(codes.least, codes.most-int64(reach))
	default:
		codes.most = min(codes.most, codes.least+int64(reach))
	}
	return in.where(reach, func(b *batch) window.Set {
		column, own := r.column(b.seg), codes
		if column != nil && isText {
			own = interval{o.ordinalFrom(b.seg, codes.least), o.ordinalFrom(b.seg, codes.most+1) - 1}
		}
		if column == nil || own.least > own.most {
			return b.Empty()
		}
		return column.Between(own.least, own.most, b.Set, w.c.mem)
	}), codes, false
}

// startOfPage returns a code that no key on the page comes before.
func (w *walk) startOfPage() int64 {
	r := w.reader
	if o, isText := r.dictionary.(*ordinals); isText {
		return o.rank(o.code([]byte(w.after.Text)))
	}
	keyOf := r.key
	return lastWhere(r.least, r.most, func(code int64) bool { return keyOf(code).Number <= w.after.Number })
}

// narrow moves the far end of codes to a segment's value that lies reach values from the near end.
func (w *walk) narrow(seg *plan.Segment, codes interval, reach int) interval {
	column := w.reader.column(seg)
	if column == nil || column.Ordered() == nil || codes.least > codes.most {
		return codes
	}
	ordered := column.Ordered()
	if w.Descending {
		if rank := ordered.Rank(codes.most) - reach; rank >= 0 {
			codes.least = max(codes.least, ordered.Value(rank))
		}
	} else if rank := ordered.Rank(codes.least) + reach; rank < column.Len() {
		codes.most = min(codes.most, ordered.Value(rank))
	}
	return codes
}

// renumbered returns the rows with other owners, and without those whose new owner is -1.
func (r *rows) renumbered(places []int32, owners int) *rows {
	return r.then(owners, r.size, func(b *batch, visit func(*batch)) {
		if b.owners == nil {
			if place := places[b.owner]; place >= 0 {
				visit(&batch{seg: b.seg, Set: b.Set, owner: place})
			}
			return
		}
		mem := b.seg.Scratch()
		renumbered := window.Make[int32](mem, b.N)
		for i, owner := range b.owners {
			renumbered[i] = places[owner]
		}
		b.visitOwned(values{docs: mem.List(b.Set), single: true}, renumbered, visit)
	})
}

// union returns the rows of both, whose owners are the same, though none has rows in both.
func union(a, b *rows) *rows {
	return &rows{origin: a.origin, owners: a.owners, size: a.size + b.size, derive: func(matched *batch, visit func(*batch)) {
		a.from(matched, visit)
		b.from(matched, visit)
	}}
}
