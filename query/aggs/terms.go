package aggs

import (
	"cmp"
	"math"
	"slices"
	"strconv"

	"github.com/shardsmith/shardsmith/internal/fieldformat"
	"github.com/shardsmith/shardsmith/internal/plan"
	"github.com/shardsmith/shardsmith/internal/sortable"
	"github.com/shardsmith/shardsmith/internal/window"
)

// terms is [Terms] with its defaults.
type terms struct {
	size, shardSize          int
	minCount, shardsMinCount int64
	order                    ordering
	source                   *source
	selection                *selection // or nil
}

func (a Terms) settled() terms {
	t := terms{size: min(cmp.Or(a.Size, 10), math.MaxInt32), shardSize: a.ShardSize, minCount: 1, order: newOrdering(a.Order, byCount, a.Aggs)}
	if a.ShardSize == 0 && t.order[0].By != ByKey {
		t.shardSize = int(min(float64(t.size)*1.5+10, math.MaxInt32))
	}
	if a.MinDocCount != nil {
		t.minCount = int64(*a.MinDocCount)
	}
	t.shardSize, t.shardsMinCount = max(t.shardSize, t.size), min(int64(a.ShardMinDocCount), t.minCount)
	return t
}

func (a Terms) lower(l *lowering) opener {
	t := new(a.settled())
	if t.size < 0 || a.ShardSize < 0 || t.shardsMinCount < 0 {
		l.refuse("has a negative size or count of documents")
	}
	t.source = a.resolve(l, keyValues)
	t.selection = newSelection(l, t.source, a.Include, a.Exclude)
	return func(c *Collector, in *rows, children []*node) pass {
		expected := *in
		if t.minCount == 0 {
			expected.size = c.docs()
		}
		g := newGrouping(c, t.source.open(c, &expected), in)
		return g.pass(func() Part { return t.finish(g, children) })
	}
}

func (t *terms) finish(g *grouping, children []*node) Part {
	cells := t.selection.keep(g, g.cells())
	both := make([]int64, 2*len(cells))
	others, errors := both[:len(cells):len(cells)], both[len(cells):]
	for owner, owned := range cells {
		others[owner] = countOf(owned)
	}
	if t.minCount == 0 {
		t.addUnseen(g, cells)
	}
	if t.shardsMinCount > 1 {
		dropBelow(cells, t.shardsMinCount)
	}
	if t.minCount <= 1 { // whichever terms win
		g.c.promise(countUpTo(cells, t.size), children)
	}
	if !g.c.plan.alone {
		g.c.expectBuckets(countUpTo(cells, t.shardSize))
	}
	compare := t.order.cells(g, cells, children)
	for owner, owned := range cells {
		g.c.shard.CheckContext()
		if t.order[0].Order == (Order{ByKey, true}) {
			slices.Reverse(owned) // which lets the best come first
		}
		owned = first(owned, t.shardSize, compare)
		cells[owner], others[owner], errors[owner] = owned, others[owner]-countOf(owned), t.errorOf(owned)
	}
	if g.c.plan.alone { // so the children need not run for the losers
		dropBelow(cells, t.minCount)
		for owner, owned := range cells {
			cells[owner] = owned[:min(len(owned), t.size)]
			others[owner] += countOf(owned[len(cells[owner]):])
		}
		if t.minCount > 1 {
			g.c.promise(countUpTo(cells, t.size), children)
		}
	}
	p := g.part(t.source.shape, cells, g.c.plan.alone, children)
	p.Others, p.Errors = others, errors
	return p
}

func countOf(cells []cell) (count int64) {
	for _, c := range cells {
		count += int64(c.count)
	}
	return count
}

// countUpTo returns the number of cells, if each owner keeps at most some.
func countUpTo(cells [][]cell, most int) (n int) {
	for _, owned := range cells {
		n += min(len(owned), most)
	}
	return n
}

func dropBelow(cells [][]cell, count int64) {
	for owner, owned := range cells {
		cells[owner] = slices.DeleteFunc(owned, func(c cell) bool { return int64(c.count) < count })
	}
}

// errorOf returns the greatest count of a term that a shard does not offer, or -1 if that is unknown.
func (t *terms) errorOf(offered []cell) int64 {
	switch {
	case len(offered) < t.shardSize || t.order[0].By == ByKey:
		return 0
	case t.order[0].Order == Order{ByCount, true}:
		return int64(offered[len(offered)-1].count)
	}
	return -1
}

// addUnseen gives each owner empty cells for the shard's other values, as far as they have a chance.
func (t *terms) addUnseen(g *grouping, cells [][]cell) {
	c, r := g.c, g.reader
	all := newGrouping(c, r, c.everything(func(_ *plan.Segment, span window.Span) window.Set { return span.All() }))
	c.scan(all.in, all.pass(nil))
	found := all.cells()
	if t.source.Kind == texts && t.source.script == nil && t.source.missing != nil { // whether or not a document lacks the field
		code := r.dictionary.code([]byte(t.source.missing.Text))
		found[0] = append(slices.DeleteFunc(found[0], func(c cell) bool { return c.code == code }), cell{code: code})
	}
	most := 0
	for _, owned := range cells {
		most = max(most, len(owned))
	}
	descending := t.order[len(t.order)-1].Descending
	known := first(t.selection.keep(all, found)[0], most+t.shardSize, func(a, b cell) int {
		return directed(r.compare(a.code, b.code), descending)
	})
	c.expectBuckets(len(cells) * min(len(known), t.size))
	seen := map[int64]bool{}
	for owner, owned := range cells {
		clear(seen)
		for _, c := range owned {
			seen[c.code] = true
		}
		for _, k := range known[:min(len(known), len(owned)+t.shardSize)] {
			if !seen[k.code] {
				cells[owner] = append(cells[owner], cell{code: k.code})
			}
		}
		c.reserve(16 * len(cells[owner]))
	}
}

func (a Terms) reducer(r *reduction, parts []*Part) reducer {
	t, parts := a.settled(), asFractions(parts)
	kind, format := keyShape(parts, 0)
	children, look := a.Aggs.reducer(r, parts), style{terms: true, showErrors: a.ShowErrors, keys: kind}
	if mapped(parts, 0).Shapes[0].Unmapped {
		look.keys = texts
	}
	size, minCount := t.size, t.minCount
	if r.alone && !t.order.hasPaths() && kind != floats { // of which several codes may round to one
		return listTerms(r, parts[0], kind, format, look, children)
	}
	sort, errors := t.order.sorter(parts), make([]int64, len(parts))
	shards := newJoiner(parts, t.order[0].Order == Order{ByKey, true})
	return func(owners []ref) Result {
		result, sum := &Buckets{style: look}, int64(0)
		for _, o := range owners {
			p := parts[o.shard]
			result.Others += p.Others[o.bucket]
			if errors[o.shard] = p.Errors[o.bucket]; min(sum, errors[o.shard]) < 0 {
				sum = -1
			} else {
				sum += errors[o.shard]
			}
		}
		if sum < 0 || len(owners) > 1 {
			result.CountError = sum
		}
		buckets := slices.DeleteFunc(shards.join(owners, math.MaxInt), func(b joined) bool { return b.count < minCount })
		sort(buckets)
		result.List = make([]Bucket, min(len(buckets), size))
		r.addBuckets(len(result.List))
		for i, b := range buckets {
			if i >= size {
				result.Others += b.count
				continue
			}
			bucket := &result.List[i]
			bucket.setKey(b.keys[0], kind, format)
			bucket.Count, bucket.CountError, bucket.Aggs = b.count, bucketError(sum, errors, b.refs), children(b.refs)
		}
		return result
	}
}

// listTerms is the reducer of a part that has nothing to be joined with, and whose buckets are in order.
func listTerms(r *reduction, p *Part, kind kind, format *fieldformat.Format, look style, children func([]ref) Results) reducer {
	return func(owners []ref) Result {
		result, from, to := &Buckets{style: look}, int32(0), int32(0)
		if len(owners) > 0 {
			owner := owners[0].bucket
			result.Others, result.CountError, from, to = p.Others[owner], min(p.Errors[owner], 0), p.Starts[owner], p.Starts[owner+1]
		}
		r.addBuckets(int(to - from))
		result.List = make([]Bucket, to-from)
		for at := from; at < to; at++ {
			bucket := &result.List[at-from]
			bucket.setKey(p.Keys[at], kind, format)
			if bucket.Count, bucket.CountError = p.Counts[at], result.CountError; len(p.Children) > 0 {
				bucket.Aggs = children([]ref{{bucket: at}})
			}
		}
		return result
	}
}

// bucketError returns the sum of the errors of the shards that have not offered a term.
func bucketError(sum int64, errors []int64, offers []ref) int64 {
	var excused int64
	for _, offer := range offers {
		if sum > 0 && excused != 1 { // the server stops there, which leaves a looser bound
			excused += errors[offer.shard]
		}
	}
	return sum - excused
}

// value returns what a key stands for: a string, an int64, a uint64 or a float64.
func (k key) value(kind kind, format *fieldformat.Format) any {
	switch {
	case kind == texts && format.Kind == fieldformat.Raw:
		return k.Text
	case kind == texts:
		return string(format.AppendTerm(nil, []byte(k.Text)))
	case kind == floats:
		return sortable.Float(k.Number)
	case kind == unsigneds:
		return uint64(k.Number ^ math.MinInt64)
	}
	return k.Number
}

func (b *Bucket) setKey(k key, kind kind, format *fieldformat.Format) {
	b.Key = k.value(kind, format)
	if format.Kind > fieldformat.Unsigned || format.Kind == fieldformat.Unsigned && kind != unsigneds {
		b.KeyText = numberText(b.Key, format)
	}
}

// numberText returns a number in a format, or "" for any other value.
func numberText(value any, format *fieldformat.Format) string {
	var buffer [48]byte
	switch v := value.(type) {
	case int64:
		return string(format.AppendInt(buffer[:0], v))
	case uint64: // the server applies no pattern to these
		return strconv.FormatUint(v, 10)
	case float64:
		return string(format.AppendFloat(buffer[:0], v))
	}
	return ""
}
