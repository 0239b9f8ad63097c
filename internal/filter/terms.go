package filter

import (
	"slices"

	"github.com/shardsmith/shardsmith/internal/plan"
	"github.com/shardsmith/shardsmith/internal/window"
	"github.com/shardsmith/shardsmith/segment"
	"github.com/shardsmith/shardsmith/segment/native"
)

// Terms matches the documents with a chosen term, in the field's postings or else in its column.
type Terms struct {
	Field *segment.Field
	Choice
	// Unmarked keeps highlighters from tagging the terms, as for a term query on a field without postings.
	Unmarked bool
}

// FieldName implements [plan.Pattern].
func (t *Terms) FieldName() string { return t.Field.Name }

func (t *Terms) String() string { return t.Field.Name + ":" + t.Choice.String() }

func (t *Terms) key() string { return string(keyOf('t', t.Field.Name)) + t.Key() }

// Weigh implements [plan.Node].
func (t *Terms) Weigh(shard *plan.Shard, boost float32, _ bool) plan.Weight {
	// A few terms are joined a window at a time, and only in the windows that the search comes to.
	const few = 8
	spans, isSpans := t.Choice.(Spans)
	if !isSpans || len(spans) > few || t.Field.Postings == segment.NoPostings || !spans.Listed() {
		s := &termSearch{Terms: t}
		s.spans, s.exact = spansOf(t.Choice)
		s.listed = s.spans.Listed()
		return weigh(s, shard, boost)
	}
	terms, either := make([]plan.Term, len(spans)), plan.Bool{Should: make([]plan.Node, len(spans))}
	for i, span := range spans {
		terms[i] = plan.Term{Field: t.Field.Name, Term: span.From}
		either.Should[i] = &terms[i]
	}
	inner := either.Weigh(shard, 1, false)
	return shard.ConstantWeight(t, boost, func(seg *plan.Segment) plan.Matcher { return inner.Open(seg) })
}

// The work of each step.
const (
	termWork   = 25  // reading a term, and its postings if it is chosen
	lookupWork = 200 // finding a term by its ordinal or its text
)

// termSearch is [Terms] in one shard.
type termSearch struct {
	*Terms
	spans         Spans // see [spansOf]
	exact, listed bool
	cursor        native.Cursor
}

func (t *termSearch) ways(seg *plan.Segment) *ways {
	field := seg.Field(t.Field.Name)
	if field == nil {
		return nil
	}
	column := field.Values()
	if t.Field.Postings == segment.NoPostings {
		if t.exact {
			return columnWays(seg, column, t.ordinalsIn(column.Terms()))
		}
		return t.columnWays(seg, column)
	}

	var ordinals []Interval
	terms, covered := field.Terms(), len(t.spans)
	if !t.listed {
		covered, ordinals = 0, t.ordinalsIn(terms)
		for _, i := range ordinals {
			covered += int(i.Most-i.Least) + 1
		}
	}
	if covered == 0 || terms.Len() == 0 {
		return nil
	}
	w := &ways{matches: int(float64(field.Stats.Postings) * float64(min(covered, terms.Len())) / float64(terms.Len()))}
	w.price = len(t.spans)*lookupWork + covered*termWork + w.matches/2
	switch {
	case t.exact && !t.listed:
		w.gather = func(g *gatherer) { t.gatherOrdinals(g, terms, ordinals) }
	case t.exact && len(t.spans) < terms.Len()/farApart:
		w.gather = func(g *gatherer) { t.gatherScattered(g, terms) }
	default:
		w.gather = func(g *gatherer) {
			for c := range t.Choice.Terms(terms, seg.Shard.CheckContext) {
				g.addPostings(c.Postings())
			}
		}
	}
	switch {
	case w.price <= cheap || t.Field.Column != segment.TermsColumn:
	case t.exact && len(t.spans) == 1:
		if byColumn := columnWays(seg, column, t.ordinalsIn(column.Terms())); byColumn != nil {
			w.check, w.work = byColumn.check, byColumn.work
		}
	default:
		t.checkEach(w, seg, column)
	}
	return w
}

// ordinalsIn returns the ordinals of the terms in the spans.
func (t *termSearch) ordinalsIn(terms *native.Terms) (ordinals []Interval) {
	t.cursor.Start(terms)
	for _, span := range t.spans {
		if i := span.ordinals(terms, &t.cursor); i.Least <= i.Most {
			ordinals = appendInterval(ordinals, i)
		}
	}
	return ordinals
}

func (t *termSearch) gatherOrdinals(g *gatherer, terms *native.Terms, ordinals []Interval) {
	t.cursor.Start(terms)
	for _, i := range ordinals {
		for ordinal := int(i.Least); ordinal <= int(i.Most); ordinal++ {
			if t.cursor.SeekOrdinal(ordinal); ordinal%1024 == 0 {
				g.seg.Shard.CheckContext()
			}
			g.addPostings(t.cursor.Postings())
		}
	}
}

// farApart is the distance between terms from which a cursor gains nothing by having found the last one.
const farApart = 256

// gatherScattered finds listed terms in two rounds, so that several blocks are on their way at once.
func (t *termSearch) gatherScattered(g *gatherer, terms *native.Terms) {
	var blocks [32]native.Block
	for spans := range slices.Chunk(t.spans, len(blocks)) {
		g.seg.Shard.CheckContext()
		for i, span := range spans {
			blocks[i] = terms.Approach(span.From)
		}
		for i, span := range spans {
			if list := terms.FindIn(blocks[i], span.From); list.Docs > 0 {
				g.addPostings(list)
			}
		}
	}
}

// checkEach sets the way that looks up the terms of each candidate.
func (t *Terms) checkEach(w *ways, seg *plan.Segment, column *native.Column) {
	w.work = func(in window.Set) int { return in.N * lookupWork * (1 + column.Len()/seg.Docs()) }
	w.check = func(in window.Set) window.Set {
		c := column.Terms().Cursor()
		docs, ordinals := column.Read(in, seg.Scratch())
		return in.OfList(keep(window.Make[uint16](seg.Scratch(), len(docs)), docs, ordinals, func(ordinal int64) bool {
			return c.SeekOrdinal(int(ordinal)) && t.Accepts(c.Term())
		}))
	}
}

// columnWays is for a pattern on a field that has only a column. It lists the chosen terms on its first check.
func (t *Terms) columnWays(seg *plan.Segment, column *native.Column) *ways {
	var listed *ways
	done := false
	return &ways{
		matches: column.Len(),
		work:    func(in window.Set) int { return in.N*readWork + column.Terms().Len()*termWork },
		check: func(in window.Set) window.Set {
			if !done {
				var ordinals []Interval
				for c := range t.Terms(column.Terms(), seg.Shard.CheckContext) {
					ordinals = appendInterval(ordinals, Interval{int64(c.Ordinal()), int64(c.Ordinal())})
				}
				listed, done = columnWays(seg, column, ordinals), true
			}
			if listed == nil {
				return in.Empty()
			}
			return listed.check(in)
		},
	}
}
