package hits

import (
	"maps"
	"slices"

	"github.com/shardsmith/shardsmith/internal/fielddata"
	"github.com/shardsmith/shardsmith/internal/plan"
	"github.com/shardsmith/shardsmith/internal/scoring"
	"github.com/shardsmith/shardsmith/internal/sortable"
	"github.com/shardsmith/shardsmith/internal/window"
	"github.com/shardsmith/shardsmith/segment/native"
)

// reader reads the keys of one criterion, from one segment after another.
type reader struct {
	*criterion
	seg       *plan.Segment
	source    *native.Field // nil if the segment lacks it
	fielddata *fielddata.Column
	runner    *scoring.Runner
	children  *childReader

	columnGuide *columnGuide // which serves one segment after another

	terms      *dictionary
	texts      []string // that a script has given for the present batch
	missingKey int64
	firstDoc   int64 // the number that the shard's first document sorts by
}

// base returns the number that the segment's first document sorts by.
func (r *reader) base() int64 { return r.firstDoc + int64(r.seg.Base) }

func (r *reader) start(c *criterion, shard *plan.Shard) {
	r.criterion = c
	if c.nested != nil {
		r.children = c.nested.start(shard)
	}
	if c.basis == byIndex {
		r.terms = &dictionary{list: []string{c.index}}
	}
}

func (r *reader) open(seg *plan.Segment) {
	r.seg, r.source = seg, nil
	if r.field != nil {
		r.source = seg.Field(r.field.Path)
	}
	switch {
	case r.basis == byScript:
		r.runner = r.script.Open(seg)
	case r.basis == byFielddata:
		r.fielddata = fielddata.Of(seg, r.field)
		r.terms = &dictionary{list: r.fielddata.Terms}
	case r.basis == byColumn && r.kind.isTerm():
		if r.terms = nil; r.source != nil {
			r.terms = columnTerms(seg, r.source.Values())
		}
	}
	if r.children != nil {
		r.children.open(seg)
	}
	r.missingKey = r.key(r.missing, r.terms)
}

// keys returns the key of each of a batch's documents.
func (r *reader) keys(b batch) []int64 {
	mem := r.seg.Scratch()
	if r.basis == byScore || r.basis == byDoc {
		return r.ownKeys(b, window.Make[int64](mem, len(b.docs)))
	}
	distinct := b.distinct(mem)
	docs, numbers := r.numbers(b.span.OfList(distinct.docs), distinct.scores)
	if len(r.texts) > 0 {
		r.rankTexts(numbers)
	}
	if len(docs) == len(b.docs) && slices.Equal(docs, b.docs) && len(distinct.docs) == len(docs) {
		for i := range numbers {
			numbers[i] ^= r.flip
		}
		return numbers
	}
	keys, from := window.Make[int64](mem, len(b.docs)), 0
	for i, doc := range b.docs {
		to := from
		for to < len(docs) && docs[to] == doc {
			to++
		}
		switch {
		case to == from+1:
			keys[i] = numbers[from] ^ r.flip
		case to > from:
			keys[i] = r.fold(numbers[from:to]) ^ r.flip
		case i > 0 && b.docs[i-1] == doc:
			keys[i] = keys[i-1]
		default:
			keys[i] = r.missingKey
		}
		from = to
	}
	return keys
}

// ownKeys returns the keys that the batch itself holds.
func (r *reader) ownKeys(b batch, keys []int64) []int64 {
	if r.basis == byScore {
		for i, score := range b.scores {
			keys[i] = sortable.Of(float64(score)) ^ r.flip
		}
		return keys
	}
	base := r.base() + int64(b.span.Base())
	for i, doc := range b.docs {
		keys[i] = (base + int64(doc)) ^ r.flip
	}
	return keys
}

// numbers returns the [Value.Number]s of a set's documents, or of their nested ones, and the document of each.
func (r *reader) numbers(in window.Set, scores []float32) (docs []uint16, numbers []int64) {
	if r.children != nil {
		return r.children.numbers(in, r)
	}
	return r.ownNumbers(in, scores)
}

func (r *reader) ownNumbers(in window.Set, scores []float32) (docs []uint16, numbers []int64) {
	mem := r.seg.Scratch()
	switch {
	case r.basis == byScript:
		return r.scriptNumbers(in, scores)
	case r.basis == byIndex:
		return mem.List(in), window.Zeroes[int64](mem, in.N)
	case r.source == nil:
		return nil, nil
	case r.basis == byFielddata:
		docs, numbers = r.fielddata.Read(in, mem)
	default:
		docs, numbers = r.source.Values().Read(in, mem)
	}
	if r.basis == byDistance {
		return r.distance.measure(docs, numbers, mem)
	}
	if r.convert != nil {
		r.convert(numbers)
	}
	return docs, numbers
}

// scriptNumbers gives for a string its index in texts.
func (r *reader) scriptNumbers(in window.Set, scores []float32) (docs []uint16, numbers []int64) {
	mem := r.seg.Scratch()
	if numbers = window.Make[int64](mem, in.N); r.kind == Double {
		Double.numbersOf(numbers, r.runner.Numbers(in, scores))
		return mem.List(in), numbers
	}
	docs, texts := r.runner.Strings(in, scores)
	for i := range numbers {
		numbers[i] = int64(len(r.texts) + i)
	}
	r.texts = append(r.texts, texts...)
	return docs, numbers
}

// rankTexts makes a dictionary of texts, and replaces indexes in texts by numbers of its terms.
func (r *reader) rankTexts(numbers []int64) {
	ids := map[string]int64{} // in the order of first use
	for i, at := range numbers {
		id, known := ids[r.texts[at]]
		if !known {
			id = int64(len(ids))
			ids[r.texts[at]] = id
		}
		numbers[i] = id
	}
	r.terms = &dictionary{list: slices.Sorted(maps.Keys(ids))}
	ordinals := make([]int64, len(ids))
	for ordinal, text := range r.terms.list {
		ordinals[ids[text]] = int64(ordinal)
	}
	for i, id := range numbers {
		numbers[i] = ordinals[id] * ordinalStep
	}
	r.texts = r.texts[:0]
}
